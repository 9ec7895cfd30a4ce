"""The options of a recall: their names, defaults and limits.

`Options` is the declaration. The HTTP body and the checked request both inherit from it. Editors
cannot see through a model to a call's keywords, so `RecallOptions` and the signature of
`Memory.recall` repeat the names for them, and tests/memory/test_interface.py holds the three in step.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from pydantic import BaseModel, ConfigDict, Field

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.kinds import Mode

# Far above any real use. They stop a slip from making a search rank and render a whole store.
MOST_HITS = 10_000
MOST_TOKENS = 1_000_000


class Options(BaseModel):
    """The options as JSON gives them. `Memory.recall` explains each."""

    model_config = ConfigDict(extra="forbid")

    mode: Mode = "hybrid"
    k: int | None = Field(None, ge=1, le=MOST_HITS)
    max_tokens: int = Field(1000, ge=0, le=MOST_TOKENS)
    kinds: list[str] | None = None
    as_of: str | float | None = None
    filter: dict[str, Any] | None = None
    also: list[str] = []
    exclude: list[str] = []
    min_relevance: float | None = Field(None, ge=0, le=1)
    scope: str | None = None


class RecallOptions(TypedDict, total=False):
    """The options as Python gives them, for the calls that pass them on to `Memory.recall`."""

    mode: Mode
    k: int | None
    max_tokens: int
    kinds: Iterable[str] | None
    as_of: Time | None
    filter: Mapping[str, Any] | None
    also: Iterable[str]
    exclude: Iterable[str]
    min_relevance: float | None
    scope: str | None


def excluded(given: Iterable[str]) -> list[str]:
    """The option `exclude`, cleaned as stored text was, so that the two can be compared."""
    return [intake.storable(str(text)) for text in intake.several(given)]
