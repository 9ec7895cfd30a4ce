"""Consolidation: fit new memories among the old, so that what is current stays true.

The graph writes nothing. It returns `added` and `updated`, which its caller commits.
"""

from typing import Annotated, Literal

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

from memgraph.core import fields
from memgraph.core.errors import ModelError, describe
from memgraph.core.payloads import Details
from memgraph.core.records import Record, now
from memgraph.core.results import Usage
from memgraph.models.graph import Context, Graph, add_nodes, revived
from memgraph.models.replies import Lenient
from memgraph.write.consolidation import comparing, judging
from memgraph.write.consolidation.judging import Judge
from memgraph.write.consolidation.ledger import Ledger
from memgraph.write.consolidation.matching import find_pairs
from memgraph.write.consolidation.state import Decision, Input
from memgraph.write.learning import feedback
from memgraph.write.proposals.pairs import Pair, Review
from memgraph.write.proposals.versions import Versions
from memgraph.write.writer import Writer


class Verdict(BaseModel):
    n: int
    verdict: Literal["compatible", "same", "conflict"]
    still_true: Annotated[str | None, Lenient] = None


class Verdicts(BaseModel):
    """The reply that prompts/judge.md asks for."""

    verdicts: list[Verdict]


class State(Input, Decision, total=False):
    memories: list[Record]
    pairs: list[Pair]


def match(state: State, writer: Writer) -> State:
    """Pair each new memory with those that the model named, and with its few neighbours."""
    user, review = writer.store.user(state.get("user_id")), state.get("review") or Review()
    memories = [_as_record(new, user.id) for new in state["new"]]
    based_on, pairs = find_pairs(user, memories, review)
    stored = bool(user.get([memory.id for memory in memories]))
    return {
        "memories": memories,
        "review": review,
        "stored": stored,
        "based_on": based_on,
        "pairs": pairs,
        "cost": Usage(),
        "model_error": "",
    }


def compare(state: State, writer: Writer) -> State:
    """Settle what code can, and what the extraction call has said already."""
    for pair in state["pairs"]:
        comparing.compare(pair, writer.store.settings.single_valued)
    Judge().take_review(state["pairs"], state["review"])
    return {"pairs": state["pairs"]}


def judge(state: State, writer: Writer) -> State:
    """Ask the model about the rest, in one call. It picks by number."""
    if state.get("defer"):
        return {"model_error": "The memories kept changing while the model judged them."}
    try:
        reader = writer.reader(writer.choose())
        rules = reader.judge
        asked = dict(enumerate(rules.to_ask(state["pairs"]), 1))
        if not asked:
            return {}
        data = {"pairs": [{"n": n, **pair.for_prompt()} for n, pair in asked.items()]}
        reply = reader.chat.ask(
            "judge", data, Verdicts, state["cost"], most={"verdicts": len(asked)}
        )
    except ModelError as error:
        return {"model_error": describe(error), "cost": state["cost"]}
    for verdict in reply.verdicts:
        if pair := asked.pop(verdict.n, None):  # only its first verdict on a pair counts
            rules.take_verdict(pair, verdict.verdict, verdict.still_true)
    return {"pairs": state["pairs"], "cost": state["cost"]}


def apply(state: State, writer: Writer) -> State:
    """Put the verdicts in order of time."""
    judging.settle_by_key(state["pairs"])
    ledger = Ledger(state.get("on_conflict") or writer.store.settings.on_conflict)
    user = writer.store.user(state["user_id"])
    for record in user.get(state["review"].outdated):
        if Details(record).outdated_reading:  # unless the user has edited it since
            ledger.withdraw(record)
    worded = [memory for memory in state["memories"] if not fields.has_fields(memory)]
    results = ledger.place_all(worded, state["pairs"], state["stored"])

    # A record with fields needs no verdict: its key says which record it updates.
    with_fields = [memory for memory in state["memories"] if fields.has_fields(memory)]
    versions = Versions(user.shown() if with_fields else ())
    for record in with_fields:
        versions.place(record)
    cases = feedback.applied(user, state["review"].remarks)
    added = versions.added + ledger.added + cases.added
    updated = versions.updated + ledger.updated + cases.updated
    return {"added": added, "updated": updated, "results": results}


def _as_record(new: str | Record, user_id: str) -> Record:
    if isinstance(new, Record):
        return new
    return Record(kind="fact", text=new, user_id=user_id, timestamp=now())


def build(writer: Writer) -> Graph:
    def needs_judge(state: State) -> str:
        is_open = writer.chat and judging.open_pairs(revived(State, state)["pairs"])
        return "judge" if is_open else "apply"

    builder = StateGraph(State, Context, input_schema=Input, output_schema=Decision)
    add_nodes(builder, writer, match, compare, judge, apply)
    builder.add_edge(START, "match").add_edge("match", "compare")
    builder.add_conditional_edges("compare", needs_judge, ["judge", "apply"])
    builder.add_edge("judge", "apply")
    builder.add_edge("apply", END)
    return builder.compile(name="consolidation")
