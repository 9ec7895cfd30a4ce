"""What a user's searches have read lately, since the same words and passages come up again."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from memgraph.store.protocol import Numbers, Owner, Passage, Storage

BYTES = 16 << 20  # of each kind, at most


class Posting(NamedTuple):
    numbers: Numbers
    counts: Numbers


_NOWHERE = Posting(np.zeros(0, np.int64), np.zeros(0, np.int64))


class Recent:
    def __init__(self, storage: Storage, owner: Owner) -> None:
        self._storage, self._owner = storage, owner
        # Each with the last passage that it takes account of.
        self._postings = LRUCache[str, tuple[int, Posting]](BYTES, _posting_size)
        self._passages = LRUCache[int, Passage](BYTES, _passage_size)

    @property
    def nbytes(self) -> int:
        return int(self._postings.currsize + self._passages.currsize)

    def changed(self, numbers: Iterable[int]) -> None:
        for number in numbers if self._passages else ():
            self._passages.pop(number, None)

    def postings(self, terms: Collection[str], last: int) -> dict[str, Posting]:
        """Where each term occurs, up to passage `last`. The store may already hold newer ones."""
        known = {term: self._postings.get(term, (0, _NOWHERE)) for term in terms}
        for after in {read for read, _ in known.values() if read < last}:
            behind = [term for term, (read, _) in known.items() if read == after]
            found = self._storage.index.postings(self._owner, behind, after)
            for term in behind:
                numbers = found.get(term, _NOWHERE.numbers)
                newer = np.unique(numbers[numbers <= last], return_counts=True)
                known[term] = last, Posting(*map(np.append, known[term][1], newer))
                if _posting_size(known[term]) < BYTES:
                    self._postings[term] = known[term]
        return {term: posting for term, (_, posting) in known.items() if len(posting.numbers)}

    def passages(self, numbers: Collection[int]) -> dict[int, Passage]:
        found = {number: self._passages[number] for number in numbers if number in self._passages}
        if missing := [number for number in numbers if number not in found]:
            for passage in self._storage.records.passages(self._owner, missing):
                found[passage.number] = passage
                # A hit copies only the outer dict, so a caller could alter anything nested.
                values = *passage.record.metadata.values(), *passage.record.details.values()
                if not any(isinstance(value, dict | list) for value in values):
                    self._passages[passage.number] = passage
        return found


def _posting_size(entry: tuple[int, Posting]) -> int:
    return 500 + 2 * entry[1].numbers.nbytes


def _passage_size(passage: Passage) -> int:
    return 2500 + 2 * len(passage.record.text)
