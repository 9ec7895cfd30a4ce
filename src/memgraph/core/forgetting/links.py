"""Some of an owner's records, with the way back from each to those that point to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from memgraph.core.kinds import KINDS
from memgraph.core.records import Record


class Links:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.records: dict[str, Record] = {}  # in order of arrival
        # Ids, kept in dicts for their order. An entry may outlast its link, so readers check.
        self._pointing: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._sessions: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
        for record in records:
            self.add(record)

    def __iter__(self) -> Iterator[Record]:
        return iter(self.records.values())

    def add(self, record: Record) -> None:
        """Take in a new record, or the new state of a known one."""
        self.records[record.id] = record
        if record.is_source:
            self._sessions[record.session_id][record.id] = None
            return
        for id in filter(None, (*record.sources, record.superseded_by, *record.conflicts_with)):
            self._pointing[id][record.id] = None

    def held(self, ids: Iterable[str]) -> list[Record]:
        """The records with those ids. A source may be a call, or erased long ago."""
        return [self.records[id] for id in ids if id in self.records]

    def pointing_to(self, id: str) -> list[Record]:
        """Those that cite it, dispute it or were closed by it."""
        return self.held(self._pointing.get(id, ()))

    def citing(self, id: str) -> list[Record]:
        return [record for record in self.pointing_to(id) if id in record.sources]

    def statements_from(self, id: str) -> list[Record]:
        return [record for record in self.citing(id) if KINDS[record.kind].is_statement]

    def talk(self, session_id: str | None) -> list[Record]:
        """A session's messages, in the order in which they were said."""
        said = self.held(self._sessions.get(session_id, ()))
        # One that has lost words is stored anew, so its place in the order of arrival is no guide.
        return sorted(said, key=lambda message: (message.timestamp, message.recorded_at))


def is_derived(record: Record) -> bool:
    """Whether it retells other records, as an episode does unless somebody gave it in words."""
    retells = KINDS[record.kind].retells
    given = bool(record.sources) and all(id.startswith("call:") for id in record.sources)
    return retells == "tasks" or (retells == "talk" and not given)
