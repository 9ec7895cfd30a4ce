"""Extraction: cut a segment from a session, and turn it into memories that it supports."""

import time
from typing import Literal

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.core import schemas
from memgraph.core.errors import ModelError
from memgraph.core.kinds import KINDS, Guards
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.memory.services import Services
from memgraph.models.chat import Chat
from memgraph.models.replies import TruncatedError
from memgraph.models.runtime import Context, Runtime, add_nodes, services_of
from memgraph.store.protocol import Owner
from memgraph.write import hiding
from memgraph.write.extraction import guidance, recollection, rereading, segments
from memgraph.write.extraction.grounding import Grounding, Refused
from memgraph.write.guards import probe
from memgraph.write.proposals.pairs import Review
from memgraph.write.proposals.replies import Extraction, PlainExtraction, ScopedExtraction
from memgraph.write.proposals.turns import Turn, messages
from memgraph.write.proposals.versions import Versions

Outcome = Literal["open", "small_talk", "nothing_worth_keeping", "extracted"]


class SegmentError(ModelError):
    """The model failed on the segment that ends at passage `last`, which can be set aside."""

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
    earlier: list[Turn]
    segment: list[Turn]
    last: bool  # nothing waits behind this segment
    resume_at: float  # when an open segment will have been idle long enough
    guards: Guards
    known: list[Record]  # the memories that the model is shown, numbered from 1
    themes: list[Record]  # and the scenes
    reply: Extraction | None  # None: it was cut off
    new: list[Record]
    review: Review
    refused: list[Refused]
    outcome: Outcome
    usage: Usage


def reader(services: Services, scope: str | None = None) -> Chat:
    """The model, with its prompt and what the application adds to that.

    One that has failed the probe is not asked for changes and dates, since neither would be taken.
    """
    chat = services.require_chat("Extraction")
    if services.settings.guards == "auto" and probe.known_choice(services).guards == "strict":
        chat = chat.plain()
    scoped = scope is not None and chat.explains("extract", "changes")
    return chat.guided("extract", guidance.text(chat.prompts, services.settings, scoped))


def segment(state: State, runtime: Runtime) -> State:
    """Find where the next segment ends."""
    services = services_of(runtime)
    services.catalogue.declare()
    if lack := services.catalogue.lack():
        raise lack
    owner, session = Owner(services.tenant, state["user_id"]), state.get("session_id")
    cursor, until = state.get("cursor", 0), state.get("until")
    reads_requests = bool(services.chat) and reader(services).explains("extract", "forget")
    waiting = segments.waiting(services, owner, session, cursor, until, reads_requests)
    nothing = State(segment=[], last=True, new=[], review=Review(), refused=[], usage=Usage())
    if not waiting:
        return nothing
    idle_at = waiting[-1].recorded_at.timestamp() + services.settings.idle_seconds
    idle = idle_at <= time.time() or segments.asked_to_forget(waiting)
    flushed = state.get("flushed", waiting[-1].number)
    end = segments.find_end(waiting, flushed, idle, segments.topics(services, owner, waiting))
    if end is None:
        return nothing | State(outcome="open", resume_at=idle_at)
    more_may_wait = end < len(waiting) or len(waiting) >= segments.WINDOW
    return nothing | State(
        segment=waiting[:end],
        earlier=segments.before(services, owner, waiting[0]),
        last=not more_may_wait,
    )


def triage(state: State, runtime: Runtime) -> State:
    """Small talk costs no call."""
    if segments.worth_reading(state["earlier"], state["segment"]):
        return {}
    outdated = rereading.outdated(services_of(runtime), state["user_id"], state["segment"])
    return {"outcome": "small_talk", "review": Review(outdated=outdated)}


def vet(state: State, runtime: Runtime) -> State:
    """Choose the guards. A model that is new to this store takes the probe."""
    try:
        return {"guards": probe.choose(services_of(runtime))}
    except ModelError as error:
        raise SegmentError(error, state["segment"][-1].number) from error


def recollect(state: State, runtime: Runtime) -> State:
    """Choose the memories that the model is shown, unless its prompt knows nothing of them."""
    services = services_of(runtime)
    if not reader(services).explains("extract", "known"):
        return {"known": [], "themes": []}
    owner = Owner(services.tenant, state["user_id"])
    known, themes = recollection.recollect(services, owner, state["segment"])
    return {"known": known, "themes": themes}


def extract(state: State, runtime: Runtime) -> State:
    """The one call that reads the segment."""
    services, turns = services_of(runtime), state["segment"]
    chat = reader(services, turns[0].scope)
    shown = recollection.for_prompt(state["known"], state["themes"])
    data = segments.for_prompt(shown, state["earlier"], turns)
    if chat.explains("extract", "language") and (name := segments.language_name(turns)):
        data = {"language": name} | data
    most = segments.most_items(turns) if state["guards"] == "strict" else {}
    schema = guidance.reply_type(_built_in_reply(chat, turns[0].scope), services.settings)
    try:
        reply = chat.ask("extract", data, schema, state["usage"], most)
    except ModelError as error:
        if isinstance(error, TruncatedError) and _can_shrink(state):
            return {"reply": None, "usage": state["usage"]}
        raise SegmentError(error, turns[-1].number) from error
    # One type for the nodes that follow, which still tells a null from a field that was left out.
    given = Extraction.model_validate(reply.model_dump(exclude_unset=True, by_alias=True))
    return {"reply": given, "usage": state["usage"]}


def shrink(state: State) -> State:
    """That was too much for the model. What is cut from the segment starts the next one."""
    readable = _readable_positions(state["segment"])
    if len(readable) > 1:
        middle = readable[len(readable) // 2]
        return {"segment": state["segment"][:middle], "last": False}
    # One passage cannot be cut, so what is shown beside it gives way, the oldest memories first.
    dropped = len(state["known"]) // 2 + 1
    return {"earlier": [], "themes": [], "known": state["known"][dropped:]}


def verify(state: State, runtime: Runtime) -> State:
    """Keep what the guards let through."""
    services, user_id = services_of(runtime), state["user_id"]
    grounding = Grounding(
        user_id=user_id,
        earlier=messages(state["earlier"]),
        messages=messages(state["segment"]),
        known=state["known"],
        themes=state["themes"],
        settled=rereading.settled(services, user_id, state["segment"]),
        strict=state["guards"] == "strict",
        schemas=schemas.by_kind(services.settings.schemas),
        versions=Versions(services.searcher.shown(Owner(services.tenant, user_id))),
    )
    grounding.take(state["reply"] or Extraction(memories=[]))
    grounding.review.outdated = rereading.outdated(services, user_id, state["segment"])
    chat = reader(services, state["segment"][0].scope)
    made_by = chat.signature("extract")
    for memory in grounding.memories:
        memory.made_by = made_by
    grounding.memories[:0] = _plain_requests(services, user_id, state["segment"])
    only_retold = all(KINDS[memory.kind].retells for memory in grounding.memories)
    return {
        "new": grounding.memories,
        "review": grounding.review,
        "refused": grounding.refused,
        "outcome": "nothing_worth_keeping" if only_retold else "extracted",
    }


def after_segment(state: State) -> str:
    return "triage" if state["segment"] else END


def after_triage(state: State) -> str:
    return END if state.get("outcome") == "small_talk" else "vet"


def after_extract(state: State) -> str:
    return "verify" if state["reply"] else "shrink"


def _built_in_reply(chat: Chat, scope: str | None) -> type[BaseModel]:
    """The model is asked only for what its prompt explains."""
    if not chat.explains("extract", "changes"):
        return PlainExtraction
    return ScopedExtraction if scope else Extraction


def _plain_requests(services: Services, user_id: str, turns: list[Turn]) -> list[Record]:
    """Those that `add` has not stored, since an agent was to erase them, or the process died."""
    owner = Owner(services.tenant, user_id)
    said = services.storage.records.get(owner, [turn.id for turn in messages(turns)])
    return hiding.unstored(services, owner, said)


def _can_shrink(state: State) -> bool:
    shown_beside = state["earlier"] or state["known"] or state["themes"]
    return bool(shown_beside) or len(_readable_positions(state["segment"])) > 1


def _readable_positions(turns: list[Turn]) -> list[int]:
    return [position for position, turn in enumerate(turns) if turn.readable]


builder = StateGraph(State, Context, input_schema=Input)
add_nodes(builder, segment, triage, vet, recollect, extract, shrink, verify)
builder.add_edge(START, "segment")
builder.add_conditional_edges("segment", after_segment, ["triage", END])
builder.add_conditional_edges("triage", after_triage, ["vet", END])
builder.add_edge("vet", "recollect").add_edge("recollect", "extract")
builder.add_conditional_edges("extract", after_extract, ["verify", "shrink"])
builder.add_edge("shrink", "extract").add_edge("verify", END)
graph = builder.compile(checkpointer=False, name="extraction")
