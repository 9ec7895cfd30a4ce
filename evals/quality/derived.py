"""Do derived memories help? python -m evals.quality.derived

A replay, not a measure of extraction: the benchmark's own `observation` labels stand in for a
model's output, and pass through the real extraction and consolidation graphs.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np
from langchain_core.language_models import SimpleChatModel
from langchain_core.messages import BaseMessage

from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora import locomo
from evals.support.corpora.talk import Conversation
from evals.support.report import table
from memgraph import Memory


class Replay(SimpleChatModel):
    """Answers extraction with the observations of the turns that it is shown; judges nothing."""

    observations: dict[str, list[str]]

    @property
    def _llm_type(self) -> str:
        return "replay"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        memories = [
            {"evidence": [{"n": turn["n"], "quote": turn["text"]}], "text": text, "kind": "fact"}
            for turn in json.loads(messages[-1].text).get("messages", [])
            for text in self.observations.get(turn["text"], [])
        ]
        return json.dumps({"memories": memories, "verdicts": []})


def measure(memory: Memory, conversations: list[Conversation]) -> np.ndarray:
    """For each question, the share of its evidence that is shown, and that is shown or cited."""
    shares = []
    for conversation in conversations:
        for question in conversation.scored:
            found = memory.recall(question.text, user_id=conversation.id)
            cited = {id for hit in found.hits for id in hit.sources}
            shown = [turn.text in found.context[:4000] for turn in question.evidence]
            either = [
                seen or turn.id in cited
                for seen, turn in zip(shown, question.evidence, strict=True)
            ]
            shares.append((np.mean(shown), np.mean(either)))
    return np.array(shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--store", default=":memory:", help="keep the store with the facts here")
    parser.add_argument("--plain-store", default=":memory:", help="and the one without them here")
    parser.add_argument("--conversations", type=int, help="use only the first N")
    args = parser.parse_args()
    conversations = locomo.load(args.data)[: args.conversations]
    observations: dict[str, list[str]] = {}
    for text, turns in (pair for talk in conversations for pair in talk.observations if pair[1]):
        observations.setdefault(turns[0].text, []).append(text)

    rows = []
    for name, store, model in (
        ("messages alone", args.plain_store, None),
        ("with replayed facts", args.store, Replay(observations=observations)),
    ):
        with Memory(store, model=model, background=False) as memory:
            for conversation in conversations:
                Memgraph(memory).ingest(conversation)
            shares = measure(memory, conversations)
            rows.append(
                [name, *("{} ± {}".format(*metric.interval(column)) for column in shares.T)]
            )
            totals = memory.status().totals
    print(table(["At 1k", "shown", "shown or cited"], rows))
    print(
        table(
            ["Total", "Count"],
            [("observations", sum(map(len, observations.values()))), *totals.items()],
        )
    )


if __name__ == "__main__":
    main()
