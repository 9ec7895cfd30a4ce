"""A user's threads, and one of them turn by turn, with what memory put into each prompt."""

import sys
from bisect import bisect
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from memgraph.core.forgetting.veil import Veil
from memgraph.core.payloads import Details
from memgraph.core.records import ERASED, Record, given_id
from memgraph.core.threads.notes import Note, request_mark, session_mark
from memgraph.recall.turn import history
from memgraph.store.overview import Slice
from memgraph.store.user import UserStore

THREADS_A_PAGE = 30
TURNS_A_PAGE = 20
LONGEST_OPENING = 400  # characters, which is more than its card has room for


class Listed(BaseModel):
    session_id: str
    """Empty for the talk that came with none."""
    opening: str
    messages: int
    withdrawn: int
    last_day: str


class Threads(BaseModel):
    threads: list[Listed]
    """The one that went on last is first."""
    has_more: bool


class Added(BaseModel):
    """What memory put into one prompt, word for word."""

    at: datetime
    start: str = ""
    """The briefing, with any account of turns that gave way, if this prompt started afresh."""
    text: str = ""
    """What followed the user's message."""
    context: str | None = None
    """What a host that builds its own prompt got instead, if that differs."""
    withheld: Literal["gone", "hidden", "shared"] | None = None


class Exchange(BaseModel):
    """A user's message with all that answered it."""

    messages: list[Record] = []
    hidden: int = 0
    """How many more a request to forget hides."""
    added: list[Added] = []
    """One for each time that the turn was asked and told otherwise."""
    branches: list["Branch"] = []
    """Those that left the thread in this turn, or straight after it."""


class Branch(BaseModel):
    turns: list[Exchange]
    memories: list[Record] = []
    """Those that were withdrawn with it."""


class Thread(BaseModel):
    branches: list[Branch]
    """Those that left before the first turn, if this page has that."""
    turns: list[Exchange]
    start: int
    """How many turns come before these."""
    total: int
    page: int = TURNS_A_PAGE


def threads(user: UserStore, of: Slice, only_withdrawn: bool, page: int) -> Threads:
    found = user.storage.overview.sessions(
        of, only_withdrawn, page * THREADS_A_PAGE, THREADS_A_PAGE + 1
    )
    veil, listed = user.veil(), []
    for own in found[:THREADS_A_PAGE]:
        first = veil.show(own.opening)
        listed.append(
            Listed(
                session_id=own.session_id,
                opening=first.text[:LONGEST_OPENING] if first else "",
                messages=own.messages - own.withdrawn,
                withdrawn=own.withdrawn,
                last_day=datetime.fromordinal(own.last_day).date().isoformat(),
            )
        )
    return Threads(threads=listed, has_more=len(found) > THREADS_A_PAGE)


def thread(
    user: UserStore, session_id: str | None, scope: str | None, start: int | None, alone: bool
) -> Thread:
    """A page of turns from `start`, or else the last. With `alone`, no other user's words show."""
    stored = user.storage.records.latest_messages(user.owner, session_id, sys.maxsize)
    # One that has lost words was stored anew, and keeps only its time of arrival.
    said = sorted((own for own in stored if own.kind == "message"), key=lambda own: own.recorded_at)
    whole = _tree(said)
    _attach_notes(user, whole, session_id, alone)
    if scope is not None:
        _narrow(whole, scope)

    whole.total = len(whole.turns)
    last_page = max(0, whole.total - TURNS_A_PAGE)
    whole.start = last_page if start is None or start >= whole.total else start
    whole.turns = whole.turns[whole.start : whole.start + TURNS_A_PAGE]
    whole.branches = [] if whole.start else whole.branches

    veil, withdrawn = user.veil(), [own for own in user.shown(scope) if own.reason == "withdrawn"]
    for branch in _branches(whole):
        ids = {message.id for turn in branch.turns for message in turn.messages}
        fallen = [
            own for own in withdrawn if ids & {*own.sources, *Details(own).called_in.values()}
        ]
        branch.memories = _shown(veil, fallen)
    for turn in _every_turn(whole):
        shown = _shown(veil, turn.messages)
        turn.messages, turn.hidden = shown, len(turn.messages) - len(shown)
    return whole


def _tree(said: list[Record]) -> Thread:
    whole = Thread(branches=[], turns=[], start=0, total=0)
    forks: dict[str, list[Branch]] = {}  # by message, where a branch that follows it is listed
    tips: dict[str, Branch] = {}  # by its last message so far
    for message in said:
        if message.reason != "withdrawn":
            forks[message.id] = _extend(whole.turns, message).branches
            continue
        follows = (Details(message).withdrawal or {}).get("follows", "")
        forks[message.id] = forks.get(follows, whole.branches)
        if not (branch := tips.pop(follows, None)):
            forks[message.id].append(branch := Branch(turns=[]))
        _extend(branch.turns, message)
        tips[message.id] = branch
    return whole


def _extend(turns: list[Exchange], message: Record) -> Exchange:
    if not turns or (message.role == "user" and turns[-1].messages[-1].role != "system"):
        turns.append(Exchange())
    turns[-1].messages.append(message)
    return turns[-1]


def _branches(whole: Thread) -> list[Branch]:
    return [*whole.branches, *(branch for turn in whole.turns for branch in turn.branches)]


def _every_turn(whole: Thread) -> Iterator[Exchange]:
    yield from whole.turns
    for branch in _branches(whole):
        yield from branch.turns


def _narrow(whole: Thread, scope: str) -> None:
    def within(turns: list[Exchange]) -> list[Exchange]:
        for turn in turns:
            turn.messages = [own for own in turn.messages if own.applies_in(scope)]
            turn.branches = kept(turn.branches)
        return [turn for turn in turns if turn.messages]

    def kept(branches: list[Branch]) -> list[Branch]:
        return [Branch(turns=turns) for own in branches if (turns := within(own.turns))]

    whole.turns, whole.branches = within(whole.turns), kept(whole.branches)


def _attach_notes(user: UserStore, whole: Thread, session_id: str | None, alone: bool) -> None:
    """A note whose request is not stored becomes a turn of its own, since it was sent too."""
    if not (notes := user.storage.notes.of_session(user.owner, session_mark(session_id))):
        return
    requests = _Requests(whole)
    for note in notes:
        added = _added(user, note, alone)
        if turn := requests.turn_of(note):
            turn.added.append(added)
        elif not added.withheld:
            place = bisect(whole.turns, added.at, key=_began)
            whole.turns.insert(place, Exchange(added=[added]))


def _began(turn: Exchange) -> datetime:
    return turn.messages[0].recorded_at if turn.messages else turn.added[0].at


class _Requests:
    """Finds each note's turn. A host may give no ids, and store a message before or after it."""

    def __init__(self, whole: Thread) -> None:
        asked = [
            (message, turn)
            for turn in _every_turn(whole)
            for message in turn.messages
            if message.role == "user"
        ]
        asked.sort(key=lambda pair: pair[0].recorded_at)
        self._by_id = {message.id: turn for message, turn in asked}
        self._by_words: dict[str, list[tuple[Record, Exchange]]] = {}
        for message, turn in asked:
            self._by_words.setdefault(request_mark(message.text), []).append((message, turn))
        self._cut = [pair for pair in asked if ERASED in pair[0].text]
        self._keys: dict[str, str] = {}  # by message, the key of the turn that it has been given

    def turn_of(self, note: Note) -> Exchange | None:
        """Ask for the oldest note first."""
        alike = self._by_words.get(note.request, [])
        same = [turn for message, turn in alike if given_id(message) == note.request_id]
        if len(same) == 1:
            return same[0]
        if note.request_id in self._by_id and not same:
            return self._by_id[note.request_id]
        # The same words may be said many times. It is the first that was not yet done with.
        for message, turn in alike or self._cut:
            last = turn.messages[-1]
            was_open = last is message or last.recorded_at.timestamp() >= note.at
            if was_open and self._keys.setdefault(message.id, note.key) == note.key:
                return turn
        return None


def _added(user: UserStore, note: Note, alone: bool) -> Added:
    at = datetime.fromtimestamp(note.at, UTC)
    if note.was_emptied:
        return Added(at=at, withheld="gone")
    if alone and note.cites.keys() - {user.id}:
        return Added(at=at, withheld="shared")
    veiled = history.veiled({id: user.fellow(id).veil() for id in note.cites}, note)
    if veiled and veiled != note.veiled:
        return Added(at=at, withheld="hidden")
    start = "\n".join(filter(None, [note.start.briefing, note.start.account])) if note.start else ""
    return Added(at=at, start=start, text=note.text, context=note.context)


def _shown(veil: Veil, records: list[Record]) -> list[Record]:
    return [own.model_copy(deep=True) for own in map(veil.show, records) if own]
