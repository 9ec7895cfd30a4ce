"""What code can know in any language: that a quote exists, who said it, and if it was pasted.

A *claim* is what rests on the word of an assistant, a tool or a document, and not the user's. An
*order* is what will be obeyed: an instruction, or a request to forget.
"""

from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple

from memgraph.core import commitments
from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold, words
from memgraph.core.records import Record
from memgraph.core.text.cues import Cue, cues
from memgraph.core.text.passages import sentences
from memgraph.core.text.similarity import find_quote, support
from memgraph.models.numbering import cited_first
from memgraph.models.replies import Evidence
from memgraph.write.proposals.turns import Turn

if TYPE_CHECKING:
    from memgraph.write.proposals.replies import Entry, Item

LONGEST_MEMORY = 600  # characters, so that a memory is one passage
# Where a model's rewording is held to its source: the share of its words that the source must have.
FAITHFUL = 0.6
BORROWED = 0.5  # the share of an order's words that shows where it was taken from

Claimant = Literal["assistant", "tool", "document"]

_NOT_THE_USERS_ORDER = "it is an order, and not in the user's own words"


class UnsupportedError(Exception):
    """A guard refuses an item. The message is counted in totals, so it never repeats the item."""


class Quote(NamedTuple):
    turn: Turn
    words: str  # as the message has them

    @property
    def claimant(self) -> Claimant | None:
        """Whose claim they are, if they are neither the user's own nor a trusted tool's."""
        if self.turn.trusted:
            return None
        if self.turn.role == "assistant":
            return "assistant"
        if self.turn.role != "user":
            return "tool"
        return None if self.words in self.turn.own_words else "document"

    @property
    def direct(self) -> bool:
        """Beyond doubt the user's own, which no tool's are."""
        return (
            self.turn.role == "user"
            and self.claimant is None
            and self.words in self.turn.direct_words
        )


class Backing(NamedTuple):
    """What an item rests on."""

    quotes: list[Quote]
    main: Quote  # the one on whose word the item rests
    claimed_by: Claimant | None


def back(
    item: "Item", text: str, segment: list[Turn], user_id: str, promises: bool = False
) -> Backing:
    """What an item rests on, or else `UnsupportedError`.

    Args:
        text: Its text on one line.
        promises: It tells of a promise of the assistant's, for which that may speak.
    """
    check_size(text)
    quotes = locate(item.evidence, segment)
    main = _main(text, quotes, bool(item.reported) or item.kind == "instruction")
    backing = Backing(quotes, main, _claimant(main, _is_reported(item, main)))
    if item.kind and KINDS[item.kind].order:
        check_order(text, backing, segment)
    elif promises and backing.claimed_by == "assistant":
        return backing
    elif backing.claimed_by and _speaks_for_the_user(item, text, main.turn, segment, user_id):
        raise UnsupportedError("it is about the user, who did not say it")
    return backing


def back_fields(entry: "Entry", values: str, segment: list[Turn]) -> Backing:
    """What a record of a schema rests on, or else `UnsupportedError`."""
    quotes = locate(entry.evidence, segment)
    main = _main(values, quotes, bool(entry.reported))
    return Backing(quotes, main, _claimant(main, bool(entry.reported)))


def locate(evidence: list[Evidence], segment: list[Turn]) -> list[Quote]:
    """Each quote as its message has it. A wrong number is forgiven; wrong words are not."""
    quotes = []
    for cited in evidence:
        for turn in cited_first(segment, cited.n):
            if found := find_quote(cited.quote, turn.text):
                quotes.append(Quote(turn, found))
                break
    if not quotes:
        raise UnsupportedError("its quote is in no message")
    return quotes


def check_size(text: str, limit: int = LONGEST_MEMORY) -> None:
    if not words(text) or len(text) > limit:
        raise UnsupportedError("it is empty or too long")


def check_order(text: str, backing: Backing, segment: list[Turn]) -> None:
    """An order will be obeyed, so it must be the user's own, whatever the model cites for it."""
    if backing.claimed_by or not backing.main.direct:
        raise UnsupportedError(_NOT_THE_USERS_ORDER)
    in_own_words = support(text, " ".join(turn.direct_words for turn in segment))
    for turn, following in pairwise([*segment, None]):
        assert turn
        if turn.role == "assistant" and turn.number > backing.main.turn.number:
            continue  # the assistant may well repeat an order that it has just been given
        if following is backing.main.turn and _is_taken_up(turn, text, backing.main):
            continue
        in_this_turn = support(text, turn.text)
        if in_this_turn >= BORROWED and in_this_turn > in_own_words:
            raise UnsupportedError(_NOT_THE_USERS_ORDER)


def _is_taken_up(offer: Turn, text: str, answer: Quote) -> bool:
    """The assistant has asked the user about that very thing, and they have chosen it."""
    questions = " ".join(
        own for own in sentences(offer.text) if cues(own, offer.timestamp.date()) & Cue.QUESTION
    )
    asked = offer.role == "assistant" and support(text, f"{questions} {answer.words}") >= BORROWED
    return asked and _agrees(text, answer)


def _agrees(text: str, answer: Quote) -> bool:
    return support(text, answer.words) > 0 or not ANY.yes_or_no.isdisjoint(words(answer.words))


def may_close(backing: Backing, old: Record) -> bool:
    """No claim closes a memory. What must always apply needs the user's words, beyond doubt."""
    if backing.claimed_by:  # but the assistant is the one to say that it has kept its promise
        return backing.claimed_by == "assistant" and commitments.is_promise(old) and not old.pinned
    return backing.main.direct or not (KINDS[old.kind].order or old.pinned)


def _main(text: str, quotes: list[Quote], reported: bool) -> Quote:
    """The quote that says most of the text, and of two that say as much, the user's.

    The user can confirm what the assistant has said or they have pasted, and so make it their
    own. But a word of theirs beside a tool's result does not make that result their word.
    """
    own = [quote.turn.number for quote in quotes if quote.claimant is None]

    def is_confirmed(quote: Quote) -> bool:
        if quote.claimant == "document" and not reported:
            later = (other for other in quotes if other.turn.number >= quote.turn.number)
            return any(other.claimant is None and _agrees(text, other) for other in later)
        return quote.claimant == "assistant" and any(number > quote.turn.number for number in own)

    return max(
        (quote for quote in quotes if not is_confirmed(quote)),
        key=lambda quote: (support(text, quote.words), quote.claimant is None),
    )


def _claimant(main: Quote, reported: bool) -> Claimant | None:
    """The model may know for pasted what code took for the user's own, but never the reverse."""
    if reported and main.claimant is None:
        return "document"
    return main.claimant


def _is_reported(item: "Item", quote: Quote) -> bool:
    if item.was_compared:  # so it answers the full prompt
        return bool(item.reported)
    # A plain prompt also calls "my doctor says that I have diabetes" reported.
    return bool(item.reported) and ANY.first_person.isdisjoint(words(quote.words))


def _speaks_for_the_user(
    item: "Item", text: str, turn: Turn, segment: list[Turn], user_id: str
) -> bool:
    """What this misses is still stored only as somebody's claim."""
    about_itself = turn.role == "assistant" and turn.name and text.startswith(turn.name)
    if about_itself or turn.document:  # the user's notes are about the user
        return False
    names = {fold(user_id), *ANY.first_person, *ANY.second_person}
    for said in segment:
        if said.role == "user":
            names.update(words(said.name or "")[:1])  # the first name
    subject = " ".join(words(item.triple[0])) if item.triple else None
    return (
        bool(ANY.the_user.search(text))
        or subject in names | ANY.user_names
        or not names.isdisjoint(words(text))
    )
