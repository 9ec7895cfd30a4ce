"""Which pairs the model is asked about, and how far its verdicts are taken."""

from dataclasses import dataclass

from memgraph.core.kinds import Guards
from memgraph.core.settings import Settings
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import support
from memgraph.write.guards.lexical import verdicts as lexical
from memgraph.write.guards.structural import FAITHFUL, LONGEST_MEMORY
from memgraph.write.proposals.pairs import Link, Pair, Review, Verdict, when
from memgraph.write.proposals.replies import How

MOST_JUDGED = 16  # pairs, so that the cost of a call does not grow with the memory
UNRELATED = 0.15  # closeness; "drives a Clio" and "no longer owns a car" are well above it

_VERDICTS: dict[How, Verdict] = {
    "repeats": "same",
    "replaces": "conflict",
    "ends": "conflict",
    "fulfils": "conflict",
    "doubts": "doubt",
}


@dataclass(frozen=True)
class Judge:
    """Enters a model's verdicts in the pairs, as far as the guards allow."""

    strict: bool
    conflicts_need_words: bool  # a conflict that the two texts do not show is only a doubt

    @classmethod
    def under(cls, guards: Guards, settings: Settings) -> "Judge":
        strict = guards == "strict"
        if "guard_verdicts" in settings.model_fields_set:  # it counts only when it is passed
            return cls(strict, conflicts_need_words=settings.guard_verdicts)
        return cls(strict, conflicts_need_words=strict)

    def take_review(self, pairs: list[Pair], review: Review) -> None:
        """Enter what the extraction call said of the memories that it was shown."""
        links = {(link.new, link.old): link for link in review.links}
        for pair in pairs:
            link = links.get((pair.new.id, pair.old.id))
            if link and self._is_open_to_a_link(pair):
                self._take_link(pair, link)
            elif not self.strict and _was_passed_over(pair, review):
                pair.verdict, pair.decided_by = "compatible", "model"

    def to_ask(self, pairs: list[Pair]) -> list[Pair]:
        """What is worth a call, the likeliest first."""
        found = open_pairs(pairs)
        if self.strict:
            found = [pair for pair in found if _worth_asking_a_weak_model(pair)]
        return sorted(found, key=_likeliest_first)[:MOST_JUDGED]

    def take_verdict(self, pair: Pair, verdict: Verdict, still_true: str | None) -> None:
        """Enter what the judge's call said of a pair."""
        remainder = one_line(still_true or "")[:LONGEST_MEMORY]
        earlier, _ = pair.in_order
        # A weak model's remainder must keep to the memory's words, and not merely copy them.
        made_up = self.strict and not FAITHFUL <= support(remainder, earlier.text) < 1
        self._accept(pair, verdict, None if made_up else remainder)

    def _is_open_to_a_link(self, pair: Pair) -> bool:
        if self.strict:  # a weak model does not overrule code
            return pair.verdict is None and not pair.keyed and pair.same_subject is not False
        return pair.verdict != "same"

    def _take_link(self, pair: Pair, link: Link) -> None:
        proposed = _VERDICTS[link.how]
        pair.how = link.how
        self._accept(pair, proposed, link.still_true)
        if self.strict and pair.verdict != proposed:  # it is left to the judge, who may do better
            pair.verdict = pair.decided_by = pair.how = None

    def _accept(self, pair: Pair, verdict: Verdict, still_true: str | None) -> None:
        pair.decided_by = "model"
        if verdict == "same" and self._may_merge(pair):
            pair.verdict = "same"
        elif verdict == "conflict" and self._may_conflict(pair):
            pair.verdict = "conflict" if self._has_ground(pair) else "doubt"
            pair.still_true = still_true
        elif verdict == "doubt":
            pair.verdict = "doubt"
        else:
            pair.verdict = "compatible"

    def _may_merge(self, pair: Pair) -> bool:
        if self.strict:
            return pair.comparable and lexical.signs_of_a_repeat(pair)
        if pair.comparable:
            return True
        # A repeat need not give the date again, but one with another date is no repeat.
        same_days = "when" not in pair.new.details or when(pair.new) == when(pair.old)
        return pair.how is not None and pair.new.kind == pair.old.kind and same_days

    def _may_conflict(self, pair: Pair) -> bool:
        # The extraction call sees kinds and messages, so it may end anything that it is shown.
        return pair.can_conflict or (pair.how is not None and not self.strict)

    def _has_ground(self, pair: Pair) -> bool:
        return pair.keyed or not self.conflicts_need_words or lexical.signs_of_conflict(pair)


def open_pairs(pairs: list[Pair]) -> list[Pair]:
    """Those on which a model could have something to say. A plain duplicate needs no more."""
    repeats = {pair.new.id for pair in pairs if pair.verdict == "same" and pair.old.is_current()}
    return [pair for pair in pairs if pair.new.id not in repeats and _is_open(pair)]


def settle_by_key(pairs: list[Pair]) -> None:
    """Where no model has said "also", a new value for a single-valued predicate ends the old."""
    for pair in pairs:
        if pair.keyed and pair.verdict is None:
            pair.verdict, pair.decided_by = "conflict", "key"


def _is_open(pair: Pair) -> bool:
    over_by_then = pair.old.valid_until and pair.old.valid_until <= pair.new.timestamp
    if pair.verdict is not None or pair.share_a_source or over_by_then:
        return False
    if not (pair.comparable or pair.can_conflict):
        return False
    return pair.keyed or pair.closeness >= UNRELATED or lexical.worth_asking(pair)


def _was_passed_over(pair: Pair, review: Review) -> bool:
    """The extraction call compared the new memory with those it saw, and did not name the old."""
    if pair.verdict is not None or pair.new.id not in review.compared:
        return False
    # Of those that it was not shown, only another value for a key is worth a call.
    seen = pair.old.id in review.shown or pair.old.id in review.compared
    worth_a_call = pair.keyed and not seen and not pair.old.valid_until
    return not worth_a_call


def _likeliest_first(pair: Pair) -> tuple[bool, bool, float]:
    """Two values for one key, then memories that are still open, then the closest."""
    return not pair.keyed, pair.old.valid_until is not None, -pair.closeness


def _worth_asking_a_weak_model(pair: Pair) -> bool:
    if pair.keyed:  # code settles it, unless the words hint that both values hold
        return lexical.announces_one_more(pair)
    return pair.same_subject is not False and lexical.worth_asking(pair)
