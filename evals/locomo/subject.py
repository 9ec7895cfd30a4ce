"""memgraph as the system under test."""

from dataclasses import dataclass, field
from typing import Any

from evals.locomo.data import Conversation
from memgraph import Memory


@dataclass
class Memgraph:
    memory: Memory
    options: dict[str, Any] = field(default_factory=dict)

    def ingest(self, conversation: Conversation) -> None:
        messages = [
            {
                "id": turn.id,
                "role": "user",
                "name": turn.speaker,
                "content": turn.text,
                "timestamp": turn.timestamp,
                "session_id": turn.session,
            }
            for turn in conversation.turns
        ]
        self.memory.add(messages, user_id=conversation.id)
        if (status := self.memory.flush(user_id=conversation.id)).failed:
            raise SystemExit("\n".join(status.reasons))

    def top(self, conversation: Conversation, query: str, k: int) -> list[str]:
        found = self.memory.recall(
            query, user_id=conversation.id, kinds=["message"], k=k, **self.options
        )
        return [hit.id for hit in found.hits]

    def context(self, conversation: Conversation, query: str, tokens: int) -> str:
        return self.memory.recall(
            query, user_id=conversation.id, max_tokens=tokens, **self.options
        ).context
