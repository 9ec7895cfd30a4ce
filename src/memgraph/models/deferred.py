"""The graphs' modules, each imported when it is first used.

LangGraph and LangChain take longer to import than a whole recall takes to run, and a hook starts a
new process for every prompt. So the layers above reach the graphs through these names.
"""

from typing import TYPE_CHECKING

from memgraph.core.forks import LazyModule

__all__ = [
    "answering",
    "cases",
    "guidance",
    "learning",
    "pipeline",
    "recollection",
    "rereading",
    "retrieval",
    "runtime",
    "segments",
    "single_call",
    "summarising",
    "timing",
]

if TYPE_CHECKING:
    from memgraph.models import runtime, single_call
    from memgraph.recall import answering
    from memgraph.recall.retrieval import graph as retrieval
    from memgraph.write import learning, summarising
    from memgraph.write.extraction import guidance, recollection, rereading, segments, timing
    from memgraph.write.ingestion import pipeline
    from memgraph.write.learning import cases
else:
    answering = LazyModule("memgraph.recall.answering")
    cases = LazyModule("memgraph.write.learning.cases")
    guidance = LazyModule("memgraph.write.extraction.guidance")
    learning = LazyModule("memgraph.write.learning")
    pipeline = LazyModule("memgraph.write.ingestion.pipeline")
    recollection = LazyModule("memgraph.write.extraction.recollection")
    rereading = LazyModule("memgraph.write.extraction.rereading")
    retrieval = LazyModule("memgraph.recall.retrieval.graph")
    runtime = LazyModule("memgraph.models.runtime")
    segments = LazyModule("memgraph.write.extraction.segments")
    single_call = LazyModule("memgraph.models.single_call")
    summarising = LazyModule("memgraph.write.summarising")
    timing = LazyModule("memgraph.write.extraction.timing")
