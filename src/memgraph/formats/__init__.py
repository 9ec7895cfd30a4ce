"""Memory in and out as files. These adapters call only the facade."""

from memgraph.formats.archives import export, import_
from memgraph.formats.folders import sync
from memgraph.formats.transcripts import ingest

__all__ = ["export", "import_", "ingest", "sync"]
