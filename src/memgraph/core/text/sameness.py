"""What is certain about two statements from their words alone.

A duplicate that is missed costs a few tokens, and a wrong merge loses a fact. So one letter, an
accent or an ending always makes a difference: "desert" and "dessert", "professor" and "professora".
"""

import re

from memgraph.core.language import ANY, KNOWN, NEUTRAL, Language, language_of
from memgraph.core.text.terms import essence


def spelt_out(text: str) -> str:
    """In lower case, and without contractions."""
    text = text.lower()
    for pattern, replacement in ANY.rewrites.items():
        text = re.sub(pattern, replacement, text)
    return text


def same(first: str, second: str) -> bool:
    """The same words in the same order, but for case, punctuation and a filler such as "also"."""
    ours, theirs, _ = _cores(first, second)
    return ours == theirs


def opposite(first: str, second: str) -> bool:
    """The same statement, once affirmed and once denied."""
    ours, theirs, language = _cores(first, second)
    affirmed, denied = sorted((ours, theirs), key=len)
    places = [place for place, word in enumerate(denied) if word in language.denials]
    if len(places) != 1:
        return False
    before, after = denied[: places[0]], denied[places[0] + 1 :]
    if before + after == affirmed:
        return True
    if not (before and after and before[-1] in language.auxiliaries):
        return False
    # "Does not eat" and "eats".
    verb = len(before) - 1
    rest_agrees = before[:-1] + after[1:] == affirmed[:verb] + affirmed[verb + 1 :]
    if not rest_agrees or len(affirmed) <= verb or language.past_tense.search(affirmed[verb]):
        return False
    return language.stems(affirmed[verb]) == language.stems(after[0])


def _cores(first: str, second: str) -> tuple[list[str], list[str], Language]:
    """The words that count in each, and the language whose rules may be applied to them."""
    language = language_of(f"{spelt_out(first)}\n{spelt_out(second)}")
    if language not in KNOWN:
        return essence(first), essence(second), NEUTRAL
    ours, theirs = (
        [word for word in essence(spelt_out(text)) if word not in language.fillers]
        for text in (first, second)
    )
    return ours, theirs, language
