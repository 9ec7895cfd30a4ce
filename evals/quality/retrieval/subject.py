"""memgraph as the system under test."""

from dataclasses import dataclass, field
from typing import Any

from evals.support.corpora.talk import Conversation, Question
from memgraph import Memory, Recall


def as_messages(conversation: Conversation) -> list[dict[str, Any]]:
    return [
        {
            "id": turn.id,
            "role": turn.role,
            "name": turn.speaker,
            "content": turn.text,
            "timestamp": turn.timestamp,
            "session_id": turn.session,
        }
        for turn in conversation.turns
    ]


@dataclass
class Memgraph:
    memory: Memory
    options: dict[str, Any] = field(default_factory=dict)

    def ingest(self, conversation: Conversation) -> None:
        self.memory.add(as_messages(conversation), user_id=conversation.id)
        if (status := self.memory.flush(user_id=conversation.id)).failed:
            raise SystemExit("\n".join(status.reasons))

    def top(self, conversation: Conversation, question: Question, k: int) -> list[str]:
        return [hit.id for hit in self.recall(conversation, question, kinds=["message"], k=k).hits]

    def context(self, conversation: Conversation, question: Question, tokens: int) -> str:
        return self.recall(conversation, question, max_tokens=tokens).context

    def recall(self, conversation: Conversation, question: Question, **options: Any) -> Recall:
        return self.memory.recall(
            question.text, user_id=conversation.id, as_of=question.as_of, **self.options | options
        )
