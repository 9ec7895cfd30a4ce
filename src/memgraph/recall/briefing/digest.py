"""The history in a briefing: the story's records by date, and the user's unread words."""

from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Dates, Episode, Statement
from memgraph.core.records import ENDINGS, Filter, Record, now
from memgraph.core.text.cues import Cue
from memgraph.core.text.passages import condense
from memgraph.core.text.safety import one_line
from memgraph.recall import rendering
from memgraph.recall.briefing.layout import ENDED, Entry, Section, excerpt
from memgraph.recall.briefing.present import Present
from memgraph.recall.marks import echoes, marked, marks
from memgraph.store.index.timeline import MESSAGE, Mask
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore

HEADING = "History"
CONDENSED = "≈"
HEADING_IF_CONDENSED = (
    f"History. A line with {CONDENSED} is condensed, so a list or a sum may be partial"
)
LONGEST_MESSAGE = 320  # characters
LONGEST_NOTE = 640
PAGE = 50  # messages read at once
UNDER_WAY_SECONDS = 12 * 3600

# How much each sign in a user's message speaks for its lasting.
_WEIGHTS = {Cue.LASTING: 4, Cue.PERSONAL: 3, Cue.DATED: 1, Cue.NAMED: 1, Cue.QUESTION: -2}


def history(user: UserStore, present: Present) -> Section:
    with user.index() as index:
        records = index.story.told()

    def lines() -> Iterator[Entry]:
        for record in records:
            if record.applies_in(present.scope):
                with user.index(catch_up=False) as index:
                    entry = _entry(index, record)
                yield from filter(None, [entry])
        yield from _unread(user, present)

    condensed = takewhile(lambda record: record.kind == "scene", records)
    is_condensed = any(line.applies_in(present.scope) for line in condensed)
    return Section(HEADING_IF_CONDENSED if is_condensed else HEADING, lines(), None, by_day=True)


def _entry(index: UserIndex, record: Record) -> Entry | None:
    if index.is_hidden(record):  # since the story was read
        return None
    if record.kind == "scene":  # it may tell, in advice, of something that has changed since
        text = marked(record.text, echoes(index, record, now()))
        record = record.model_copy(update={"text": text})
    line = f"- {rendering.inert(wording(index, record))}"
    entry = excerpt(record.timestamp, line, record)
    if _is_long(record):
        return entry
    has_ended = record.ends_at and record.ends_at <= now()
    return entry._replace(mark=ENDED + record.id if has_ended else record.id)


def _is_long(record: Record) -> bool:
    """One document must not take the place of a whole history. A recall finds the rest of it."""
    return record.kind == "note" and len(record.text) > LONGEST_NOTE


def wording(index: UserIndex, record: Record) -> str:
    """Its line, under the heading of its day."""
    shown = index.veil.show(record) or record
    text = shown.text if record.kind == "scene" else marked(shown.text, marks(index, shown, now()))
    if _is_long(record):
        text = condense(text, LONGEST_NOTE)
    notes = "; ".join(_notes(record))
    parts = [_label(record), text, rendering.scope_label(record), f"[{notes}]" if notes else ""]
    return one_line(" ".join(parts))


def _label(record: Record) -> str:
    if record.kind == "scene":
        return CONDENSED
    if Episode(record).advice:
        return "(assistant)"
    # The other side of a chat may be a person.
    who = (record.name or "assistant") if record.claimed_by == "assistant" else record.claimed_by
    return f"({who}'s claim)" if who else ""


def _notes(record: Record) -> Iterator[str]:
    kind, dates, day, moment = (
        KINDS[record.kind],
        Dates(record),
        str(record.timestamp.date()),
        now(),
    )
    days = dates.when or dates.since
    if kind.plan:
        yield f"planned for {days}" if days else "planned"
    elif days and days != day:
        yield days
    elif dates.undated:
        yield "told on this day"
    if kind.lasts and not kind.plan and not record.valid_until and not record.is_current(moment):
        yield "at that time"
    if record.valid_until and record.reason not in ENDINGS:
        yield f"until {record.valid_until.date()}"
        if record.valid_until <= moment:
            yield "since done" if Statement(record).fulfilled else "since changed"


def _unread(user: UserStore, present: Present) -> Iterator[Entry]:
    """The user's words that no model has read, the most lasting first."""
    if not (unread := user.unread()):
        return
    with user.index() as index:
        line = index.timeline
        said = line.after({stretch.session_id: stretch.cursor for stretch in reversed(unread)})
        said &= line.visible(None, Filter()) & line.applying_in(present.scope) & ~index.hidden
        said &= (line["kind"] == MESSAGE) & (line["record"] == np.arange(line.size))
        said &= line.said_by(["user"], slice(None)) & (line["cues"] & Cue.SLIGHT.value == 0)
        numbers = np.flatnonzero(said & ~_under_way(index, present))[::-1]
        worth = sum(
            weight * (line["cues"][numbers] & cue.value > 0) for cue, weight in _WEIGHTS.items()
        )
        # The same words count once, unless they tell of their day.
        day = line["day"][numbers] * (line["cues"][numbers] & Cue.DATED.value > 0)
        _, latest = np.unique(line["digest"][numbers] ^ day, return_index=True)
        ranked = numbers[latest[np.lexsort((latest, -np.asarray(worth)[latest]))]].tolist()
    for start in range(0, len(ranked), PAGE):
        with user.index(catch_up=False) as index:
            found = index.recent.passages(page := ranked[start : start + PAGE])
            shown = (index.veil.show(found[number].record) for number in page if number in found)
            entries = [_words(index, message) for message in shown if message]
        yield from entries


def _under_way(index: UserIndex, present: Present) -> Mask:
    """This very conversation, which would change the briefing of a host that trims it."""
    mask = index.already_in(present.items)
    if present.session_id is not None:
        recent = index.timeline["at"] > now().timestamp() - UNDER_WAY_SECONDS
        mask |= recent & index.timeline.after({present.session_id: 0})
    return mask


def _words(index: UserIndex, message: Record) -> Entry:
    text = condense(marked(message.text, marks(index, message, now())), LONGEST_MESSAGE)
    label = rendering.speaker_label(message) + rendering.scope_label(message)
    line = rendering.cached_line(label, text, message.timestamp.date()).text
    entry = excerpt(message.timestamp, f"- {line}", message)
    return entry._replace(mark=message.id) if len(message.text) <= LONGEST_MESSAGE else entry
