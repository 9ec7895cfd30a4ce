"""Which pairs the model is asked about, and when its verdict may be believed."""

import re

from memgraph.graphs.consolidation import traits
from memgraph.graphs.consolidation.pairs import Pair
from memgraph.records import Record
from memgraph.text import similarity
from memgraph.text.lexicon import ACCUMULATING, CHANGES
from memgraph.text.similarity import statement
from memgraph.text.terms import words

WORTH_ASKING = 0.45  # closeness


def undecided(pairs: list[Pair]) -> list[Pair]:
    """What is worth a model's opinion, closest first. A plain duplicate needs none."""
    settled = {pair.new.id for pair in pairs if pair.verdict == "same" and pair.old.is_current()}
    found = [
        pair
        for pair in pairs
        if pair.verdict is None
        and pair.new.id not in settled
        and not traits.one_breath(pair)
        and (pair.closeness >= WORTH_ASKING or _shared_topic(pair))
        and (traits.comparable(pair) or traits.can_conflict(pair))
    ]
    return sorted(found, key=lambda pair: (pair.old.valid_until is not None, -pair.closeness))


def accept(pair: Pair, verdict: str, guarded: bool) -> None:
    """Take the model's verdict only where the words give it some ground."""
    pair.decided_by = "model"
    if (
        verdict == "same"
        and traits.comparable(pair)
        and pair.closeness >= traits.SAME_MEANING
        and _adds_nothing(pair)
    ):
        pair.verdict = "same"
    elif verdict == "conflict" and traits.can_conflict(pair):
        pair.verdict = "conflict" if not guarded or _signs_of_conflict(pair) else "doubt"
    else:
        pair.verdict = "compatible"


def _adds_nothing(pair: Pair) -> bool:
    new, old = statement(pair.new.text), statement(pair.old.text)
    # "Likes tea" and "likes coffee" are close in meaning, and two facts.
    synonyms = 0 if ACCUMULATING & set(new.words) & set(old.words) else 1 + (pair.closeness >= 0.9)
    return (
        (new.negated, new.past) == (old.negated, old.past)
        and traits.numbers(pair.new) <= traits.numbers(pair.old)
        and traits.proper_names(pair.new) <= set(old.words)
        and traits.news(pair) <= synonyms
    )


def _signs_of_conflict(pair: Pair) -> bool:
    earlier, later = sorted((pair.old, pair.new), key=lambda record: record.timestamp)
    first, second = statement(earlier.text), statement(later.text)
    if _opens_with_another_name(earlier, later) or traits.two_people(pair):
        return False
    said = {*second.words, *words(" ".join(later.quotes.values()))}
    turned = (
        (first.negated, first.past) != (second.negated, second.past)
        and (first.negated != second.negated or first.topic == second.topic)
    ) or bool(CHANGES & (said ^ set(first.words)))
    if turned:
        return _shared_topic(pair) or (pair.closeness >= 0.6 and not _both_accumulate(pair))
    if earlier.kind in ("foresight", "state"):  # done, moved or over
        return (
            _shared_topic(pair)
            and pair.closeness >= 0.6
            and (
                later.kind == "event"
                or traits.when(earlier) != traits.when(later)
                or first.topic == second.topic
            )
        )
    # One frame with another value: "her favourite colour is blue", then green.
    frame = len(first.topic & second.topic) >= 0.4 * len(first.topic | second.topic)
    return frame and pair.closeness >= 0.6 and _shared_topic(pair) and not _both_accumulate(pair)


def _both_accumulate(pair: Pair) -> bool:
    return all(ACCUMULATING & set(statement(record.text).words) for record in (pair.new, pair.old))


def _opens_with_another_name(earlier: Record, later: Record) -> bool:
    """ "Bram does not like tea" says nothing of Ana."""
    openers = [
        words(re.sub(r"(?i)^(the|o|a|my|meu|minha) ", "", r.text))[:1] for r in (earlier, later)
    ]
    proper = all(
        re.match(r"(?!The |O |A |My |I )[A-ZÀ-Ý]", record.text) for record in (earlier, later)
    )
    return proper and not any(
        set(opener) & set(words(r.text))
        for opener, r in zip(openers, (later, earlier), strict=True)
    )


def _shared_topic(pair: Pair) -> bool:
    """A content word in common, other than who it is about and the commonest verbs."""
    ignored = {"user", "usuario", "usuaria", "go", "going", "get"} | ACCUMULATING | CHANGES
    ignored |= {
        word for r in (pair.new, pair.old) for word in (*words(r.name or ""), *words(r.text)[:1])
    }
    # A shared name is weak ground, unless one of them has nothing else to say.
    named = traits.proper_names(pair.new) | traits.proper_names(pair.old)
    rest = [[w for w in words(r.text) if w not in ignored] for r in (pair.new, pair.old)]
    plain = [similarity.topic(" ".join(w for w in found if w not in named)) for found in rest]
    if all(plain):
        return bool(plain[0] & plain[1])
    return bool(similarity.topic(" ".join(rest[0])) & similarity.topic(" ".join(rest[1])))
