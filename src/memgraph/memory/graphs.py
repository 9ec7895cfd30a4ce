"""The graphs that a user can embed. Each is compiled, and LangGraph imported, on first use."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from memgraph.core import forks
from memgraph.recall.recaller import Recaller
from memgraph.recall.search.searcher import Searcher
from memgraph.write.writer import Writer

if TYPE_CHECKING:
    from memgraph.models.graph import Graph


@dataclass(frozen=True)
class Graphs:
    """Each runs alone, or as a node of your own `StateGraph`."""

    _writer: Writer
    _recaller: Recaller

    @forks.lazy
    def ingestion(self) -> "Graph":
        """Reads a session's unread talk, and commits the memories."""
        from memgraph.write.ingestion.graph import build

        return build(self._writer)

    @forks.lazy
    def extraction(self) -> "Graph":
        """Draws memories from one segment of talk. It stores nothing."""
        from memgraph.write.extraction.graph import build

        return build(self._writer)

    @forks.lazy
    def consolidation(self) -> "Graph":
        """Decides what new memories do to the old. It stores nothing."""
        from memgraph.write.consolidation.graph import build

        return build(self._writer)

    @forks.lazy
    def digest(self) -> "Graph":
        """Condenses the next part of a history that has grown too long. It stores nothing."""
        from memgraph.write.digest.graph import build

        return build(self._writer)

    @property
    def retrieval(self) -> "Graph":
        """Does what `recall` does."""
        return self._recaller.graph

    @forks.lazy
    def turn(self) -> "Graph":
        """Does what `for_turn` does."""
        from memgraph.recall.turn.graph import build

        return build(self._recaller)

    def for_studio(self) -> Self:
        """The same, where an unknown user is an error, and nothing is committed unless asked."""
        store = replace(self._writer.store, inspected=True)
        retriever = replace(self._recaller.retriever, searcher=Searcher(store))
        return type(self)(replace(self._writer, store=store), Recaller(retriever))
