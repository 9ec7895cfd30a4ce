"""Which pairs the model is asked about, and how far its verdicts are taken."""

from memgraph.core.payloads import Dates
from memgraph.core.text.safety import one_line
from memgraph.write.guards.lexical import verdicts as lexical
from memgraph.write.guards.structural import LONGEST_MEMORY
from memgraph.write.proposals.pairs import How, Pair, Review, Verdict, when

MOST_JUDGED = 16  # pairs, so that the cost of a call does not grow with the memory
UNRELATED = 0.15  # closeness; "drives a Clio" and "no longer owns a car" are well above it

_VERDICTS: dict[How, Verdict] = {
    "repeats": "same",
    "refines": "conflict",
    "replaces": "conflict",
    "cancels": "conflict",
    "ends": "conflict",
    "fulfils": "conflict",
    "doubts": "doubt",
}


class Judge:
    """Enters a capable model's verdicts in the pairs."""

    def take_review(self, pairs: list[Pair], review: Review) -> None:
        """Enter what the extraction call said of the memories that it was shown."""
        links = {(link.new, link.old): link for link in review.links}
        for pair in pairs:
            link = links.get((pair.new.id, pair.old.id))
            if link and pair.verdict != "same":
                pair.how = link.how
                self._accept(pair, _VERDICTS[link.how], link.still_true)
            elif _was_passed_over(pair, review):
                pair.verdict, pair.decided_by = "compatible", "model"

    def to_ask(self, pairs: list[Pair]) -> list[Pair]:
        """What is worth a call, the likeliest first."""
        return sorted(open_pairs(pairs), key=_likeliest_first)[:MOST_JUDGED]

    def take_verdict(self, pair: Pair, verdict: Verdict, still_true: str | None) -> None:
        """Enter what the judge's call said of a pair."""
        self._accept(pair, verdict, one_line(still_true or "")[:LONGEST_MEMORY])

    def _accept(self, pair: Pair, verdict: Verdict, still_true: str | None) -> None:
        pair.decided_by = "model"
        # The extraction call sees kinds and messages, so it may end anything that it is shown.
        may_conflict = pair.can_conflict or pair.how is not None
        if verdict == "same" and self._may_merge(pair):
            pair.verdict = "same"
        elif verdict == "conflict" and may_conflict:
            pair.verdict, pair.still_true = "conflict", still_true
        else:
            pair.verdict = "doubt" if verdict == "doubt" else "compatible"

    def _may_merge(self, pair: Pair) -> bool:
        if pair.comparable:
            return True
        # A repeat need not give the date again, but one with another date is no repeat.
        same_days = not Dates(pair.new).when or when(pair.new) == when(pair.old)
        return pair.how is not None and pair.new.kind == pair.old.kind and same_days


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
