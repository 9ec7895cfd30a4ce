"""Whether the words of two memories give a model's verdict on them any ground."""

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, words
from memgraph.core.records import Record
from memgraph.core.text.similarity import topic
from memgraph.core.text.terms import query_terms
from memgraph.write.guards.lexical.statements import Statement, statement
from memgraph.write.proposals.pairs import Pair, when

# Closeness in meaning, from 0 for unrelated texts to 1.
WORTH_ASKING = 0.45
RELATED = 0.6
SAME_MEANING = 0.8
NEAR_IDENTICAL = 0.9

SAME_FRAME = 0.4  # the share of content words that "her colour is blue" has with "... green"


def worth_asking(pair: Pair) -> bool:
    return pair.closeness >= WORTH_ASKING or _shared_topic(pair)


def announces_one_more(pair: Pair) -> bool:
    """The later one says "also" or the like, so it may not replace the earlier."""
    _, later = pair.in_order
    return not ANY.additions.isdisjoint(_words_behind(later))


def signs_of_a_repeat(pair: Pair) -> bool:
    """The new one adds no name or number, and at most a synonym or two."""
    new, old = statement(pair.new.text), statement(pair.old.text)
    if ANY.accumulating & set(new.words) & set(old.words):  # "likes tea", "likes coffee"
        allowed_new_words = 0
    else:
        allowed_new_words = 2 if pair.closeness >= NEAR_IDENTICAL else 1
    new_words = [stems for stems in query_terms(pair.new.text) if old.topic.isdisjoint(stems)]
    return (
        pair.closeness >= SAME_MEANING
        and (new.negated, new.past) == (old.negated, old.past)
        and new.numbers <= old.numbers
        and new.names <= set(old.words)
        and len(new_words) <= allowed_new_words
    )


def signs_of_conflict(pair: Pair) -> bool:
    """They are about one thing, and the later denies it, ends it or gives it another value."""
    earlier, later = pair.in_order
    first, second = statement(earlier.text), statement(later.text)
    if _about_someone_else(first, second):
        return False
    related = pair.closeness >= RELATED
    denied = first.negated != second.negated
    now_past = first.past != second.past and first.topic == second.topic
    words_of_only_one = _words_behind(later) ^ set(first.words)
    tells_of_a_change = not ANY.changes.isdisjoint(words_of_only_one)
    if denied or now_past or tells_of_a_change:
        return _shared_topic(pair) or (related and not _both_accumulate(pair))
    if not (related and _shared_topic(pair)):
        return False
    if KINDS[earlier.kind].lasts:  # done, moved or over
        happened = KINDS[later.kind].happens_once
        return happened or when(earlier) != when(later) or first.topic == second.topic
    ours, theirs = _frame(earlier), _frame(later)
    return len(ours & theirs) >= SAME_FRAME * len(ours | theirs) and not _both_accumulate(pair)


def _about_someone_else(first: Statement, second: Statement) -> bool:
    """That Bram does not like tea says nothing of Ana."""
    if not (first.opening_name and second.opening_name):
        return False
    return first.opening_name not in second.words and second.opening_name not in first.words


def _frame(record: Record) -> set[str]:
    """One stem for each of its content words."""
    return {stems[0] for stems in query_terms(record.text)}


def _words_behind(record: Record) -> set[str]:
    return set(words(" ".join([record.text, *record.quotes.values()])))


def _both_accumulate(pair: Pair) -> bool:
    """Each has a verb such as "likes", of which one more does not end the last."""
    return all(ANY.accumulating.intersection(words(own.text)) for own in (pair.new, pair.old))


def _shared_topic(pair: Pair) -> bool:
    """A content word in common, other than who it is about and the commonest verbs."""
    ignored = {*ANY.user_names, *ANY.light_verbs, *ANY.accumulating, *ANY.changes}
    for record in (pair.new, pair.old):
        ignored.update(words(record.name or ""), words(record.text)[:1])
    # A shared name is weak ground, unless one of them has nothing else to say.
    or_named = ignored | statement(pair.new.text).names | statement(pair.old.text).names
    ours, theirs = _topic_without(pair.new, or_named), _topic_without(pair.old, or_named)
    if not (ours and theirs):
        ours, theirs = _topic_without(pair.new, ignored), _topic_without(pair.old, ignored)
    return not ours.isdisjoint(theirs)


def _topic_without(record: Record, ignored: set[str]) -> frozenset[str]:
    return topic(" ".join(word for word in words(record.text) if word not in ignored))
