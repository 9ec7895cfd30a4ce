"""Where a conversation takes place, and what its prompt has already."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Present:
    items: Sequence[str] = ()  # ids and texts
    session_id: str | None = None
    scope: str | None = None
