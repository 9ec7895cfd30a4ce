"""Other ways to recall, run by the same harness with the same embedder."""

import os
import re
import sqlite3
import tempfile
from abc import ABC, abstractmethod
from functools import cache

import httpx
from langchain_core.embeddings import Embeddings
from langgraph.store.memory import InMemoryStore

from evals.support.corpora.talk import Conversation, Question, Turn
from memgraph.core.language import ENGLISH
from memgraph.models.local import LocalEmbeddings

DEPTH = 80  # more turns than the largest budget holds
LONGEST_TURN = 600  # characters; one whole reply of an assistant would fill the budget


class Baseline(ABC):
    """Ranks turns. Its context is those turns, best first, each with its date and speaker."""

    def __init__(self) -> None:
        self._ranking = cache(self._turns)

    @abstractmethod
    def ingest(self, conversation: Conversation) -> None: ...

    @abstractmethod
    def search(self, user: str, query: str, k: int) -> list[str]: ...

    def top(self, conversation: Conversation, question: Question, k: int) -> list[str]:
        """From a deep search: mem0 ranks its best ten better when it is asked for more."""
        return self._ranking(conversation.id, question.text)[:k]

    def context(self, conversation: Conversation, question: Question, tokens: int) -> str:
        turns = {turn.id: turn for turn in conversation.turns}
        ranked = (turns[id] for id in self._ranking(conversation.id, question.text))
        return "\n".join(f"{turn.timestamp.date()} {spoken(turn)}" for turn in ranked)[: 4 * tokens]

    def _turns(self, user: str, query: str) -> list[str]:
        return self.search(user, query, DEPTH)


def spoken(turn: Turn) -> str:
    return f"{turn.speaker or turn.role}: {turn.text[:LONGEST_TURN]}"


class _ForLangChain(LocalEmbeddings, Embeddings):
    """The peers ask for the base class."""


def embeddings() -> Embeddings:
    return _ForLangChain()


class Bm25(Baseline):
    def __init__(self) -> None:
        super().__init__()
        self._databases: dict[str, sqlite3.Connection] = {}

    def ingest(self, conversation: Conversation) -> None:
        sql = self._databases[conversation.id] = sqlite3.connect(":memory:")
        sql.execute("CREATE VIRTUAL TABLE turns USING fts5 (id UNINDEXED, text, tokenize = porter)")
        sql.executemany(
            "INSERT INTO turns VALUES (?, ?)", [(t.id, spoken(t)) for t in conversation.turns]
        )

    def search(self, user: str, query: str, k: int) -> list[str]:
        words = [
            f'"{word}"'
            for word in re.findall(r"\w+", query.lower())
            if word not in ENGLISH.stop_words
        ]
        rows = self._databases[user].execute(
            "SELECT id FROM turns WHERE turns MATCH ? ORDER BY rank LIMIT ?",
            (" OR ".join(words) or '""', k),
        )
        return [id for (id,) in rows]


class LangGraphStore(Baseline):
    def __init__(self) -> None:
        super().__init__()
        self._store = InMemoryStore(index={"embed": embeddings(), "dims": 384, "fields": ["text"]})

    def ingest(self, conversation: Conversation) -> None:
        for turn in conversation.turns:
            self._store.put((conversation.id,), turn.id, {"text": spoken(turn)})

    def search(self, user: str, query: str, k: int) -> list[str]:
        return [item.key for item in self._store.search((user,), query=query, limit=k)]


class Mem0(Baseline):
    """mem0 with `infer=False`, on its default local Qdrant, a collection a conversation."""

    def __init__(self) -> None:
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        os.environ |= {"MEM0_TELEMETRY": "False", "MEM0_DIR": self._folder.name}
        try:
            import mem0
            import spacy
        except ImportError:
            raise SystemExit("The mem0 baseline needs the `peers` extra.") from None
        if not spacy.util.is_package("en_core_web_sm"):  # mem0 would quietly rank worse
            raise SystemExit("The mem0 baseline needs spaCy's en_core_web_sm.")
        self._memories: dict[str, mem0.Memory] = {}

    def ingest(self, conversation: Conversation) -> None:
        import mem0
        from fastembed.sparse.bm25 import Bm25 as SparseBm25

        path = f"{self._folder.name}/{conversation.id}"
        memory = self._memories[conversation.id] = mem0.Memory.from_config(
            {
                "embedder": {"provider": "langchain", "config": {"model": embeddings()}},
                "vector_store": {
                    "provider": "qdrant",
                    "config": {"path": path, "embedding_model_dims": 384},
                },
                "llm": {"provider": "openai", "config": {"api_key": "never-called"}},
                "history_db_path": f"{path}.db",
            }
        )
        # Its BM25 downloads a stop list, and switches itself off if it cannot: give it one.
        memory.vector_store._bm25_encoder = SparseBm25(
            "Qdrant/bm25", specific_model_path=self._folder.name, stopwords=set(ENGLISH.stop_words)
        )
        for turn in conversation.turns:
            message = {"role": "user", "content": spoken(turn)}
            memory.add([message], user_id=conversation.id, metadata={"turn": turn.id}, infer=False)

    def search(self, user: str, query: str, k: int) -> list[str]:
        found = self._memories[user].search(query, top_k=k, filters={"user_id": user}, threshold=0)
        return [result["metadata"]["turn"] for result in found["results"]]


class Hindsight(Baseline):
    """A Hindsight server with no LLM, which stores each turn as it is. It has a bank a user.

    It pins libraries of its own, so it is started apart. docs/evaluation.md has the command.
    """

    AT_A_TIME = 100  # turns in one request

    def __init__(self) -> None:
        super().__init__()
        if not (url := os.environ.get("HINDSIGHT_URL")):
            raise SystemExit("The Hindsight baseline needs a server, named in HINDSIGHT_URL.")
        self._client = httpx.Client(base_url=f"{url}/v1/default/banks", timeout=None)
        self._today: dict[str, str] = {}  # for each user, the time of the last turn

    def ingest(self, conversation: Conversation) -> None:
        self._today[conversation.id] = conversation.turns[-1].timestamp.isoformat()
        items = [
            {
                "content": f"{turn.speaker or turn.role}: {turn.text}",
                "timestamp": turn.timestamp.isoformat(),
                "document_id": turn.id,
            }
            for turn in conversation.turns
        ]
        for start in range(0, len(items), self.AT_A_TIME):
            body = {"items": items[start : start + self.AT_A_TIME]}
            self._client.post(f"/{conversation.id}/memories", json=body).raise_for_status()

    def search(self, user: str, query: str, k: int) -> list[str]:
        body = {
            "query": query,
            "query_timestamp": self._today[user],
            "max_tokens": k * LONGEST_TURN,
        }
        reply = self._client.post(f"/{user}/memories/recall", json=body).raise_for_status()
        turns = dict.fromkeys(result["document_id"] for result in reply.json()["results"])
        return list(turns)[:k]


BASELINES = {"bm25": Bm25, "langgraph": LangGraphStore, "mem0": Mem0, "hindsight": Hindsight}
