"""The reply that prompts/extract.md asks for.

The `Plain` classes are what a prompt can ask for without showing the model any memories. A class's
name and docstring go to the model in its schema, which is why most are explained in comments.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from memgraph.core.kinds import Category
from memgraph.models.replies import Evidence, Forgiving, Lenient
from memgraph.write.proposals.pairs import How

Triple = Annotated[list[str], Field(min_length=3, max_length=3)]


def _at_most(count: int) -> Any:
    """A limit for the server to hold a rambling model to. A longer list is still read."""
    return Field(json_schema_extra={"maxItems": count})


class Days(BaseModel):
    first: str | None = None
    last: str | None = None


class Change(BaseModel):
    id: int  # the number under which the memory was shown
    how: How
    still_true: Annotated[str | None, Lenient] = None


class PlainItem(Forgiving):
    evidence: list[Evidence] = Field(json_schema_extra={"minItems": 1, "maxItems": 4})
    text: str
    kind: Annotated[
        Literal["fact", "event", "state", "foresight", "task", "instruction"] | None, Lenient
    ]
    category: Annotated[Category | None, Lenient] = None
    when: Annotated[str | None, Lenient] = None  # the message's own words for the date
    triple: Annotated[Triple | None, Lenient] = None
    confidence: Annotated[Annotated[float, Field(ge=0, le=1)] | None, Lenient] = None
    reported: Annotated[bool | None, Lenient] = None  # somebody else's words, passed on
    pinned: Annotated[bool | None, Lenient] = None


class Item(PlainItem):
    # A provider that lets a model leave fields out must still ask for this one.
    model_config = ConfigDict(json_schema_extra=lambda own: own["required"].append("changes"))

    days: Annotated[Days | None, Lenient] = None
    importance: Annotated[Literal[1, 2, 3] | None, Lenient] = None
    owed_by: Annotated[str | None, Lenient] = None
    repeats: Annotated[str | None, Lenient] = None  # an iCalendar rule
    changes: Annotated[Annotated[list[Change], _at_most(10)] | None, Lenient] = None
    personal: SkipJsonSchema[Annotated[bool | None, Lenient]] = None  # asked for only in a scope

    @property
    def was_compared(self) -> bool:
        """With no `changes`, not even an empty list, it says nothing of the existing memories."""
        return self.changes is not None

    @property
    def was_dated(self) -> bool:
        """The model has worked out its days, or has said by a null that they are unknown."""
        return "days" in self.model_fields_set


class ScopedItem(Item):
    personal: Annotated[bool | None, Lenient] = None


class Forget(BaseModel):
    evidence: list[Evidence] = Field(json_schema_extra={"minItems": 1, "maxItems": 4})
    ids: Annotated[Annotated[list[int], _at_most(30)] | None, Lenient] = None
    words: Annotated[Annotated[list[str], _at_most(10)] | None, Lenient] = None


class Entry(BaseModel):
    """What the messages say of one thing that has a schema."""

    evidence: list[Evidence] = Field(json_schema_extra={"minItems": 1, "maxItems": 4})
    fields: Any
    reported: Annotated[bool | None, Lenient] = None


class Entity(Forgiving):
    name: str
    type: Annotated[
        Literal["person", "place", "organisation", "product", "animal", "other"] | None, Lenient
    ]
    aliases: Annotated[Annotated[list[str], _at_most(3)] | None, Lenient] = None


class PlainEpisode(BaseModel):
    title: str
    plot: str
    where: Annotated[str | None, Lenient] = None
    emotion: Annotated[str | None, Lenient] = None
    credibility: Annotated[Literal["firsthand", "secondhand", "speculative"] | None, Lenient] = None


class Episode(PlainEpisode):
    open: Annotated[str | None, Lenient] = None


class Advice(BaseModel):
    n: int  # the number of the assistant's message
    text: str


class Feedback(BaseModel):
    attempt: int
    n: int  # the number of the user's message
    quote: str
    outcome: Literal["success", "partial", "failure"]
    lesson: str = ""
    # Asked for only where lessons are shared.
    use: SkipJsonSchema[str] = ""
    when: SkipJsonSchema[str] = ""


class SharedFeedback(Feedback):
    # With what prompts/shared_lessons.md adds.
    use: str = ""
    when: str = ""


class PlainExtraction(BaseModel):
    memories: list[PlainItem]
    entities: Annotated[list[Entity] | None, Lenient] = None
    episode: Annotated[PlainEpisode | None, Lenient] = None


class Extraction(BaseModel):
    memories: list[Item]
    # Not lenient: a request to forget must not be dropped in silence.
    forget: Annotated[list[Forget], _at_most(5)] | None = None
    secrets: Annotated[list[str] | None, Lenient] = None
    advice: Annotated[list[Advice] | None, Lenient] = None
    entities: Annotated[list[Entity] | None, Lenient] = None
    episode: Annotated[Episode | None, Lenient] = None
    # By kind. It is asked for only where there are schemas: see prompts/schemas.md.
    records: SkipJsonSchema[dict[str, list[Entry] | None] | None] = None
    # Asked for only where the talk follows a task: see prompts/feedback.md.
    feedback: SkipJsonSchema[Annotated[list[Feedback] | None, Lenient]] = None

    @model_validator(mode="before")
    @classmethod
    def _may_have_no_memories(cls, reply: object) -> object:
        """The prompt says to leave out what is empty. Any other shape is still an error."""
        if isinstance(reply, dict) and reply.keys() <= cls.model_fields.keys():
            return {"memories": [], **reply}
        return reply

    def entries_of(self, kind: str) -> list[Entry]:
        return (self.records or {}).get(kind) or []


class ScopedExtraction(Extraction):
    # With what prompts/scope.md adds.
    memories: list[ScopedItem]  # type: ignore[assignment]
