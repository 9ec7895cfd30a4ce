"""One user's sentence vectors in FAISS. The search is exact, so filters never starve it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import faiss
import numpy as np

from memgraph.errors import EmbedderMismatchError
from memgraph.models.embedder import unit
from memgraph.search.timeline import Mask
from memgraph.storage.protocol import Numbers, Vectors

SAMPLE = 256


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
        self._index: faiss.Index | None = None
        self._passages: Numbers = np.zeros(0, np.int64)  # whose sentence each row is

    @property
    def nbytes(self) -> int:
        return len(self._passages) * (self._index.d + 8) if self._index else 0

    def extend(self, vectors: Sequence[tuple[int, Vectors]]) -> None:
        numbers, matrices = zip(*vectors, strict=True)
        rows = unit(np.concatenate(matrices))
        if self._index is None:
            size = rows.shape[1]
            self._index = faiss.IndexScalarQuantizer(
                size, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT
            )
            # Unit vectors lie within these bounds, so the index never needs training again.
            self._index.train(np.array([[-1] * size, [1] * size], np.float32))
        with _one_thread():
            self._index.add(self._checked(rows))
        self._passages = np.append(self._passages, np.repeat(numbers, list(map(len, matrices))))

    def nearest(self, query: Vectors, visible: Mask, depth: int) -> tuple[Numbers, Vectors]:
        """The passage and cosine of each of the closest sentences, closest first."""
        allowed = visible[self._passages]
        if self._index is None or not (count := int(np.count_nonzero(allowed))):
            return self._passages[:0], np.zeros(0, np.float32)
        bitmap = np.packbits(allowed, bitorder="little")
        only = faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))
        with _one_thread():
            cosines, rows = self._index.search(
                self._checked(query),
                min(depth, count),
                params=only if count < len(allowed) else None,
            )
        return self._passages[rows[0]], cosines[0]

    def typical(self, query: Vectors) -> tuple[float, float]:
        """The mean and spread of the query's cosine with this user's sentences, from a sample."""
        if self._index is None:
            return 0.0, 1.0
        count = min(SAMPLE, len(self._passages))
        with _one_thread():
            sample = self._index.reconstruct_batch(
                np.linspace(0, len(self._passages) - 1, count, dtype=np.int64)
            )
        cosines = sample @ query[0]
        mean = float(cosines.mean()) if count > 1 else 0.0
        # A few memories say little about the spread, so start from what is usual.
        usual = 0.1 * max(1 - mean, 0.01)
        return mean, float(np.sqrt((count * cosines.var() + 20 * usual**2) / (count + 20)))

    def _checked(self, vectors: Vectors) -> Vectors:
        if self._index and vectors.shape[1] != self._index.d:
            raise EmbedderMismatchError(
                f"The embedding model gives {vectors.shape[1]} dimensions, and the store has "
                f"{self._index.d}. Use the original model, or run `memgraph reindex` with another."
            )
        return vectors
