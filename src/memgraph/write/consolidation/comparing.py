"""What code alone can tell of two memories: a duplicate, a denial, or two values for one key."""

from collections.abc import Collection

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, words
from memgraph.core.payloads import Dates
from memgraph.core.text import sameness
from memgraph.write.proposals.pairs import Pair, predicate_key


def compare(pair: Pair, single_valued: Collection[str]) -> None:
    """Enter in the pair what is certain. `single_valued` adds to the built-in predicates."""
    if _are_of_two_people(pair):
        pair.verdict, pair.decided_by = "compatible", "subject"
    elif pair.same_subject is False:
        return  # only a model can tell that "Tico died" bears on "the user has two dogs"
    elif _is_duplicate(pair):
        pair.verdict, pair.decided_by = "same", "words"
    elif pair.can_conflict and not pair.share_a_source:
        if _is_denial(pair):
            pair.verdict, pair.decided_by = "conflict", "words"
        else:  # no verdict yet, since a model may find that both hold
            pair.keyed = _are_values_of_one_key(pair, single_valued)


def _are_of_two_people(pair: Pair) -> bool:
    """Ana and Bram have each said "I am a nurse"."""
    two_speakers = pair.new.name and pair.old.name and pair.new.name != pair.old.name
    return bool(two_speakers) and not ANY.first_singular.isdisjoint(words(pair.new.text))


def _is_duplicate(pair: Pair) -> bool:
    other_object = pair.new.object and pair.old.object and not pair.same_object
    return pair.comparable and not other_object and sameness.same(pair.new.text, pair.old.text)


def _is_denial(pair: Pair) -> bool:
    new_days, old_days = Dates(pair.new).when, Dates(pair.old).when
    if new_days and old_days and new_days != old_days:
        return False  # going on Monday, and not going on Friday
    new, old = predicate_key(pair.new.predicate), predicate_key(pair.old.predicate)
    if pair.same_subject and pair.same_object and (new == f"not_{old}" or old == f"not_{new}"):
        return True
    return sameness.opposite(pair.new.text, pair.old.text)


def _are_values_of_one_key(pair: Pair, single_valued: Collection[str]) -> bool:
    key = predicate_key(pair.new.predicate)
    if key not in ANY.single_valued and key not in map(predicate_key, single_valued):
        return False
    return (
        bool(pair.same_subject)
        and not pair.same_object
        and key == predicate_key(pair.old.predicate)
        and pair.new.kind == pair.old.kind
        and not KINDS[pair.new.kind].plan  # one may have two moves in mind
    )
