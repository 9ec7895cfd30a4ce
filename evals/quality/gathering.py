"""Questions that gather, hybrid beside agentic: python -m evals.quality.gathering

It asks multi-hop questions of LoCoMo's held-out conversations. Recorded replies quote the corpus,
so none are shipped: name a model, or a folder in which to keep a recording of your own.
"""

import argparse
import logging
import random
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel

from evals.quality.answers import grading
from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph
from evals.support.corpora import locomo
from evals.support.corpora.talk import Conversation, Question
from evals.support.models import RESULTS, chat_model
from evals.support.recording import NotRecordedError, Recorded
from evals.support.report import table
from memgraph import Memory, ModelError

BUDGET = 1000


class Outcome(NamedTuple):
    evidence: float
    calls: int  # of the recall alone
    tokens: int
    right: bool | None  # `None` while a recording lacks a reply


def sample(talks: list[Conversation], size: int) -> list[tuple[Conversation, Question]]:
    asked = [(talk, q) for talk in talks for q in talk.scored if q.category == "multi-hop"]
    return random.Random(0).sample(asked, size)


def outcomes(
    store: str,
    model: BaseChatModel,
    judge: BaseChatModel,
    asked: list[tuple[Conversation, Question]],
    mode: str,
) -> Iterator[Outcome]:
    for talk, question in asked:
        options = {"user_id": talk.id, "mode": mode, "as_of": talk.turns[-1].timestamp}
        # One for each question, since a missing reply would give the model a rest.
        with Memory(store, model=model, background=False, max_seconds=3600) as memory:
            found, right = memory.recall(question.text, max_tokens=BUDGET, **options), None
            with suppress(ModelError, NotRecordedError):
                answer = memory.ask(question.text, max_tokens=BUDGET, **options)
                right = bool(grading.judge(judge, question, answer.text))
        usage = found.trace.usage
        shown = metric.shown(question, found.context, BUDGET)
        yield Outcome(shown, usage.calls, usage.input_tokens + usage.output_tokens, right)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", help="provider:name; it also judges")
    source.add_argument("--recording", type=Path, help="a folder with the replies of each mode")
    parser.add_argument("--requests", type=Path, help="write here what the recording lacks")
    parser.add_argument("--data", type=Path, help="locomo10.json; downloaded if not given")
    parser.add_argument("--store", default=str(RESULTS / "gathering.db"))
    parser.add_argument("--sample", type=int, default=50)
    parser.add_argument("--tuning", action="store_true", help="ask of the other five instead")
    args = parser.parse_args()
    logging.getLogger("memgraph").setLevel(logging.ERROR)
    talks = [talk for talk in locomo.load(args.data) if talk.held_out != args.tuning]
    with Memory(args.store, background=False) as memory:
        for talk in talks:
            Memgraph(memory).ingest(talk)

    rows = []
    for mode in ("hybrid", "agentic"):
        if args.model:
            model = chat_model(args.model, RESULTS / "replies", 4000)
        else:
            model = Recorded(folder=args.recording / mode, same_prompts=True)
        done = list(outcomes(args.store, model, model, sample(talks, args.sample), mode))
        if isinstance(model, Recorded) and args.requests:
            model.write_unanswered(args.requests / mode)
        judged = [float(own.right) for own in done if own.right is not None]
        rows.append(
            [
                mode,
                "{} ± {}".format(*metric.interval([own.evidence for own in done])),
                f"{sum(judged):.0f} of {len(judged)}",
                round(mean(own.calls for own in done), 2),
                round(mean(own.tokens for own in done)),
            ]
        )
    print(table(["Mode", "Evidence at 1k", "Strictly right", "Calls", "Tokens"], rows))


if __name__ == "__main__":
    main()
