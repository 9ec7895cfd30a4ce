"""Finds the JSON in a model's reply, however it is wrapped."""

import json
import re
from contextlib import suppress
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from memgraph.core.errors import ModelError

T = TypeVar("T", bound=BaseModel)

# All before the end of a model's reasoning, whose opening tag some servers drop; or reasoning
# that never ends.
_THINKING = re.compile(r"\A\s*(?![\s{`]).*?</think(?:ing)?>|\A\s*<think(?:ing)?>.*", re.DOTALL)
# An empty object counts only if it is all that is said, as it could be a scrap of prose or of code.
_EMPTY = re.compile(r"\s*(?:```\w*\s*)?\{\s*\}[\s`]*")
_OBJECT = re.compile(r'\{\s*"')
# A null, or half of a surrogate pair, as JSON writes them. No store takes either.
_UNSTORABLE = re.compile(r"(?i)\\u0000|\\ud[89ab]..(?!\\ud[c-f])|(?<!\\ud[89ab]..)\\ud[c-f]..")


def _or_none(value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    try:
        return validate(value)
    except ValidationError:
        return None


Lenient = WrapValidator(_or_none)  # a slip in this field costs only this field


class UnreadableError(ModelError):
    """The model answered, and not in the form that was asked for."""


class TruncatedError(ModelError):
    """The reply was cut off. A smaller input may succeed."""


def parse(reply: str, schema: type[T]) -> T:
    """The last object that fits. An unreadable reply is an error, never an empty result."""
    text = _UNSTORABLE.sub(r"\\ufffd", _THINKING.sub("", reply))
    decoder, end = json.JSONDecoder(strict=False), 0
    found, fault = None, "it holds no JSON object"
    if _EMPTY.fullmatch(text):
        with suppress(ValidationError):
            return schema.model_validate({})
    while opening := _OBJECT.search(text, end):
        try:
            value, end = decoder.raw_decode(text, opening.start())
            found = schema.model_validate(value)
        except json.JSONDecodeError as error:
            rest = text[opening.start() :]
            if found is None and rest.count("{") > rest.count("}"):
                raise TruncatedError("The model's reply was cut off.") from None
            end, fault = max(error.pos, opening.end()), f"its JSON is broken ({error.msg})"
        except ValidationError as error:  # the reply's words stay out of logs and statuses
            first = error.errors()[0]
            fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    if found is None:
        raise UnreadableError(f"The model's reply is unreadable: {fault}.")
    return found


class Forgiving(BaseModel):
    """The schema asks for every field, but one that is missing is only a slip."""

    @model_validator(mode="before")
    @classmethod
    def _fill(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {"n": None, "kind": None, "type": None} | data


class Evidence(Forgiving):
    n: Annotated[int | None, Lenient]  # the number of the message or the memory
    quote: str
