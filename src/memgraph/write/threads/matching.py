"""Finds the stored copy, or *twin*, of each message that a host sends again."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise

from rapidfuzz.distance import LCSseq

from memgraph.core.intake import states_its_time
from memgraph.core.records import ERASED, Record, given_id
from memgraph.core.text.similarity import substantial
from memgraph.write.threads.branches import START, Branches, is_withdrawn

Twins = dict[int, Record]  # by the place of the message that was sent


def by_id(sent: list[Record], held: Branches) -> tuple[Twins, Twins]:
    """Those that are stored as they are; and those whose id has other words, with these."""
    versions = defaultdict(list)
    for message in held.all:
        versions[given_id(message)].append(message)
    twins, rivals = {}, {}
    for place, message in enumerate(sent):
        known = versions.get(given_id(message), [])
        same = [own for own in known if own.text == message.text or ERASED in own.text]
        live = [own for own in known if not own.valid_until]
        if same:
            twins[place] = same[-1]
        elif live and _was_cut_short(sent, place, live[-1]):
            twins[place] = live[-1]
        elif live:
            rivals[place] = live[-1]
    return twins, rivals


def _was_cut_short(sent: list[Record], place: int, old: Record) -> bool:
    """A trimmer cuts the end off an earlier turn's message, or the start off the oldest."""
    kept = sent[place].text.strip(" .…")
    fits = kept in old.text if place == 0 else old.text.startswith(kept)
    return fits and any(later.role == "user" for later in sent[place + 1 :])


class ByWords:
    """For messages whose ids tell nothing."""

    def __init__(self, sent: list[Record], held: Branches) -> None:
        self._sent, self._held = sent, held
        # The same words at another stated time are another message.
        self._dated = len({own.timestamp for own in sent if states_its_time(own)}) > 1
        self._aligned = self._align()

    def twins(self, places: Collection[int], known: Twins, erased: Collection[int]) -> Twins:
        """For those places, beside the `known` twins of the others."""
        twins, taken = dict(known), {twin.id for twin in known.values()}
        before: Record | None = None  # the twin of the message before, if that has one
        asked_anew = False  # the same reply to another request is another reply
        for place, message in enumerate(self._sent):
            if place in places and (message.role == "user" or not asked_anew):
                twin = self._twin(place, before)
                if twin and twin.id not in taken:
                    twins[place] = twin
                    taken.add(twin.id)
            if message.role != "system":
                before = twins.get(place)
            if message.role == "user":
                asked_anew = place not in twins and place not in erased
        return twins

    def _twin(self, place: int, before: Record | None) -> Record | None:
        """Many replies have the same words, so what follows the twin before it comes first."""
        message, aligned, held = self._sent[place], self._aligned.get(place), self._held
        candidates: list[Record | None]
        if not before or message.role == "system":
            candidates = [aligned, *held.left_after(START)]
        elif is_withdrawn(before):
            candidates = [*held.left_after(before.id)]
        elif message.role == "user":
            candidates = [held.next_live(before), *held.left_after(before.id), aligned]
        else:
            candidates = [*held.rest_of_turn(before), *held.left_after(before.id)]
        wording = self._wording(message)
        return next((own for own in candidates if own and self._wording(own) == wording), None)

    def _align(self) -> Twins:
        """As many as can be paired with the live messages, in order."""
        live = self._held.live
        numbers: dict[object, int] = {}  # equal messages get the same number
        ours = [numbers.setdefault(self._wording(own), len(numbers)) for own in self._sent]
        theirs = [numbers.setdefault(self._wording(own), len(numbers)) for own in live]
        if ours[: len(theirs)] == theirs[: len(ours)]:
            return dict(enumerate(live[: len(ours)]))
        if (start := _overlap(ours, theirs)) is not None:
            return dict(enumerate(live[start:]))
        # From the end, so that of several equal exchanges the latest is taken.
        blocks = LCSseq.opcodes(ours[::-1], theirs[::-1]).as_matching_blocks()
        return {
            len(ours) - 1 - block.a - offset: live[-1 - block.b - offset]
            for block in blocks
            for offset in range(block.size)
        }

    def _wording(self, message: Record) -> object:
        words = " ".join(message.text.split())
        # A tool's result gets its name from its call, and so has none if it was added alone.
        name = None if message.role == "tool" else message.name
        return message.role, name, words, message.timestamp if self._dated else None


def _overlap(ours: list[int], theirs: list[int]) -> int | None:
    """Where ours begin among theirs, if they go on to their end, through one that is unlike all.

    That is surer than the longest alignment, which may pair a "Yes" with any earlier one.
    """
    counts = Counter(theirs)
    for start, first in enumerate(theirs):
        if [first] == ours[:1] and (rest := theirs[start:]) == ours[: len(rest)]:
            return start if any(counts[own] == 1 for own in rest) else None
    return None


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
