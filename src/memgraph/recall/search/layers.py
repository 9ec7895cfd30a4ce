"""The four layers. Each scores one user's visible passages, in an array by passage number."""

import math
from collections.abc import Collection
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from memgraph.core.language.stemming import LABELS
from memgraph.core.text.terms import query_terms, with_stems
from memgraph.models.closeness import Vectors
from memgraph.recall.search.query import SUBJECT, Query
from memgraph.store.index.entities import USER
from memgraph.store.index.timeline import Mask
from memgraph.store.index.user_index import UserIndex
from memgraph.store.protocol import Numbers

Scores = NDArray[np.float32]

LAYERS = ("keyword", "vector", "graph", "facts")

K1, B = 1.2, 0.5  # BM25; turns vary little in length, so length counts for less than is usual
MOST_TERMS = 32  # of a long query, only the rarest words are searched for
VECTOR_DEPTH = 600  # sentences
HOPS = 3
MOST_EDGES = 200
NAMED_OUTRIGHT = 0.8  # the graph's score for a passage that holds a name from the query
EACH_HOP = 0.85  # what is left of a path's strength after one edge
# An entity with many neighbours, such as the user, says little about any one of them.
DEGREE_DAMPING = 0.25


class Layers:
    """One query against one user's index."""

    def __init__(self, index: UserIndex, query: Query, visible: Mask) -> None:
        self.index = index
        self.query = query
        self.visible = visible
        self._count = int(np.count_nonzero(visible))
        scores = np.zeros((6, len(visible)), np.float32)
        self.bm25, self.exact, self.cosine, self.graph, self.cited, self.shares = scores
        self.typical_cosine = (0.0, 1.0)  # mean and spread
        self.names_an_entity = False
        self.coverage: list[tuple[float, Mask]] = []  # each term's share, and where it occurs
        self._spellings: list[tuple[str, ...]] = []  # of those terms
        self._vector: Vectors | None = None

    def search(self, use: set[str], vector: Vectors | None) -> None:
        if "keyword" in use:
            self._search_keywords()
        if vector is not None:
            self._search_vectors(vector)
        if "graph" in use:
            self._search_graph(alone=use == {"graph"})

    def _search_keywords(self) -> None:
        """BM25 with this user's own statistics, so that nobody else's data moves the ranking."""
        terms = with_stems(self.query.terms, self.query.text, self.index.postings(LABELS))
        counts = np.where(self.visible, self._counts(terms), 0)
        found = [
            (numbers, row, spellings)
            for row, spellings in zip(counts, terms, strict=True)
            if len(numbers := np.flatnonzero(row > 0))
        ]
        found = sorted(found, key=lambda term: len(term[0]))[:MOST_TERMS]
        if not found:
            return
        lengths = self.index.timeline["terms"]
        average = max(1, lengths[self.visible].sum() / self._count)
        weights = [self._idf(len(numbers)) for numbers, _, _ in found]
        for weight, (numbers, row, spellings) in zip(weights, found, strict=True):
            damping = K1 * (1 - B + B * lengths[numbers] / average)
            self.bm25[numbers] += weight * row[numbers] * (K1 + 1) / (row[numbers] + damping)
            self.coverage.append((weight / sum(weights), row > 0))
            self._spellings.append(spellings)
            self.shares[numbers] += weight / sum(weights)
        if self.query.identifiers:
            held = self._counts([(name,) for name in self.query.identifiers]) > 0
            self.exact += held.mean(axis=0)

    def _search_vectors(self, vector: Vectors) -> None:
        """A passage is as close as its closest sentence."""
        self._vector = vector
        # An assistant writes ten times as much as its user, and would take every place.
        replies = self.index.timeline.said_by(["assistant"], slice(None))
        for among in (self.visible & ~replies, self.visible & replies):
            if among.any():
                numbers, cosines = self.index.vectors.nearest(vector, among, VECTOR_DEPTH)
                np.maximum.at(self.cosine, numbers, cosines.clip(1e-6))
        self.typical_cosine = self.index.vectors.typical(vector)

    def _search_graph(self, alone: bool) -> None:
        """Walk out from the query's entities, to facts and to whatever mentions their ends."""
        entities, spans = self.index.entities, self.index.timeline.spans
        # "My" starts from the user, under whatever name the facts have for them.
        selves = [
            name or USER
            for (role, name), sure in self.query.speakers.items()
            if role == "user" and sure == SUBJECT
        ]
        named = [key for key in entities.named_in(self.query.text) if key != entities.resolve(USER)]
        seeds = named + [entities.resolve(name) for name in selves]
        self.names_an_entity = bool(named)
        # Beside the other layers, a name that the query spells out is the keywords' business.
        spelled_out = [*named, *self.query.names, *self.query.people] if alone else []
        reached = dict.fromkeys(spelled_out, NAMED_OUTRIGHT)
        walk = entities.walk(seeds, HOPS, lambda record: self.visible[spans[record.id].start])
        for passed, edges in islice(walk, MOST_EDGES):
            degrees = map(entities.degree, passed[:-1])
            strength = math.prod(EACH_HOP / degree**DEGREE_DAMPING for degree in degrees)
            self.graph[spans[edges[-1].fact_id]] = strength
            if passed[-1] not in seeds:
                reached.setdefault(passed[-1], strength / 2)
        for name, strength in islice(reached.items(), MOST_TERMS):
            numbers = self.mentions(name)
            self.graph[numbers] = self.graph[numbers].clip(strength)

    def search_facts(self, match: Scores, numbers: Numbers, messages: Numbers) -> None:
        """Matching memories lend their score to what they cite."""
        spans = self.index.timeline.spans
        lenders = list(zip(numbers.tolist(), match[numbers].tolist(), strict=True))
        for number, score in lenders:
            if not (record := self.index.memories.get(number)):
                continue
            cited = [spans[source] for source in record.sources if source in spans]
            lent = score / math.sqrt(sum(map(len, cited)) or 1)
            for span in cited:
                self.cited[span.start : span.stop] = self.cited[span.start : span.stop].clip(lent)
        for number in messages.tolist():  # and the reverse
            for citing in self.index.cited_by.get(number, ()):
                self.cited[citing] = max(self.cited[citing], match[number])
        self.cited[~self.visible] = 0

    def word_share(self) -> float:
        """The largest share of the query's words that one passage holds. Unknown words count."""
        if not self.coverage:
            return 0.0
        known = len(self.coverage) / min(len(self.query.terms), MOST_TERMS)
        return float(self.shares.max()) * known

    def sentence_cosines(self, numbers: Collection[int]) -> dict[int, list[float]]:
        if self._vector is None:
            return {number: [] for number in numbers}
        return self.index.vectors.cosines(self._vector, numbers)

    def share_of_query(self, terms: frozenset[str]) -> float:
        """As `shares` has it for a whole passage: a rare word counts for more."""
        pairs = zip(self.coverage, self._spellings, strict=True)
        return sum(share for (share, _), spellings in pairs if not terms.isdisjoint(spellings))

    def share_of_identifiers(self, terms: frozenset[str]) -> float:
        wanted = self.query.identifiers
        return sum(name in terms for name in wanted) / len(wanted) if wanted else 0.0

    def mentions(self, name: str) -> Mask:
        """The passages that hold every word of a name."""
        counts = self._counts(query_terms(name))
        return self.visible & (counts.all(axis=0) if len(counts) else False)

    def _idf(self, holders: int) -> float:
        return math.log(1 + (self._count - holders + 0.5) / (holders + 0.5))

    def _counts(self, groups: list[tuple[str, ...]]) -> NDArray[np.int16]:
        """For each word a row: how often each passage holds it."""
        counts = np.zeros((len(groups), len(self.visible)), np.int16)
        postings = self.index.postings({term for group in groups for term in group})
        for row, group in zip(counts, groups, strict=True):
            # A text of unclear language is filed under both stems; count the word once.
            for numbers, times in (postings[term] for term in group if term in postings):
                row[numbers] = np.maximum(row[numbers], times)
        return counts
