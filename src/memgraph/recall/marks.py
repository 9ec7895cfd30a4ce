"""Finds the very words that tell something which has since changed, in any record that has them."""

import re
from collections.abc import Collection, Iterator, Mapping, Set
from datetime import datetime

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold
from memgraph.core.language.spelling import WORD, is_unspaced
from memgraph.core.payloads import Statement
from memgraph.core.records import BY_NAME, OVERTURNED, Record
from memgraph.core.text.passages import CLAUSE_END, SENTENCE_END, sentence_spans
from memgraph.core.text.pasted import without_likely_pasted
from memgraph.core.text.similarity import share_among, topic
from memgraph.core.text.terms import query_terms, spellings
from memgraph.store.index.user_index import UserIndex

Marks = dict[int, str]  # by place in the record's text
Words = list[tuple[str, ...]]  # each by its spellings

RETELLINGS = [name for name, kind in KINDS.items() if kind.retells == "talk"]
RETOLD = 0.5  # the share of a memory's own words that a sentence must have to be telling it
ECHOED = 0.7  # the same for an assistant's reply
_FULL_STOP = re.compile(r"[.!?。！？।]*")
_NUMBER = re.compile(r"\d+(?:[.,:/]\d+|-\w+)+")  # in several parts, as is 4.500 or 2026-03-10
_REST_OF_A_WORD = re.compile(r"\w*(?:[.,:/@'’-]\w+)*[%$€£¥]?")


def marks(index: UserIndex, record: Record, moment: datetime) -> Marks:
    """What a reader must be warned of, as things stand at that moment."""
    found: Marks = {}
    if record.id not in index.timeline.spans:  # it has just been erased
        return found
    if record.is_source:
        found = _in_message(index, record, moment)
    elif record.kind in RETELLINGS:
        claims = {own.id: own for first in _behind(index, record) for own in index.made_from(first)}
        for stale in _stale(list(claims.values()), moment):
            later = record.timestamp >= (stale.valid_until or moment)
            places = _told(index, stale, list(claims.values()), record.text, knows_better=later)
            found |= dict.fromkeys(places, _warning(stale))
    elif record.reason in BY_NAME and _stale([record], moment):
        found[len(record.text)] = str(record.reason)
    elif record.is_upcoming(moment):
        found[len(record.text)] = f"not yet: from {record.timestamp.date()}"
    elif is_disputed(index, record, moment):
        found[len(record.text)] = "disputed"
    return found


def marked(text: str, places: Mapping[int, str]) -> str:
    for place in sorted(places, reverse=True):
        text = f"{text[:place]} [{places[place]}]{text[place:]}"
    return text


def _in_message(index: UserIndex, message: Record, moment: datetime) -> Marks:
    found: Marks = {}
    line = index.timeline
    first = line.spans[message.id].start
    claims = index.made_from(first)
    for stale in _stale(claims, moment):
        quote = stale.quotes[message.id]
        if (start := message.text.find(quote)) < 0:
            continue
        end = _end_of_statement(stale, message.text, start + len(quote))
        # A wide quote takes in things that are still true, so look for the memory within it.
        wide = _is_wide(quote, claims)
        within = _told(index, stale, claims, message.text[start:end]) if wide else []
        found |= dict.fromkeys([start + place for place in within] or [end], _warning(stale))
    if message.role == "assistant":
        echoed = index.made_from(line["record"][line["prompt"][first]])
        for stale in _stale(echoed, moment):
            found |= dict.fromkeys(_repeats(stale, message.text), _warning(stale))
    return found | echoes(index, message, moment, found)


def echoes(
    index: UserIndex, record: Record, moment: datetime, known: Collection[int] = ()
) -> Marks:
    """Where it says what has changed since, though that memory was not drawn from it.

    The user's own words are left alone: what they mean is for extraction to say. So is a sentence
    that has a mark at one of the `known` places.
    """
    text, found = record.text, dict[int, str]()
    if record.role == "user" and record.kind == "message":
        own_words = without_likely_pasted(text)
        if "\0" not in own_words:
            return found
        text = "".join(a if b == "\0" else " " for a, b in zip(text, own_words, strict=True))
    alike = [
        stale
        for stale in _stale(index.former.like(text), moment)
        if stale.scope in (None, record.scope) and _was_unaware(index, record, stale)
    ]
    for start, stop in sentence_spans(text) if alike else ():
        if any(start < place <= stop for place in known):
            continue
        terms = topic(text[start:stop])
        for stale in alike:
            if _says_again(index, stale, terms):
                ends = _ends_of(topic(stale.text), text, start, stop, stale)
                found[_past_full_stop(record.text, max(ends, default=stop))] = _warning(stale)
    return found


def _was_unaware(index: UserIndex, record: Record, stale: Record) -> bool:
    """It came before the change; or after it, while the new value stands. One may move back."""
    if record.kind == "scene":
        return bool(stale.closed_at and record.recorded_at < stale.closed_at)
    if stale.valid_until and record.timestamp < stale.valid_until:
        return True
    successor = index.memory(stale.superseded_by or "")
    return bool(successor and stale.reason == "replaced" and not successor.valid_until)


def _says_again(index: UserIndex, stale: Record, terms: frozenset[str]) -> bool:
    """A sentence with those terms has the old value and what it is about, and not the new one."""
    successor = index.memory(stale.superseded_by or "")
    new_text = successor.text if successor else ""
    stated = _words(stale.text)
    old_value, new_value = (
        _less(stated, topic(new_text)),
        _less(_words(new_text), topic(stale.text)),
    )
    if not old_value or share_among(new_value, terms) >= RETOLD:
        return False
    subject = [word for word in stated if word not in old_value]
    is_about_it = not subject or share_among(subject, terms) >= RETOLD
    return is_about_it and share_among(old_value, terms) == 1


def _end_of_statement(stale: Record, text: str, end: int) -> int:
    """Past any more of the memory's words in that clause, in case its quote stops short."""
    boundary = CLAUSE_END.search(text, end)
    more = _ends_of(
        topic(stale.text), text, end, boundary.start() if boundary else len(text), stale
    )
    return _past_full_stop(text, max(more, default=end))


def _told(
    index: UserIndex, stale: Record, beside: list[Record], text: str, knows_better: bool = False
) -> list[int]:
    """Where the text finishes telling that memory, once for each sentence that tells it.

    Args:
        beside: Memories from the same messages. The words of those that hold are not the change.
        knows_better: The text was written after the change, and may be telling of that.
    """
    successor = index.memory(stale.superseded_by or "")
    new_text = successor.text if successor else ""
    holding = topic(" ".join(own.text for own in beside if not own.valid_until))
    stated = _words(stale.text)
    # A wide quote says little about which words are this memory's.
    quoted = _words(" ".join(q for q in stale.quotes.values() if not _is_wide(q, beside)))
    own_words = _less(stated, holding) or stated
    old_value = _less(own_words, topic(new_text))
    new_value = _less(_words(new_text), topic(stale.text))
    # The user's own words tell a change of date, which leaves the memory's text as it was.
    signs = [old_value] if knows_better else [old_value or own_words, quoted]
    wanted = {term for group in [*own_words, *_less(quoted, holding)] for term in group}
    places = []
    for start, stop in sentence_spans(text):
        terms = topic(text[start:stop])
        tells_the_change = knows_better and share_among(new_value, terms) >= RETOLD
        if not tells_the_change and any(share_among(sign, terms) >= RETOLD for sign in signs):
            end = max(_ends_of(wanted, text, start, stop, stale), default=None)
            if end is not None:
                places.append(_past_full_stop(text, end))
    return places


def _is_wide(quote: str, beside: list[Record]) -> bool:
    holding = (words for own in beside if not own.valid_until for words in own.quotes.values())
    return bool(SENTENCE_END.search(quote)) or any(words in quote for words in holding)


def _repeats(stale: Record, text: str) -> Iterator[int]:
    """Where a reply says all of it again. A word or two may only be on the same subject."""
    stated = _words(stale.text)
    for start, stop in sentence_spans(text):
        if share_among(stated, topic(text[start:stop])) >= ECHOED:
            ends = _ends_of({term for group in stated for term in group}, text, start, stop, stale)
            yield _past_full_stop(text, max(ends, default=stop))


def _words(text: str) -> Words:
    return query_terms(ANY.the_user.sub("", text))


def _less(words: Words, terms: frozenset[str]) -> Words:
    return [group for group in words if terms.isdisjoint(group)]


def _ends_of(terms: Set[str], text: str, start: int, stop: int, stale: Record) -> Iterator[int]:
    """Where each of those terms first ends, unless it is part of a number that the memory lacks."""
    seen = set()  # a word that comes again is about something else: the other invoice's "R$"
    own = set(_NUMBER.findall(" ".join([stale.text, *stale.quotes.values()])))
    others = [found.span() for found in _NUMBER.finditer(text, start, stop) if found[0] not in own]
    for word in WORD.finditer(text, start, stop):
        if word[0] in seen or any(first <= word.start() < last for first, last in others):
            continue
        seen.add(word[0])
        if is_unspaced(word[0]):
            pairs = range(word.start() + 2, word.end() + 1)
            yield from (end for end in pairs if text[end - 2 : end] in terms)
        elif not terms.isdisjoint(spellings(fold(word[0]))):
            yield word.end()


def _past_full_stop(text: str, place: int) -> int:
    """And past the rest of a word or a number, which a mark must not split."""
    last, rest = text[place - 1 : place], _REST_OF_A_WORD.match(text, place)
    if rest and last.isalnum() and not any(map(is_unspaced, last + rest[0])):
        place = rest.end()
    stop = _FULL_STOP.match(text, place)
    return stop.end() if stop else place


def _behind(index: UserIndex, record: Record) -> Iterator[int]:
    """The first passage of each message that it retells."""
    for span in filter(None, map(index.timeline.spans.get, record.sources)):
        source = index.memories.get(span.start)
        yield from _behind(index, source) if source and source.kind in RETELLINGS else [span.start]


def _stale(claims: list[Record], moment: datetime) -> list[Record]:
    return [
        claim
        for claim in claims
        if claim.reason in OVERTURNED and claim.valid_until and claim.valid_until <= moment
    ]


def _warning(stale: Record) -> str:
    if stale.reason in BY_NAME:
        return f"since {stale.reason}"
    return "since done" if Statement(stale).fulfilled else "since changed"


def is_disputed(index: UserIndex, record: Record, moment: datetime) -> bool:
    """Somebody else's claim casts no doubt on the user's own word."""
    return any(
        rival.is_current(moment) and (record.claimed_by or not rival.claimed_by)
        for rival in index.rivals(record)
    )
