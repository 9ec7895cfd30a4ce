"""What differs between chat providers: how to reach them, and how to ask them for JSON."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain_core.language_models import BaseChatModel

from memgraph.errors import ModelError, needs_extra

LOCAL_REPLY_TOKENS = 2000  # a small model can repeat itself until something stops it

# Servers that speak OpenAI's protocol. PREFIX_BASE_URL and PREFIX_API_KEY override these.
COMPATIBLE = {
    "lmstudio": ("http://localhost:1234/v1", "none"),
    "openrouter": ("https://openrouter.ai/api/v1", None),
}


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
    from langchain.chat_models import init_chat_model

    provider, _, model = name.partition(":")
    options: dict[str, Any] = {"timeout": timeout}
    if provider in COMPATIBLE:
        url, key = COMPATIBLE[provider]
        # Always given, or the client would send this server the user's OpenAI key.
        if not (key := os.environ.get(variable := f"{provider.upper()}_API_KEY") or key):
            raise ValueError(f"{variable} is not set")
        options |= {
            "base_url": os.environ.get(f"{provider.upper()}_BASE_URL") or url,
            "api_key": key,
        }
        provider = "openai"
    if provider == "openai":  # its client retries twice, as Retry-After says, but not a bad key
        options["use_responses_api"] = False
    elif provider == "ollama":
        options = {
            "client_kwargs": options,
            "num_predict": LOCAL_REPLY_TOKENS,
            "reasoning": False,  # thinking would use those tokens up
            "num_ctx": 8192,
            "temperature": 0,
        }
    with importing(provider):
        chat: BaseChatModel = init_chat_model(model, model_provider=provider, **options)
    return chat


def constraint(model: BaseChatModel, name: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Options that hold the model to a schema. LangChain's own parsing raises on fences."""
    lineage = {cls.__name__ for cls in type(model).__mro__}
    if "BaseChatOpenAI" in lineage:
        shape = {"name": name, "schema": _strict(schema), "strict": True}
        wanted = {"response_format": {"type": "json_schema", "json_schema": shape}}
        return {"extra_body": (getattr(model, "extra_body", None) or {}) | wanted}
    return {"format": schema} if "ChatOllama" in lineage else {}


def _strict(schema: Any) -> Any:
    """OpenAI's strict mode: every property required, no others allowed, and no defaults."""
    if isinstance(schema, list):
        return [_strict(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {key: _strict(value) for key, value in schema.items() if key != "default"}
    if strict.get("type") == "object":
        strict |= {"required": list(strict["properties"]), "additionalProperties": False}
    return strict
