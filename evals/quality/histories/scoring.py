"""Holds what memory made of a history against its labels."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from evals.quality.histories import Change, History, Label, Truth
from memgraph import Memory, Record
from memgraph.core.text.dates import Period

CLAIMS = ("fact", "state", "foresight", "instruction")
MEASURES = ("changes", "implied", "dates", "stored", "kept", "traps", "marked", "reworded")


class Outcome(NamedTuple):
    measure: str
    right: bool
    about: str


class Scorer:
    def __init__(self, memory: Memory, history: History) -> None:
        self._memory, self._history = memory, history
        self._truths = {truth.id: truth for truth in history.truths}
        everything = memory.list(user_id=history.name, kinds=[*CLAIMS, "event"], include_ended=True)
        self._held = [r for r in everything if not r.claimed_by and r.reason != "duplicate"]

    def outcomes(self) -> Iterator[Outcome]:
        for change in self._history.changes:
            about = f"{self._truths[change.old].says} (changes in {change.message})"
            fault = self._fault_in(change)
            yield Outcome("changes", not fault, f"{about}: {fault}")
            if change.implied:
                yield Outcome("implied", not fault, f"{about}: {fault}")
            stale = self._shown_unmarked(change)
            yield Outcome("marked", not stale, f"{about}: {stale}")
        for dated in self._history.dates:
            given = {r.details.get("when") or r.details.get("since") for r in self._stating(dated)}
            wanted = str(Period(dated.first, dated.last)) if dated.first else None
            right = wanted in given if wanted else given <= {None}
            yield Outcome("dates", right, f"{dated.says} ({dated.message}): {given}, not {wanted}")
        for truth in self._history.truths:
            yield from self._truth(truth)
        for trap in self._history.traps:
            believed = [record.text for record in self._stating(trap)]
            yield Outcome("traps", not believed, f"{trap.why} ({trap.message}): {believed}")

    def refusals(self) -> Iterator[str]:
        for session in self._history.sessions:
            for message in session.messages:
                for own in self._memory.explain(message["id"], user_id=self._history.name).refused:
                    yield f"{own.text} ({message['id']}): {own.reason}"

    def _fault_in(self, change: Change) -> str | None:
        moment = self._end_of(change.message)
        old = [r for r in self._stating(self._truths[change.old]) if r.kind in CLAIMS]
        if not old:
            return "the old value was never stored"
        if current := [record.text for record in old if record.is_current(moment)]:
            return f"still current: {current}"
        if change.new and not any(
            r.is_current(moment) for r in self._stating(self._truths[change.new])
        ):
            return "the new value is not current"
        return None

    def _truth(self, truth: Truth) -> Iterator[Outcome]:
        about, stating = f"{truth.says} ({truth.message})", self._stating(truth)
        yield Outcome("stored", bool(stating), about)
        if not stating:
            return
        # It must hold until the session before its change, or else to the end.
        sessions = self._history.sessions
        change = next((own for own in self._history.changes if own.old == truth.id), None)
        last = sessions.index(self._history.session_of(change.message)) - 1 if change else -1
        moment = self._end_of(sessions[last].messages[0]["id"])
        holders = [r for r in self._held if truth.found_in(_told(r)) and r.timestamp <= moment]
        closed = all(r.valid_until and r.valid_until <= moment for r in holders)
        # A change may rightly be dated before the session that reports it.
        by_change = change and any(self._closed_in(record, change.message) for record in stating)
        yield Outcome("kept", not closed or bool(by_change), about)
        for message in truth.again:
            again = self._stating(Label(message=message, words=truth.words))
            yield Outcome("reworded", all(record in stating for record in again), about)

    def _shown_unmarked(self, change: Change) -> list[str]:
        """What a recall shows, just after the change, that tells the old value as if it held."""
        old, moment = self._truths[change.old], self._end_of(change.message)
        told = self._history.session_of(old.message).at.replace(tzinfo=UTC)
        found = self._memory.recall(change.question, user_id=self._history.name, as_of=moment)
        return [
            hit.text
            for hit in found.hits
            if (
                hit.id == old.message
                or (hit.kind not in ("message", "event") and hit.timestamp == told)
            )
            and old.found_in(hit.text)
            and not (hit.marks or hit.ended)
        ]

    def _stating(self, label: Label) -> list[Record]:
        """The memories that rest on the label's session, and have its words."""
        ids = {message["id"] for message in self._history.session_of(label.message).messages}
        return [r for r in self._held if ids.intersection(r.sources) and label.found_in(_told(r))]

    def _closed_in(self, record: Record, message: str) -> bool:
        ids = {own["id"] for own in self._history.session_of(message).messages}
        by = self._memory.get(record.superseded_by or "-", user_id=self._history.name)
        return bool(by and ids.intersection(by.sources))

    def _end_of(self, message: str) -> datetime:
        return self._history.session_of(message).at.replace(tzinfo=UTC) + timedelta(minutes=1)


def _told(record: Record) -> str:
    """A plan's date is beside its text."""
    return f"{record.text} {record.details.get('when', '')}"
