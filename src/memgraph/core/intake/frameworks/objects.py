"""The SDKs' objects, as the dicts that they would be in JSON."""

from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel

_MESSAGE_FIELDS = ("role", "type", "content", "name", "id", "tool_calls", "tool_call_id", "status")


def fields_of(message: object) -> Any:
    """Of an object with `content`, such as LangChain's, only what makes a message is read."""
    if not hasattr(message, "content"):
        return as_data(message)
    extra = getattr(message, "additional_kwargs", {})
    own = {name: getattr(message, name, None) for name in _MESSAGE_FIELDS}
    return own | {"timestamp": extra.get("timestamp"), "additional_kwargs": extra}


def as_data(value: object) -> Any:
    """A Pydantic model or a dataclass as a dict, and anything else as it is."""
    if isinstance(value, BaseModel):
        # The SDKs build their models without validation, so a dump would warn of odd fields.
        return value.model_dump(exclude_none=True, warnings=False)
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name, None) for field in fields(value)}
    return value
