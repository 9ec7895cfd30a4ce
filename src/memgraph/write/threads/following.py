"""Compares what a host has sent with what is stored, and follows the thread to its branch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import pairwise

from memgraph.core.payloads import Details, Message
from memgraph.core.records import Record
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import reextraction
from memgraph.write.threads import matching
from memgraph.write.threads.forking import Forking
from memgraph.write.threads.withdrawing import Switch

SLACK = 200  # messages of other conversations that may lie between two turns of one session
SLACK_OF_AN_END = 30
DEEPEST = 20_000  # messages, through which a thread's place is looked for

# Given a session's live messages, of which the thread has none: those that it has left behind.
Witness = Callable[[list[Record]], list[Record]]


@dataclass(frozen=True)
class Sent:
    """Messages as a host has sent them, with what else it knows."""

    messages: list[Record]
    nameless: Collection[int] = ()  # the places of those that came with no id
    ids_may_change: bool = False  # as in LangGraph, for a history that is sent again without any
    awaits_reply: bool = False  # a model is about to get them
    is_an_end: bool = False  # they are only the last of a thread, whose start is stored already
    witness: Witness | None = None


@dataclass
class Followed:
    new: list[Record]
    earlier: list[Record] = field(default_factory=list)  # the stored copies of the others


def follow(user: UserStore, sent: Sent) -> Followed | None:
    """`None` if the end of a thread does not tell enough, so that the whole is needed."""
    messages = sent.messages
    if len({message.session_id for message in messages}) != 1:  # an import, and not one thread
        return Followed(messages)
    if len(messages) == len(sent.nameless) == 1 and not Message(messages[0]).replaces:
        return None if sent.is_an_end else Followed(messages)
    slack = SLACK_OF_AN_END if sent.is_an_end else SLACK
    held = _held(user, messages[0], depth := 2 * len(messages) + slack)
    forking, erased = _compared(user, sent, held)
    if sent.is_an_end and (not forking.twins or forking.returning()):
        return None
    if len(held) == depth and _may_lie_deeper(user, sent, forking):
        forking, erased = _compared(user, sent, held := _held(user, messages[0], DEEPEST))

    # An erased message has no twin, and is no sign of another branch.
    next_is_erased = max(forking.twins, default=-1) + 1 in erased
    abandoned = [] if next_is_erased else forking.abandoned(sent.awaits_reply)
    if sent.witness and not (forking.twins or forking.rivals or abandoned):
        abandoned = sent.witness([own for own in held if not own.valid_until])
    if (returning := forking.returning()) or abandoned:
        _switch(user, held, abandoned, returning)
    known = forking.twins.keys() | erased
    return Followed(
        [message for place, message in enumerate(forking.sent) if place not in known],
        [twin for _, twin in sorted(forking.twins.items())],
    )


def _held(user: UserStore, first: Record, count: int) -> list[Record]:
    held = user.storage.records.latest_messages(user.owner, first.session_id, count)
    if first.session_id is None:  # then only the scope tells one conversation from another
        held = [message for message in held if message.scope == first.scope]
    # One that has lost words was stored anew, and keeps only its time of arrival.
    return sorted(held, key=lambda message: message.recorded_at)


def _may_lie_deeper(user: UserStore, sent: Sent, forking: Forking) -> bool:
    """The thread may have gone back past the latest messages."""
    first = sent.messages[0]
    if not first.session_id or (0 in forking.twins and not forking.returning()):
        return False
    named = [own.id for own in sent.messages[:2]] + [Message(own).replaces for own in sent.messages]
    is_a_history = (
        len(sent.messages) > 2 and (sent.nameless or sent.ids_may_change) and not forking.twins
    )
    return bool(is_a_history or forking.returning() or (not forking.twins and user.get(named)))


def _compared(user: UserStore, sent: Sent, held: list[Record]) -> tuple[Forking, set[int]]:
    """With the places of the messages whose words were erased."""
    messages = list(sent.messages)
    twins, rivals = matching.by_id(messages, held)
    while grown := {
        place: old for place, old in rivals.items() if _has_grown(messages[place], old)
    }:
        for place, old in grown.items():  # only what it has gained is new
            whole = messages[place]
            rest = {
                "id": f"{whole.id}+{len(old.text)}",
                "text": whole.text[len(old.text) :].strip(),
            }
            messages[place] = whole.model_copy(update=rest)
        twins, rivals = matching.by_id(messages, held)
    erased: set[int] = set()
    # Once a user's message has come back under its id, ids are known to last from there on.
    lasting = min(
        (n for n in (*twins, *rivals) if messages[n].role == "user"), default=len(messages)
    )
    doubtful = [*sent.nameless, *(range(lasting) if sent.ids_may_change else ())]
    unsure = set(doubtful) - twins.keys() - rivals.keys()
    if unsure and len(messages) > 1:
        erased = set(user.storage.records.erased_words(user.owner, messages))
        found = matching.by_words(messages, held, unsure, twins, erased)
        erased -= found.keys()
        last = len(messages) - 1
        if messages[last].role == "user" and last not in twins:
            # Saying it once more is a new message. In a retry, it follows what it followed before.
            erased.discard(last)
            if last in found and not _follows(held, found.get(last - 1), found[last]):
                del found[last]
        has_the_latest = bool(held) and held[-1] in found.values()
        if twins or matching.is_sent_again(
            messages, found.keys() | erased, has_the_latest, bool(erased)
        ):
            twins = found
        else:
            erased = set()
    return Forking(messages, held, twins, rivals), erased


def _has_grown(new: Record, old: Record) -> bool:
    """Some clients add parts to a reply, under its one id."""
    return new.role == old.role == "assistant" and new.text.startswith(f"{old.text}\n")


def _follows(held: list[Record], before: Record | None, message: Record) -> bool:
    if before is None or message.reason == "withdrawn":
        return before is not None
    live = [own for own in held if not own.valid_until or own is before]
    return (before, message) in pairwise(live)


def _switch(
    user: UserStore, held: list[Record], abandoned: list[Record], returning: list[Record]
) -> None:
    store = user.storage.records
    before = held[: held.index(abandoned[0])] if abandoned else []
    fork = next((own.id for own in reversed(before) if not own.valid_until), "")
    unread = {own.id for own in abandoned if not store.readings(user.owner, own.id)}
    passed_over = [own for own in returning if (Details(own).withdrawal or {}).get("unread")]

    def plan() -> Changes:
        # As they stand now: another process may have followed the same thread.
        now = {own.id: own for own in user.get([own.id for own in abandoned + returning])}
        switch = Switch(user.memories(), user.get)
        switch.leave(
            [now[o.id] for o in abandoned if o.id in now and not now[o.id].valid_until],
            fork,
            unread,
        )
        switch.return_to([now[own.id] for own in returning if own.id in now])
        return Changes(
            updated=list(switch.changed.values()),
            interrupt=[held[0].session_id or ""],
            read_again=reextraction.from_the_first_of(user, passed_over),
        )

    user.change(plan)
