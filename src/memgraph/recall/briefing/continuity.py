"""Where the last conversation stopped, however long ago that was. It needs no chat model."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from memgraph.core.payloads import Episode
from memgraph.core.records import Filter, Record, now
from memgraph.core.text.passages import condense
from memgraph.core.text.similarity import substantial
from memgraph.recall import rendering
from memgraph.recall.briefing.layout import Entry, excerpt
from memgraph.recall.marks import marked, marks
from memgraph.store.index.timeline import MESSAGE, PAUSE_SECONDS, Mask
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore

# Of a conversation's messages, those that may be shown: its opening exchange, and its latest.
FIRST_MESSAGES = 2
LAST_MESSAGES = 12
LONGEST_MESSAGE = 320  # characters, so that one long message does not fill the section
LONGEST_EPISODE = 640

_TICK = timedelta(microseconds=1)  # keeps entries of the same time in order


class Conversation(NamedTuple):
    heading: str
    entries: list[Entry]  # the most wanted first
    gist: Sequence[Entry] = ()  # what it was about, and what was left open


def last_conversation(
    user: UserStore,
    present: Sequence[str],
    session_id: str | None,
    scope: str | None,
) -> Conversation:
    """The last sitting before this one. A sitting is a session's talk up to a long pause."""
    with user.index() as index:
        timeline = index.timeline
        earlier = _earlier_talk(index, present, session_id) & timeline.applying_in(scope)
        # A project goes on from its own last conversation, whatever was said elsewhere since.
        if scope and (here := earlier & timeline.filed_in(scope)).any():
            earlier = here
        talk = np.flatnonzero(earlier)
        talk = talk[np.argsort(timeline["at"][talk], kind="stable")]
        latest = _said(index, talk[-LAST_MESSAGES:].tolist())
        if not latest:
            return Conversation("Last conversation", [])

        sitting = _sitting_of(index, latest[-1].id)
        numbers = talk[timeline["sitting"][talk] == sitting].tolist()
        messages = _said(index, sorted({*numbers[:FIRST_MESSAGES], *numbers[-LAST_MESSAGES:]}))
        episodes = _episodes_of(index, sitting)
        turns = [_turn(index, message, place) for place, message in enumerate(messages)]
        told = [_retold(index, episode, messages[0]) for episode in reversed(episodes)]
        noted = {own.id for own in messages if index.made_from(timeline.spans[own.id].start)}

    # Its end matters most, then what it was about, and then what else the user said. An earlier
    # reply is left out: it is long, and says little without the question that it answered.
    asked = [turn for turn, said in zip(turns, messages, strict=True) if said.role == "user"]
    ending = [*_left_open(episodes, messages[-1]), *reversed(turns[-2:])]
    subject = [*told[:1], *asked[:1]]
    rest = [*told[1:], *reversed(asked)]
    where = rendering.inert(rendering.scope_label(messages[-1]))
    heading = f"Last conversation, {messages[-1].timestamp.date()}{where}"
    unnoted = [
        turn for turn in asked[:1] if turn.record[1] not in noted
    ]  # the history has the rest
    gist = [*(told[:1] or unnoted), *_left_open(episodes, messages[-1])]
    return Conversation(heading, list(dict.fromkeys(ending + subject + rest)), gist)


def _sitting_of(index: UserIndex, message_id: str) -> int | None:
    span = index.timeline.spans.get(message_id)
    return int(index.timeline["sitting"][span.start]) if span else None


def _episodes_of(index: UserIndex, sitting: int | None) -> list[Record]:
    line = index.timeline
    # An episode arrives after the talk that it tells of.
    later = line.of_kinds(["episode"]) & (np.arange(line.size) > (sitting or 0))
    return [
        record
        for record in index.shown_among(later)
        if not Episode(record).advice
        and record.is_current()
        and record.sources
        and _sitting_of(index, record.sources[0]) == sitting
    ]


def _left_open(episodes: list[Record], last_message: Record) -> list[Entry]:
    """What the last episode says is still to come back to. It is shown after the messages."""
    if not episodes or not (words := Episode(episodes[-1]).open):
        return []
    after = last_message.timestamp + timedelta(seconds=1)
    return [excerpt(after, rendering.inert(f"Left open: {words}"), episodes[-1])]


def _earlier_talk(index: UserIndex, present: Sequence[str], session_id: str | None) -> Mask:
    """The first passage of each user's or assistant's message, outside the sitting under way."""
    timeline, moment = index.timeline, now()
    sides = [code for (role, _), code in timeline.speakers.items() if role in ("user", "assistant")]
    talk = timeline.visible(moment, Filter(include_archived=True)) & (timeline["kind"] == MESSAGE)
    talk &= np.isin(timeline["speaker"], sides)
    talk &= timeline["record"] == np.arange(timeline.size)  # a record goes by its first passage
    if session_id is not None:
        under_way = timeline.visible(moment, Filter(session_id=session_id)) & talk
        under_way &= timeline["at"] > moment.timestamp() - PAUSE_SECONDS
        talk &= ~np.isin(timeline["sitting"], timeline["sitting"][under_way])
    earlier: Mask = talk & ~index.hidden & ~index.already_in(present)
    return earlier


def _said(index: UserIndex, numbers: list[int]) -> list[Record]:
    """Those messages, less greetings and thanks."""
    found = index.recent.passages(numbers)
    passages = (found[number].behind(index.veil) for number in numbers if number in found)
    return [passage.record for passage in passages if passage and substantial(passage.text)]


def _turn(index: UserIndex, message: Record, place: int) -> Entry:
    text = condense(marked(message.text, marks(index, message, now())), LONGEST_MESSAGE)
    label = rendering.speaker_label(message)
    line = rendering.cached_line(label, text, message.timestamp.date()).text
    entry = excerpt(message.timestamp + place * _TICK, line, message)
    return entry._replace(mark=message.id) if len(message.text) <= LONGEST_MESSAGE else entry


def _retold(index: UserIndex, episode: Record, first: Record) -> Entry:
    """It is shown before the conversation's first message."""
    text = condense(marked(episode.text, marks(index, episode, now())), LONGEST_EPISODE)
    return Entry(
        min(episode.timestamp, first.timestamp) - _TICK,
        rendering.inert(f"(episode): {text}"),
        (episode.user_id, episode.id),
        episode.id,
    )
