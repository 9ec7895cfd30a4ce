"""Any LangChain chat model, asked for JSON, with its failures as `ModelError`."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig

from memgraph.errors import InputError, ModelError, describe
from memgraph.models.prompts import Turns, load_prompts
from memgraph.models.replies import T, TruncatedError, parse
from memgraph.records import Usage
from memgraph.settings import Settings

LOCAL_REPLY_TOKENS = 2000  # a small model can repeat itself until something stops it

_CUT_OFF = {"length", "max_tokens", "max_output_tokens"}


class Chat:
    def __init__(self, given: BaseChatModel | str, settings: Settings) -> None:
        if not (all(given.partition(":")) if isinstance(given, str) else hasattr(given, "invoke")):
            raise InputError(
                "model must be a LangChain chat model or 'provider:name', such as "
                "'openai:gpt-4.1-mini' or 'ollama:qwen3'."
            )
        self._given = given
        self._timeout = settings.timeout
        self._prompts = load_prompts(settings.prompts)
        self._constrain = True

    def ask(
        self,
        prompt: str,
        data: Mapping[str, Any],
        schema: type[T],
        usage: Usage,
        most: Mapping[str, int] = {},
    ) -> T:
        """One call. `data` goes as JSON, so that no text in it can pose as the prompt's own.

        `most` caps the reply's lists, which stops a small model that repeats itself.
        """
        payload = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        shape = schema.model_json_schema()
        for name, count in most.items():
            shape["properties"][name]["maxItems"] = count
        usage.calls += 1
        reply = self._invoke(prompt, [*self._prompts[prompt], ("user", payload)], shape)
        tokens = getattr(reply, "usage_metadata", None) or {}
        usage.input_tokens += tokens.get("input_tokens", 0)
        usage.output_tokens += tokens.get("output_tokens", 0)
        endings = (
            reply.response_metadata.get(key)
            for key in ("finish_reason", "stop_reason", "done_reason")
        )
        if any(str(ending).lower() in _CUT_OFF for ending in endings):
            raise TruncatedError("The model's reply was cut off at its token limit.")
        return parse(reply.text, schema)

    def check(self) -> None:
        self._invoke("check", [("user", "Say OK.")], None)

    def _invoke(self, name: str, turns: Turns, schema: dict[str, Any] | None) -> BaseMessage:
        # The tag keeps these tokens out of a host agent's message stream.
        config = RunnableConfig(
            run_name=f"memgraph.{name}", tags=["nostream"], metadata={"memgraph_prompt": name}
        )
        options = {}
        try:
            options = self._constraint(name, schema) if schema and self._constrain else {}
            return self._model.invoke(turns, config, **options)
        except Exception as error:  # every provider has its own errors
            if options and getattr(error, "status_code", None) in (400, 422):
                reply = self._invoke(name, turns, None)
                self._constrain = False  # this server takes no schema; the prompt shows the shape
                return reply
            raise ModelError(f"The chat model failed: {describe(error)}") from error

    def _constraint(self, name: str, schema: dict[str, Any]) -> dict[str, Any]:
        """Hold the model to the schema, but do the parsing here: LangChain's raises on fences."""
        lineage = {cls.__name__ for cls in type(self._model).__mro__}
        if "BaseChatOpenAI" in lineage:
            wanted = {"type": "json_schema", "json_schema": {"name": name, "schema": schema}}
            return {
                "extra_body": {
                    **(getattr(self._model, "extra_body", None) or {}),
                    "response_format": wanted,
                }
            }
        return {"format": schema} if "ChatOllama" in lineage else {}

    @cached_property
    def _model(self) -> BaseChatModel:
        if not isinstance(self._given, str):
            return self._given
        from langchain.chat_models import init_chat_model

        options: dict[str, Any] = {"timeout": self._timeout}
        if self._given.startswith("ollama:"):
            options = {
                "client_kwargs": options,
                "num_predict": LOCAL_REPLY_TOKENS,
                "num_ctx": 8192,
                "temperature": 0,
            }
        elif self._given.startswith("openai:"):
            options["use_responses_api"] = False
        model: BaseChatModel = init_chat_model(self._given, **options)
        return model
