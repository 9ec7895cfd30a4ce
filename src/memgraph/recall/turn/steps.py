"""A prompt, put together layer by layer. The turn graph's nodes are these very functions."""

from memgraph.core.errors import StaleWriteError
from memgraph.core.language import ANY, KNOWN, fold, language_of, words
from memgraph.core.results import Turn, warn
from memgraph.core.text.similarity import substantial
from memgraph.core.threads.notes import Start
from memgraph.recall import briefing as briefings
from memgraph.recall.briefing.layout import Fitted, Layout, TokenCounter
from memgraph.recall.recaller import Recaller
from memgraph.recall.retrieval.state import as_input
from memgraph.recall.turn import composing, folding, history, news
from memgraph.recall.turn.query import LONGEST_QUERY, is_opening, query_for
from memgraph.recall.turn.state import NO_LIMIT, Input, Request, State
from memgraph.store.user import UserStore

OPENING_SHARE = 0.4  # of what the briefing leaves, for the last conversation
SHORT_OPENER = 6  # words


def read(state: Input, recaller: Recaller) -> State:
    """Check the arguments."""
    return State(request=Request.parse(state, recaller.store))


def replay(state: State, recaller: Recaller) -> State:
    """What the thread's earlier turns were told, if it can all be sent again."""
    request, users = state["request"], _users(state, recaller)
    epochs = [user.storage.records.version(user.owner).epoch for user in users]
    notes = history.load(users, request.place) if request.place else []
    told = {mark for note in notes for mark in note.told}
    if news.is_taken_back(users, told):
        return State(epochs=epochs, notes=[], told=set())
    return State(epochs=epochs, notes=notes, told=told)


def brief(state: State, recaller: Recaller) -> State:
    """The start of the prompt: as it was, or else made anew."""
    request, notes, users = state["request"], state["notes"], _users(state, recaller)
    count = users[0].settings.token_counter
    start = notes[0].start if notes else None
    overflows = _overflows(state, start, recaller)
    if start and not overflows:
        room = request.for_context(count(start.briefing + "\n"))
        return State(start=start, present=request.present(start), room=room)

    with users[0].index() as index:
        newest = index.timeline.size - 1
    whole = request.present(Start(briefing=""))
    stable = briefings.standing(users, whole).fit(*request.for_briefing, count)
    start = Start(
        briefing=_untold(stable, request).text, unbound=len(request.thread), newest=newest
    )
    account = _fold(request, start, users[0]) if overflows else Fitted()
    start.account, start.told = account.text, composing.marks(stable.entries + account.entries)
    return State(
        notes=[],
        told=set(start.told),
        start=start,
        briefing=stable,
        account=account,
        present=request.present(start),
        room=request.for_context(count(start.briefing + "\n") if start.briefing else 0),
    )


def update(state: State, recaller: Recaller) -> State:
    """What has changed since the briefing was made."""
    request, users, start = state["request"], _users(state, recaller), state["start"]
    if _is_told(state) or not (state["notes"] or request.exclude):
        return State(news=Fitted())
    room, count = state["room"], recaller.store.settings.token_counter
    if state["notes"]:
        layout = news.since(users, start, state["told"], state["present"])
    else:
        layout = news.ended(users, set(request.exclude), start)
    changes = layout.fit(room, room if request.is_strict else NO_LIMIT, count)
    changes = _untold(changes, request)
    return State(news=changes, room=_less(room, changes.text, recaller))


def orient(state: State, recaller: Recaller) -> State:
    """The lessons and skills that fit, and where the last conversation stopped."""
    if _is_told(state):
        return {}
    request, room, users = state["request"], state["room"], _users(state, recaller)
    query = recaller.store.screen.redact(query_for(request.thread)[-LONGEST_QUERY:])
    resumes = ANY.asks_to_resume.search(fold(query))
    # "What did we discuss last time?" names no subject, and a search would only find noise.
    only_resumes = bool(resumes) and not substantial(ANY.resuming_words.sub(" ", fold(query)))
    if only_resumes:
        query = ""
    sections = briefings.experience(users, query, state["present"])
    if request.thread and (resumes or is_opening(request.thread)):
        share = 1 if only_resumes else OPENING_SHARE
        # A few words in a language that code cannot read may be asking for it too.
        may_resume = language_of(query) not in KNOWN and len(words(query)) <= SHORT_OPENER
        in_full = bool(resumes) or (may_resume and substantial(query))
        sections.append(briefings.opening(users[0], state["present"], share, in_full))
    extra = Layout(sections=sections).fit(room, room, users[0].settings.token_counter)
    if not resumes:
        extra = extra.without(state["start"].told)
    extra = _untold(extra, request)
    return State(opening=extra, query=query, room=_less(room, extra.text, recaller))


def recall(state: State, recaller: Recaller) -> State:
    """What bears on the user's last words, and is in no layer above."""
    if _is_told(state):
        return {}
    request, above = state["request"], state["news"].entries + state["opening"].entries
    user_id, *others = request.user_ids
    options = {
        "mode": request.mode,
        "max_tokens": state["room"],
        "also": others,
        "exclude": [*state["present"].items, *state["start"].told, *composing.marks(above)],
        "scope": request.scope,
    }
    found = recaller.recall(
        as_input(state["query"], user_id, options) | {"beside_a_briefing": True}
    )
    if cut := state.get("briefing", Fitted()).left_out + state["news"].left_out:
        warn(
            found.trace, f"Instructions and pinned memories outgrow max_tokens: {cut} did not fit."
        )
    return State(found=found)


def compose(state: State, recaller: Recaller) -> State:
    """Note what this turn adds, and put all the layers into the thread."""
    try:
        return State(result=composing.compose(state, _users(state, recaller), recaller.store))
    except StaleWriteError:  # what was read may have been erased meanwhile
        return _run(State(request=state["request"]), recaller)


LAYERS = (replay, brief, update, orient, recall, compose)


def for_turn(given: Input, recaller: Recaller) -> Turn:
    return _run(read(given, recaller), recaller)["result"]


def _run(state: State, recaller: Recaller) -> State:
    for layer in LAYERS:
        state |= layer(state, recaller)
    return state


def _is_told(state: State) -> bool:
    """This turn has had its recall, and the model is only called again with a tool's result."""
    place = state["request"].place
    return bool(state["notes"] and place and place.under_way)


def _overflows(state: State, start: Start | None, recaller: Recaller) -> bool:
    request, count = state["request"], recaller.store.settings.token_counter
    if not (request.limit and request.place):
        return False
    thread = folding.kept(request.thread, start.dropped if start else [])
    added = [start.account if start else "", *(note.text for note in state["notes"])]
    total = request.head_tokens + sum(folding.size(thread, count)) + sum(map(count, added))
    return total + (_reserved(request, start, count) if start else request.budget) > request.limit


def _reserved(request: Request, start: Start, count: TokenCounter) -> int:
    """For the briefing and a turn's context. A short briefing leaves the rest to the thread."""
    briefing = count(start.briefing + "\n")
    return briefing + request.for_context(briefing)


def _fold(request: Request, start: Start, user: UserStore) -> Fitted:
    """Choose what gives way, in `start`, and return the account of it."""
    assert request.limit and request.place
    count = user.settings.token_counter
    told = min(int(request.limit * folding.ACCOUNT_SHARE), folding.LONGEST_ACCOUNT)
    room = folding.room(
        request.limit, request.head_tokens + _reserved(request, start, count) + told
    )
    start.dropped = folding.to_drop(request.thread, request.place.request, room, count)
    gone = [said for first, stop in start.dropped for said in request.thread[first:stop]]
    return folding.account(user, gone, request.scope).fit(told, told, count)


def _untold(layer: Fitted, request: Request) -> Fitted:
    return layer.without(set(request.exclude)) if request.exclude else layer


def _users(state: State, recaller: Recaller) -> list[UserStore]:
    return list(map(recaller.store.user, state["request"].user_ids))


def _less(room: int, text: str, recaller: Recaller) -> int:
    return max(0, room - recaller.store.settings.token_counter(text + "\n")) if text else room
