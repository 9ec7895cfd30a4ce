"""What a store knows of a user's time zone."""

from datetime import datetime, timezone, tzinfo
from typing import TYPE_CHECKING, NamedTuple, Protocol
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from memgraph.store.protocol import Owner


class Zone(NamedTuple):
    chosen: ZoneInfo | None = None
    seen: datetime | None = None  # the time of the message that last came with a new offset

    def in_force(self, setting: ZoneInfo) -> tzinfo:
        if self.chosen:
            return self.chosen
        offset = self.seen and self.seen.utcoffset()
        # Where the two agree the setting is better, since it knows when the clocks change.
        if self.seen and offset and offset != self.seen.astimezone(setting).utcoffset():
            return timezone(offset)
        return setting


class Zones(Protocol):
    def get(self, owner: "Owner") -> Zone: ...

    def choose(self, owner: "Owner", zone: ZoneInfo | None) -> None: ...

    def see(self, owner: "Owner", said_at: datetime) -> None:
        """Note a message's time, with its offset. A stranger stays one."""
