"""Each framework's messages, as plain ones: a role, content, and `tool_calls` beside it.

Shapes are known by their fields, so no framework is imported, and a message reads the same as an
object and as JSON.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from memgraph.core.intake.frameworks import content, items, pydantic_ai
from memgraph.core.intake.frameworks.objects import as_data, fields_of

# The OpenAI Agents SDK gives every item this id when the provider has none for it.
_PLACEHOLDER_ID = "__fake_id__"


def unpack(given: object) -> Iterator[object]:
    """The plain messages in one of a framework's. What has no known shape is passed on as it is."""
    if hasattr(given, "to_input_item"):  # one of an OpenAI Agents run's `new_items`
        given = given.to_input_item()
    fields = fields_of(given)
    if not isinstance(fields, Mapping):
        yield fields
        return
    if fields.get("id") == _PLACEHOLDER_ID:
        fields = {**fields, "id": None}
    if isinstance(calls := fields.get("tool_calls"), list):
        fields = {**fields, "tool_calls": list(map(as_data, calls))}

    if pydantic_ai.is_message(fields):
        messages = pydantic_ai.read(fields)
    elif items.is_item(fields):
        messages = items.read(fields)
    else:
        for part in content.apart(fields):
            yield from _with_own_ids(content.read(part))
        return
    yield from _with_own_ids(chain.from_iterable(map(content.read, messages)))


def _with_own_ids(messages: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    """Where one message has become several, the first keeps its id."""
    for number, message in enumerate(messages):
        if number and message.get("id"):
            yield {**message, "id": f"{message['id']}.{number}"}
        else:
            yield message
