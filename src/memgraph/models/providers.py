"""What differs between chat providers: how to reach them, and how to ask them for JSON."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from memgraph.core.errors import ModelError, needs_extra
from memgraph.models.prompts import Turns
from memgraph.models.schemas import Dialect, Schema, fitted, unmarked

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Options = dict[str, Any]

RETRIES = 2  # by the provider's client, before a failure counts as an outage
LOCAL_REPLY_TOKENS = 2000  # a small model can repeat itself until something stops it
LOCAL_CONTEXT_TOKENS = 16384  # a prompt, a segment and its reply; Ollama's default would cut them
BEDROCK_REPLY_TOKENS = 16384  # unless told, it stops Claude at 4,096, thinking included

# What each provider documents that a schema may have.
OPENAI = Dialect(optional=0, properties=5000, depth=10, choices=1000, letters=15000)
AZURE = Dialect(optional=0, properties=100, depth=5, choices=500, letters=7500)
CLAUDE = Dialect(optional=24, unions=16)
GEMINI = Dialect()
# Claude also limits a schema's compiled size, by a rule that is not published. Optional
# properties are said to weigh most.
_FOR_CLAUDE = CLAUDE, replace(CLAUDE, optional=8)

EXTRAS = {
    "anthropic": "anthropic",
    "bedrock_converse": "bedrock",
    "google_genai": "gemini",
    "huggingface": "huggingface",
    "ollama": "ollama",
}

# The address and key of servers that speak OpenAI's protocol.
# PREFIX_BASE_URL and PREFIX_API_KEY override these.
COMPATIBLE = {
    "lmstudio": ("http://localhost:1234/v1", "none"),
    "openrouter": ("https://openrouter.ai/api/v1", None),
}
# By a model's name or address, the dialects of what lies behind OpenAI's protocol.
_BEHIND_OPENAI = {
    "anthropic|claude": _FOR_CLAUDE,
    "gemini": (GEMINI,),
    r"\bft:|openrouter|azure": (AZURE,),
    # Bounds stop a small model that repeats itself, so they are sent where they may be taken.
    "": (replace(OPENAI, bounds=True), OPENAI),
}
# On Bedrock, these refuse a request that has a cache point, or that asks for a longer reply.
_OLD_CLAUDE = re.compile(r"claude-(v2|instant|3-(haiku|sonnet|opus|5))")


@contextmanager
def importing(provider: str) -> Iterator[None]:
    """Name the extra that a provider's missing package comes with."""
    try:
        yield
    except ImportError as error:
        if provider in EXTRAS:
            raise ModelError(needs_extra(EXTRAS[provider])) from error
        raise


def connect(name: str, timeout: float) -> BaseChatModel:
    """The client for `provider:name`, with the options that this provider needs."""
    from langchain.chat_models import init_chat_model

    provider, _, model = name.partition(":")
    options: Options = {"timeout": timeout}
    if provider in COMPATIBLE:
        options |= _compatible(provider)
        provider = "openai"
    elif provider == "openai":
        address = os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
        # LangChain picks the Responses API by the model's name, but few other servers have it.
        if address and "api.openai.com" not in address:
            options["use_responses_api"] = False
    elif provider in ("bedrock", "bedrock_converse"):
        provider = "bedrock_converse"  # the API that takes a schema
        options = {"timeout": math.ceil(timeout), "max_retries": RETRIES}
    elif provider == "google_genai":
        options["max_retries"] = 1 + RETRIES  # it counts the first attempt too
    elif provider == "ollama":
        options = {
            "client_kwargs": options,
            "num_predict": LOCAL_REPLY_TOKENS,
            # Thinking would use those tokens up, and gpt-oss cannot switch it off.
            "reasoning": "low" if "gpt-oss" in model else False,
            "temperature": 0,
        }
    with importing(provider):
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    return chat


def with_room(model: BaseChatModel) -> BaseChatModel:
    """It, or a copy where it has left a limit to a provider whose default cuts our calls short."""
    if "ChatOllama" in _lineage(model) and not getattr(model, "num_ctx", None):
        return model.model_copy(update={"num_ctx": LOCAL_CONTEXT_TOKENS})
    if _is_claude_on_bedrock(model) and not getattr(model, "max_tokens", None):
        return model.model_copy(update={"max_tokens": BEDROCK_REPLY_TOKENS})
    return model


def overflows_in_silence(model: BaseChatModel) -> bool:
    """Ollama drops the start of what is too long, where others refuse it."""
    return "ChatOllama" in _lineage(model)


def with_breakpoint(model: BaseChatModel, turns: Turns) -> list[Any]:
    """Claude caches a request only up to a mark. All turns but the last are the same each time."""
    if len(turns) < 2:
        return turns
    *start, (role, text), last = turns
    block = {"type": "text", "text": text}
    content: list[Options]
    if _is_claude_on_bedrock(model):
        content = [block, {"cachePoint": {"type": "default"}}]
    elif "ChatAnthropic" in _lineage(model):
        content = [block | {"cache_control": {"type": "ephemeral"}}]
    else:
        return turns
    return [*start, (role, content), last]


def _compatible(provider: str) -> Options:
    url, key = COMPATIBLE[provider]
    variable = f"{provider.upper()}_API_KEY"
    key = os.environ.get(variable) or key
    if not key:  # one is always given, or the client would send this server the user's OpenAI key
        raise ValueError(f"{variable} is not set")
    url = os.environ.get(f"{provider.upper()}_BASE_URL") or url
    return {"base_url": url, "api_key": key, "use_responses_api": False}


def constraints(
    model: BaseChatModel, name: str, prompt: str, schema: Schema
) -> list[Options] | None:
    """The options that hold the model to a schema, best first; `None` for an unknown provider.

    `with_structured_output` would raise on fences, and lose the cost of a reply that was cut off.

    Args:
        model: The client.
        name: The `provider:name` that it was made from, if any.
        prompt: A name for the schema.
        schema: As Pydantic writes it.
    """
    lineage = _lineage(model)
    if "ChatOllama" in lineage:
        return [{"format": unmarked(schema)}]
    if "BaseChatOpenAI" in lineage:
        known_as = _known_as(model, name)
        dialects = next(own for sign, own in _BEHIND_OPENAI.items() if re.search(sign, known_as))
        shapes = ({"name": prompt, "schema": s, "strict": True} for s in _forms(schema, *dialects))
        return [_for_openai(model, shape) for shape in shapes]
    if "ChatAnthropic" in lineage:
        formats = ({"type": "json_schema", "schema": s} for s in _forms(schema, *_FOR_CLAUDE))
        return [{"output_config": {"format": own}} for own in formats]
    if "ChatGoogleGenerativeAI" in lineage:
        in_json = {"response_mime_type": "application/json"}
        return [{**in_json, "response_json_schema": own} for own in _forms(schema, GEMINI)]
    if _converses(model):
        named = ({"name": prompt, "schema": own} for own in _forms(schema, *_FOR_CLAUDE))
        return [{"response_format": {"type": "json_schema", "json_schema": s}} for s in named]
    return None


def _forms(schema: Schema, *dialects: Dialect) -> list[Schema]:
    forms = [form for dialect in dialects for form in fitted(schema, dialect)]
    return [form for n, form in enumerate(forms) if form not in forms[:n]]


def _lineage(model: BaseChatModel) -> set[str]:
    """Classes are told by their names, since their packages may not be installed."""
    return {cls.__name__ for cls in type(model).__mro__}


def _known_as(model: BaseChatModel, name: str) -> str:
    attributes = ("model_name", "openai_api_base", "model_id", "base_model_id")
    return f"{name} {_lineage(model)} {[getattr(model, own, '') for own in attributes]}".lower()


def _converses(model: BaseChatModel) -> bool:
    return "ChatBedrockConverse" in _lineage(model) or getattr(
        model, "beta_use_converse_api", False
    )


def _is_claude_on_bedrock(model: BaseChatModel) -> bool:
    known_as = _known_as(model, "")
    return _converses(model) and "claude" in known_as and not _OLD_CLAUDE.search(known_as)


def _for_openai(model: Any, shape: Options) -> Options:
    if model._use_responses_api(model.model_kwargs):  # LangChain has no public way to ask
        own = model.model_kwargs.get("text", {})
        return {"text": own | {"format": {"type": "json_schema", **shape}}}
    # As an argument of its own, it would make the client parse the reply, and raise on a cut-off.
    wanted = {"response_format": {"type": "json_schema", "json_schema": shape}}
    return {"extra_body": dict(model.extra_body or {}) | wanted}
