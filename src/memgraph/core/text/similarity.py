"""How far two texts share their words. It can rank and point; it cannot tell what they mean."""

import re
from collections.abc import Iterable

from memgraph.core.language import ANY, KNOWN, fold, language_of, words
from memgraph.core.text.terms import query_terms

PREFIX = 4  # letters that stand for a word where no stemmer knows the language


def topic(text: str) -> frozenset[str]:
    """Every term under which the text's content words could be filed."""
    return frozenset(term for group in query_terms(text) for term in group)


def support(text: str, source: str) -> float:
    """The share of the text's content words that the source has too, in any inflection."""
    known, groups = topic(source), query_terms(text)
    if language_of(source) not in KNOWN:
        known |= {term[:PREFIX] for term in known}
        groups = [(*group, group[0][:PREFIX]) for group in groups]
    return share_among(groups, known)


def share_among(groups: list[tuple[str, ...]], terms: Iterable[str]) -> float:
    """The share of those words, each given by its spellings, that are among the terms."""
    known = frozenset(terms)
    return sum(not known.isdisjoint(group) for group in groups) / max(len(groups), 1)


def substantial(text: str) -> bool:
    """It says more than greetings, thanks, yes or no."""
    if ANY.names_a_place.search(text):
        return True
    said = words(ANY.pleasantries.sub("", fold(text)))
    rest = [word for word in said if word not in ANY.small_talk and word not in ANY.yes_or_no]
    return any(any(map(str.isalnum, group[0])) for group in query_terms(" ".join(rest)))


def find_quote(quote: str, text: str) -> str | None:
    """The quote as the text has it, whatever became of its case and punctuation."""
    parts = re.findall(r"\w+", quote)
    match = re.search(r"\W*".join(map(re.escape, parts)), text, re.IGNORECASE) if parts else None
    return match[0] if match else None


def overlap(first: str, second: str, text: str) -> bool:
    """Whether two quotes from the text have any of it in common."""
    ours, theirs = text.find(first), text.find(second)
    if not (first and second) or min(ours, theirs) < 0:
        return False
    return ours < theirs + len(second) and theirs < ours + len(first)
