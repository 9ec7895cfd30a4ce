"""What holds for a whole store."""

from typing import Any, Protocol


class Properties(Protocol):
    """JSON values, by name, that hold for the whole store."""

    def get(self, name: str) -> Any: ...

    def set(self, name: str, value: Any) -> None: ...
