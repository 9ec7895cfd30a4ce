"""Compares what a host has sent with what is stored, and follows the thread to its branch."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Protocol

from memgraph.core.payloads import Message
from memgraph.core.records import Record, given_id
from memgraph.store.user import UserStore
from memgraph.write.threads import matching, withdrawing
from memgraph.write.threads.branches import Branches, is_withdrawn
from memgraph.write.threads.forking import Forking
from memgraph.write.threads.matching import Twins

SLACK = 200  # messages of other conversations that may lie between two turns of one session
SLACK_OF_AN_END = 30
DEEPEST = 20_000  # messages, through which a thread's place is looked for


@dataclass
class Followed:
    new: list[Record]
    earlier: list[Record] = field(default_factory=list)  # the stored copies of the others


class Witness(Protocol):
    """A host that knows more of its thread than the messages show."""

    def left_behind(self, stored: list[Record]) -> list[Record]:
        """Of a session's live messages, of which it has sent none: those on another branch."""

    def still_has(self, stored: Record) -> bool:
        """Whether it was only left out of what was sent."""

    def credited(self, new: list[Record], earlier: list[Record]) -> list[Record]:
        """The new messages, each as whoever really said it."""


@dataclass(frozen=True)
class Sent:
    """Messages as a host has sent them, with what else it knows."""

    messages: list[Record]
    nameless: Collection[int] = ()  # the places of those that came with no id
    ids_may_change: bool = False  # as in LangGraph, for a history that is sent again without any
    awaits_reply: bool = False  # a model is about to get them
    is_an_end: bool = False  # they are only the last of a thread, whose start is stored already
    witness: Witness | None = None


def follow(user: UserStore, sent: Sent) -> Followed | None:
    """`None` if the end of a thread does not tell enough, so that the whole is needed."""
    messages = sent.messages
    if len({message.session_id for message in messages}) != 1:  # an import, and not one thread
        return Followed(messages)
    if len(messages) == len(sent.nameless) == 1 and not Message(messages[0]).replaces:
        return None if sent.is_an_end else Followed(messages)
    depth = 2 * len(messages) + (SLACK_OF_AN_END if sent.is_an_end else SLACK)
    forking, erased = _compared(user, sent, depth)
    if sent.is_an_end and (not forking.twins or forking.returning):
        return None
    if len(forking.held.all) == depth and _may_lie_deeper(user, sent, forking):
        forking, erased = _compared(user, sent, DEEPEST)

    abandoned = _abandoned(sent, forking, erased)
    if abandoned or forking.returning:
        withdrawing.switch(user, abandoned, forking.returning, forking.held.parents())
    known = forking.twins.keys() | erased
    return Followed(
        [message for place, message in enumerate(forking.sent) if place not in known],
        [twin for _, twin in sorted(forking.twins.items())],
    )


def _abandoned(sent: Sent, forking: Forking, erased: Collection[int]) -> list[Record]:
    # An erased message has no twin, and is no sign of another branch.
    next_is_erased = max(forking.twins, default=-1) + 1 in erased
    found = [] if next_is_erased else forking.abandoned(sent.awaits_reply)
    if not sent.witness:
        return found
    if not (found or forking.twins or forking.rivals):
        return sent.witness.left_behind(forking.held.live)
    # It has a reworded message's id still, but not those words.
    ids = set(map(given_id, [*forking.rivals.values(), *forking.returning]))
    reworded = [own for own in found if given_id(own) in ids]
    only_trimmed = any(sent.witness.still_has(own) for own in found if own not in reworded)
    return reworded if only_trimmed else found


def _may_lie_deeper(user: UserStore, sent: Sent, forking: Forking) -> bool:
    """The thread may have gone back past the latest messages."""
    messages = sent.messages
    if not messages[0].session_id:
        return False
    if forking.twins:
        return bool(forking.returning)
    if len(messages) > 2 and (sent.nameless or sent.ids_may_change):  # a history, by its words
        return True
    named = [own.id for own in messages[:2]] + [Message(own).replaces for own in messages]
    return bool(user.get(named))


def _compared(user: UserStore, sent: Sent, depth: int) -> tuple[Forking, set[int]]:
    """With the latest so many stored. It also gives the places of those that were erased."""
    held = _held(user, sent.messages[0], depth)
    sent = _in_parts(sent, held)
    messages = sent.messages
    twins, rivals = matching.by_id(messages, held)
    erased: set[int] = set()
    if len(messages) > 1 and (unsure := _unsure(sent, twins.keys() | rivals.keys())):
        erased = set(user.storage.records.erased_words(user.owner, messages))
        twins, erased = _by_words(sent, held, unsure, twins, erased)
    return Forking(messages, held, twins, rivals), erased


def _held(user: UserStore, first: Record, count: int) -> Branches:
    held = user.storage.records.latest_messages(user.owner, first.session_id, count)
    if first.session_id is None:  # then only the scope tells one conversation from another
        held = [message for message in held if message.scope == first.scope]
    # One that has lost words was stored anew, and keeps only its time of arrival.
    return Branches(sorted(held, key=lambda message: message.recorded_at))


def _in_parts(sent: Sent, held: Branches) -> Sent:
    """Some clients add parts to a reply, under its one id. It is cut where it was stored before."""
    _, rivals = matching.by_id(sent.messages, held)
    for place, old in rivals.items():
        if _has_grown(whole := sent.messages[place], old):
            stored = len(old.text)
            rest = {"id": f"{whole.id}+{stored}", "text": whole.text[stored:].strip()}
            parts = [whole.model_copy(update={"text": old.text}), whole.model_copy(update=rest)]
            messages = [*sent.messages[:place], *parts, *sent.messages[place + 1 :]]
            nameless = [own + (own > place) for own in sent.nameless]
            return _in_parts(replace(sent, messages=messages, nameless=nameless), held)
    return sent


def _has_grown(new: Record, old: Record) -> bool:
    return new.role == old.role == "assistant" and new.text.startswith(f"{old.text}\n")


def _unsure(sent: Sent, known_by_id: Collection[int]) -> set[int]:
    """The places of the messages that may be stored under another id."""
    places = set(sent.nameless)
    if sent.ids_may_change:
        # Once a user's message has come back under its id, ids are known to last from there on.
        requests = (place for place in known_by_id if sent.messages[place].role == "user")
        places.update(range(min(requests, default=len(sent.messages))))
    return places.difference(known_by_id)


def _by_words(
    sent: Sent, held: Branches, unsure: set[int], by_id: Twins, erased: set[int]
) -> tuple[Twins, set[int]]:
    """All the twins and the erased, if the messages are a history. Otherwise, none of either."""
    messages = sent.messages
    twins = matching.ByWords(messages, held).twins(unsure, by_id, erased)
    erased = erased - twins.keys()
    last = len(messages) - 1
    if messages[last].role == "user" and last not in by_id:
        # Saying it once more is a new message. In a retry, it follows what it followed before.
        erased.discard(last)
        if last in twins and not _follows(held, twins.get(last - 1), twins[last]):
            del twins[last]
    has_the_latest = bool(held.live) and held.live[-1] in twins.values()
    known = twins.keys() | erased
    is_history = by_id or (sent.is_an_end and has_the_latest)
    if is_history or matching.is_sent_again(messages, known, has_the_latest, bool(erased)):
        return twins, erased
    return {}, set()


def _follows(held: Branches, before: Record | None, message: Record) -> bool:
    return before is not None and (is_withdrawn(message) or held.next_live(before) is message)
