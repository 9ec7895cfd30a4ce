"""What the relevance floor keeps out, and what bad plans cost: python -m evals.quality.noise"""

import argparse
import json
import random
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage

from evals import EXAMPLE_CHAT
from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora import locomo
from evals.support.corpora.talk import Conversation, Question
from evals.support.report import table
from memgraph import Memory
from memgraph.formats import ingest

MESSAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


class NonsensePlanner(SimpleChatModel):
    """Plans four searches with no bearing on the question, and is never satisfied."""

    queries: list[str]

    @property
    def _llm_type(self) -> str:
        return "nonsense"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        searches = [
            {"query": query} for query in random.Random(messages[-1].text).sample(self.queries, 4)
        ]
        return json.dumps({"searches": searches, "enough": False})


def silent(memory: Memory, users: Sequence[str], messages: Sequence[str]) -> float:
    """The percentage of messages that recall nothing."""
    empty = [not memory.recall(text, user_id=user).context for user in users for text in messages]
    return round(100 * sum(empty) / len(empty), 1)


def tokens(memory: Memory, **options: Any) -> int:
    found = [memory.recall(text, user_id="ana", **options) for text in MESSAGES["on_topic"]]
    return round(mean(len(recall.context) / 4 for recall in found if recall.context))


def at_1k(memory: Memory, asked: Sequence[tuple[Conversation, Question]], **options: Any) -> float:
    system = Memgraph(memory, options)
    return metric.interval(
        [metric.shown(q, system.context(talk, q, 1000), 1000) for talk, q in asked]
    )[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--store", help="keep the ingested store here")
    parser.add_argument("--every", type=int, default=1, help="score only every Nth question")
    parser.add_argument("--embeddings", help="another embedder than the default")
    parser.add_argument("--conversations", type=int, help="use only the first N of LoCoMo's")
    args = parser.parse_args()
    conversations = locomo.load(args.data)[: args.conversations]
    asked = [(talk, question) for talk in conversations for question in talk.scored][:: args.every]
    planner = NonsensePlanner(queries=[])

    with tempfile.TemporaryDirectory() as folder:
        store = args.store or f"{folder}/noise.db"
        with Memory(store, embeddings=args.embeddings, background=False) as memory:
            ingest(memory, EXAMPLE_CHAT, user_id="ana")
            for talk in conversations:
                Memgraph(memory).ingest(talk)
            rows = [
                ["off-topic, example chat", silent(memory, ["ana"], MESSAGES["off_topic"])],
                [
                    "off-topic, LoCoMo",
                    silent(memory, [t.id for t in conversations], MESSAGES["off_topic"]),
                ],
                ["on-topic, example chat", silent(memory, ["ana"], MESSAGES["on_topic"])],
            ]
            print(table(["Messages", "% that recall nothing"], rows), flush=True)
            rows = [["default", tokens(memory)], ["no floor", tokens(memory, min_relevance=0)]]
            print(table(["On-topic, example chat", "Mean tokens"], rows), flush=True)

        with Memory(store, model=planner, embeddings=args.embeddings, background=False) as memory:
            rows = [
                ["hybrid", at_1k(memory, asked)],
                ["hybrid, no floor", at_1k(memory, asked, min_relevance=0)],
            ]
            # The second is harsher: those searches do find something, and it is beside the point.
            for name, queries in (
                ("off-topic searches", MESSAGES["off_topic"]),
                ("other questions as searches", [question.text for _, question in asked]),
            ):
                planner.queries = queries
                rows.append([f"agentic, {name}", at_1k(memory, asked, mode="agentic")])
            print(table([f"{len(asked)} questions", "1k"], rows))


if __name__ == "__main__":
    main()
