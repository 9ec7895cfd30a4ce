"""Long-term memory for AI agents.

The public names are those in `__all__` here, and in `memgraph.langchain`, `memgraph.formats` and
`memgraph.agent_framework`. Every other module is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from memgraph.core.errors import (
    ContentRefusedError,
    EmbedderMismatchError,
    InputError,
    MemgraphError,
    ModelError,
    NotFoundError,
    StoreError,
)

if TYPE_CHECKING:
    from memgraph.core.records import Hit, Record
    from memgraph.core.results import *  # noqa: F403 - `__all__` says which are public
    from memgraph.memory import Memory

__version__ = "1.0.0"

# ruff: noqa: F405
__all__ = [
    "Answer",
    "ApiKey",
    "Citation",
    "ContentRefusedError",
    "Counts",
    "Edge",
    "EmbedderMismatchError",
    "Explanation",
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
    "Refusal",
    "Round",
    "Search",
    "Status",
    "StoreError",
    "Synced",
    "Trace",
    "Turn",
    "Upcoming",
    "Upkeep",
    "Usage",
    "Waiting",
]

# The module of each name that is not in `results`.
_HOMES = {"Memory": "memory", "Hit": "core.records", "Record": "core.records"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts at once.
    if name not in __all__:
        raise AttributeError(f"module 'memgraph' has no attribute {name!r}")
    return getattr(import_module(f"memgraph.{_HOMES.get(name, 'core.results')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
