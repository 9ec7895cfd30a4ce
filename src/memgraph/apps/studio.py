"""The graphs that LangGraph Studio serves, on the store that the environment names."""

from memgraph.memory import Memory

# Opening Studio must not spend the model on the queue.
memory = Memory.from_config(background=False)
_graphs = memory.graphs.for_studio()

ingestion = _graphs.ingestion
extraction = _graphs.extraction
consolidation = _graphs.consolidation
retrieval = _graphs.retrieval
turn = _graphs.turn
digest = _graphs.digest
