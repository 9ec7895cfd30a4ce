"""Long-term memory for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memgraph.errors import EmbedderMismatchError, InputError, MemgraphError, ModelError, StoreError

if TYPE_CHECKING:
    from memgraph.memory import Memory
    from memgraph.records import Answer, Hit, Path, Profile, Recall, Receipt, Record, Round, Status

__all__ = [
    "Answer",
    "EmbedderMismatchError",
    "Hit",
    "InputError",
    "MemgraphError",
    "Memory",
    "ModelError",
    "Path",
    "Profile",
    "Recall",
    "Receipt",
    "Record",
    "Round",
    "Status",
    "StoreError",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'memgraph' has no attribute {name!r}")
    return getattr(
        import_module("memgraph.memory" if name == "Memory" else "memgraph.records"), name
    )
