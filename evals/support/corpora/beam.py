"""BEAM (Tavakoli and others, arXiv 2510.27246): one long chat with an assistant about a project."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from evals.support.corpora.talk import Conversation, Question, Turn, closest_sentence, rows
from memgraph.core.settings import MAX_TEXT

UNSCORED = ("abstention", "summarization", "event_ordering")  # by evidence recall
_ANSWERS = ("answer", "ideal_answer", "instruction_being_tested", "preference_being_tested")
_PLAN_MARK = re.compile(r"\s*->->.*$", re.MULTILINE)


def load(path: Path) -> list[Conversation]:
    chats = _folders(path) if path.is_dir() else rows(path)
    return [_conversation(raw, held_out=n % 2 == 1) for n, raw in enumerate(chats)]


def _folders(path: Path) -> list[dict[str, Any]]:
    """Upstream has a folder for each chat."""
    return [
        {
            "number": chat.parent.name,
            "chat": json.loads(chat.read_bytes()),
            "probing_questions": json.loads(asked.read_bytes()),
        }
        for chat in sorted(path.glob("*/chat.json"), key=lambda chat: int(chat.parent.name))
        for asked in chat.parent.rglob("probing_questions.json")
    ]


def _conversation(raw: dict[str, Any], held_out: bool) -> Conversation:
    turns = {turn.id: turn for turn in _turns(raw["chat"])}
    questions = []
    for category, items in raw["probing_questions"].items():
        for item in items:
            answer = next((str(item[name]) for name in _ANSWERS if name in item), "")
            cited = [turns[id] for id in _ids(item.get("source_chat_ids")) if id in turns]
            cited = [turn for turn in cited if turn.role == "user"] or cited
            about = f"{item['question']} {answer}"
            cited = [] if category in UNSCORED else cited
            questions.append(
                Question(
                    item["question"],
                    answer,
                    category,
                    tuple(closest_sentence([turn], about) for turn in cited),
                    answerable=category != "abstention",
                    rubric=tuple(item.get("rubric", ())),
                )
            )
    return Conversation(f"beam-{raw['number']}", list(turns.values()), questions, held_out)


def _turns(batches: list[dict[str, Any]]) -> Iterator[Turn]:
    """Only a batch's first message has a date."""
    when = datetime(2024, 1, 1, tzinfo=UTC)
    for batch in batches:
        for said in (said for exchange in batch["turns"] for said in exchange):
            when += timedelta(minutes=1)
            if anchor := said.get("time_anchor"):
                when = datetime.strptime(f"{anchor} Z", "%B-%d-%Y %z")
            text = _PLAN_MARK.sub("", said["content"])[:MAX_TEXT]  # a reply can run away
            yield Turn(str(said["id"]), str(batch["batch_number"]), None, text, when, said["role"])


def _ids(cited: object) -> list[str]:
    """They come as a list, or as a dict of lists."""
    values = list(cited.values()) if isinstance(cited, dict) else cited
    return list(dict.fromkeys(re.findall(r"\d+", str(values))))
