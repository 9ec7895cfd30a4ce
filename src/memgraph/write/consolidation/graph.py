"""Consolidation: fit new memories among the old, so that what is current stays true.

The graph writes nothing. It returns `added` and `updated`, which `pipeline` commits.
"""

from typing import Annotated, Literal

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.core import fields
from memgraph.core.errors import ModelError, describe
from memgraph.core.kinds import OUTDATED_READING, OnConflict
from memgraph.core.records import Record, now
from memgraph.core.results import Usage
from memgraph.models.replies import Lenient
from memgraph.models.runtime import Context, Runtime, add_nodes, revived, services_of
from memgraph.store.protocol import Owner
from memgraph.write.consolidation import comparing, judging, scenes
from memgraph.write.consolidation.judging import Judge
from memgraph.write.consolidation.ledger import Ledger
from memgraph.write.consolidation.matching import find_pairs
from memgraph.write.guards import probe
from memgraph.write.proposals.pairs import Pair, Review
from memgraph.write.proposals.versions import Versions


class Verdict(BaseModel):
    n: int
    verdict: Literal["compatible", "same", "conflict"]
    still_true: Annotated[str | None, Lenient] = None


class Verdicts(BaseModel):
    """The reply that prompts/judge.md asks for."""

    verdicts: list[Verdict]


class Input(TypedDict, total=False):
    user_id: str
    new: list[str | Record]  # a string stands for a fact that is stated now
    review: Review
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
    results: list[Record]  # for each new memory in words, the record that now stands for it
    cost: Usage


def match(state: State, runtime: Runtime) -> State:
    """Pair each new memory with those that the model named, and with its few neighbours."""
    services = services_of(runtime)
    owner, review = Owner(services.tenant, state["user_id"]), state.get("review") or Review()
    memories = [_as_record(new, owner) for new in state["new"]]
    based_on, pairs = find_pairs(services, owner, memories, review)
    stored = bool(services.storage.records.get(owner, [memory.id for memory in memories]))
    return {
        "memories": memories,
        "review": review,
        "stored": stored,
        "based_on": based_on,
        "pairs": pairs,
        "cost": Usage(),
    }


def compare(state: State, runtime: Runtime) -> State:
    """Settle what code can, and what the extraction call has said already."""
    services = services_of(runtime)
    for pair in state["pairs"]:
        comparing.compare(pair, services.settings.single_valued)
    guards = probe.known_choice(services).guards or "strict"  # until the model has been probed
    Judge.under(guards, services.settings).take_review(state["pairs"], state["review"])
    return {"pairs": state["pairs"]}


def judge(state: State, runtime: Runtime) -> State:
    """Ask the model about the rest, in one call. It picks by number."""
    if state.get("defer"):
        return {"model_error": "The memories kept changing while the model judged them."}
    services = services_of(runtime)
    try:
        rules = Judge.under(probe.choose(services), services.settings)
        asked = dict(enumerate(rules.to_ask(state["pairs"]), 1))
        if not asked:
            return {}
        data = {"pairs": [{"n": n, **pair.for_prompt()} for n, pair in asked.items()]}
        chat = services.require_chat("Judging")
        reply = chat.ask("judge", data, Verdicts, state["cost"], most={"verdicts": len(asked)})
    except ModelError as error:
        return {"model_error": describe(error), "cost": state["cost"]}
    for verdict in reply.verdicts:
        if pair := asked.pop(verdict.n, None):  # only its first verdict on a pair counts
            rules.take_verdict(pair, verdict.verdict, verdict.still_true)
    return {"pairs": state["pairs"], "cost": state["cost"]}


def apply(state: State, runtime: Runtime) -> State:
    """Put the verdicts in order of time."""
    services = services_of(runtime)
    judging.settle_by_key(state["pairs"])
    ledger = Ledger(state.get("on_conflict") or services.settings.on_conflict)
    owner = Owner(services.tenant, state["user_id"])
    for record in services.storage.records.get(owner, state["review"].outdated):
        if record.details.get(OUTDATED_READING):  # unless the user has edited it since
            ledger.withdraw(record)
    worded = [memory for memory in state["memories"] if not fields.has_fields(memory)]
    results = ledger.place_all(worded, state["pairs"], state["stored"])

    # A record with fields needs no verdict: its key says which record it updates.
    with_fields = [memory for memory in state["memories"] if fields.has_fields(memory)]
    versions = Versions(services.searcher.shown(owner) if with_fields else ())
    for record in with_fields:
        versions.place(record)
    added, updated = versions.added + ledger.added, versions.updated + ledger.updated
    return {"added": added, "updated": updated, "results": results}


def scene(state: State, runtime: Runtime) -> State:
    """Each episode joins the theme that it continues, or starts one."""
    episode = next(record for record in state["added"] if record.kind == "episode")
    theme = state["review"].theme
    new, closed = scenes.file_episode(services_of(runtime), episode, theme, state["cost"])
    return {
        "added": state["added"] + new,
        "updated": state["updated"] + closed,
        "cost": state["cost"],
    }


def needs_judge(state: State, runtime: Runtime) -> str:
    if services_of(runtime).chat and judging.open_pairs(revived(State, state)["pairs"]):
        return "judge"
    return "apply"


def needs_scene(state: State) -> str:
    """An episode that expires joins no scene, in which its words would live on."""
    added = revived(State, state)["added"]
    if any(record.kind == "episode" and not record.expires_at for record in added):
        return "scene"
    return END


def _as_record(new: str | Record, owner: Owner) -> Record:
    if isinstance(new, Record):
        return new
    return Record(kind="fact", text=new, user_id=owner.user_id, timestamp=now())


builder = StateGraph(State, Context, input_schema=Input)
add_nodes(builder, match, compare, judge, apply, scene)
builder.add_edge(START, "match").add_edge("match", "compare")
builder.add_conditional_edges("compare", needs_judge, ["judge", "apply"])
builder.add_edge("judge", "apply")
builder.add_conditional_edges("apply", needs_scene, ["scene", END])
builder.add_edge("scene", END)
graph = builder.compile(checkpointer=False, name="consolidation")
