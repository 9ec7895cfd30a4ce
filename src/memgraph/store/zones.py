"""How a store keeps its users' time zones."""

from datetime import datetime
from typing import TYPE_CHECKING, Protocol
from zoneinfo import ZoneInfo

from memgraph.core.zones import Zone

if TYPE_CHECKING:
    from memgraph.store.protocol import Owner


class Zones(Protocol):
    def get(self, owner: "Owner") -> Zone: ...

    def choose(self, owner: "Owner", zone: ZoneInfo | None) -> None: ...

    def see(self, owner: "Owner", said_at: datetime) -> None:
        """Note a message's time, with its offset. A stranger stays one."""
