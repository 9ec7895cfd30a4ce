"""One user's indexes in memory. They are only caches, and catch up from the change sequence."""

import re
import threading
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import filterfalse

import numpy as np

from memgraph.core import fields
from memgraph.core.forgetting import requests, veil
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.selection import Selection
from memgraph.core.kinds import HALF_LIVES, KINDS
from memgraph.core.payloads import Case, StoreItem
from memgraph.core.records import ENDINGS, OVERTURNED, Filter, Record, labels, now
from memgraph.core.text.hashes import digest
from memgraph.core.text.passages import passages
from memgraph.models.closeness import Vectors
from memgraph.store.index.entities import EntityGraph
from memgraph.store.index.former import Former
from memgraph.store.index.importance import importance
from memgraph.store.index.ranking import Ranking
from memgraph.store.index.recent import Posting, Recent
from memgraph.store.index.story import Story
from memgraph.store.index.timeline import Mask, Timeline
from memgraph.store.index.vectors import VectorIndex
from memgraph.store.protocol import Owner, Storage, Version

# Estimates in bytes, with Python's overhead.
INDEX_BYTES, PASSAGE_BYTES, MEMORY_BYTES = 20_000, 400, 3000
SENTENCES_EACH = 4  # to ask of the vectors for each memory that is wanted
# LangGraph gives one anew, on every turn, to each message that comes with no id. It is no text.
_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")


@lru_cache(maxsize=16384)  # a thread comes again on every turn
def digests(text: str) -> tuple[int, ...]:
    return tuple(digest(text[start:stop]) for start, stop in passages(text))


def _stated_in(record: Record) -> Collection[str]:
    """The messages that stand or fall with it. A record's update may leave some of them true."""
    updated = fields.has_fields(record) and record.valid_until and record.reason not in ENDINGS
    return fields.overturned_in(record) if updated else record.quotes


def _only_retells(record: Record) -> bool:
    """A verdict on a case is more than its messages show."""
    return record.kind != "case" or (
        Case(record).outcome == "unknown" and not Case(record).feedback
    )


class UserIndex:
    def __init__(self, storage: Storage, owner: Owner) -> None:
        self.owner = owner
        self._storage = storage
        self.lock = threading.RLock()
        self._reset("")

    def _reset(self, model: str) -> None:
        self.model = model
        self.recent = Recent(self._storage, self.owner)
        self.version = Version()
        self.timeline = Timeline()
        self.vectors = VectorIndex()
        self.entities = EntityGraph(self.owner.user_id)
        self.memories: dict[int, Record] = {}  # all but messages, by first passage
        self.keyed: dict[str, Record] = {}  # the latest note under each key
        self.cited_by: dict[int, set[int]] = {}  # the memories that quote each message
        self._retold_from: dict[int, set[int]] = {}  # the episodes and cases that begin with each
        # When each memory that cites a passage was overturned, by passage and memory.
        self.overturned: dict[int, dict[str, float]] = {}
        self._claims: dict[int, dict[int, str]] = {}  # by message: each that quotes it, and its id
        self._doubters: dict[str, set[int]] = {}  # those that have disputed each memory
        self._links = Links()  # the memories, and the messages that a request hides words of
        self._requests: dict[str, Record] = {}  # to forget
        self.veil = veil.Veil(self._links, Selection())
        self._hidden: Mask | None = None
        self.story = Story(self)
        self.former = Former()
        self._ranking = Ranking()
        self._unranked: set[str] = set()  # the ids of those whose place in it may have changed
        self._doubted: dict[str, set[str]] = {}  # all that each memory has ever disputed

    def _note(self, record: Record) -> None:
        """Take in a new or changed memory."""
        span = self.timeline.spans[record.id]
        self.memories[span.start] = record
        self.entities.add(record)
        self._links.add(record)
        self.former.add(record)
        self._touch([record.id])
        if requests.is_request(record):
            self._requests[record.id] = record
        for id in record.conflicts_with:
            self._doubters.setdefault(id, set()).add(span.start)
            self._doubted.setdefault(record.id, set()).add(id)
        held = record.reason in (None, *OVERTURNED) and record.kind != "note"
        self.timeline["once_true"][span] = held
        if record.category:
            self.timeline["half_life"][span] = HALF_LIVES[record.category]
        if key := StoreItem(record).key:
            self._note_key(key, record)
        for id in record.quotes:
            if id in self.timeline.spans:
                self._note_quote(record, id)
        if record.kind in ("episode", "case") and (told := self._firsts(record.sources)):
            self._retold_from.setdefault(told[0], set()).add(span.start)

    def _firsts(self, ids: Collection[str]) -> list[int]:
        """The first passage of each that is stored."""
        return [span.start for span in filter(None, map(self.timeline.spans.get, ids))]

    def _touch(self, ids: Collection[str]) -> None:
        self._unranked.update(ids)
        self.story.touch(ids)

    def _note_key(self, key: str, note: Record) -> None:
        if not note.valid_until and (note.is_current() or key not in self.keyed):
            self.keyed[key] = note
        elif note.valid_until and self.keyed.get(key, note).id == note.id:
            self.keyed.pop(key, None)

    def _note_quote(self, record: Record, source: str) -> None:
        quoting, quoted = self.timeline.spans[record.id].start, self.timeline.spans[source]
        if KINDS[record.kind].is_statement:
            self._claims.setdefault(quoted.start, {})[quoting] = source
        if len(quoted) > 1:  # most of a long message has nothing to do with the memory
            return
        self.cited_by.setdefault(quoted.start, set()).add(quoting)
        if record.valid_until and record.reason in OVERTURNED and source in _stated_in(record):
            self.overturned.setdefault(quoted.start, {})[record.id] = record.valid_until.timestamp()
        else:
            self.overturned.get(quoted.start, {}).pop(record.id, None)

    @property
    def nbytes(self) -> int:
        own = INDEX_BYTES + PASSAGE_BYTES * self.timeline.size + MEMORY_BYTES * len(self.memories)
        return own + self.vectors.nbytes + self.recent.nbytes

    @property
    def fully_embedded(self) -> bool:
        return self.vectors.count == self.timeline.count

    def postings(self, terms: Collection[str]) -> dict[str, Posting]:
        return self.recent.postings(terms, self.timeline.size - 1)

    def memory(self, id: str) -> Record | None:
        span = self.timeline.spans.get(id)
        return self.memories.get(span.start) if span else None

    def made_from(self, message: int) -> list[Record]:
        """The facts, events and the like that quote the message with that first passage."""
        found = ((self.memories[n], id) for n, id in self._claims.get(message, {}).items())
        return [
            claim for claim, id in found if id in _stated_in(claim) and claim.reason != "duplicate"
        ]

    def citing(self, id: str) -> list[Record]:
        return self._links.citing(id)

    def rivals(self, record: Record, former: bool = False) -> list[Record]:
        """The memories that it disputes, or with `former` ever did, and those that dispute it."""
        doubted = self._doubted.get(record.id, ()) if former else record.conflicts_with
        doubters = (self.memories[number] for number in self._doubters.get(record.id, ()))
        return [
            *filter(None, map(self.memory, doubted)),
            *(other for other in doubters if record.id in other.conflicts_with),
        ]

    def _draw_veil(self) -> None:
        selection = veil.selected_by(self._open_requests())
        for message in self._storage.records.get(
            self.owner, selection.ids - self._links.records.keys()
        ):
            self._links.add(message)
        before, self.veil = self.veil, veil.Veil(self._links, selection)
        self._touch(before.hidden ^ self.veil.hidden)
        self._hidden = None
        self.timeline["unarchived"][:] = self.timeline.of_records(self.veil.unarchived)

    def _open_requests(self) -> list[Record]:
        return list(filter(requests.is_open, self._requests.values()))

    def veil_for_reading(self) -> veil.Veil:
        """It shows the words of a request that no model has read yet, so that one can."""
        waiting = self._open_requests()
        if not (unread := [request for request in waiting if not request.made_by]):
            return self.veil
        selection = veil.without_the_asking(veil.selected_by(waiting), unread, self._links)
        return veil.Veil(self._links, selection)

    @property
    def hidden(self) -> Mask:
        """The passages of the records that are hidden whole."""
        if self._hidden is None:
            self._hidden = self.timeline.of_records([*self.veil.hidden, *self._requests])
        elif (new := self.timeline.size - len(self._hidden)) > 0:
            self._hidden = np.pad(self._hidden, (0, new))
        return self._hidden

    def is_hidden(self, record: Record) -> bool:
        return self.veil.hides(record)

    def shown(self) -> dict[int, Record]:
        """`memories`, less those that are hidden whole. They are as stored, to be written back."""
        if not self._requests:
            return dict(self.memories)
        return {number: own for number, own in self.memories.items() if not self.is_hidden(own)}

    def shown_among(self, mask: Mask) -> list[Record]:
        """The memories with those passages, in order of arrival, less the hidden ones."""
        numbers = np.flatnonzero(mask & ~self.hidden).tolist()
        return [self.memories[number] for number in numbers if number in self.memories]

    def by_importance(self) -> list[Record]:
        """What is shown and not closed, what matters most first."""
        moment = now()
        for record in filter(None, map(self.memory, self._unranked)):
            if self.is_hidden(record) or (record.valid_until and record.valid_until <= moment):
                self._ranking.drop(record.id)
            else:
                self._ranking.put(record, importance(record), self.timeline.spans[record.id].start)
        self._unranked.clear()
        return self._ranking.best_first()

    def repeated_under(self, where: Filter) -> Mask:
        """The memories that were said again under metadata that the filter asks for."""
        return self._memories_that(
            lambda record: any(
                where.covers(record.session_id, record.agent_id, own) for own in labels(record)[1:]
            )
        )

    def with_content(self, where: Filter) -> Mask:
        """The memories with the category, the predicate and the fields that the filter asks for."""
        return self._memories_that(where.covers_content)

    def _memories_that(self, fit: Callable[[Record], bool]) -> Mask:
        return self.timeline.of_records(record.id for record in filter(fit, self.memories.values()))

    def sharing_words(self, terms: Collection[str], among: Mask, count: int) -> list[int]:
        """The passages with the most of those terms, and the rarest; of equals, the newest."""
        shared = np.zeros(self.timeline.size)
        for numbers, _ in (found for _, found in sorted(self.postings(terms).items())):
            shared[numbers] += 1 / np.sqrt(len(numbers))
        numbers = np.flatnonzero(among & (shared > 0))[::-1]
        return list(numbers[np.argsort(-shared[numbers], kind="stable")[:count]].tolist())

    def peers(self, record: Record, kinds: Collection[str]) -> Mask:
        """What is of those kinds, and in the very scope of the record."""
        return self.timeline.of_kinds(kinds) & self.timeline.filed_in(record.scope)

    def nearest(
        self, vector: Vectors, among: Mask, count: int, current: bool = False
    ) -> dict[int, float]:
        """The closest of those memories: the cosine of each, by its number."""
        mask = among & np.isinf(self.timeline["ends"]) if current else among
        found: dict[int, float] = {}
        numbers, cosines = self.vectors.nearest(vector[None], mask, SENTENCES_EACH * count)
        for number, cosine in zip(numbers, cosines, strict=True):
            if number in self.memories and len(found) < count:
                found.setdefault(int(number), float(cosine))
        return found

    def once_true(self) -> Mask:
        """What ended by being overturned or by expiring, and was no mere draft or mistake."""
        return self.timeline["once_true"]

    def already_in(self, present: Collection[str]) -> Mask:
        """What a prompt has by id or word for word, and the memories made from that alone."""
        spans, known = self.timeline.spans, set(present)
        texts = filterfalse(_UUID.fullmatch, known.difference(spans))
        mask = np.isin(self.timeline["digest"], [own for text in texts for own in digests(text)])
        mask[[number for span in filter(None, map(spans.get, known)) for number in span]] = True
        firsts = set(np.flatnonzero(mask).tolist())
        for number in {n for first in firsts & self.cited_by.keys() for n in self.cited_by[first]}:
            sources = self.memories[number].sources
            mask[number] |= all(id in spans and mask[spans[id].start] for id in sources)
        for first in firsts & self._retold_from.keys():
            for record in map(self.memories.__getitem__, self._retold_from[first]):
                if _only_retells(record) and firsts.issuperset(self._firsts(record.sources)):
                    mask[spans[record.id]] = True
        return mask

    def catch_up(self) -> None:
        version, model = self._storage.index.state(self.owner)
        if model != self.model:
            self._reset(model)
        if version == self.version:
            return
        delta = self._storage.index.changes(self.owner, self.version, model)
        if delta.version.epoch != self.version.epoch:
            self._reset(model)
        try:
            if delta.entries:
                self.timeline.extend(delta.entries)
                self.recent.changed(entry.number for entry in delta.entries)
            if delta.vectors:
                self.vectors.extend(delta.vectors)
            for record in delta.memories:
                self._note(record)
            self.entities.settle()
            # An import may bring a request before a message that it hides.
            arrived = self.veil.reaches(entry.record_id for entry in delta.entries)
            if arrived or any(map(self.veil.is_changed_by, delta.memories)):
                self._draw_veil()
        except BaseException:  # an interrupt must not leave half a change behind
            self._reset(model)
            raise
        self.version = delta.version
