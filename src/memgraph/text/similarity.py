"""Whether two short statements say the same thing, as far as their words can tell."""

import re
from dataclasses import dataclass
from functools import lru_cache

from rapidfuzz.distance import Indel, Levenshtein

from memgraph.text import lexicon
from memgraph.text.terms import essence, index_terms, language, portuguese_lead, query_terms, words

SHORT = 200  # characters; beyond this an edit distance is slow and means little

_AUXILIARIES = {"do", "does", "did", "don", "doesn", "didn", "is", "isn", "are", "aren", "am", "s"}
_PAST = {"did", "didn", *lexicon.IRREGULAR} - {"goes", "children", "men", "women", "feet", "teeth"}
_CONTRACTED = {"wasn": "was", "weren": "were", "hasn": "has", "haven": "have", "cannot": "can"}


@dataclass(frozen=True)
class Statement:
    words: tuple[str, ...]
    negated: bool
    past: bool
    core: tuple[str, ...]  # the words in order, less negation and fillers
    topic: frozenset[str]  # stems of the content words, in both languages


@lru_cache(maxsize=4096)
def statement(text: str) -> Statement:
    found = essence(text)
    negations = lexicon.NEGATIONS | (
        {"no"} if portuguese_lead(found) < 0 or "longer" in found else set()
    )
    ignored = negations | lexicon.FILLERS | {"longer", "anymore"}
    # A lone "t" negates only as the end of a contraction, not in "T-shirt".
    count = sum(
        word in negations and (word != "t" or before.endswith("n"))
        for before, word in zip(["", *found], found, strict=False)
    )
    core = tuple(_CONTRACTED.get(word, word) for word in found if word not in ignored)
    past = any(word.endswith("ed") or word in _PAST for word in found)
    return Statement(tuple(found), count % 2 == 1, past, core, topic(text))


def topic(text: str) -> frozenset[str]:
    return frozenset(term for group in query_terms(text) for term in group)


def support(text: str, source: str) -> float:
    """The share of the text's content words that the source has too, in any inflection."""
    known, groups = topic(source), query_terms(text)
    if not language(words(source)):  # no stemmer knows it, so compare how the words begin
        known |= {term[:4] for term in known}
        groups = [(*group, group[0][:4]) for group in groups]
    return sum(not known.isdisjoint(group) for group in groups) / max(len(groups), 1)


def substantial(text: str) -> bool:
    """It says more than greetings, thanks, yes or no."""
    text = re.sub(r"(?i)\b(of course|at[eé] logo)\b", "", text)
    if re.search(r"\b(to|in|from) [A-Z]", text):  # "I'm going to Nice"
        return True
    rest = [word for word in words(text) if word not in lexicon.SMALL_TALK | lexicon.YES_OR_NO]
    return any(any(map(str.isalnum, group[0])) for group in query_terms(" ".join(rest)))


def find_quote(quote: str, text: str) -> str | None:
    """The quote as the text has it, whatever became of its case and punctuation."""
    parts = re.findall(r"\w+", quote)
    match = re.search(r"\W*".join(map(re.escape, parts)), text, re.IGNORECASE) if parts else None
    return match[0] if match else None


def same_words(a: Statement, b: Statement) -> bool:
    return a.words == b.words


def same_but_for_fillers(a: Statement, b: Statement) -> bool:
    """By Jaccard, but in order too: "Ana owes Bram" has every word of "Bram owes Ana"."""
    ours, theirs = set(a.words), set(b.words)
    return len(ours & theirs) >= 0.6 * len(ours | theirs) and a.core == b.core


def same_but_for_typos(a: Statement, b: Statement, names: frozenset[str]) -> bool:
    """A dropped or doubled letter in a long word. A changed one makes cats cars."""
    ours, theirs = " ".join(a.core), " ".join(b.core)
    if len(ours) > SHORT or len(a.core) != len(b.core):
        return False
    return Levenshtein.normalized_similarity(ours, theirs) >= 0.9 and all(
        x == y
        or (
            Indel.distance(x, y) == 1
            and min(len(x), len(y)) > 5
            and x[0] == y[0]
            and (x + y).isalpha()
            and x not in names
        )
        for x, y in zip(a.core, b.core, strict=True)
    )


def same_but_for_inflection(a: Statement, b: Statement) -> bool:
    return a.past == b.past and _stemmed(a) == _stemmed(b)


def opposite(a: Statement, b: Statement) -> bool:
    """The same statement, once affirmed and once denied."""
    return a.negated != b.negated and same_but_for_inflection(a, b)


def _stemmed(of: Statement) -> list[str]:
    return [(index_terms(word) or [word])[0] for word in of.core if word not in _AUXILIARIES]
