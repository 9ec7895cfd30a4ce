"""Applies verdicts. The latest by the time it was true wins, whatever the order of arrival.

Beside a new memory, a *twin* is a memory that says the same, and a *rival* is one that it
contradicts. Two times matter for each: when it became true, and when it was last said.
"""

from datetime import datetime
from typing import NamedTuple

from memgraph.core import commitments
from memgraph.core.kinds import KINDS, OnConflict
from memgraph.core.payloads import Details, Statement
from memgraph.core.records import Reason, Record, affirmed, close, last_affirmed, new_id, now
from memgraph.core.text.sameness import same
from memgraph.write.consolidation.evidence import add_evidence, set_affirmed
from memgraph.write.proposals.pairs import Pair

# How many memories one new memory may close on the model's word alone. Any more are only
# disputed, so that one wild reply cannot empty a profile.
MOST_CLOSED = 5

# What the remainder of a closed memory keeps of its details. The rest may tell of the closed part.
_DATES = ("when", "from", "until", "since", "undated", "repeats", "settled")
_KEPT_DETAILS = ("importance", "when", "from", "until", "repeats", "repeated_under")


class Match(NamedTuple):
    """The working copy of a twin or a rival, with the pair that made it one."""

    record: Record
    pair: Pair


class Ledger:
    """Working copies of the records that change. Nothing that it is given is changed."""

    def __init__(self, on_conflict: OnConflict) -> None:
        self._on_conflict = on_conflict
        self._new: dict[str, Record] = {}
        self._stored: dict[str, Record] = {}  # the copies of records that the store has
        self._as_found: dict[str, Record] = {}  # their originals, to tell which have changed
        self._merged_into: dict[str, Record] = {}  # by the id of the repeat
        self._remainders: list[Record] = []

    @property
    def added(self) -> list[Record]:
        return [record for id, record in self._new.items() if id not in self._stored]

    @property
    def updated(self) -> list[Record]:
        return [record for id, record in self._stored.items() if record != self._as_found.get(id)]

    def place_all(self, memories: list[Record], pairs: list[Pair], stored: bool) -> list[Record]:
        """Place each memory in time, and return the record that stands for each afterwards.

        Args:
            memories: The new memories, in the order in which they were stated.
            pairs: Each of them beside the older ones that it may bear on, with the verdicts.
            stored: The memories are in the store already, so they are updated and not added.
        """
        copies = [memory.model_copy(deep=True) for memory in memories]
        if stored:
            for record in copies:
                self._stored[record.id] = record
                self._as_found.pop(record.id, None)  # it is written back whatever becomes of it
        results = []
        for new in copies:
            if new.valid_until:  # it was closed while it waited for its verdict
                results.append(new)
            else:
                results.append(self._place(new, [pair for pair in pairs if pair.new.id == new.id]))
        for remainder in self._remainders:
            stated_too = any(same(remainder.text, result.text) for result in results)
            if not stated_too:
                self._add(remainder)
        return results

    def withdraw(self, record: Record) -> None:
        """A new reading of its messages takes its place, for all of its time."""
        withdrawn = close(self._copy_of(record), record.timestamp, None, "revised")
        del Details(withdrawn).outdated_reading

    def _place(self, new: Record, pairs: list[Pair]) -> Record:
        began, said = new.timestamp, last_affirmed(new)
        twins = [Match(self._copy_of(pair.old), pair) for pair in pairs if pair.verdict == "same"]
        rivals = [own for own in self._rivals(new, pairs) if not _settles_one_time(new, own)]
        called_off = [own for own in rivals if _is_called_off(own, new)]
        rivals = [own for own in rivals if own not in called_off]
        for change in called_off:
            self._call_off(change, new, pairs)

        # What was said last overrules, even when it is dated earlier: "I moved in May, actually".
        overruled = [rival for rival in rivals if _is_overruled(rival.record, said)]
        others = [rival for rival in rivals if not _is_overruled(rival.record, said)]
        interrupted = [rival for rival in others if rival.record.is_current(began)]
        later = [rival for rival in others if rival.record.timestamp > began]

        for twin in twins:
            if twin.record.is_current(began) or (twin.pair.how and twin.record.is_current(said)):
                return self._place_repeat(new, twin, overruled)

        if self._on_conflict == "reject":
            for rival in overruled + interrupted + later:
                if rival.record.is_current() and rival.pair.how != "refines":
                    return self._add(close(new, began, rival.record, "rejected"))

        for rival in interrupted:
            if last_affirmed(rival.record) > said:
                later.append(Match(self._resume(rival.record, began), rival.pair))
        placed = self._place_before(new, _earliest(later), twins)
        self._displace(overruled + interrupted, placed, began)
        return placed

    def _place_repeat(self, new: Record, twin: Match, overruled: list[Match]) -> Record:
        """Merge it with its twin. It still closes the memories that the model said it ends."""
        merged = self._merge(new, twin)
        if self._on_conflict == "supersede":
            named = [rival for rival in overruled if rival.pair.how]
            self._displace(named, merged, new.timestamp)
        return merged

    def _place_before(self, new: Record, next_rival: Match | None, twins: list[Match]) -> Record:
        """Let it hold until the next rival, or run on into a twin that begins before that."""
        next_twin = _earliest([twin for twin in twins if _runs_into(new, twin.record)])
        if next_twin and not _begins_before(next_rival, next_twin):
            return self._merge(new, next_twin)
        self._add(new)
        if next_rival:
            successor, pair = next_rival
            close(new, successor.timestamp, successor, _reason(pair))
            if not pair.how:  # the judge's remainder is always of the earlier one
                self._keep_remainder(new, successor, pair)
        return new

    def _displace(self, rivals: list[Match], new: Record, at: datetime) -> None:
        for old, pair in rivals:
            was_open = not old.valid_until
            close(old, max(at, old.timestamp), new, _reason(pair))
            if pair.how == "refines":
                _take_over(new, old)
            elif old.reason in ("replaced", "postponed") and old.pinned:
                new.pinned = True
            if was_open:
                self._keep_remainder(old, new, pair)

    def _call_off(self, change: Match, new: Record, pairs: list[Pair]) -> None:
        """It will never hold. What it was to replace goes on, until any new change's day."""
        close(change.record, change.record.timestamp, new, _reason(change.pair))
        for pair in pairs:
            if pair.old.superseded_by != change.record.id or pair.old.reason == "duplicate":
                continue
            old = self._copy_of(pair.old)
            if Statement(new).agreed:
                close(old, new.timestamp, new, "replaced")
            else:
                old.valid_until = old.closed_at = old.superseded_by = old.reason = None

    def _keep_remainder(self, closed: Record, closed_by: Record, pair: Pair) -> None:
        """When one of two dogs dies, the other is still there."""
        if not pair.still_true:
            return
        rest = closed.model_copy(deep=True)
        rest.id, rest.text, rest.made_by = new_id(), pair.still_true, closed_by.made_by
        rest.timestamp, rest.recorded_at = closed.valid_until or closed.timestamp, now()
        rest.details = {key: value for key, value in rest.details.items() if key in _KEPT_DETAILS}
        rest.valid_until = rest.closed_at = rest.superseded_by = rest.reason = None
        rest.subject = rest.predicate = rest.object = None
        rest.conflicts_with = []
        self._remainders.append(rest)

    def _rivals(self, new: Record, pairs: list[Pair]) -> list[Match]:
        """What it contradicts and may displace. Lesser conflicts are only noted on it."""
        rivals: list[Match] = []
        for pair in sorted(pairs, key=lambda pair: pair.closeness, reverse=True):
            if pair.verdict not in ("conflict", "doubt"):
                continue
            old = self._copy_of(pair.old)
            only_disputed = (
                pair.verdict == "doubt"
                or (self._on_conflict == "keep_both" and pair.how != "refines")
                or _is_hearsay(new, old, pair)
                or _is_one_too_many(pair, rivals)
            )
            if not only_disputed:
                rivals.append(Match(old, pair))
            elif not old.valid_until:
                new.conflicts_with.append(old.id)
        return rivals

    def _merge(self, new: Record, match: Match) -> Record:
        twin = match.record
        # An assistant that repeats a memory is no evidence for it, but a second document is.
        both_from_documents = new.claimed_by == twin.claimed_by == "document"
        if new.claimed_by and not both_from_documents:
            self._merged_into[new.id] = twin
            return twin
        if new.agent_id not in (None, twin.agent_id) and not new.claimed_by:
            return self._add(new)  # a filter by agent must find it for both
        self._merged_into[new.id] = twin
        add_evidence(twin, new)
        # The model may be wrong, and a stored record cannot vanish, so the wording is kept.
        if match.pair.decided_by == "model" or new.id in self._stored:
            self._add(close(new, new.timestamp, twin, "duplicate"))
        return twin

    def _resume(self, record: Record, interrupted_at: datetime) -> Record:
        """It was said again after the contradiction, so from then a copy of it holds."""
        before = [time for time in affirmed(record) if time <= interrupted_at]
        first, *rest = [time for time in affirmed(record) if time > interrupted_at]
        resumed = record.model_copy(deep=True, update={"id": new_id(), "timestamp": first})
        set_affirmed(resumed, rest)
        set_affirmed(record, before)
        return self._add(resumed)

    def _copy_of(self, record: Record) -> Record:
        """The one working copy that stands for the record."""
        if known := self._merged_into.get(record.id) or self._new.get(record.id):
            return known
        if record.id not in self._stored:
            self._as_found[record.id] = record
            self._stored[record.id] = record.model_copy(deep=True)
        return self._stored[record.id]

    def _add(self, record: Record) -> Record:
        self._new[record.id] = record
        return record


def _is_overruled(rival: Record, said: datetime) -> bool:
    return not rival.valid_until and last_affirmed(rival) <= said


def _settles_one_time(new: Record, rival: Match) -> bool:
    """If only one time of a series is done or called off, note that on it, since it goes on."""
    series, day = rival.record, None
    if not Statement(series).repeats:
        return False
    if rival.pair.how == "fulfils":
        day = commitments.time_meant(series, new.timestamp.date())
    elif rival.pair.how == "cancels" and KINDS[new.kind].plan:
        named = commitments.due(new, new.timestamp.date())
        day = named if commitments.falls_on(series, named) else None
    if day:
        commitments.settle(series, day)
    return bool(day)


def _is_called_off(rival: Match, new: Record) -> bool:
    """A change that was agreed for a later day has been dropped or altered before that day."""
    agreed, agreed_anew = Statement(rival.record).agreed, Statement(new).agreed
    if not agreed or rival.record.valid_until:
        return False
    said = datetime.fromisoformat(agreed_anew) if agreed_anew else last_affirmed(new)
    if not datetime.fromisoformat(agreed) <= said < rival.record.timestamp:
        return False
    if agreed_anew:  # dated after that one, it may be a further change, and both then hold in turn
        return rival.pair.how == "cancels" or new.timestamp <= rival.record.timestamp
    return rival.pair.how in ("cancels", "ends")


def _runs_into(new: Record, twin: Record) -> bool:
    """The twin is the same thing, known until now only from a later date."""
    over_by_then = new.ends_at is not None and new.ends_at < twin.timestamp
    return new.timestamp < twin.timestamp and not over_by_then


def _earliest(matches: list[Match]) -> Match | None:
    return min(matches, key=lambda match: match.record.timestamp, default=None)


def _begins_before(first: Match | None, second: Match) -> bool:
    return first is not None and first.record.timestamp < second.record.timestamp


def _take_over(new: Record, refined: Record) -> None:
    """All that still holds of it."""
    new.pinned = new.pinned or refined.pinned
    new.category = new.category if new.category != "knowledge" else refined.category or new.category
    if not new.subject:
        new.subject, new.predicate, new.object = refined.subject, refined.predicate, refined.object
    if grade := max(Statement(new).importance, Statement(refined).importance):
        Statement(new).importance = grade
    noted = Statement(new)
    if Statement(refined).owed_by and not noted.owed_by:
        noted.owed_by = Statement(refined).owed_by
    if noted.undated or not (noted.when or noted.since or noted.repeats):
        del Statement(new).undated
        new.details = {
            name: refined.details[name] for name in _DATES if name in refined.details
        } | new.details
        if KINDS[new.kind].happens_once:
            new.timestamp = min(new.timestamp, refined.timestamp)
        elif Statement(refined).until or noted.repeats:
            new.expires_at = refined.expires_at


def _reason(pair: Pair) -> Reason:
    if pair.how == "refines":
        return "revised"
    if pair.how == "cancels":
        return "cancelled"
    if KINDS[pair.old.kind].plan and pair.how in ("fulfils", "ends"):
        return "done" if pair.how == "fulfils" else "ended"
    if pair.how == "replaces" and commitments.is_later(pair.new, pair.old):
        return "postponed"
    if pair.keyed or pair.how in ("replaces", "fulfils"):
        return "replaced"
    return "contradicted"


def _on_the_models_word(pair: Pair) -> bool:
    return pair.decided_by == "model" and not pair.keyed


def _is_hearsay(new: Record, old: Record, pair: Pair) -> bool:
    """Whether the later of the two lacks the standing to close the earlier."""
    earlier, later = pair.in_order
    if later.role == "tool" and earlier.pinned:
        return True  # even a trusted tool must leave what is pinned to the user
    if later.claimed_by == "assistant" and pair.how and commitments.is_promise(earlier):
        return False
    # Only the user closes a memory. A tool or a file may still update its own key.
    updates_a_claim = old.claimed_by and new.claimed_by and not _on_the_models_word(pair)
    return later.claimed_by is not None and not updates_a_claim


def _is_one_too_many(pair: Pair, rivals: list[Match]) -> bool:
    so_far = [rival for rival in rivals if _on_the_models_word(rival.pair)]
    return _on_the_models_word(pair) and len(so_far) >= MOST_CLOSED
