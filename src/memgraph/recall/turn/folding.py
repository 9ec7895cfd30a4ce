"""In a long thread, the oldest turns give way to memory's account of them. No model is called."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np

from memgraph.core.records import Filter, Record, now
from memgraph.core.text.passages import condense
from memgraph.core.text.similarity import substantial
from memgraph.core.threads.reading import Said, in_prompt
from memgraph.recall import rendering
from memgraph.recall.briefing.layout import Entry, Layout, Section, TokenCounter, excerpt
from memgraph.recall.marks import marked, marks
from memgraph.store.index.timeline import MESSAGE
from memgraph.store.user import UserStore

T = TypeVar("T")
Ranges = list[tuple[int, int]]

KEPT_SHARE = 0.5  # of the limit, just after a step, so that the next is far off
LEAST_KEPT = 0.25  # of what memory leaves of a small limit
ACCOUNT_SHARE, LONGEST_ACCOUNT = 0.125, 2000  # of the limit, and in tokens
FRAME = 4  # tokens that a provider puts around each message
LONGEST_MESSAGE, LONGEST_EPISODE = 160, 400  # characters, in the account
HEADING = "Earlier in this conversation, shortened; its exact words are recalled when needed"


def size(thread: Sequence[Said], count: TokenCounter) -> list[int]:
    return [count(said.text) + said.unread + FRAME for said in thread]


def kept(thread: Sequence[T], dropped: Ranges) -> list[T]:
    starts = [0, *(stop for _, stop in dropped)]
    stops = [*(start for start, _ in dropped), len(thread)]
    return [own for start, stop in zip(starts, stops, strict=True) for own in thread[start:stop]]


def room(limit: int, taken: int) -> int:
    """For the turns that stay, where so many tokens are taken by all else."""
    return int(max(KEPT_SHARE * limit - taken, LEAST_KEPT * (limit - taken)))


def to_drop(thread: Sequence[Said], request: int, room: int, count: TokenCounter) -> Ranges:
    """Whole turns. If the turn under way is too long itself, whole rounds of its tool calls too."""
    sizes = size(thread, count)
    from_here = list(accumulate(reversed(sizes)))[::-1]
    for place in range(request + 1):
        if from_here[place] <= room and _begins_a_turn(thread, place):
            return [(0, place)] if place else []
    rounds = [
        place
        for place in range(request + 2, len(thread))
        if thread[place].role == "assistant" and thread[place - 1].role == "tool"
    ]
    fitting = [place for place in rounds if from_here[place] + sizes[request] <= room]
    start = next((n for n in range(request, 0, -1) if _begins_a_turn(thread, n)), 0)
    return [(0, start), *((request + 1, place) for place in (fitting or rounds[-1:])[:1])]


def _begins_a_turn(thread: Sequence[Said], place: int) -> bool:
    """A user's words that come with a tool's result cannot be parted from its call."""
    return thread[place].role == "user" and not thread[place].answers_a_call


def account(user: UserStore, dropped: Sequence[Said], scope: str | None) -> Layout:
    """From the store and not from the host's copy, which may hold what has been erased since."""
    with user.index() as index:
        line = index.timeline
        gone = index.already_in(in_prompt(dropped)) & line.applying_in(scope) & ~index.hidden
        gone &= line.visible(None, Filter(include_archived=True))
        episodes = [
            record
            for record in index.shown().values()
            if record.kind == "episode" and record.is_current() and record.applies_in(scope)
            if (span := line.spans.get(record.sources[0] if record.sources else ""))
            and gone[span.start]
        ]
        gone &= ~line.of_records(id for episode in episodes for id in episode.sources)
        gone &= (line["kind"] == MESSAGE) & (line["record"] == np.arange(line.size))
        asked = np.flatnonzero(gone & line.said_by(["user"], slice(None)))
        lasting = asked[line.lasting(asked)]
    numbers = dict.fromkeys([*asked[:1].tolist(), *lasting.tolist(), *spread(asked.tolist())])

    def lines() -> Iterator[Entry]:
        yield from (
            _entry(user, episode, "(episode)", LONGEST_EPISODE) for episode in spread(episodes)
        )
        for number in numbers:
            with user.index(catch_up=False) as index:
                found = index.recent.passages([number]).get(number)
                said = found and found.behind(index.veil)
            if said and substantial(said.text):
                yield _entry(
                    user, said.record, rendering.speaker_label(said.record), LONGEST_MESSAGE
                )

    return Layout(sections=[Section(HEADING, lines(), share=None)])


def spread(items: Sequence[T]) -> list[T]:
    """So that any first few cover the whole evenly: the first, the middle, and so on."""
    places = sorted(range(len(items)), key=lambda place: f"{place:032b}"[::-1])
    return [items[place] for place in places]


def _entry(user: UserStore, record: Record, label: str, longest: int) -> Entry:
    with user.index(catch_up=False) as index:
        text = condense(marked(record.text, marks(index, record, now())), longest)
    return excerpt(record.timestamp, rendering.inert(f"{label}: {text}"), record)
