"""Where the words are that stated a memory, or that say it again."""

from itertools import pairwise

from memgraph.core import fields
from memgraph.core.forgetting.phrases import Wording, has_forms_of, sentences, trimmed
from memgraph.core.forgetting.selection import Span, apart
from memgraph.core.language import ANY, words
from memgraph.core.payloads import Fields
from memgraph.core.records import Record
from memgraph.core.text.cues import names
from memgraph.core.text.passages import CLAUSE_END
from memgraph.core.text.similarity import PREFIX, find_quote, support, topic

ECHO = 0.7  # the share of a memory's words that a sentence must have to be saying it again
OWN_WORDS = 0.5  # with less of its words in its quote, a memory is a paraphrase


def claim_of(memory: Record) -> str:
    """What it says, without the words that most memories have."""
    text = fields.plain(Fields(memory).fields) if fields.has_fields(memory) else memory.text
    return ANY.the_user.sub("", text)


def quoted(memory: Record, message: Record) -> Span | None:
    quote = memory.quotes.get(message.id, "")
    if quote not in message.text:
        quote = find_quote(quote, message.text) or ""
    start = message.text.find(quote)
    return (start, start + len(quote)) if quote else None


def stating(memory: Record, message: Record, others: list[Record]) -> list[Span]:
    """The clauses of its quote, whole, since a model may have trimmed off a "not".

    A wide quote takes in clauses that state only `others`, and those are spared.
    """
    if not (quote := quoted(memory, message)):
        return []
    touched = [clause for clause in _clauses(message.text) if not apart(clause, quote)]
    theirs = [span for other in others if (span := quoted(other, message))]
    own_words = topic(claim_of(memory)) - topic(" ".join(map(claim_of, others)))

    def is_spared(clause: Span) -> bool:
        is_theirs = not all(apart(clause, span) for span in theirs)
        return is_theirs and own_words.isdisjoint(topic(message.text[slice(*clause)]))

    chosen = [clause for clause in touched if not is_spared(clause)] or touched
    return chosen if len(chosen) < len(touched) else _joined(touched)


def rests_on(wording: Wording, memory: Record) -> bool:
    """Whether a memory that lacks those words says them in others, as its quote shows."""
    claim = claim_of(memory)
    for quote in filter(wording.is_in, memory.quotes.values()):
        clauses = [quote[slice(*clause)] for clause in _clauses(quote)]
        beside = [support(claim, clause) for clause in clauses if not wording.is_in(clause)]
        if has_forms_of(wording, claim):
            return True
        if support(claim, quote) < OWN_WORDS and not any(beside):
            return True
    return False


class Echo:
    """Tells a sentence that says a memory again, such as the assistant's repeat of it."""

    def __init__(self, memory: Record) -> None:
        self._claim = claim_of(memory)
        # The same of somebody else, or with another number, is another matter.
        numbers = [word for word in words(self._claim) if word.isdigit()]
        self._needed = {*words(" ".join(names(f"0 {self._claim}"))), *numbers}
        self.prefixes = prefixes(self._claim)

    def is_in(self, sentence: str) -> bool:
        return support(self._claim, sentence) > ECHO and self._needed.issubset(words(sentence))

    def spans(self, text: str) -> list[Span]:
        return [span for span in sentences(text) if self.is_in(text[slice(*span)])]


def prefixes(text: str) -> set[str]:
    """Two texts with none of these in common share no word, in any inflection."""
    return {term[:PREFIX] for term in topic(text)}


def _clauses(text: str) -> list[Span]:
    edges = [0, *(boundary.end() for boundary in CLAUSE_END.finditer(text)), len(text)]
    return [span for whole in pairwise(edges) if (span := trimmed(text, whole))]


def _joined(spans: list[Span]) -> list[Span]:
    return [(spans[0][0], spans[-1][1])] if spans else []
