"""What code alone can tell of two memories: a duplicate, a denial or a keyed update."""

from collections.abc import Collection

from memgraph.graphs.consolidation import traits
from memgraph.graphs.consolidation.pairs import Pair, predicate_key
from memgraph.text import similarity
from memgraph.text.similarity import statement
from memgraph.text.terms import words

# A subject has one of each at a time, so a new value retires the old.
SINGLE_VALUED = frozenset(
    """lives_in works_at has_plan has_name has_age has_email has_phone has_address
    has_status married_to reports_to born_in located_in mora_em trabalha_em""".split()
)


def compare(pair: Pair, single_valued: Collection[str]) -> None:
    if pair.same_subject is False:
        pair.verdict, pair.decided_by = "compatible", "subject"
    elif test := _duplicate(pair):
        pair.verdict, pair.decided_by = "same", test
    elif test := _contradiction(pair, {"_".join(words(name)) for name in single_valued}):
        pair.verdict, pair.decided_by = "conflict", test


def _duplicate(pair: Pair) -> str | None:
    """The tests run cheapest first."""
    new, old = statement(pair.new.text), statement(pair.old.text)
    if not traits.comparable(pair) or new.negated != old.negated or traits.two_people(pair):
        return None
    if pair.new.object and pair.old.object and not pair.same_object:
        return None
    if pair.new.agent_id not in (None, pair.old.agent_id) and not pair.new.claimed_by:
        return None  # a filter by agent must find it for both
    if similarity.same_words(new, old):
        return "hash"
    if similarity.same_but_for_fillers(new, old):
        return "jaccard"
    if similarity.same_but_for_typos(new, old, traits.proper_names(pair.new)):
        return "levenshtein"
    if pair.closeness >= traits.SAME_MEANING and similarity.same_but_for_inflection(new, old):
        return "vector"
    same_triple = (
        pair.same_subject
        and pair.same_object
        and predicate_key(pair.new) == predicate_key(pair.old)
    )
    return (
        "triple"
        if same_triple
        and traits.numbers(pair.new) == traits.numbers(pair.old)
        and traits.news(pair) <= 1
        and new.past == old.past
        else None
    )


def _contradiction(pair: Pair, single_valued: set[str]) -> str | None:
    if not traits.can_conflict(pair) or traits.two_people(pair) or traits.one_breath(pair):
        return None
    new, old = predicate_key(pair.new), predicate_key(pair.old)
    if (
        pair.same_subject
        and not pair.same_object
        and new == old
        and new in SINGLE_VALUED | single_valued
    ):
        return "key" if pair.new.kind == pair.old.kind != "foresight" else None
    denied = pair.same_subject and pair.same_object and (new == f"not_{old}" or old == f"not_{new}")
    dates = {record.details.get("when") for record in (pair.new, pair.old)} - {None}
    opposite = similarity.opposite(statement(pair.new.text), statement(pair.old.text))
    return "negation" if (denied or opposite) and len(dates) < 2 else None
