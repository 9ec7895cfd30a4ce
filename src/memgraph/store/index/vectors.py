"""One user's sentence vectors in FAISS. Filters apply first, so they never starve a search."""

from array import array
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from memgraph.core.errors import EmbedderMismatchError
from memgraph.models.closeness import Vectors
from memgraph.models.embedder import unit
from memgraph.store.index.timeline import Mask
from memgraph.store.protocol import Numbers

SAMPLE = 256  # sentences, from which a query's usual cosine is estimated
USUAL_SPREAD = 0.1  # of cosines, as a share of the room above their mean
PRIOR_SENTENCES = 20  # how many sentences that expectation counts for
AT_A_TIME = 4096  # passages; as floats, their vectors take four times the room
EXACT_UP_TO = 12_000  # sentences; of more, a comparison of signs shortlists the closest
SHORTLIST = 4000


@contextmanager
def _one_thread() -> Iterator[None]:
    """One query gains nothing from OpenMP, whose threads would wait for the embedder's."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


class VectorIndex:
    def __init__(self) -> None:
        self.count = 0  # of passages
        self._index: faiss.Index | None = None
        self._signs: faiss.IndexBinary = None
        self._passages = array("q")  # whose sentence each row is
        self._sample: Vectors | None = None

    @property
    def nbytes(self) -> int:
        if self._index is None:
            return 0
        count, size = len(self._passages), self._index.d
        return int(count * (size * 9 // 8 + 8) + 4 * size * min(count, SAMPLE))

    def extend(self, vectors: Sequence[tuple[int, Vectors]]) -> None:
        for start in range(0, len(vectors), AT_A_TIME):
            numbers, matrices = zip(*vectors[start : start + AT_A_TIME], strict=True)
            rows = unit(np.concatenate(matrices))
            if self._index is None:
                self._index = _quantized(rows.shape[1])
                self._signs = faiss.IndexBinaryFlat(8 * _signs(rows[:1]).size)
            with _one_thread():
                self._index.add(self._checked(rows))
                self._signs.add(_signs(rows))
            self._passages.extend(np.repeat(numbers, list(map(len, matrices))).tolist())
            self.count, self._sample = self.count + len(numbers), None

    def nearest(self, query: Vectors, visible: Mask, depth: int) -> tuple[Numbers, Vectors]:
        """The passage and cosine of each of the closest sentences, closest first."""
        passages = np.array(self._passages, np.int64)
        allowed = visible[passages]
        if self._index is None or not (count := int(np.count_nonzero(allowed))):
            return passages[:0], np.zeros(0, np.float32)
        self._checked(query)
        if count > EXACT_UP_TO:
            _, shortlist = _search(self._signs, _signs(query), allowed, SHORTLIST)
            allowed = np.zeros(len(allowed), bool)
            allowed[shortlist], count = True, SHORTLIST
        cosines, rows = _search(self._index, query, allowed, min(depth, count))
        return passages[rows], cosines

    def cosines(self, query: Vectors, numbers: Collection[int]) -> dict[int, list[float]]:
        """For each of those passages, the cosine of each of its sentences, in order."""
        found: dict[int, list[float]] = {number: [] for number in numbers}
        passages = np.array(self._passages, np.int64)
        rows = np.flatnonzero(np.isin(passages, list(numbers)))
        if self._index is not None and len(rows):
            with _one_thread():
                cosines = np.einsum("ij,j", self._index.reconstruct_batch(rows), query[0])
            for number, cosine in zip(passages[rows].tolist(), cosines.tolist(), strict=True):
                found[number].append(cosine)
        return found

    def typical(self, query: Vectors) -> tuple[float, float]:
        """The mean and spread of the query's cosine with this user's sentences, from a sample."""
        if self._index is None:
            return 0.0, 1.0
        count = min(SAMPLE, len(self._passages))
        if self._sample is None:
            rows = np.linspace(0, len(self._passages) - 1, count, dtype=np.int64)
            with _one_thread():
                self._sample = self._index.reconstruct_batch(rows)
        cosines = np.einsum("ij,j", self._sample, query[0])  # `@` would wake BLAS's threads
        mean = float(cosines.mean()) if count > 1 else 0.0
        # A few memories say little about the spread, so start from what is usual.
        usual = USUAL_SPREAD * max(1 - mean, 0.01)
        variance = np.average([cosines.var(), usual**2], weights=[count, PRIOR_SENTENCES])
        return mean, float(np.sqrt(variance))

    def _checked(self, vectors: Vectors) -> Vectors:
        if self._index and vectors.shape[1] != self._index.d:
            raise EmbedderMismatchError(
                f"The embedding model gives {vectors.shape[1]} dimensions, and the store has "
                f"{self._index.d}. Use the original model, or run `memgraph reindex` with another."
            )
        return vectors


def _quantized(size: int) -> faiss.Index:
    index = faiss.IndexScalarQuantizer(
        size, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
    )
    # Unit vectors lie within these bounds, so the index never needs training again.
    index.train(np.array([[-1] * size, [1] * size], np.float32))
    return index


def _signs(vectors: Vectors) -> NDArray[np.uint8]:
    return np.packbits(vectors > 0, axis=1)


def _search(
    index: faiss.Index, query: NDArray[Any], allowed: Mask, count: int
) -> tuple[Vectors, Numbers]:
    bitmap = np.packbits(allowed, bitorder="little")
    only = None if allowed.all() else faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
    with _one_thread():
        scores, rows = index.search(query, count, params=only)
    return scores[0], rows[0]
