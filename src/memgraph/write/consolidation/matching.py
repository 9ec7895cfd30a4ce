"""Finds the few stored memories that a new one could repeat or overturn."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Set
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from memgraph.core.errors import ModelError
from memgraph.core.kinds import MERGING
from memgraph.core.language import fold, words
from memgraph.core.payloads import Dates, Details
from memgraph.core.records import Record
from memgraph.core.text.hashes import digest
from memgraph.core.text.similarity import topic
from memgraph.models.closeness import Scale, Vectors
from memgraph.store.index.entities import USER
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore
from memgraph.write.proposals.pairs import Pair, Review, predicate_key

# Both keep the work for one new memory the same, however large the memory grows.
NEIGHBOURS = 5  # from each way of looking: by text, by words and by meaning
SAME_KEY = 10  # triples just before it, just after it, still open, and with its object

_NEVER_TRUE = ("duplicate", "rejected", "corrected", "retired", "revised", "withdrawn")


class Embedded(NamedTuple):
    vectors: Vectors  # a row for each record
    closeness: Scale  # of a cosine between two of this model's vectors


def embed(user: UserStore, records: list[Record]) -> Embedded | None:
    """The records' vectors, or `None` in an outage, when words alone have to do."""
    embedder = user.vectorizer.embedder
    try:
        user.catch_up_vectors()
        return Embedded(embedder.documents([record.text for record in records]), embedder.scale())
    except ModelError:
        return None


def find_pairs(user: UserStore, memories: list[Record], review: Review) -> tuple[int, list[Pair]]:
    """The version of the user's memories, and the pairs to decide on.

    Each new memory is also paired with the new ones before it, which are not stored yet.
    """
    merging = [memory for memory in memories if memory.kind in MERGING]
    embedded = embed(user, merging) if merging else None
    pairs = []
    with user.index() as index:
        for position, new in enumerate(merging):
            found = [*_named(index, new, review), *_by_words(index, new), *merging[:position]]
            about = topic(new.text)
            candidates = {old.id: (old, _overlap(about, topic(old.text))) for old in found}
            if embedded:  # meaning is the better measure of closeness, where there is one
                for old, cosine in _by_meaning(index, merging, embedded.vectors, position):
                    candidates[old.id] = old, embedded.closeness(cosine)
            for old, closeness in candidates.values():
                if _takes_part(index, old, new) and _may_meet(old, new, review):
                    pairs.append(_pair(index, new, old, closeness))
        return index.version.memories, pairs


def _named(index: UserIndex, new: Record, review: Review) -> Iterator[Record]:
    """Those that the extraction call said it bears on."""
    for link in review.links:
        if link.new == new.id and (old := index.memory(link.old)):
            yield old
            if Dates(old).agreed:  # if that change is called off, what it was to replace goes on
                yield from (own for own in index.memories.values() if own.superseded_by == old.id)


def _by_words(index: UserIndex, new: Record) -> Iterator[Record]:
    """The same text, the most words in common, and the same subject and predicate."""
    peers = index.peers(new, MERGING)
    same_text = np.flatnonzero(peers & (index.timeline["digest"] == digest(new.text))).tolist()
    for number in same_text[-NEIGHBOURS:] + index.sharing_words(topic(new.text), peers, NEIGHBOURS):
        if number in index.memories:
            yield index.memories[number]
    if new.subject:
        for subject in {index.entities.resolve(new.subject, new), _subject(index, new)}:
            yield from _under_the_same_key(index, new, subject)


def _by_meaning(
    index: UserIndex, batch: list[Record], vectors: Vectors, position: int
) -> Iterator[tuple[Record, float]]:
    """For one memory of the batch, the nearest stored ones and those before it, with cosines."""
    vector, peers = vectors[position], index.peers(batch[position], MERGING)
    nearest = index.nearest(vector, peers, NEIGHBOURS)
    # Asked for apart, or its closed versions would crowd out the one that is current.
    nearest |= index.nearest(vector, peers, NEIGHBOURS, current=True)
    for number, cosine in nearest.items():
        yield index.memories[number], cosine
    yield from zip(batch[:position], (vectors[:position] @ vector).tolist(), strict=True)


def _under_the_same_key(index: UserIndex, new: Record, subject: str) -> Iterator[Record]:
    """Of any number with that subject and predicate, the few that the new one can bear on."""
    wanted = _without_denial(new.predicate)
    for predicate, triples in index.entities.about(subject).items():
        if _without_denial(predicate) != wanted:
            continue
        in_time = sorted(_in_scope(triples.values(), new), key=attrgetter("timestamp"))
        place = bisect(in_time, new.timestamp, key=attrgetter("timestamp"))
        yield from _first_few(reversed(in_time[:place]))
        yield from _first_few(in_time[place:])
        yield from _first_few(old for old in reversed(in_time) if not old.valid_until)
    object = index.entities.resolve(new.object or "", new)
    same_object = reversed(_in_scope(index.entities.between(subject, object), new))
    yield from _first_few(old for old in same_object if _without_denial(old.predicate) == wanted)


def _takes_part(index: UserIndex, old: Record, new: Record) -> bool:
    # The model may name a record with fields, which only its key updates.
    if old.id == new.id or old.kind not in MERGING:
        return False
    replaced_by_this_reading = Details(old).outdated_reading and new.made_by
    return not (old.reason in _NEVER_TRUE or replaced_by_this_reading or index.is_hidden(old))


def _may_meet(old: Record, new: Record, review: Review) -> bool:
    """One project's rule says nothing of another's, or of the person's.

    But what is said in a project may be personal, and still end a rule there: "tabs everywhere".
    """
    if old.scope == new.scope:
        return True
    changes = {(link.new, link.old) for link in review.links if link.how != "repeats"}
    return new.scope is None and (new.id, old.id) in changes


def _in_scope(records: Iterable[Record], new: Record) -> list[Record]:
    return [record for record in records if record.scope == new.scope]


def _first_few(records: Iterable[Record]) -> Iterator[Record]:
    return islice((record for record in records if record.reason not in _NEVER_TRUE), SAME_KEY)


def _without_denial(predicate: str | None) -> str:
    return predicate_key(predicate).removeprefix("not_")


def _overlap(ours: Set[str], theirs: Set[str]) -> float:
    """The share of two texts' content words that both have."""
    return len(ours & theirs) / max(len(ours | theirs), 1)


def _subject(index: UserIndex, record: Record) -> str:
    """A user who is the only one talking is "user", whatever name their messages carry."""
    resolve = partial(index.entities.resolve, within=record)
    subject = resolve(record.subject or "")
    users = {resolve(name) for role, name in index.timeline.speakers if role == "user" and name}
    return resolve(USER) if users == {subject} else subject


def _object(index: UserIndex, record: Record) -> str:
    """Without accents, since "Sao Paulo" is no move from "São Paulo"."""
    return fold(index.entities.resolve(record.object or "", record))


def _pair(index: UserIndex, new: Record, old: Record, closeness: float) -> Pair:
    same_subject = None
    if new.subject and old.subject:
        same_subject = _subject(index, new) == _subject(index, old)
    new_object = _object(index, new)
    return Pair(
        new=new,
        old=old,
        closeness=round(closeness, 3),
        same_subject=same_subject,
        same_object=bool(words(new_object)) and new_object == _object(index, old),
    )
