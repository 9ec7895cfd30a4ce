"""Holds what memory made of a history against its labels."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from evals.quality.histories import Change, History, Label, Truth
from memgraph import Memory, Record
from memgraph.core.text.dates import Period
from memgraph.core.text.safety import one_line
from memgraph.recall.briefing.digest import CONDENSED
from memgraph.recall.rendering import inert

CLAIMS = ("fact", "state", "foresight", "task", "instruction")
MEASURES = (
    "changes",
    "implied",
    "dates",
    "stored",
    "kept",
    "traps",
    "marked",
    "digest",
    "reworded",
)

# A note in a line of the digest that says that it no longer holds.
_MARK = re.compile(
    r"\[[^\]]*\b(since [a-z]+|until \d[\d-]+|at that time|ended|done|cancelled|postponed)[;\]]"
)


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
        self._all = list(memory.list(user_id=history.name, include_ended=True))
        opening = [{"role": "user", "content": "Hello"}]
        self._digest = memory.for_turn(opening, user_id=history.name).briefing.splitlines()

    def outcomes(self) -> Iterator[Outcome]:
        for change in self._history.changes:
            about = f"{self._truths[change.old].says} (changes in {change.message})"
            fault = self._fault_in(change)
            yield Outcome("changes", not fault, f"{about}: {fault}")
            if change.implied:
                yield Outcome("implied", not fault, f"{about}: {fault}")
            stale = self._shown_unmarked(change)
            yield Outcome("marked", not stale, f"{about}: {stale}")
            stale = self._unmarked_in_digest(change)
            yield Outcome("digest", not stale, f"{about}: {stale}")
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
        still = [self._wording(record, moment) for record in old]
        still = [r for r in still if self._truths[change.old].found_in(_told(r))]
        if current := [record.text for record in still if record.is_current(moment)]:
            return f"still current: {current}"
        if change.new and not any(
            self._wording(r, moment).is_current(moment)
            for r in self._stating(self._truths[change.new])
        ):
            return "the new value is not current"
        return None

    def _truth(self, truth: Truth) -> Iterator[Outcome]:
        about, stating = f"{truth.says} ({truth.message})", self._stating(truth)
        yield Outcome("stored", bool(stating), about)
        if not stating:
            return
        refined = [self._wording(record, datetime.now(UTC)) for record in stating]
        # It must hold until the session before its change, or else to the end.
        sessions = self._history.sessions
        change = next((own for own in self._history.changes if own.old == truth.id), None)
        last = sessions.index(self._history.session_of(change.message)) - 1 if change else -1
        moment = self._end_of(sessions[last].messages[0]["id"])
        holders = [r for r in self._held if truth.found_in(_told(r)) and r.timestamp <= moment]
        holders = [self._wording(record, moment) for record in holders]
        closed = all(r.valid_until and r.valid_until <= moment for r in holders)
        # A change may rightly be dated before the session that reports it.
        by_change = change and any(
            self._closed_in(record, change.message) for record in [*stating, *refined]
        )
        yield Outcome("kept", not closed or bool(by_change), about)
        for message in truth.again:
            again = self._stating(Label(message=message, words=truth.words))
            yield Outcome("reworded", all(record in stating + refined for record in again), about)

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

    def _unmarked_in_digest(self, change: Change) -> list[str]:
        """The lines of the digest, at the history's end, that tell the old value as if it held."""
        old, new = self._truths[change.old], self._truths.get(change.new or "")
        ids = {message["id"] for message in self._history.session_of(old.message).messages}
        texts = [
            inert(one_line(record.text))
            for record in self._all
            if record.kind != "event"
            and (record.id == old.message or ids.intersection(record.sources))
            and old.found_in(_told(record))
        ]

        def tells_it(line: str) -> bool:
            if line.startswith(f"- {CONDENSED}"):  # it may be telling of the change
                return old.found_in(line) and not (new and new.found_in(line))
            return old.found_in(line) and any(text in line for text in texts)

        return [line for line in self._digest if tells_it(line) and not _MARK.search(line)]

    def _wording(self, record: Record, moment: datetime) -> Record:
        """A memory lives on in one that has refined it by then."""
        while record.reason == "revised" and record.valid_until and record.valid_until <= moment:
            refined = self._memory.get(record.superseded_by or "-", user_id=self._history.name)
            if not refined:
                break
            record = refined
        return record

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
