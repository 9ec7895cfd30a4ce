"""A prompt, put together layer by layer. The turn graph's nodes are these very functions."""

from typing import Any, NamedTuple

from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.intake import Said
from memgraph.core.kinds import Mode
from memgraph.core.language import ANY, fold
from memgraph.core.results import Turn, warn
from memgraph.core.text.similarity import substantial
from memgraph.recall import briefing as briefings
from memgraph.recall.briefing import Present
from memgraph.recall.briefing.layout import Fitted, Layout, TokenCounter
from memgraph.recall.options import excluded
from memgraph.recall.recaller import Recaller
from memgraph.recall.retrieval.state import as_input
from memgraph.recall.turn.query import LONGEST_QUERY, is_opening, query_for

BRIEFING_SHARE = 0.5  # of the budget; only instructions and pins may take more
OPENING_SHARE = 0.4  # of what the briefing leaves, for the last conversation


class Input(TypedDict, total=False):
    messages: Any  # the thread so far
    user_id: str
    session_id: str | None
    options: dict[str, Any]  # any other argument of `for_turn`


class Output(TypedDict):
    result: Turn


class Request(NamedTuple):
    """A turn whose arguments have been checked."""

    user_ids: list[str]  # the user first
    thread: list[Said]
    present: Present
    mode: Mode


class State(TypedDict, total=False):
    request: Request
    query: str
    room: int  # tokens that the layers so far have left
    briefing: Fitted
    opening: Fitted
    result: Turn


def read(state: Input, recaller: Recaller) -> State:
    """Check the arguments, and find what to search for."""
    options, store = state.get("options") or {}, recaller.store
    budget = intake.count(options.get("max_tokens", 1000), "max_tokens", least=0)
    users = store.readers(state.get("user_id"), options.get("also", ()))
    thread = intake.thread(state.get("messages"))
    in_prompt = [part for said in thread for part in (said.id, said.text) if part]
    present = Present(
        in_prompt + excluded(options.get("exclude", ())),
        intake.optional_identifier(state.get("session_id"), "session_id"),
        intake.optional_identifier(options.get("scope"), "scope"),
    )
    request = Request([user.id for user in users], thread, present, options.get("mode", "hybrid"))
    query = store.screen.redact(query_for(thread)[-LONGEST_QUERY:])
    return State(request=request, query=query, room=budget)


def brief(state: State, recaller: Recaller) -> State:
    """What must always apply, and who the user is."""
    request, budget, count = state["request"], state["room"], recaller.store.settings.token_counter
    users = list(map(recaller.store.user, request.user_ids))
    # Nothing of this thread may shape the briefing, or it would change from turn to turn.
    standing = briefings.standing(users, Present(scope=request.present.scope))
    stable = standing.fit(int(budget * BRIEFING_SHARE), budget, count)
    return State(briefing=stable, room=_room_after(stable.text, budget, count))


def orient(state: State, recaller: Recaller) -> State:
    """The skills that fit, and where the last conversation stopped."""
    request, query, room = state["request"], state["query"], state["room"]
    users, count = (
        list(map(recaller.store.user, request.user_ids)),
        recaller.store.settings.token_counter,
    )
    resumes = ANY.asks_to_resume.search(fold(query))
    # "What did we discuss last time?" names no subject, and a search would only find noise.
    only_resumes = bool(resumes) and not substantial(ANY.resuming_words.sub(" ", fold(query)))
    if only_resumes:
        query = ""
    sections = [briefings.skills_for(users, query, request.present.scope)]
    if request.thread and (resumes or is_opening(request.thread)):
        share = 1 if only_resumes else OPENING_SHARE
        sections += briefings.opening(users[0], request.present, share)
    extra = Layout(sections=sections).fit(room, room, count)
    return State(opening=extra, query=query, room=_room_after(extra.text, room, count))


def recall(state: State, recaller: Recaller) -> State:
    """What bears on the user's last words, and is in no layer above."""
    request, stable, extra = state["request"], state["briefing"], state["opening"]
    user_id, *others = request.user_ids
    options = {
        "mode": request.mode,
        "max_tokens": state["room"],
        "also": others,
        "exclude": [*request.present.items, *stable.ids, *extra.ids],
        "scope": request.present.scope,
    }
    found = recaller.recall(as_input(state["query"], user_id, options))
    if stable.left_out:
        warn(
            found.trace,
            f"Instructions and pinned memories outgrow max_tokens: {stable.left_out} did not fit.",
        )
    context = "\n".join(filter(None, [extra.text, found.context]))
    return State(
        result=Turn(briefing=stable.text, context=context, hits=found.hits, trace=found.trace)
    )


LAYERS = (brief, orient, recall)


def for_turn(given: Input, recaller: Recaller) -> Turn:
    state = read(given, recaller)
    for layer in LAYERS:
        state |= layer(state, recaller)
    return state["result"]


def _room_after(text: str, room: int, count: TokenCounter) -> int:
    return max(0, room - count(text + "\n")) if text else room
