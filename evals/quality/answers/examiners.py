"""Who answers and marks: chat models, or anybody who can read and write files."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.utils.json import parse_json_markdown

from evals.quality.answers import sheets
from evals.quality.answers.sheets import Item, Trial
from memgraph.core.settings import estimate_tokens


@dataclass
class Files:
    """`NAME.txt` is a sheet, and `NAME.json` the reply. A sheet is named by its text, so one that
    has not changed keeps its reply, and one that has changed cannot be given an old reply.
    """

    folder: Path
    lacking: list[str] = field(default_factory=list)

    def answer(self, trials: Sequence[Trial]) -> None:
        groups = defaultdict(list)
        for trial in trials:
            groups[trial.system, trial.given.stable].append(trial)
        for (system, _), own in groups.items():

            def take(n: int, answer: Any, own: list[Trial] = own) -> None:
                own[n].answer = str(answer)

            about = f"{own[0].conversation}, {system}"
            self._exchange("sheets", sheets.answering_sheet(own), len(own), about, take)

    def mark(self, items: Sequence[Item]) -> None:
        text, about = sheets.marking_sheet(items), items[0].trials[0].conversation
        self._exchange("marking", text, len(items), about, lambda n, marks: items[n].take(marks))

    def _exchange(
        self, task: str, text: str, count: int, about: str, take: Callable[[int, Any], None]
    ) -> None:
        sheet = self.folder / task / f"{sheets.fingerprint(text)}.txt"
        sheet.parent.mkdir(parents=True, exist_ok=True)
        sheet.write_text(text, encoding="utf-8")
        if not (path := sheet.with_suffix(".json")).exists():
            self.lacking.append(f"{sheet} waits ({about}, {estimate_tokens(text):,} tokens)")
            return
        place = "as a whole"
        try:
            reply = dict(json.loads(path.read_bytes()))
            for n in range(count):
                place = f"at question {n + 1}"
                if (own := reply.get(str(n + 1))) is None:
                    raise ValueError("it is missing")
                take(n, own)
        except (TypeError, ValueError) as error:
            self.lacking.append(f"{path} is wrong {place}: {error}")


@dataclass
class Models:
    """A call for each question."""

    model: BaseChatModel
    judge: BaseChatModel
    concurrency: int
    lacking: list[str] = field(default_factory=list)

    def answer(self, trials: Sequence[Trial]) -> None:
        self._each(self._answer, trials)

    def mark(self, items: Sequence[Item]) -> None:
        self._each(self._mark, items)

    def _answer(self, trial: Trial) -> None:
        system = sheets.ANSWERING + sheets.today(trial.question)
        trial.answer = _reply(self.model, [("system", system), *trial.given.messages])

    def _mark(self, item: Item) -> None:
        reply = _reply(self.judge, [("system", sheets.MARKING), ("user", item.text(1))])
        item.take(parse_json_markdown(reply)["1"])

    def _each(self, work: Callable[[Any], None], tasks: Sequence[Any]) -> None:
        def attempt(task: Any) -> None:
            try:
                work(task)
            except Exception as error:  # noqa: BLE001 - every provider has its own
                self.lacking.append(f"A call failed. {type(error).__name__}: {error}")

        pool = ThreadPoolExecutor(self.concurrency)
        try:
            list(pool.map(attempt, tasks))
        finally:
            pool.shutdown(cancel_futures=True)


def _reply(model: BaseChatModel, messages: list[Any]) -> str:
    return model.invoke(messages).text.rpartition("</think>")[2].strip()
