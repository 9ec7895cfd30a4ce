"""Holds an extracted item to the words of its messages."""

import re
from collections.abc import Iterable
from itertools import pairwise

from memgraph.core.language import ANY, KNOWN, fold, language_of, words
from memgraph.core.text.cues import names
from memgraph.core.text.dates import find_dates
from memgraph.core.text.passages import CLAUSE_END, SENTENCE_END, around
from memgraph.core.text.similarity import support
from memgraph.write.guards.lexical.statements import statement
from memgraph.write.guards.structural import Backing, UnsupportedError
from memgraph.write.proposals.turns import Turn, answers

# Shares of content words.
LEAST_SUPPORT = 0.3  # of a memory's, that its messages must have
SAME_WORDS = 0.7  # a share so high that the memory cannot be a translation
MOST_OF_A_CLAUSE = 0.5  # of a clause's, above which a memory restates it and not just a part
LEAST_OF_AN_OBJECT = 0.5  # of a triple's object's, that the memory's text must have

SHORT_REPLY = 8  # words; so short a reply leans on the question before it
LONGEST_NAME = 100  # characters

_DIGIT_SEPARATOR = re.compile(r"(?<=\d)[.,](?=\d)")
_IN_THOUSANDS = re.compile(r"\dk\b")
_LONG_NUMBER = re.compile(r"\d{2,}")  # one digit may be the model's own count
_DENYING_PREDICATE = re.compile("not?_|^dis|never")


class Talk:
    """The messages that a model was shown. Each `check` raises `UnsupportedError`, or passes."""

    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns
        self._speakers = " ".join(turn.name or "" for turn in turns)
        self.text = "\n".join([self._speakers, *(turn.text for turn in turns)])
        self._words = {*words(self.text), *ANY.role_names}

    def check_item(self, text: str, backing: Backing) -> None:
        """It must keep to the messages that it cites, and state what its quote states."""
        cited = [quote.turn for quote in backing.quotes]
        questions = [
            before
            for before, turn in pairwise(self._turns)
            if turn in cited and _leans_on(before, turn)
        ]
        self.check(text, "\n".join(turn.text for turn in questions + cited))
        turn, quote = backing.main
        if ANY.yes_no_question.fullmatch(fold(around(quote, turn.text, SENTENCE_END))):
            raise UnsupportedError("it rests on a question")
        if self._drops_a_negation(text, around(quote, turn.text, CLAUSE_END)):
            raise UnsupportedError("it drops a negation")

    def check(self, text: str, source: str) -> None:
        """Its words must come from the source, and its names and numbers from the talk."""
        claim, speakers = ANY.the_user.sub("", text), words(self._speakers)
        supported = support(" ".join(word for word in words(claim) if word not in speakers), source)
        languages = {language_of(text), language_of(source)}
        if supported < SAME_WORDS and len(languages.intersection(KNOWN)) > 1:
            raise UnsupportedError("it is in another language than its messages")
        if supported < LEAST_SUPPORT:
            raise UnsupportedError("its messages do not say it")
        # A date that the model worked out has names and numbers that nobody gave.
        for mention in find_dates(claim, self._turns[-1].timestamp.date()):
            claim = claim.replace(mention.phrase, "")
        # Other languages may give every noun a capital.
        if language_of(text) in KNOWN and not all(map(self._mentions, names(claim))):
            raise UnsupportedError("it names something that nobody named")
        if self._makes_up_a_number(claim):
            raise UnsupportedError("it has a number that nobody gave")

    def check_names(self, given: Iterable[str]) -> None:
        if not all(map(self._has_name, given)):
            raise UnsupportedError("it names something that nobody named")

    def bears_out(self, subject: str, predicate: str, value: str, text: str) -> bool:
        """Whether a text says what its triple does. A wrong triple could close a true fact."""
        is_user = " ".join(words(subject)) in ANY.user_names
        if not (is_user or self._has_name(subject)) or support(value, text) < LEAST_OF_AN_OBJECT:
            return False
        if (cue := ANY.predicate_cues.get(predicate)) is None:
            return True
        # These predicates close older facts, so the text must be about that very thing.
        if language_of(text) in KNOWN and not re.search(cue, fold(text)):
            return False
        who = "|".join(sorted(ANY.user_names)) if is_user else re.escape(fold(subject))
        # And of that very person: "the user's sister lives in Porto" does not move the user.
        of_another = (pattern.replace("<who>", f"(?:{who})") for pattern in ANY.someone_elses)
        return not any(re.search(pattern, fold(text)) for pattern in of_another)

    def _drops_a_negation(self, text: str, clause: str) -> bool:
        """It has the words of a clause that denies, and nothing else, but it affirms."""
        if not statement(clause).negated or statement(text).negated:
            return False
        adds_no_word = support(ANY.the_user.sub("", text), f"{clause} {self._speakers}") == 1
        return adds_no_word and support(clause, text) > MOST_OF_A_CLAUSE

    def _makes_up_a_number(self, claim: str) -> bool:
        if ANY.number_words & self._words or _IN_THOUSANDS.search(self.text):
            return False  # "forty" or "40k" may rightly have become other digits
        given = _DIGIT_SEPARATOR.sub("", self.text)
        return any(number not in given for number in _LONG_NUMBER.findall(claim))

    def _has_name(self, name: str) -> bool:
        found = words(name)
        return bool(found) and len(name) <= LONGEST_NAME and self._words.issuperset(found)

    def _mentions(self, name: str) -> bool:
        """As it stands, or in another inflection."""
        return self._words.issuperset(words(name)) or support(name, self.text) == 1


def with_denial(predicate: str, value: str, text: str) -> str:
    """The predicate, with "not_" before it if the text denies it and the model left that out."""
    value_at = fold(text).find(fold(value))
    lead = text[:value_at] if value_at > 0 else text
    # "Takes tea without milk" does not deny taking tea.
    lead = " ".join(word for word in lead.split() if fold(word) not in ANY.absence)
    if statement(lead).negated and not _DENYING_PREDICATE.search(predicate):
        return f"not_{predicate}"
    return predicate


def _leans_on(before: Turn, reply: Turn) -> bool:
    """A yes says whatever the question before it said."""
    return answers(before, reply) or ("?" in before.text and len(words(reply.text)) < SHORT_REPLY)
