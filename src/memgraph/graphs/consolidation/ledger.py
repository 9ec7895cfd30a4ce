"""Applies verdicts. The latest by the time it was true wins, whatever the order of arrival."""

from collections.abc import Iterable
from datetime import datetime

from memgraph.graphs.consolidation.pairs import Pair
from memgraph.kinds import OnConflict
from memgraph.records import Reason, Record, close, new_id

MOST_RETIRED = 3  # by one new memory, on the model's word
MOST_EVIDENCE = 100

Rival = tuple[Record, Reason]


class Ledger:
    """Working copies of the records that change."""

    def __init__(self, on_conflict: OnConflict) -> None:
        self._on_conflict = on_conflict
        self._new: dict[str, Record] = {}
        self._stored: dict[str, tuple[Record | None, Record]] = {}  # as found, and as it is now
        self._merged: dict[str, Record] = {}

    @property
    def added(self) -> list[Record]:
        return [record for record in self._new.values() if record.id not in self._stored]

    @property
    def updated(self) -> list[Record]:
        return [record for found, record in self._stored.values() if record != found]

    def place_all(self, memories: list[Record], pairs: list[Pair], stored: bool) -> list[Record]:
        """For each memory, the record that stands for it afterwards."""
        copies = [memory.model_copy(deep=True) for memory in memories]
        if stored:
            self._stored |= {record.id: (None, record) for record in copies}
        return [
            new if new.valid_until else self._place(new, [p for p in pairs if p.new.id == new.id])
            for new in copies
        ]

    def _place(self, new: Record, pairs: list[Pair]) -> Record:
        same = [(self._own(p.old), p.decided_by) for p in pairs if p.verdict == "same"]
        rivals = self._rivals(new, pairs)
        at = new.timestamp
        for twin, test in same:
            if twin.is_current(at):
                return self._merge(new, twin, test)

        standing = [(rival, reason) for rival, reason in rivals if rival.is_current(at)]
        later = [(rival, reason) for rival, reason in rivals if rival.timestamp > at]
        if self._on_conflict == "reject" and (
            stands := [r for r, _ in standing + later if not r.valid_until]
        ):
            close(new, at, stands[0], "rejected")
            return self._add(new)
        later += [
            (self._split(rival, at), reason)
            for rival, reason in standing
            if _affirmed_after(rival, at)
        ]
        ending = min(later, key=lambda rival: rival[0].timestamp, default=None)

        # The same thing, known until now only from a later date.
        twins = [
            (t, test)
            for t, test in same
            if at < t.timestamp and not (new.ends_at and new.ends_at < t.timestamp)
        ]
        first = min(twins, key=lambda pair: pair[0].timestamp, default=None)
        if first and (not ending or first[0].timestamp <= ending[0].timestamp):
            new = self._merge(new, *first)
        else:
            self._add(new)
            if ending:
                close(new, ending[0].timestamp, *ending)
        for rival, reason in standing:
            close(rival, at, new, reason)
        return new

    def _rivals(self, new: Record, pairs: Iterable[Pair]) -> list[Rival]:
        """What it contradicts and may displace. Lesser conflicts are only noted on it."""
        rivals: list[Rival] = []
        by_model = 0
        for pair in sorted(pairs, key=lambda pair: -pair.closeness):
            if pair.verdict not in ("conflict", "doubt"):
                continue
            old = self._own(pair.old)
            by_model += pair.verdict == "conflict" and pair.decided_by == "model"
            later = max(old, new, key=lambda record: (record.timestamp, record is new))
            hearsay = later.claimed_by and not (old.claimed_by and new.claimed_by)
            overreach = pair.decided_by == "model" and by_model > MOST_RETIRED
            if pair.verdict == "doubt" or hearsay or overreach or self._on_conflict == "keep_both":
                new.conflicts_with += [] if old.valid_until else [old.id]
            else:
                rivals.append((old, "replaced" if pair.decided_by == "key" else "contradicted"))
        return rivals

    def _merge(self, new: Record, twin: Record, test: str | None) -> Record:
        self._merged[new.id] = twin
        # An assistant that repeats a memory is no evidence for it.
        if new.claimed_by and not new.claimed_by == twin.claimed_by == "document":
            return twin
        if twin.claimed_by and not new.claimed_by:
            twin.claimed_by, twin.role, twin.name = None, new.role, new.name
        twin.sources = _bounded(list(dict.fromkeys(twin.sources + new.sources)))
        twin.quotes = {
            id: quote for id, quote in (new.quotes | twin.quotes).items() if id in twin.sources
        }
        twin.confidence = max(filter(None, (twin.confidence, new.confidence)), default=None)
        twin.metadata = new.metadata | twin.metadata
        twin.category = twin.category or new.category
        if new.subject and not twin.subject:
            twin.subject, twin.predicate, twin.object = new.subject, new.predicate, new.object
        if entities := new.details.get("entities"):
            twin.details["entities"] = entities + [
                e for e in twin.details.get("entities", []) if e not in entities
            ]
        twin.expires_at = (
            twin.expires_at and new.expires_at and max(twin.expires_at, new.expires_at)
        )
        times = sorted({*_affirmed(twin), twin.timestamp, new.timestamp})
        twin.timestamp = times[0]
        _set_affirmed(twin, times[1:])
        if test in ("model", "triple") or new.id in self._stored:  # its wording may matter: keep it
            close(new, new.timestamp, twin, "duplicate")
            self._add(new)
        return twin

    def _split(self, record: Record, at: datetime) -> Record:
        """It was said again after the contradiction, so from then it holds once more."""
        after = _affirmed_after(record, at)
        again = record.model_copy(deep=True, update={"id": new_id(), "timestamp": after[0]})
        _set_affirmed(again, after[1:])
        _set_affirmed(record, [time for time in _affirmed(record) if time <= at])
        return self._add(again)

    def _own(self, record: Record) -> Record:
        if known := self._merged.get(record.id) or self._new.get(record.id):
            return known
        return self._stored.setdefault(record.id, (record, record.model_copy(deep=True)))[1]

    def _add(self, record: Record) -> Record:
        self._new[record.id] = record
        return record


def _affirmed(record: Record) -> list[datetime]:
    """The later times at which it was said to be true."""
    return [datetime.fromisoformat(time) for time in record.details.get("affirmed", ())]


def _affirmed_after(record: Record, at: datetime) -> list[datetime]:
    return [time for time in _affirmed(record) if time > at]


def _set_affirmed(record: Record, times: list[datetime]) -> None:
    record.details.pop("affirmed", None)
    if times:
        record.details["affirmed"] = _bounded([time.isoformat() for time in times])


def _bounded(items: list[str]) -> list[str]:
    return items[-MOST_EVIDENCE:]
