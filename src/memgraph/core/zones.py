"""What is known of a user's time zone."""

from datetime import datetime, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo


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
