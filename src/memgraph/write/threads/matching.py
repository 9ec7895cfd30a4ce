"""Finds the stored copy, or *twin*, of each message that a host sends again."""

from collections import defaultdict
from collections.abc import Callable, Collection
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from memgraph.core.intake import states_its_time
from memgraph.core.payloads import Details
from memgraph.core.records import ERASED, Record, given_id
from memgraph.core.text.similarity import substantial

Twins = dict[int, Record]  # by the place of the message that was sent
Wording = Callable[[Record], object]


def by_id(sent: list[Record], held: list[Record]) -> tuple[Twins, Twins]:
    """Those that are stored as they are; and those whose id has other words, with these."""
    versions = defaultdict(list)
    for message in held:
        versions[given_id(message)].append(message)
    twins, rivals = {}, {}
    for place, message in enumerate(sent):
        known = versions.get(given_id(message), [])
        same = [own for own in known if own.text == message.text or ERASED in own.text]
        if same:
            twins[place] = same[-1]
        elif live := [own for own in known if not own.valid_until]:
            rivals[place] = live[-1]
    return twins, rivals


def by_words(
    sent: list[Record],
    held: list[Record],
    open_places: Collection[int],
    known: Twins,
    erased: Collection[int],
) -> Twins:
    """Twins for those places, whose ids tell nothing. `known` has the twins of the others."""
    # The same words at another stated time are another message.
    dated = len({message.timestamp for message in sent if states_its_time(message)}) > 1

    def wording(message: Record) -> object:
        words = " ".join(message.text.split())
        return message.role, message.name, words, message.timestamp if dated else None

    live = [message for message in held if message.reason != "withdrawn"]
    numbers: dict[object, int] = {}  # equal messages get the same number
    ours, theirs = (
        [numbers.setdefault(wording(m), len(numbers)) for m in own] for own in (sent, live)
    )
    # From the end, so that of several equal exchanges the latest is taken.
    found = (
        {
            len(sent) - 1 - block.src_start - offset: live[-1 - block.dest_start - offset]
            for block in LCSseq.opcodes(ours[::-1], theirs[::-1])
            if block.tag == "equal"
            for offset in range(block.src_end - block.src_start)
        }
        if ours[: len(theirs)] != theirs[: len(ours)]
        else dict(enumerate(live[: len(sent)]))
    )

    twins = dict(known)
    taken, asked_anew = {twin.id for twin in known.values()}, False
    for place, message in enumerate(sent):
        if place in open_places:
            twin = found.get(place) if message.role == "user" or not asked_anew else None
            twin = twin or _on_a_withdrawn_branch(message, twins.get(place - 1), held, wording)
            if twin and twin.id not in taken:
                twins[place] = twin
                taken.add(twin.id)
        if message.role == "user":  # the same reply to another request is another reply
            asked_anew = place not in twins and place not in erased
    return twins


def is_sent_again(
    sent: list[Record], known: Collection[int], has_the_latest: bool, erased: bool
) -> bool:
    """Whether equal words show a history, or may only have been said once more."""
    talk = [place for place, message in enumerate(sent) if message.role != "system"]
    if has_the_latest and talk and talk[0] in known and any(place not in known for place in talk):
        return True
    # One question and its answer may well be the same as before. A history has several.
    if not erased and sum(message.role == "user" for message in sent) < 2:
        return False
    # "Thanks" and "Welcome" prove nothing, unless they come first.
    return any(
        first == talk[0] or (substantial(sent[first].text) and substantial(sent[second].text))
        for first, second in pairwise(talk)
        if first in known and second in known
    )


def _on_a_withdrawn_branch(
    message: Record, before: Record | None, held: list[Record], wording: Wording
) -> Record | None:
    """The withdrawn message that came next after `before`, if this one has its words."""
    following = bool(before and before.reason == "withdrawn")
    branch = (Details(before).withdrawal or {}).get("branch") if before else None
    past = False
    for own in held:
        if (withdrawal := Details(own).withdrawal) and wording(own) == wording(message):
            opens = withdrawal.get("branch") == own.id
            if opens and withdrawal.get("fork") == (before.id if before else ""):
                return own
            if following and past and withdrawal.get("branch") == branch:
                return own
        past = past or own is before
    return None
