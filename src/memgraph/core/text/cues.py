"""What a passage looks like, whatever the query: noted once, when it is stored."""

from datetime import date
from enum import IntFlag, auto

import regex

from memgraph.core.language import ANY, fold, language_of, words
from memgraph.core.text.dates import find_dates
from memgraph.core.text.similarity import substantial

LONGEST_SLIGHT = 80  # characters

_NAME = regex.compile(r"(?<=[\p{Ll}\d,] [\"“']?)\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)*")
# "Thanks, Mel!" addresses someone and names nothing.
_ADDRESS = regex.compile(r"(?:,|^\W*\w+|[.!?] \w+) \p{Lu}\p{L}+(?=[!?.,]| -)")


class Cue(IntFlag):
    QUESTION = auto()
    PERSONAL = auto()
    DATED = auto()
    NAMED = auto()
    LASTING = auto()  # a taste, a habit, a constraint or a standing wish
    SLIGHT = auto()  # nothing but greetings, thanks and the like
    WISH = auto()  # of how the assistant is to behave from now on


def names(text: str) -> list[str]:
    """Capitalised words inside a sentence."""
    return list(_NAME.findall(text))


def cues(text: str, day: date) -> int:
    folded = fold(text)
    wish = ANY.tells_wish.search(folded)
    found = {
        Cue.QUESTION: any(mark in text for mark in "?？؟"),
        Cue.PERSONAL: ANY.first_person.intersection(words(text))
        or language_of(text).verb_of_self.search(folded),
        Cue.DATED: find_dates(text, day),
        Cue.NAMED: names(_ADDRESS.sub("", text)),
        Cue.LASTING: wish or ANY.tells_lasting.search(folded),
        Cue.WISH: wish,
        Cue.SLIGHT: _is_slight(text),
    }
    return sum(cue.value for cue, present in found.items() if present)


def _is_slight(text: str) -> bool:
    """A bare "yes" or "no" is not: it answers the turn before it."""
    if len(text) > LONGEST_SLIGHT or substantial(text):
        return False
    return ANY.yes_or_no.isdisjoint(words(text))
