"""Ingestion: a message's whole way, from its segment to the commit."""

from collections import Counter
from dataclasses import replace
from typing import Any, Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt
from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.errors import InputError, StaleWriteError
from memgraph.core.records import Record
from memgraph.core.results import Refusal
from memgraph.models.graph import Context, Graph, add_nodes
from memgraph.store.protocol import Changes, Job, Progress, Reading, Seen, Stretch, Version
from memgraph.store.user import UserStore
from memgraph.write import adding
from memgraph.write.consolidation import graph as consolidation
from memgraph.write.consolidation.state import Decision
from memgraph.write.extraction import graph as extraction
from memgraph.write.extraction import segments
from memgraph.write.extraction.segments import Window
from memgraph.write.ingestion import committing
from memgraph.write.writer import Writer

When = Literal["now", "ask", "never"]


class Input(TypedDict, total=False):
    user_id: str
    session_id: str | None
    messages: Any  # stored first, as `add` does
    commit: When  # "ask" interrupts the run for an approval, and "never" only shows the changes


class Leased(Input, total=False):
    job: Job  # the worker's, which goes back to the queue after each segment


class Output(TypedDict, total=False):
    added: list[Record]
    updated: list[Record]


class State(Leased, extraction.Output, Decision, total=False):
    window: Window
    later: list[Window]  # the session's other stretches, which failures have set aside
    began_at: Version  # of the store, as this segment was first read
    defer: bool
    attempts: int  # at committing this segment
    approved: list[str] | None  # the changes to which a person has said yes, in words
    done: Output  # by the segments before this one


def take(state: State, writer: Writer) -> Command[Literal["extraction", "__end__"]]:
    """Store any messages, and find the talk that is to be read."""
    user, session = writer.store.user(state.get("user_id")), state.get("session_id")
    when = intake.choice(
        state.get("commit", "never" if writer.store.inspected else "now"), When, "commit"
    )
    if state.get("messages"):
        if when == "never":
            raise InputError(
                'Messages are stored before they are read. Pass commit="now" or "ask".'
            )
        sent = adding.checked(user, state["messages"], session_id=session)
        adding.add(user, replace(sent, ids_may_change=True))
    if job := state.get("job"):
        windows = [Window(job.cursor, job.last, job.flushed)]
    else:
        windows = _windows(user, session, when)
    return _go_on(user, windows, Output(added=[], updated=[]), State(commit=when))


def approve(state: State, writer: Writer) -> State:
    """Wait for a person's yes, if that was asked for and there is anything to say it to."""
    changes = sorted(f"{own.text} {own.reason}" for own in state["added"] + state["updated"])
    if state["commit"] != "ask" or changes in ([], state["approved"]):
        return {}
    proposal = {
        part: [record.model_dump(mode="json", exclude_defaults=True) for record in records]
        for part, records in (("added", state["added"]), ("updated", state["updated"]))
    }
    # Only a plain yes: an answer such as "no" must not pass for one.
    if interrupt(proposal) is True:
        return {"approved": changes}
    return {"added": [], "updated": [], "model_error": "", "outcome": "declined"}


def commit(
    state: State, writer: Writer
) -> Command[Literal["extraction", "consolidation", "__end__"]]:
    """One transaction. If another write got in first, consolidation decides again."""
    user, job, window = writer.store.user(state["user_id"]), state.get("job"), state["window"]
    if not state["segment"]:
        if job:
            resume_at = state["resume_at"]
            user.commit(Changes(progress=Progress(job, job.cursor, resume_at is None, resume_at)))
        return _go_on(user, state["later"], state["done"])
    if not job and _is_outdated(user, state):  # a job would have lost its lease
        return _go_on(user, [window, *state["later"]], state["done"])
    try:
        policy = user.settings.on_conflict
        if state["commit"] != "never" and not committing.attempt(
            user, state, policy, _notes(state)
        ):
            attempts = state["attempts"] + 1
            paid = state["usage"] + state["cost"]  # a decision that is thrown away was paid for too
            again = State(
                attempts=attempts, defer=attempts >= committing.JUDGE_ATTEMPTS, usage=paid
            )
            return Command(update=again, goto="consolidation")
    except StaleWriteError:
        if job:
            raise
        return _go_on(user, [], state["done"])  # a worker has read it meanwhile, and goes on
    done = Output(
        added=state["done"]["added"] + state["added"],
        updated=state["done"]["updated"] + state["updated"],
    )
    rest = [] if job or state["last"] else [window._replace(cursor=state["segment"][-1].number)]
    return _go_on(user, rest + state["later"], done)


def after_extraction(state: State) -> str:
    return "consolidation" if state["segment"] else "commit"


def _windows(user: UserStore, session_id: str | None, when: When) -> list[Window]:
    whole = segments.whole(user, session_id)
    if when == "never":
        return [whole]
    unread = [stretch for stretch in user.unread() if stretch.session_id == session_id]
    if when == "ask" and unread:  # or a worker would commit it while the person thinks
        user.commit(Changes(taken=unread))
    return sorted(Window(stretch.cursor, stretch.last, stretch.last) for stretch in unread)


def _go_on(
    user: UserStore, windows: list[Window], done: Output, update: State | None = None
) -> Command[Any]:
    """To the next segment, or else to the end."""
    if not windows:
        return Command(update=done, goto=END)
    fresh = State(
        window=windows[0], later=windows[1:], done=done, attempts=0, defer=False, approved=None
    )
    fresh["began_at"] = user.storage.records.version(user.owner)
    return Command(update=fresh | (update or {}), goto="extraction")


def _is_outdated(user: UserStore, state: State) -> bool:
    """Whether anything has been erased since the segment was read, or any of it withdrawn."""
    if user.storage.records.version(user.owner).epoch != state["began_at"].epoch:
        return True
    read = user.get({turn.id for turn in state["segment"] if turn.readable})
    return any(message.valid_until for message in read)


def _notes(state: State) -> Changes:
    """All that is committed beside the memories: how far the talk is read, and what that cost."""
    last = state["segment"][-1].number
    tally = Counter([state["outcome"], *(f"refused: {item.reason}" for item in state["refused"])])
    changes = Changes(tally=tally + Counter(dict(state["usage"])), readings=_readings(state))
    changes.secrets = state["secrets"]
    if job := state.get("job"):
        changes.progress = Progress(job, last, done=state["last"])
    elif state["commit"] == "now":
        window = state["window"]
        end = window.until if state["last"] else last
        changes.taken = [Stretch(state["user_id"], state.get("session_id"), window.cursor, end)]
    return changes


def _readings(state: State) -> list[Reading]:
    """The notes from which `explain` tells what became of each message."""
    turns = state["segment"]
    refusals: dict[str, list[Refusal]] = {turn.id: [] for turn in turns}
    for item in state["refused"]:
        refusals[item.message].append(Refusal(text=item.text, reason=item.reason))
    veiled = {turn.id for turn in turns if turn.veiled}
    first, *others = (
        Reading(
            id,
            turns[0].number,
            "hidden" if id in veiled else state["outcome"],
            state["made_by"],
            refused,
        )
        for id, refused in refusals.items()
    )
    known = [memory.id for memory in state["known"]]
    return [first._replace(seen=Seen(last=turns[-1].number, known=known)), *others]


def build(writer: Writer, given: type[Input] = Input) -> Graph:
    builder = StateGraph(State, Context, input_schema=given, output_schema=Output)
    add_nodes(builder, writer, take, approve, commit)
    builder.add_node("extraction", extraction.build(writer))
    builder.add_node("consolidation", consolidation.build(writer))
    builder.add_edge(START, "take")
    builder.add_conditional_edges("extraction", after_extraction, ["consolidation", "commit"])
    builder.add_edge("consolidation", "approve").add_edge("approve", "commit")
    return builder.compile(name="ingestion")
