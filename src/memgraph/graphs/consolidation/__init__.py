"""Consolidation: fit new memories among the old, so that what is current stays true."""

from typing import Literal

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.errors import ModelError, describe
from memgraph.graphs.consolidation import comparing, judging, scenes
from memgraph.graphs.consolidation.ledger import Ledger
from memgraph.graphs.consolidation.pairs import Pair, find_pairs
from memgraph.graphs.runtime import Context, Runtime, services
from memgraph.kinds import OnConflict
from memgraph.records import Record, now
from memgraph.results import Usage
from memgraph.storage.protocol import Owner

MOST_JUDGED = 16  # pairs, so that the cost of a segment does not grow with the memory


class Verdict(BaseModel):
    n: int
    verdict: Literal["compatible", "same", "conflict"]


class Verdicts(BaseModel):
    """The reply that prompts/judge.md asks for."""

    verdicts: list[Verdict]


class Input(TypedDict, total=False):
    user_id: str
    new: list[str | Record]  # a string stands for a fact that is stated now
    on_conflict: OnConflict
    defer: bool  # do not call the judge now


class State(Input, total=False):
    memories: list[Record]
    stored: bool  # they are in the store already, and only lack a verdict
    based_on: int  # the version of the user's memories that all this was decided against
    pairs: list[Pair]
    model_error: str  # the judge failed, so only what code could decide is applied
    added: list[Record]
    updated: list[Record]
    results: list[Record]  # for each new memory, the record that now stands for it
    usage: Usage


def match(state: State, runtime: Runtime) -> State:
    """Pair each new memory with the few that share its entities, words or meaning."""
    tools = services(runtime)
    owner = Owner(tools.tenant, state["user_id"])
    memories = [
        Record(kind="fact", text=new, user_id=owner.user_id, timestamp=now())
        if isinstance(new, str)
        else Record.model_validate(new)
        for new in state["new"]
    ]
    based_on, pairs = find_pairs(tools, owner, memories)
    stored = bool(tools.storage.records.get(owner, [memory.id for memory in memories]))
    return {
        "memories": memories,
        "stored": stored,
        "based_on": based_on,
        "pairs": pairs,
        "usage": Usage(),
    }


def compare(state: State, runtime: Runtime) -> State:
    """Settle what code can: duplicates, plain denials and keyed updates."""
    for pair in state["pairs"]:
        comparing.compare(pair, services(runtime).settings.single_valued)
    return {"pairs": state["pairs"]}


def judge(state: State, runtime: Runtime) -> State:
    """Ask the model about the rest, in one call. It picks by number, under guard."""
    if state.get("defer"):
        return {"model_error": "The memories kept changing while the model judged them."}
    asked = dict(enumerate(judging.undecided(state["pairs"])[:MOST_JUDGED], 1))
    data = {"pairs": [{"n": n, **pair.for_prompt()} for n, pair in asked.items()]}
    try:
        reply = (
            services(runtime)
            .require_chat("Judging")
            .ask("judge", data, Verdicts, state["usage"], {"verdicts": len(asked)})
        )
    except ModelError as error:
        return {"model_error": describe(error)}
    for verdict in reply.verdicts:
        if pair := asked.pop(verdict.n, None):
            judging.accept(pair, verdict.verdict, services(runtime).settings.guard_verdicts)
    return {"pairs": state["pairs"], "usage": state["usage"]}


def apply(state: State, runtime: Runtime) -> State:
    ledger = Ledger(state.get("on_conflict") or services(runtime).settings.on_conflict)
    results = ledger.place_all(state["memories"], state["pairs"], state["stored"])
    return {"added": ledger.added, "updated": ledger.updated, "results": results}


def scene(state: State, runtime: Runtime) -> State:
    """Each episode joins the theme that it continues, or starts one."""
    episode = next(record for record in state["added"] if record.kind == "episode")
    new, closed = scenes.file_episode(services(runtime), episode, state["usage"])
    return {
        "added": state["added"] + new,
        "updated": state["updated"] + closed,
        "usage": state["usage"],
    }


def needs_judge(state: State, runtime: Runtime) -> str:
    return "judge" if services(runtime).chat and judging.undecided(state["pairs"]) else "apply"


def needs_scene(state: State) -> str:
    lasting = (record for record in state["added"] if not record.expires_at)
    return "scene" if any(record.kind == "episode" for record in lasting) else END


builder = StateGraph(State, Context, input_schema=Input)
builder.add_node(match).add_node(compare).add_node(judge).add_node(apply).add_node(scene)
builder.add_edge(START, "match").add_edge("match", "compare")
builder.add_conditional_edges("compare", needs_judge, ["judge", "apply"])
builder.add_edge("judge", "apply")
builder.add_conditional_edges("apply", needs_scene, ["scene", END])
builder.add_edge("scene", END)
graph = builder.compile(checkpointer=False, name="consolidation")
