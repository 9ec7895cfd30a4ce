"""Stores messages, each once, even for a client that sends its whole history every turn."""

from datetime import timedelta
from itertools import pairwise
from typing import Any

from rapidfuzz.distance import LCSseq

from memgraph.core import intake
from memgraph.core.intake import states_its_time
from memgraph.core.records import Record
from memgraph.core.text.similarity import substantial
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import hiding

SLACK = 200  # messages of other conversations that may lie between two turns of one session


def checked(
    user: UserStore, given: object, ttl: timedelta | float | None = None, **shared: Any
) -> tuple[list[Record], bool]:
    """Messages in any shape as screened records, and whether any came without an id."""
    items = intake.listed(given)
    shared["scope"] = intake.optional_identifier(shared.get("scope"), "scope")
    records = intake.messages(items, user.settings.timezone, user_id=user.id, **shared)
    for record in records:
        record.expires_at = intake.expiry(record.timestamp, ttl)
    nameless = any(fields.get("id") in (None, "") for fields in intake.plain(items))
    return user.screen.records(records), nameless


def add(user: UserStore, messages: list[Record], *, by_words: bool, listen: bool) -> list[Record]:
    """Return each message as it is stored, now or before. One that was erased is left out.

    Args:
        by_words: Their ids cannot tell whether they were sent before.
        listen: Hide at once whatever a plain request to forget names.
    """
    resent = _resent(user, messages) if by_words and len(messages) > 1 else {}
    new = [message for place, message in enumerate(messages) if place not in resent]
    user.catalogue.declare()  # first, so that no worker reads this without this process's schemas
    stored = user.commit(Changes(added=new)) if new else []
    earlier = [copy for _, copy in sorted(resent.items()) if copy]
    hiding.hear(user, stored, listen)
    return earlier + stored


def _resent(user: UserStore, sent: list[Record]) -> dict[int, Record | None]:
    """By its place in the list, the stored copy of each one that is not new; `None` if erased."""
    if len({message.session_id for message in sent}) > 1:  # an import, and not one conversation
        return {}
    held = _same_conversation(user, sent)
    users_ids = {message.id for message in sent if message.role == "user"}
    if any(message.id in users_ids for message in held):
        return {}  # the ids last after all, and the store knows repeats by them

    twins = _twins(sent, held)
    erased = set(user.storage.records.erased_words(user.owner, sent)) - twins.keys()
    if sent[-1].role == "user":
        # Saying it once more is a new message. In a retry, it follows what it followed before.
        last = len(sent) - 1
        erased.discard(last)
        if last in twins and twins.get(last - 1) != twins[last] - 1:
            del twins[last]

    known = twins.keys() | erased
    has_the_latest = len(held) - 1 in twins.values()
    goes_on = has_the_latest and _starts_known_and_adds(sent, known)
    # One question and its answer may well be the same as before. A history has several.
    is_a_history = sum(1 for message in sent if message.role == "user") > 1 or bool(erased)
    if goes_on or (is_a_history and _has_a_known_exchange(sent, known)):
        return {place: held[twin] for place, twin in twins.items()} | dict.fromkeys(erased)
    return {}


def _same_conversation(user: UserStore, sent: list[Record]) -> list[Record]:
    """The stored messages that these could repeat, in order of arrival."""
    session_id, scope = sent[0].session_id, sent[0].scope
    held = user.storage.records.latest_messages(user.owner, session_id, 2 * len(sent) + SLACK)
    if session_id is None:  # then only the scope tells one conversation from another
        return [message for message in held if message.scope == scope]
    return held


def _starts_known_and_adds(sent: list[Record], known: set[int]) -> bool:
    talk = _places_of_talk(sent)
    return bool(talk) and talk[0] in known and not known.issuperset(talk)


def _has_a_known_exchange(sent: list[Record], known: set[int]) -> bool:
    """Two known messages in a row. "Thanks" and "Welcome" prove nothing, unless they come first."""
    talk = _places_of_talk(sent)
    for first, second in pairwise(talk):
        if first not in known or second not in known:
            continue
        if first == talk[0] or (substantial(sent[first].text) and substantial(sent[second].text)):
            return True
    return False


def _places_of_talk(messages: list[Record]) -> list[int]:
    """Every conversation may start with the same system message, so that is no evidence."""
    return [place for place, message in enumerate(messages) if message.role != "system"]


def _twins(sent: list[Record], held: list[Record]) -> dict[int, int]:
    """For the most messages that both lists have in the same order, each one's place in `held`."""
    # The same words at another stated time are another message.
    dated = len({message.timestamp for message in sent if states_its_time(message)}) > 1
    numbers: dict[object, int] = {}  # equal messages get the same number

    def number(message: Record) -> int:
        words = " ".join(message.text.split())
        key = message.role, message.name, words, message.timestamp if dated else None
        return numbers.setdefault(key, len(numbers))

    twins = {}
    for block in LCSseq.opcodes(list(map(number, sent)), list(map(number, held))):
        if block.tag == "equal":
            for offset in range(block.src_end - block.src_start):
                twins[block.src_start + offset] = block.dest_start + offset
    return twins
