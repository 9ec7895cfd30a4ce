"""How records and vectors become rows, in any backend."""

import hashlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memgraph.core.errors import StoreError
from memgraph.core.intake import states_its_time
from memgraph.core.language.stemming import filed_stems
from memgraph.core.records import Record, file_subject, unset
from memgraph.core.text.cues import cues
from memgraph.core.text.hashes import digest, fingerprint
from memgraph.core.text.passages import passages
from memgraph.core.text.terms import index_terms
from memgraph.models.closeness import Vectors
from memgraph.store.protocol import Tombstone

_LARGEST_BYTE = 127
_LEAST_PEAK = 1e-12  # so that a vector of zeros is not divided by zero


class Indexed(NamedTuple):
    """What the index keeps of one passage."""

    start: int
    stop: int
    terms: list[str]
    cues: int
    digest: int


def index(record: Record) -> list[Indexed]:
    """Each passage is filed under its own words, and the names of what the record is about."""
    names = " ".join(filter(None, (record.subject, record.object, file_subject(record))))
    name_terms = set(index_terms(names))
    found = []
    for start, stop in passages(record.text):
        text = record.text[start:stop]
        terms = index_terms(text) + filed_stems(text)
        terms += sorted(name_terms - set(terms))
        found.append(Indexed(start, stop, terms, cues(text, record.timestamp.date()), digest(text)))
    return found


def to_json(record: Record) -> str:
    """Everything but the text, which has its own column."""
    return record.model_dump_json(exclude=unset(record) | {"text"})


def from_json(text: str, body: str) -> Record:
    try:
        # The text is put in afterwards, which saves escaping it as JSON only to parse it again.
        record = Record.model_validate_json('{"text":"",' + body[1:])
    except ValueError:
        raise StoreError("A record in the store is damaged. Restore it from a backup.") from None
    record.text = text
    return record


def resolve_id(record: Record, holder: Record) -> str:
    """The id to store `record` under, when `holder` already has the one that it asks for.

    Ids such as "1" recur across sessions, and an edited message keeps its id: both are new words.
    """
    at_another_time = states_its_time(record) and record.timestamp != holder.timestamp
    said_elsewhere = at_another_time and record.session_id != holder.session_id
    if record.text == holder.text and not said_elsewhere:
        return record.id
    suffix = hashlib.blake2b(f"{record.session_id}\0{record.text}".encode(), digest_size=6)
    return f"{record.id}~{suffix.hexdigest()}"


def tombstone(user_id: str, record: Record) -> Tombstone:
    """A passage of a file is known by its words alone: it gets a new id each time it is read."""
    id = "" if record.from_file else record.id.partition("~")[0]
    return Tombstone(fingerprint(user_id), fingerprint(f"{id}\0{record.text}"))


def wording_mark(message: Record) -> str:
    """A second mark for a message, by which it is known in a history that is resent without ids."""
    return fingerprint(f"\0{message.role}\0{' '.join(message.text.split())}")


def tombstones(user_id: str, record: Record) -> list[Tombstone]:
    own = tombstone(user_id, record)
    if record.kind == "message":
        return [own, own._replace(mark=wording_mark(record))]
    return [own]


def pack(vectors: Vectors) -> NDArray[np.int8]:
    """A byte a dimension. Only direction matters, so each row is stretched to the full range."""
    scale = _LARGEST_BYTE / np.abs(vectors).max(axis=1, keepdims=True).clip(_LEAST_PEAK)
    return np.asarray(np.rint(vectors * scale), np.int8)


def unpack(blob: bytes, rows: int) -> Vectors:
    """The directions that `pack` kept, still as bytes and not yet of unit length."""
    return np.frombuffer(blob, np.int8).reshape(rows, -1)
