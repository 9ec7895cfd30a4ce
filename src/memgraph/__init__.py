"""Long-term memory for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memgraph.errors import (
    ContentRefusedError,
    EmbedderMismatchError,
    InputError,
    MemgraphError,
    ModelError,
    NotFoundError,
    StoreError,
)

if TYPE_CHECKING:
    from memgraph.memory import Memory
    from memgraph.records import Hit, Record
    from memgraph.results import (
        Answer,
        Edge,
        GraphPath,
        Profile,
        Recall,
        Receipt,
        Round,
        Status,
        Upkeep,
    )

__all__ = [
    "Answer",
    "ContentRefusedError",
    "Edge",
    "EmbedderMismatchError",
    "GraphPath",
    "Hit",
    "InputError",
    "MemgraphError",
    "Memory",
    "ModelError",
    "NotFoundError",
    "Profile",
    "Recall",
    "Receipt",
    "Record",
    "Round",
    "Status",
    "StoreError",
    "Upkeep",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'memgraph' has no attribute {name!r}")
    return getattr(
        import_module("memgraph.memory" if name == "Memory" else "memgraph.results"), name
    )
