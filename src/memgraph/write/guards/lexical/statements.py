"""A sentence as the word guards see it."""

import re
from dataclasses import dataclass

from memgraph.core.language import ANY, language_of, words
from memgraph.core.text.cues import names
from memgraph.core.text.sameness import spelt_out
from memgraph.core.text.similarity import topic


@dataclass(frozen=True)
class Statement:
    words: tuple[str, ...]
    negated: bool
    past: bool
    topic: frozenset[str]  # the stems of its content words
    numbers: frozenset[str]
    names: frozenset[str]
    opening_name: str | None  # its first word, if that could be somebody's name


def statement(text: str) -> Statement:
    plain, found = spelt_out(text), words(text)
    language = language_of(plain)
    negations = [word for word in words(plain) if word in language.negations]
    named = set(words(" ".join(names(text))))
    opening_name = None
    if found and text[0].isupper() and found[0] not in ANY.articles:
        opening_name = found[0]
        named.add(opening_name)
    return Statement(
        words=tuple(found),
        negated=len(negations) % 2 == 1,  # two cancel out
        past=bool(language.past_tense.search(plain)),
        topic=topic(text),
        numbers=frozenset(re.findall(r"\d+", text)),
        names=frozenset(named),
        opening_name=opening_name,
    )
