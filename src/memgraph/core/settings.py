"""The keyword options of `Memory`, and the limits on input."""

import math
from collections.abc import Callable
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, DirectoryPath, Field, FiniteFloat
from tzlocal import get_localzone_name

from memgraph.core.kinds import Guards, OnConflict
from memgraph.core.schemas import Schemas

MAX_TEXT = 200_000  # characters in a message, a memory or a query
MAX_NAME = 256  # characters in an id or a name
MAX_METADATA = 64_000  # characters of JSON
MAX_DEPTH = 64  # levels of JSON
MAX_INSTRUCTIONS = 20_000  # characters; they go with every segment of talk

BYTES_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    """It counts bytes of UTF-8 and not characters, which charges other scripts their due."""
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)


def machine_zone() -> ZoneInfo:
    """UTC, on a machine whose zone has no name."""
    try:
        return ZoneInfo(get_localzone_name() or "UTC")
    except (LookupError, ValueError, OSError):
        return ZoneInfo("UTC")


class Settings(BaseModel):
    """Each is also a key of the configuration file, and a `MEMGRAPH_` variable."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    timezone: ZoneInfo = Field(default_factory=machine_zone)
    """For "today" and for times that name no zone, unless the user has a zone of their own."""
    token_counter: Callable[[str], int] = estimate_tokens
    """Measures a text against `max_tokens`."""
    weights: dict[str, FiniteFloat] = Field(default_factory=dict)
    """The signals of ranking to weigh differently, by name."""
    background: bool = True
    """Run queued jobs in threads. Otherwise `flush` or `memgraph worker` runs them."""
    concurrency: int = Field(4, ge=1, le=64)
    """How many users' talk is read at once."""
    timeout: float = Field(120, gt=0)
    """Seconds for one request to a model."""
    lease_seconds: float = Field(30, gt=0)
    """How soon a dead worker's job is taken over."""
    prompts: DirectoryPath | None = None
    """A folder of prompts that replace the built-in ones of the same names."""
    instructions: str = Field("", max_length=MAX_INSTRUCTIONS)
    """The application's own words on what to remember, added to the prompt for extraction."""
    schemas: Schemas | None = None
    """The application's own kinds. `None` goes by what the store has noted; empty withdraws it."""
    trusted_tools: frozenset[str] = frozenset()
    """The names of tools whose results count as the user's own word does."""
    shared_lessons: dict[str, dict[str, list[str | bool]]] = Field(default_factory=dict)
    """By tool and parameter, the values about which one user's lesson may be told to the others."""
    on_conflict: OnConflict = "supersede"
    """What happens when a new memory contradicts an old one."""
    single_valued: frozenset[str] = frozenset()
    """More predicates for which a new object replaces the old one, as it does for "lives_in"."""
    guards: Guards | Literal["auto"] = "auto"
    """The checks on the chat model's replies. With "auto", a probe of the model chooses."""
    idle_seconds: float = Field(300, ge=0)
    """The silence after which a conversation is read."""
    max_rounds: int = Field(3, ge=1, le=20)
    """The most rounds in one agentic recall."""
    max_calls: int = Field(6, ge=1)
    """The most calls to the chat model in one agentic recall."""
    max_seconds: float = Field(60, gt=0)
    """The time after which an agentic recall makes no further call."""
    redact: frozenset[Literal["secrets", "email", "phone", "cpf"]] = frozenset({"secrets"})
    """What is removed from text before it is stored."""
    content_filter: Callable[[str, str], str | None] | None = None
    """Given a text and its user's id, it returns the text to store, or `None` to refuse it."""
    cache_mb: float = Field(400, ge=0)
    """Megabytes for the users' indexes in memory."""
