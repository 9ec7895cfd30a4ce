"""Extraction: cut a segment from a session, and turn it into memories that it supports."""

import time
from typing import Literal

from langgraph.graph import END, START, StateGraph
from typing_extensions import TypedDict

from memgraph.core import schemas
from memgraph.core.errors import ModelError
from memgraph.core.kinds import KINDS, Guards
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.core.text.redaction.named import marks_of
from memgraph.models.graph import Context, Graph, add_nodes
from memgraph.models.replies import TruncatedError
from memgraph.write import hiding
from memgraph.write.extraction import recollection, replaying, rereading, segments
from memgraph.write.extraction.grounding import Refused
from memgraph.write.extraction.segments import SegmentError
from memgraph.write.learning import feedback
from memgraph.write.proposals.pairs import Review
from memgraph.write.proposals.replies import Extraction
from memgraph.write.proposals.turns import Turn, messages
from memgraph.write.proposals.versions import Versions
from memgraph.write.writer import Writer

Outcome = Literal["open", "small_talk", "nothing_worth_keeping", "extracted", "declined"]


class Input(TypedDict, total=False):
    user_id: str
    session_id: str | None
    replay: str  # a message's id: read its segment again, beside the memories shown then
    window: segments.Window  # by default the whole session, of which the first segment is read


class Output(TypedDict, total=False):
    segment: list[Turn]
    last: bool  # nothing waits behind this segment
    resume_at: float | None  # when an open segment will have been idle long enough
    known: list[Record]  # the memories that the model is shown, numbered from 1
    new: list[Record]
    review: Review
    refused: list[Refused]
    secrets: list[str]  # the marks of those that the model has named
    outcome: Outcome
    made_by: str | None
    usage: Usage


class State(Input, Output, total=False):
    earlier: list[Turn]
    guards: Guards
    followed: list[feedback.Attempt]  # the tasks that the model is shown, numbered from 1
    reply: Extraction | None  # None: it was cut off


def segment(state: State, writer: Writer) -> State:
    """Find where the next segment ends."""
    user, catalogue = writer.store.user(state.get("user_id")), writer.store.catalogue
    catalogue.declare()
    if lack := catalogue.lack():
        raise lack
    nothing = State(
        segment=[], last=True, resume_at=None, known=[], new=[], review=Review(),
        refused=[], secrets=[], outcome="open", made_by=None, usage=Usage(),
    )  # fmt: skip
    if id := state.get("replay"):
        turns, known = replaying.as_it_was(user, id)
        earlier = segments.before(user, turns[0])
        return nothing | State(segment=turns, earlier=earlier, known=known)

    session = state.get("session_id")
    cursor, until, flushed = state.get("window") or segments.whole(user, session)
    # Until the probe says otherwise, the model is taken to be a capable one.
    reader = writer.reader(writer.choice().guards or "structural") if writer.chat else None
    waiting = segments.waiting(user, session, cursor, until, bool(reader and reader.sees_memory))
    if not waiting:
        return nothing
    idle_at = waiting[-1].recorded_at.timestamp() + user.settings.idle_seconds
    idle = idle_at <= time.time() or segments.asked_to_forget(waiting)
    most = reader.most_chars(waiting) if reader and len(waiting) > 1 else segments.MOST_CHARS
    end = segments.find_end(waiting, flushed, idle, segments.topics(user, waiting), most)
    if end is None:
        return nothing | State(resume_at=idle_at)
    more_may_wait = end < len(waiting) or len(waiting) >= segments.WINDOW
    earlier = segments.before(user, waiting[0])
    return nothing | State(segment=waiting[:end], earlier=earlier, last=not more_may_wait)


def triage(state: State, writer: Writer) -> State:
    """Small talk costs no call."""
    if segments.worth_reading(state["earlier"], state["segment"]):
        return {}
    user, said = writer.store.user(state["user_id"]), messages(state["segment"])
    review = Review(
        outdated=rereading.outdated(user, state["segment"]),
        remarks=feedback.thanks(feedback.followed(user, said), said),
    )
    return {"outcome": "small_talk", "review": review}


def vet(state: State, writer: Writer) -> State:
    """Choose the reader. A model that is new to this store takes the probe."""
    try:
        guards = writer.choose()
    except ModelError as error:
        raise SegmentError(error, state["segment"][-1].number) from error
    # The segment was cut for a capable model, which this one may have turned out not to be.
    turns, most = state["segment"], writer.reader(guards).most_chars(state["segment"])
    end = segments.find_end(turns, turns[-1].number, True, lambda _: False, most) or len(turns)
    return {"guards": guards, "segment": turns[:end], "last": state["last"] and end == len(turns)}


def recollect(state: State, writer: Writer) -> State:
    """Choose the memories that the model is shown."""
    if not writer.reader(state["guards"]).sees_memory:
        return {"known": []}
    if state.get("replay"):
        return {}
    return {"known": recollection.recollect(writer.store.user(state["user_id"]), state["segment"])}


def extract(state: State, writer: Writer) -> State:
    """The one call that reads the segment."""
    user, turns = writer.store.user(state["user_id"]), state["segment"]
    reader, said = writer.reader(state["guards"]), messages(turns)
    followed = feedback.followed(user, said) if reader.sees_memory else []
    attempts = feedback.for_prompt(followed, said, user.settings.shared_lessons)
    shown = recollection.for_prompt(user, state["known"], turns)
    data = segments.for_prompt({**shown, segments.ATTEMPTS: attempts}, state["earlier"], turns)
    try:
        reply = reader.read(data, turns, state["usage"])
    except ModelError as error:
        if isinstance(error, TruncatedError) and _can_shrink(state):
            return {"reply": None, "usage": state["usage"]}
        raise SegmentError(error, turns[-1].number) from error
    return {"reply": reply, "followed": followed, "usage": state["usage"]}


def shrink(state: State, writer: Writer) -> State:
    """That was too much for the model. What is cut from the segment starts the next one."""
    readable = _readable_positions(state["segment"])
    if len(readable) > 1:
        middle = readable[len(readable) // 2]
        return {"segment": state["segment"][:middle], "last": False}
    # One passage cannot be cut, so what is shown beside it gives way, the oldest memories first.
    dropped = len(state["known"]) // 2 + 1
    return {"earlier": [], "known": state["known"][dropped:]}


def verify(state: State, writer: Writer) -> State:
    """Keep what the guards let through."""
    user, turns = writer.store.user(state["user_id"]), state["segment"]
    reader = writer.reader(state["guards"])
    grounding = reader.grounding(
        user_id=user.id,
        earlier=messages(state["earlier"]),
        messages=messages(turns),
        known=state["known"],
        settled=rereading.settled(user, turns),
        schemas=schemas.by_kind(user.settings.schemas),
        versions=Versions(user.shown()),
    )
    grounding.take(reply := state["reply"] or Extraction(memories=[]))
    if followed := state["followed"]:
        grounding.review.remarks, refused = feedback.judged(
            reply.feedback, followed, messages(turns), user.settings.shared_lessons
        )
        grounding.refused += refused
    grounding.review.outdated = rereading.outdated(user, turns)
    made_by = reader.signature(turns[0].scope)
    for memory in grounding.memories:
        memory.made_by = made_by
    # Plain requests that `add` has not stored, since an agent was to erase them, or it died.
    grounding.memories[:0] = hiding.unstored(user, user.get([turn.id for turn in messages(turns)]))
    only_retold = all(KINDS[memory.kind].retells for memory in grounding.memories)
    named = (state["reply"] and "secrets" in user.settings.redact and state["reply"].secrets) or []
    return {
        "secrets": marks_of(named, [turn.text for turn in messages(state["earlier"] + turns)]),
        "new": grounding.memories,
        "review": grounding.review,
        "refused": grounding.refused,
        "outcome": "nothing_worth_keeping" if only_retold else "extracted",
        "made_by": made_by,
    }


def after_segment(state: State) -> str:
    return "triage" if state["segment"] else END


def after_triage(state: State) -> str:
    return END if state["outcome"] == "small_talk" else "vet"


def after_extract(state: State) -> str:
    return "verify" if state["reply"] else "shrink"


def _can_shrink(state: State) -> bool:
    shown_beside = state["earlier"] or state["known"]
    return bool(shown_beside) or len(_readable_positions(state["segment"])) > 1


def _readable_positions(turns: list[Turn]) -> list[int]:
    return [position for position, turn in enumerate(turns) if turn.readable]


def build(writer: Writer) -> Graph:
    builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    add_nodes(builder, writer, segment, triage, vet, recollect, extract, shrink, verify)
    builder.add_edge(START, "segment")
    builder.add_conditional_edges("segment", after_segment, ["triage", END])
    builder.add_conditional_edges("triage", after_triage, ["vet", END])
    builder.add_edge("vet", "recollect").add_edge("recollect", "extract")
    builder.add_conditional_edges("extract", after_extract, ["verify", "shrink"])
    builder.add_edge("shrink", "extract").add_edge("verify", END)
    return builder.compile(name="extraction")
