"""Recorded replies of a chat model, replayed only for the very requests that they answered."""

import hashlib
import json
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from memgraph.core.settings import estimate_tokens


class NotRecordedError(Exception):
    """No recording answers this request, so the prompt or its data must have changed."""

    is_retryable = True  # memgraph then leaves the work queued, as in an outage


class Recorded(BaseChatModel):
    """A folder with a file for each reply, named after a hash of its request."""

    folder: Path
    model_name: str = "recorded"
    unanswered: dict[str, list[BaseMessage]] = Field(default_factory=dict)  # by file name
    used: set[str] = Field(default_factory=set)

    @property
    def _llm_type(self) -> str:
        return "recorded"

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **_: Any
    ) -> ChatResult:
        request = json.dumps([(message.type, message.text) for message in messages])
        digest = hashlib.sha256(request.encode()).hexdigest()[:16]
        prompt = run_manager.metadata.get("memgraph_prompt", "agent")  # a host's own call has none
        name = f"{prompt}-{digest}.txt"
        if not (path := self.folder / name).exists():
            self.unanswered[name] = messages
            raise NotRecordedError(f"The recording has no {name}")
        self.used.add(name)
        reply = path.read_text(encoding="utf-8")
        sent = sum(estimate_tokens(message.text) for message in messages)
        received = estimate_tokens(reply)
        usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(reply, usage_metadata=usage))]
        )

    def write_unanswered(self, folder: Path) -> None:
        """Each request whole. Its reply belongs in the recording, under the same name."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, messages in self.unanswered.items():
            turns = (f"=== {message.type} ===\n{message.text}\n" for message in messages)
            (folder / name).write_text("\n".join(turns), encoding="utf-8")
