"""What differs between chat providers: how to reach them, and how to ask them for JSON."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from memgraph.core.errors import ModelError, needs_extra
from memgraph.models.schemas import Schema, portable, strict

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

Options = dict[str, Any]

RETRIES = 2  # by the provider's client, before a failure counts as an outage
LOCAL_REPLY_TOKENS = 2000  # a small model can repeat itself until something stops it
LOCAL_CONTEXT_TOKENS = 8192  # a prompt, a segment and its reply; Ollama's default would cut them

# The address and key of servers that speak OpenAI's protocol.
# PREFIX_BASE_URL and PREFIX_API_KEY override these.
COMPATIBLE = {
    "lmstudio": ("http://localhost:1234/v1", "none"),
    "openrouter": ("https://openrouter.ai/api/v1", None),
}
# In a model's name or address: those that take only a portable schema, or may pass it on to one.
_PARTICULAR = re.compile(r"\bft:|openrouter|azure|anthropic|claude|gemini")


@contextmanager
def importing(provider: str) -> Iterator[None]:
    """Name the extra that a provider's missing package comes with."""
    try:
        yield
    except ImportError as error:
        if provider in ("ollama", "huggingface"):
            raise ModelError(needs_extra(provider)) from error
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
            "num_ctx": LOCAL_CONTEXT_TOKENS,
            "temperature": 0,
        }
    with importing(provider):
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    return chat


def _compatible(provider: str) -> Options:
    url, key = COMPATIBLE[provider]
    variable = f"{provider.upper()}_API_KEY"
    key = os.environ.get(variable) or key
    if not key:  # one is always given, or the client would send this server the user's OpenAI key
        raise ValueError(f"{variable} is not set")
    url = os.environ.get(f"{provider.upper()}_BASE_URL") or url
    return {"base_url": url, "api_key": key, "use_responses_api": False}


def constraints(model: BaseChatModel, name: str, prompt: str, schema: Schema) -> list[Options]:
    """The options that hold the model to a schema, best first; none for an unknown provider.

    `with_structured_output` would raise on fences, and lose the cost of a reply that was cut off.
    Classes are told by their names, since their packages may not be installed.

    Args:
        model: The client.
        name: The `provider:name` that it was made from, if any.
        prompt: A name for the schema.
        schema: As Pydantic writes it.
    """
    lineage = {cls.__name__ for cls in type(model).__mro__}
    if "ChatOllama" in lineage:
        return [{"format": schema}]
    plain = portable(schema)
    if "BaseChatOpenAI" in lineage:
        known_as = (getattr(model, a, "") for a in ("model_name", "openai_api_base"))
        particular = _PARTICULAR.search(f"{name} {lineage} {list(known_as)}".lower())
        # Limits stop a small model that repeats itself, so they are sent where they may be taken.
        limited = strict(schema)
        forms = [plain] if particular or limited == plain else [limited, plain]
        return [_for_openai(model, {"name": prompt, "schema": s, "strict": True}) for s in forms]
    if "ChatAnthropic" in lineage:
        return [{"output_config": {"format": {"type": "json_schema", "schema": plain}}}]
    if "ChatGoogleGenerativeAI" in lineage:
        return [{"response_mime_type": "application/json", "response_json_schema": plain}]
    if "ChatBedrockConverse" in lineage or getattr(model, "beta_use_converse_api", False):
        shape = {"name": prompt, "schema": plain}
        return [{"response_format": {"type": "json_schema", "json_schema": shape}}]
    return []


def _for_openai(model: Any, shape: Options) -> Options:
    if model._use_responses_api(model.model_kwargs):  # LangChain has no public way to ask
        own = model.model_kwargs.get("text", {})
        return {"text": own | {"format": {"type": "json_schema", **shape}}}
    # As an argument of its own, it would make the client parse the reply, and raise on a cut-off.
    wanted = {"response_format": {"type": "json_schema", "json_schema": shape}}
    return {"extra_body": dict(model.extra_body or {}) | wanted}
