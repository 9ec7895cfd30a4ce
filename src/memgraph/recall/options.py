"""The options of a recall, declared once: their names, types, defaults and limits."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model
from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.kinds import Mode

# Far above any real use. They stop a slip from making a search rank and render a whole store.
MOST_HITS = 10_000
MOST_TOKENS = 1_000_000


class RecallOptions(TypedDict, total=False):
    """`Memory.recall` explains each."""

    mode: Annotated[Mode, Field("hybrid")]
    k: Annotated[int | None, Field(None, ge=1, le=MOST_HITS)]
    max_tokens: Annotated[int, Field(1000, ge=0, le=MOST_TOKENS)]
    kinds: Annotated[Sequence[str] | None, Field(None)]
    as_of: Annotated[Time | None, Field(None)]
    filter: Annotated[Mapping[str, Any] | None, Field(None)]
    also: Annotated[Sequence[str], Field([])]
    exclude: Annotated[Sequence[str], Field([])]
    min_relevance: Annotated[float | None, Field(None, ge=0, le=1)]
    scope: Annotated[str | None, Field(None)]


# The same as a model, which checks them and fills in the defaults.
Options: type[BaseModel] = create_model(
    "Options",
    __config__=ConfigDict(extra="forbid"),
    **get_type_hints(RecallOptions, include_extras=True),
)


def excluded(given: Iterable[str]) -> list[str]:
    """The option `exclude`, cleaned as stored text was, so that the two can be compared."""
    texts = list(map(str, intake.several(given)))
    whole = "".join(texts)  # of a long thread, which nearly never needs it
    is_clean = "\0" not in whole and whole.encode(errors="ignore").decode() == whole
    return texts if is_clean else list(map(intake.storable, texts))
