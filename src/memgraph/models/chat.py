"""Any LangChain chat model, asked for JSON, with its failures as `ModelError`."""

from __future__ import annotations

import contextvars
import copy
import hashlib
import json
import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from memgraph.core import forks
from memgraph.core.errors import InputError, ModelError
from memgraph.core.results import Usage
from memgraph.models import faults, providers, windows
from memgraph.models.connection import Connection
from memgraph.models.prompts import Turns, parse_prompt
from memgraph.models.replies import T, TruncatedError, parse

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

P = ParamSpec("P")
R = TypeVar("R")


class Chat:
    """A model with its prompts. A copy has other prompts, and shares the connection."""

    def __init__(
        self, given: BaseChatModel | str, prompts: Mapping[str, Turns], timeout: float
    ) -> None:
        if not _is_a_model(given):
            raise InputError(
                "model must be a LangChain chat model or 'provider:name', such as "
                "'openai:gpt-4.1-mini' or 'ollama:qwen3'."
            )
        self._connection = Connection(given, timeout)
        self._prompts = dict(prompts)
        self._guidance: dict[str, str] = {}  # by prompt, what the application adds to it
        self.rest = self._connection.rest
        self.probing = forks.Lock()  # so that users who are read at once share one probe

    def ask(
        self,
        prompt: str,
        data: Mapping[str, Any],
        schema: type[T],
        usage: Usage,
        most: Mapping[str, int] = {},
    ) -> T:
        """Make one call, and return its reply, or raise `ModelError`.

        Args:
            prompt: The name of a file in prompts/, without its ending.
            data: It goes as JSON, so that no text in it can pose as the prompt's own.
            schema: The reply's form. Its name and docstring are sent to the model too.
            usage: The call and its tokens are added to it, even if the reply is of no use.
            most: Caps on the reply's lists, by name. They stop a small model that repeats itself.
        """
        shape = schema.model_json_schema()
        for name, count in most.items():
            field = shape["properties"][name]
            array = field["anyOf"][0] if "anyOf" in field else field  # beside its null, if any
            array["maxItems"] = count
        self.rest.admit()
        self._check_length(prompt, data)
        usage.calls += 1
        with self.rest.watching():
            reply = self._connection.invoke(prompt, self.request(prompt, data), shape)
            tokens = getattr(reply, "usage_metadata", None) or {}
            usage.input_tokens += tokens.get("input_tokens", 0)
            usage.output_tokens += tokens.get("output_tokens", 0)
            if fault := faults.of_reply(reply):
                raise fault
        return parse(reply.text, schema)

    def request(self, prompt: str, data: Mapping[str, Any]) -> Turns:
        """The prompt's fixed part comes first, where a provider can cache it."""
        return [*self._fixed_part(prompt), ("user", as_json(data))]

    def _check_length(self, prompt: str, data: Mapping[str, Any]) -> None:
        room = self.room(prompt)
        must_fit = room and providers.overflows_in_silence(self._connection.model)
        if room and must_fit and windows.most_tokens(as_json(data)) > room.data:
            raise TruncatedError(
                "The input is too long for the model's window. Give it a larger `num_ctx`."
            )

    @property
    def warnings(self) -> list[str]:
        return list(self._connection.warnings.values())

    @property
    def prompts(self) -> Mapping[str, Turns]:
        return self._prompts

    def guided(self, prompt: str, guidance: str) -> Chat:
        """With that text after the prompt's instructions."""
        other = copy.copy(self)
        other._guidance = self._guidance | {prompt: guidance}
        return other

    def _fixed_part(self, prompt: str) -> Turns:
        (role, own), *examples = self._prompts[prompt]
        guidance = self._guidance.get(prompt)
        return [(role, f"{own}\n\n{guidance}" if guidance else own), *examples]

    def with_prompts(self, texts: Mapping[str, str]) -> Chat:
        """With those texts in place of the prompts of those names."""
        if unknown := texts.keys() - self._prompts.keys():
            raise InputError(
                f"Unknown prompt {min(unknown)!r}. Choose from {sorted(self._prompts)}."
            )
        other = copy.copy(self)
        other._prompts = self._prompts | {name: parse_prompt(text) for name, text in texts.items()}
        return other

    def signature(self, prompt: str) -> str:
        """The model's name and the prompt's version, for the records that they make."""
        wording = repr(self._fixed_part(prompt)).encode()
        version = hashlib.blake2b(wording, digest_size=4).hexdigest()
        return f"{_name(self._connection.given)} {prompt}@{version}"

    def room(self, prompt: str, window: float = math.inf) -> windows.Room | None:
        """What a call has room for, where the client knows, in a window of at most that size."""
        try:
            return windows.room(self._connection.model, self._fixed_part(prompt), window)
        except ModelError:  # it cannot be set up, which its first call will say
            return None

    def check(self) -> None:
        """The smallest of calls. It is made even while the model rests, and may end the rest."""
        with self.rest.watching():
            self._connection.invoke("check", [("user", "Say OK.")], None)


def require(chat: Chat | None, purpose: str) -> Chat:
    if chat is None:
        raise ModelError(
            f"{purpose} needs a chat model, and none is configured. Name one with "
            "Memory(model=...), --model or MEMGRAPH_MODEL."
        )
    return chat


def as_json(data: Mapping[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def apart(work: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """Run it apart from a host's graph, whose callbacks, checkpoints and streams it would join."""
    return contextvars.Context().run(work, *args, **kwargs)


def _is_a_model(given: object) -> bool:
    if isinstance(given, str):
        provider, _, name = given.partition(":")
        return bool(provider and name)
    return hasattr(given, "invoke")


def _name(given: BaseChatModel | str) -> str:
    if isinstance(given, str):
        return given
    for attribute in ("model_name", "model", "model_id"):  # each client has its own
        if isinstance(name := getattr(given, attribute, None), str):
            return name
    return type(given).__name__
