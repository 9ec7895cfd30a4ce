"""What is no longer true, by its words, since a text may say it again without being its source."""

from collections import Counter, defaultdict
from itertools import chain

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY
from memgraph.core.records import OVERTURNED, Record
from memgraph.core.text.similarity import topic
from memgraph.core.text.terms import query_terms

LEAST_SHARE = 0.5  # of a memory's words, for a text to be worth a closer look


class Former:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        self._unfiled: list[Record] = []  # stemming waits until somebody asks
        self._sizes: dict[str, int] = {}  # in words
        self._by_term: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)  # id and word

    def add(self, record: Record) -> None:
        """Take in a new memory, or the new state of a known one."""
        if record.reason in OVERTURNED and KINDS[record.kind].merge == "claim":
            self._records[record.id] = record
            self._unfiled.append(record)
        else:
            self._records.pop(record.id, None)

    def like(self, text: str) -> list[Record]:
        """Those of which the text has two words at least, and a good share."""
        if not self._records:
            return []
        while self._unfiled:
            self._file(self._unfiled[-1])
            self._unfiled.pop()
        words = set(chain.from_iterable(self._by_term.get(term, ()) for term in topic(text)))
        shared = Counter(id for id, _ in words)
        return [
            self._records[id]
            for id in sorted(shared)
            if id in self._records and shared[id] >= max(2, LEAST_SHARE * self._sizes[id])
        ]

    def _file(self, record: Record) -> None:
        if record.id in self._sizes:
            return
        words = query_terms(ANY.the_user.sub("", record.text))
        for place, spellings in enumerate(words):
            for term in spellings:
                self._by_term[term].append((record.id, place))
        self._sizes[record.id] = len(words)
