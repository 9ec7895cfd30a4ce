"""Decides how two memories relate: by code where it can, and by a guarded model where it cannot."""

import re
from collections.abc import Collection

from memgraph.graphs.consolidation.pairs import Pair, predicate_key
from memgraph.kinds import KINDS
from memgraph.records import Record
from memgraph.text import similarity
from memgraph.text.cues import names
from memgraph.text.lexicon import ACCUMULATING, CHANGES
from memgraph.text.similarity import statement
from memgraph.text.terms import query_terms, words

# A subject has one of each at a time, so a new value retires the old.
SINGLE_VALUED = frozenset(
    """lives_in works_at has_plan has_name has_age has_email has_phone has_address
    has_status married_to reports_to born_in located_in mora_em trabalha_em""".split()
)

WORTH_ASKING = 0.45  # closeness
SAME_MEANING = 0.8


def compare(pair: Pair, single_valued: Collection[str]) -> None:
    if pair.same_subject is False:
        pair.verdict, pair.decided_by = "compatible", "subject"
    elif test := _duplicate(pair):
        pair.verdict, pair.decided_by = "same", test
    elif test := _contradiction(pair, {"_".join(words(name)) for name in single_valued}):
        pair.verdict, pair.decided_by = "conflict", test


def undecided(pairs: list[Pair]) -> list[Pair]:
    """What is worth a model's opinion, closest first. A plain duplicate needs none."""
    settled = {pair.new.id for pair in pairs if pair.verdict == "same" and pair.old.is_current()}
    found = [
        pair
        for pair in pairs
        if pair.verdict is None
        and pair.new.id not in settled
        and not _one_breath(pair)
        and (pair.closeness >= WORTH_ASKING or _shared_topic(pair))
        and (_comparable(pair) or _can_conflict(pair))
    ]
    return sorted(found, key=lambda pair: (pair.old.valid_until is not None, -pair.closeness))


def accept(pair: Pair, verdict: str, guarded: bool) -> None:
    """Take the model's verdict only where the words give it some ground."""
    pair.decided_by = "model"
    if (
        verdict == "same"
        and _comparable(pair)
        and pair.closeness >= SAME_MEANING
        and _adds_nothing(pair)
    ):
        pair.verdict = "same"
    elif verdict == "conflict" and _can_conflict(pair):
        pair.verdict = "conflict" if not guarded or _signs_of_conflict(pair) else "doubt"
    else:
        pair.verdict = "compatible"


def _comparable(pair: Pair) -> bool:
    """Only like can repeat like: a run on Monday is not the run on Friday."""
    return pair.new.kind == pair.old.kind and _when(pair.new) == _when(pair.old)


def _when(record: Record) -> str | None:
    dated = KINDS[record.kind].merge == "occurrence"
    return record.details.get("when") or (str(record.timestamp.date()) if dated else None)


def _can_conflict(pair: Pair) -> bool:
    """What happened stays so, and a plan does not change what is true today."""
    earlier, later = sorted((pair.old, pair.new), key=lambda record: record.timestamp)
    passing = later.kind in ("foresight", "state") and earlier.kind == "fact"
    return KINDS[earlier.kind].merge == "claim" and not passing


def _duplicate(pair: Pair) -> str | None:
    """The tests run cheapest first."""
    new, old = statement(pair.new.text), statement(pair.old.text)
    if not _comparable(pair) or new.negated != old.negated or _two_people(pair):
        return None
    if pair.new.object and pair.old.object and not pair.same_object:
        return None
    if pair.new.agent_id not in (None, pair.old.agent_id) and not pair.new.claimed_by:
        return None  # a filter by agent must find it for both
    if similarity.same_words(new, old):
        return "hash"
    if similarity.same_but_for_fillers(new, old):
        return "jaccard"
    if similarity.same_but_for_typos(new, old, _names(pair.new)):
        return "levenshtein"
    if pair.closeness >= SAME_MEANING and similarity.same_but_for_inflection(new, old):
        return "vector"
    same_triple = (
        pair.same_subject
        and pair.same_object
        and predicate_key(pair.new) == predicate_key(pair.old)
    )
    return (
        "triple"
        if same_triple
        and _numbers(pair.new) == _numbers(pair.old)
        and _news(pair) <= 1
        and new.past == old.past
        else None
    )


def _contradiction(pair: Pair, single_valued: set[str]) -> str | None:
    if not _can_conflict(pair) or _two_people(pair) or _one_breath(pair):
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


def _one_breath(pair: Pair) -> bool:
    return bool(set(pair.new.sources) & set(pair.old.sources))


def _two_people(pair: Pair) -> bool:
    """ "I am a nurse" from Ana and from Bram."""
    differ = pair.new.name and pair.old.name and pair.new.name != pair.old.name
    return bool(differ) and "i" in statement(pair.new.text).words


def _numbers(record: Record) -> set[str]:
    return set(re.findall(r"\d+", record.text))


def _news(pair: Pair) -> int:
    """How many content words the new one has that the old lacks."""
    known = statement(pair.old.text).topic
    return sum(known.isdisjoint(stems) for stems in query_terms(pair.new.text))


def _adds_nothing(pair: Pair) -> bool:
    new, old = statement(pair.new.text), statement(pair.old.text)
    # "Likes tea" and "likes coffee" are close in meaning, and two facts.
    synonyms = 0 if ACCUMULATING & set(new.words) & set(old.words) else 1 + (pair.closeness >= 0.9)
    return (
        (new.negated, new.past) == (old.negated, old.past)
        and _numbers(pair.new) <= _numbers(pair.old)
        and _names(pair.new) <= set(old.words)
        and _news(pair) <= synonyms
    )


def _signs_of_conflict(pair: Pair) -> bool:
    earlier, later = sorted((pair.old, pair.new), key=lambda record: record.timestamp)
    first, second = statement(earlier.text), statement(later.text)
    if _opens_with_another_name(earlier, later) or _two_people(pair):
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
                or _when(earlier) != _when(later)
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
    named = _names(pair.new) | _names(pair.old)
    rest = [[w for w in words(r.text) if w not in ignored] for r in (pair.new, pair.old)]
    plain = [similarity.topic(" ".join(w for w in found if w not in named)) for found in rest]
    if all(plain):
        return bool(plain[0] & plain[1])
    return bool(similarity.topic(" ".join(rest[0])) & similarity.topic(" ".join(rest[1])))


def _names(record: Record) -> frozenset[str]:
    first = words(record.text)[:1] if re.match(r"(?!The |O |A )[A-ZÀ-Ý]", record.text) else []
    return frozenset([*first, *words(" ".join(names(record.text)))])
