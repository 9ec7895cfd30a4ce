"""Where a segment of talk ends, and whether it deserves a model call. Neither costs one."""

from collections.abc import Callable, Mapping
from datetime import timedelta
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from memgraph.core.errors import ModelError, NotFoundError
from memgraph.core.language import ANY, fold
from memgraph.core.text.similarity import substantial
from memgraph.models.closeness import Vectors
from memgraph.models.embedder import unit
from memgraph.store.user import UserStore
from memgraph.write.proposals.turns import Turn, answers, messages, turns

# A segment ends at any of these, so that one call has one stretch of talk to read.
PAUSE = timedelta(minutes=30)
MOST_TURNS = 24
MOST_CHARS = 6000
BACKLOG_CHARS = 4 * MOST_CHARS  # each call repeats the prompt, so what has piled up takes fewer
NEW_TOPIC = 0.12  # closeness between the turns before and after

SHORTEST_TOPIC = 6  # turns, so that talk that wanders does not cost a call for each remark
TURNS_AFTER = 2  # that have to show a new topic: the user's, and the reply
WINDOW = 400  # passages read at once; most of a long tool output is passed over
EARLIER = 2  # passages before a segment that are shown with it

ATTEMPTS = "attempts"  # in the prompt's data: the tasks that the segment follows, if there are any


class Window(NamedTuple):
    """The passages of a session that are to be read."""

    cursor: int  # those up to this one have been read
    until: int  # and those after this one are not to be
    flushed: int  # a segment must end at this one


class SegmentError(ModelError):
    """The model failed on the segment that ends at passage `last`, which can be set aside."""

    def __init__(self, cause: ModelError, last: int) -> None:
        super().__init__(str(cause))
        self.cause, self.last = cause, last


def whole(user: UserStore, session_id: str | None) -> Window:
    """All of a session that has ended."""
    with user.index() as index:
        end = index.timeline.size - 1
    if not end:
        raise NotFoundError(f"This store has no user {user.id!r}.", "user_id")
    if not (last := user.storage.records.conversation(user.owner, session_id, end, -1)):
        where = f"in the session {session_id!r}" if session_id else "outside a session"
        raise NotFoundError(f"This user has no messages {where}.", "session_id")
    return Window(0, last[0].number, last[0].number)


def waiting(
    user: UserStore,
    session_id: str | None,
    cursor: int,
    until: int,
    reads_requests: bool = False,
) -> list[Turn]:
    """The session's next passages after the cursor, less their hidden words."""
    found = user.storage.records.conversation(user.owner, session_id, cursor, WINDOW)
    due = [passage for passage in found if passage.number <= until]
    with user.index() as index:
        veil = index.veil_for_reading() if reads_requests else index.veil
    return turns(due, user.settings.trusted_tools, veil)


def before(user: UserStore, first: Turn) -> list[Turn]:
    """What led up to a segment, unless a pause or a change of scope lies between."""
    read = user.storage.records.conversation
    passages = read(user.owner, first.session_id, first.number - 1, -EARLIER)
    found = turns(passages, user.settings.trusted_tools, user.veil())
    return [turn for turn in found if not _are_apart(turn, first)]


def for_prompt(
    shown: Mapping[str, object], earlier: list[Turn], segment: list[Turn]
) -> dict[str, object]:
    """The prompt's data, with what changes least from call to call first."""
    said = [{"n": n, **turn.for_prompt()} for n, turn in enumerate(messages(segment), 1)]
    for before, message in reversed(list(pairwise(said))):
        if message["date"] == before["date"]:
            del message["date"]
    data = {
        "scope": segment[0].scope,
        **shown,
        "earlier": [turn.for_prompt() for turn in messages(earlier)],
        "messages": said,
    }
    return {key: value for key, value in data.items() if value}


def asked_to_forget(waiting: list[Turn]) -> bool:
    """Such a request, once it has been answered, should not wait for the talk to go idle."""
    asks = (ANY.asks_to_forget.search(fold(turn.direct_words)) for turn in waiting)
    return waiting[-1].role == "assistant" and any(asks)


def find_end(
    waiting: list[Turn],
    flushed: int,
    idle: bool,
    changes_topic: Callable[[int], bool],
    most_chars: int = BACKLOG_CHARS,
) -> int | None:
    """How many of the waiting turns make the next segment, or `None` while it is still open.

    Args:
        waiting: The session's unread turns.
        flushed: The number of a passage at which a segment must end.
        idle: No more turns are to be waited for.
        changes_topic: Whether a new topic begins after so many turns; see `topics`.
        most_chars: The most that the model can read at once, which only a backlog is given.
    """
    readable = [len(turn.text) for turn in waiting if turn.readable]
    has_ended = idle or waiting[-1].number <= flushed or len(waiting) == WINDOW
    is_long = sum(readable) > MOST_CHARS or len(readable) > MOST_TURNS
    is_a_backlog = most_chars > MOST_CHARS and is_long and (has_ended or sum(readable) > most_chars)
    if not is_a_backlog:
        most_chars = min(most_chars, MOST_CHARS)
    most_turns = max(MOST_TURNS, MOST_TURNS * most_chars // MOST_CHARS)
    count = chars = last_request = 0
    for position, (turn, following) in enumerate(pairwise(waiting), 1):
        if turn.readable:
            count += 1
            chars += len(turn.text)
        user_speaks_next = following.role == "user" and following.id != turn.id
        if user_speaks_next:
            last_request = position
        if following.readable and (count >= most_turns or chars + len(following.text) > most_chars):
            return last_request or position  # a reply is read with its request
        if turn.number <= flushed < following.number or _are_apart(turn, following):
            return position
        may_change = user_speaks_next and count >= SHORTEST_TOPIC and not is_a_backlog
        if may_change and changes_topic(position):
            return position
    if len(waiting) == WINDOW:
        return last_request or len(waiting)
    return len(waiting) if has_ended else None


def topics(user: UserStore, waiting: list[Turn]) -> Callable[[int], bool]:
    """Tells whether the topic changes at a position, from the vectors that search needs anyway."""

    @cache  # and not read at all for a segment that is too short to ask
    def vectors() -> dict[int, Vectors]:
        return user.vectors([turn.number for turn in waiting])

    def centre(side: list[Turn]) -> Vectors:
        sentences = np.concatenate([unit(vectors()[turn.number]) for turn in side])
        mean: Vectors = sentences.mean(axis=0)
        return mean

    def changes(position: int) -> bool:
        before = waiting[position - SHORTEST_TOPIC : position]
        after = waiting[position : position + TURNS_AFTER]
        if len(after) < TURNS_AFTER or not substantial(after[0].text):
            return False
        try:
            old_topic, new_topic = unit(np.stack([centre(before), centre(after)]))
            closeness = user.vectorizer.embedder.scale()
        except (ModelError, KeyError):  # without vectors, pauses and size still end segments
            return False
        return bool(closeness(old_topic @ new_topic) < NEW_TOPIC)

    return changes


def worth_reading(earlier: list[Turn], segment: list[Turn]) -> bool:
    """Someone says more than pleasantries, or answers a real question with yes or no."""
    previous = earlier[-1] if earlier else None
    for turn in segment:
        counts = turn.readable and _can_prompt_a_reading(turn)
        if counts and (substantial(turn.text) or (previous and answers(previous, turn))):
            return True
        previous = turn
    return False


def _can_prompt_a_reading(turn: Turn) -> bool:
    """An assistant that has a name may be a person: the other side of an imported chat."""
    return turn.role == "user" or turn.trusted or (turn.role == "assistant" and bool(turn.name))


def _are_apart(before: Turn, after: Turn) -> bool:
    return abs(after.timestamp - before.timestamp) > PAUSE or before.scope != after.scope
