"""A session's stored messages as a tree: the live branch, and those that were left."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from memgraph.core.payloads import Details
from memgraph.core.records import Record

START = ""  # the id of what a thread's first message follows


def is_withdrawn(message: Record) -> bool:
    return message.reason == "withdrawn"


def parent_of(withdrawn: Record) -> str:
    return (Details(withdrawn).withdrawal or {}).get("follows", START)


class Branches:
    def __init__(self, messages: list[Record]) -> None:
        self.all = messages  # in order of arrival
        self.live = [own for own in messages if not is_withdrawn(own)]
        self._places = {own.id: place for place, own in enumerate(messages)}
        self._left: defaultdict[str, list[Record]] = defaultdict(list)
        for own in filter(is_withdrawn, messages):
            self._left[parent_of(own)].append(own)

    def after(self, id: str) -> list[Record]:
        """The live talk after that message."""
        if id != START and id not in self._places:
            return []
        return list(filter(_is_live_talk, self.all[self._places.get(id, -1) + 1 :]))

    def rest_of_turn(self, message: Record) -> list[Record]:
        """The live talk after it, up to the user's next words."""
        return list(takewhile(lambda own: own.role != "user", self._following(message)))

    def next_live(self, message: Record) -> Record | None:
        return next(iter(self._following(message)), None)

    def left_after(self, id: str) -> list[Record]:
        """The withdrawn messages that came straight after that one, the latest first."""
        return self._left.get(id, [])[::-1]

    def leading_to(self, ends: Iterable[Record]) -> list[Record]:
        """Those of them that are withdrawn, with the withdrawn ones before each, in order."""
        places: set[int] = set()
        for end in ends:
            place = self._places.get(end.id)
            while place is not None and place not in places and is_withdrawn(self.all[place]):
                places.add(place)
                place = self._places.get(parent_of(self.all[place]))
        return [self.all[place] for place in sorted(places)]

    def parents(self) -> dict[str, str]:
        """What each message of the live talk follows, by their ids."""
        ids = [own.id for own in self.after(START)]
        return dict(zip(ids, [START, *ids], strict=False))

    def _following(self, message: Record) -> Iterable[Record]:
        places = range(self._places[message.id] + 1, len(self.all))
        return filter(_is_live_talk, (self.all[place] for place in places))


def _is_live_talk(message: Record) -> bool:
    return not message.valid_until and message.role != "system"
