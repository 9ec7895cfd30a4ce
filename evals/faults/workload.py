"""What the runs write, and a scripted model that makes one fact of each message."""

import json
from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage


def message(id: str) -> dict[str, Any]:
    """Each in a session of its own, with one word that no other has."""
    return {"role": "user", "content": f"My parcel is {word(id)}", "id": id, "session_id": id}


def word(id: str) -> str:
    return f"pk{id}z"


class Echo(SimpleChatModel):
    @property
    def _llm_type(self) -> str:
        return "echo"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        memories = [
            {"evidence": [{"n": m["n"], "quote": m["text"]}], "text": m["text"], "kind": "fact"}
            for m in json.loads(messages[-1].text).get("messages", [])
        ]
        return json.dumps({"memories": memories, "verdicts": []})
