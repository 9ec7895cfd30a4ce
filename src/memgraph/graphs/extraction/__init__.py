"""Extraction: cut a segment from a session, and turn it into memories that it supports."""

import time
from typing import Literal

from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict

from memgraph.errors import ModelError
from memgraph.graphs.extraction import segments
from memgraph.graphs.extraction.grounding import ground
from memgraph.graphs.extraction.unit import Unit
from memgraph.graphs.runtime import Context, Runtime, services
from memgraph.models.replies import TruncatedError
from memgraph.records import Record
from memgraph.results import Usage
from memgraph.storage.protocol import Owner

Outcome = Literal["open", "small_talk", "nothing_worth_keeping", "extracted"]


class SegmentError(ModelError):
    def __init__(self, cause: ModelError, last: int) -> None:
        super().__init__(str(cause))
        self.cause, self.last = cause, last


class Input(TypedDict, total=False):
    user_id: str
    session_id: str | None
    cursor: int  # passages up to this one have been read
    until: int  # and those after this one are not to be
    flushed: int  # a segment must end at this passage; left out, the session has ended


class State(Input, total=False):
    earlier: list[segments.Turn]
    segment: list[segments.Turn]
    last: bool  # nothing waits behind this segment
    resume_at: float  # when an open segment will have been idle long enough
    unit: Unit | None
    memories: list[Record]
    refused: list[str]  # why each refused item was
    outcome: Outcome
    usage: Usage


def segment(state: State, runtime: Runtime) -> State:
    tools = services(runtime)
    owner, session = Owner(tools.tenant, state["user_id"]), state.get("session_id")
    read, cursor = tools.storage.records.conversation, state.get("cursor", 0)
    waiting = segments.turns(read(owner, session, cursor, segments.WINDOW))
    waiting = [turn for turn in waiting if turn.number <= state.get("until", turn.number)]
    start = State(segment=waiting, last=True, memories=[], refused=[], usage=Usage())
    if not waiting:
        return start
    idle_at = waiting[-1].recorded_at.timestamp() + tools.settings.idle_seconds
    end = segments.find_end(
        waiting,
        state.get("flushed", waiting[-1].number),
        idle_at <= time.time(),
        segments.topics(tools, owner, waiting),
    )
    if end is None:
        return start | State(segment=[], outcome="open", resume_at=idle_at)
    earlier = segments.turns(read(owner, session, waiting[0].number - 1, -2))
    earlier = [turn for turn in earlier if not segments.paused(turn, waiting[0])]
    return start | State(
        segment=waiting[:end], earlier=earlier, last=end == len(waiting) < segments.WINDOW
    )


def triage(state: State) -> State:
    return (
        {}
        if segments.worth_reading(state["earlier"], state["segment"])
        else {"outcome": "small_talk"}
    )


def extract(state: State, runtime: Runtime) -> State:
    data, room = segments.for_prompt(state["earlier"], state["segment"])
    try:
        chat = services(runtime).require_chat("Extraction")
        unit = chat.ask(
            "extract", data, Unit, state["usage"], most={"memories": room, "entities": room}
        )
    except ModelError as error:
        if isinstance(error, TruncatedError) and (len(state["segment"]) > 1 or state["earlier"]):
            return {"unit": None}
        raise SegmentError(error, state["segment"][-1].number) from error
    return {"unit": unit, "usage": state["usage"]}


def shrink(state: State) -> State:
    """The second half stays queued, and starts the next segment."""
    if len(state["segment"]) == 1:
        return {"earlier": []}
    return {"segment": state["segment"][: len(state["segment"]) // 2], "last": False}


def verify(state: State, runtime: Runtime) -> State:
    assert state["unit"]
    memories, refused = ground(state["unit"], state["earlier"], state["segment"], state["user_id"])
    for memory in memories:
        memory.made_by = services(runtime).require_chat("Extraction").signature("extract")
    lasting = any(memory.kind != "episode" for memory in memories)
    return {
        "memories": memories,
        "refused": refused,
        "outcome": "extracted" if lasting else "nothing_worth_keeping",
    }


builder = StateGraph(State, Context, input_schema=Input)
builder.add_node(segment).add_node(triage).add_node(extract).add_node(shrink).add_node(verify)
builder.add_edge(START, "segment")
builder.add_conditional_edges(
    "segment", lambda s: "triage" if s["segment"] else END, ["triage", END]
)
builder.add_conditional_edges(
    "triage", lambda s: END if "outcome" in s else "extract", ["extract", END]
)
builder.add_conditional_edges(
    "extract", lambda s: "verify" if s["unit"] else "shrink", ["verify", "shrink"]
)
builder.add_edge("shrink", "triage").add_edge("verify", END)
graph = builder.compile(checkpointer=False, name="extraction")
