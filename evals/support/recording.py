"""Recorded replies of a chat model, each found again by the segment of talk that it answered.

A recording is a folder, in which `NAME.txt` is a reply and `NAME.json` tells what was asked. The
names and any subfolders are only for people.
"""

import hashlib
import json
import threading
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any, Self

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import BaseModel, Field

from memgraph.core.settings import estimate_tokens

AGENT = "agent"  # the name for a host's own call, which uses no prompt of memgraph's
NOT_SHOWN = 0  # numbers count from 1, so memgraph ignores this one

_naming = threading.Lock()


class NotRecordedError(Exception):
    """The recording has no reply to this request, or only one to another wording of its prompt."""

    is_retryable = True  # memgraph then leaves the work queued, as in an outage


class Request(BaseModel):
    """What a reply answered. It is found by `prompt` and `segment` alone."""

    prompt: str
    segment: list[str]
    known: list[str] = []  # the memories that were shown, which the reply names by number
    prompt_fingerprint: str
    data_fingerprint: str

    @classmethod
    def of(cls, prompt: str, messages: list[BaseMessage]) -> Self:
        *wording, data = messages
        if prompt == "extract":
            given = json.loads(data.text)
            segment, known = (
                [entry["text"] for entry in given.get(name, [])] for name in ("messages", "known")
            )
        else:
            segment, known = _subject(prompt, data.text), []
        return cls(
            prompt=prompt,
            segment=segment,
            known=known,
            prompt_fingerprint=_fingerprint(wording),
            data_fingerprint=_fingerprint([data]),
        )

    @property
    def key(self) -> tuple[str, ...]:
        return (self.prompt, *self.segment)

    def write(self, path: Path) -> None:
        told = self.model_dump_json(indent=2, exclude_defaults=True)
        path.write_text(f"{told}\n", encoding="utf-8")


class Recorded(BaseChatModel):
    """Replays a recording. Its replies go by their paths in the folder, without an ending."""

    folder: Path
    same_prompts: bool = False  # for a figure: a reply to another wording says nothing of this one
    fallback: BaseChatModel | None = None  # asked for what is lacking, which is then recorded
    model_name: str = "recorded"
    used: set[str] = Field(default_factory=set)
    inexact: set[str] = Field(default_factory=set)  # used, although their data has changed
    unanswered: dict[str, tuple[Request, list[BaseMessage]]] = Field(default_factory=dict)
    _recorded: dict[str, Request]
    _names: dict[tuple[str, ...], str]

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        self._recorded = {
            self._name_of(path): Request.model_validate_json(path.read_bytes())
            for path in self.folder.rglob("*.json")
        }
        self._names = {request.key: name for name, request in self._recorded.items()}

    @property
    def _llm_type(self) -> str:
        return "recorded"

    @property
    def unused(self) -> set[str]:
        return set(map(self._name_of, self.folder.rglob("*.txt"))) - self.used

    def write_unanswered(self, folder: Path) -> None:
        """Each request whole as `NAME.md`, and the `NAME.json` that belongs beside its reply."""
        for name, (request, messages) in self.unanswered.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            turns = (f"=== {message.type} ===\n{message.text}\n" for message in messages)
            (folder / f"{name}.md").write_text("\n".join(turns), encoding="utf-8")
            request.write(folder / f"{name}.json")

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **_: Any
    ) -> ChatResult:
        request = Request.of(run_manager.metadata.get("memgraph_prompt", AGENT), messages)
        name = self._name_for(request)
        if lack := self._lack(name, request):
            if self.fallback is None:
                self.unanswered[name] = request, messages
                raise NotRecordedError(lack)
            # With callbacks of its own, so that a host which streams hears the reply only once.
            config = {"metadata": {"memgraph_prompt": request.prompt}, "callbacks": []}
            self._record(name, request, self.fallback.invoke(messages, config).text)
        then, reply = self._recorded[name], (self.folder / f"{name}.txt").read_text("utf-8")
        self.used.add(name)
        if then.data_fingerprint != request.data_fingerprint:
            self.inexact.add(name)
        if then.known != request.known:
            reply = _renumbered(reply, then, request)
        sent = sum(estimate_tokens(message.text) for message in messages)
        received = estimate_tokens(reply)
        usage = {"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received}
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(reply, usage_metadata=usage))]
        )

    def _record(self, name: str, request: Request, reply: str) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / f"{name}.txt").write_text(reply, encoding="utf-8")
        request.write(self.folder / f"{name}.json")
        self._recorded[name] = request

    def _name_of(self, path: Path) -> str:
        return path.relative_to(self.folder).with_suffix("").as_posix()

    def _name_for(self, request: Request) -> str:
        """A segment that is new to the recording takes the first number that is free."""
        with _naming:
            names = (f"{request.prompt}-{number:02}" for number in count(1))
            free = next(name for name in names if name not in self._names.values())
            return self._names.setdefault(request.key, free)

    def _lack(self, name: str, request: Request) -> str | None:
        then = self._recorded.get(name)
        if not (then and (self.folder / f"{name}.txt").exists()):
            return f"The recording has no {name}"
        if self.same_prompts and then.prompt_fingerprint != request.prompt_fingerprint:
            return f"The recording is stale: the prompt has changed since {name} was recorded"
        return None


def _subject(prompt: str, data: str) -> list[str]:
    """What stands for the segment in a request other than an extraction."""
    if prompt == "probe":  # there is only one
        return []
    if prompt == AGENT:  # the user's words, without what memory recalled for them
        return [data.partition("\n\n<memory")[0]]
    return [data]


def _fingerprint(messages: list[BaseMessage]) -> str:
    turns = json.dumps([(message.type, message.text) for message in messages])
    return hashlib.sha256(turns.encode()).hexdigest()[:16]


def _renumbered(reply: str, then: Request, now: Request) -> str:
    """The same extraction, naming each memory by the number that it has now."""
    known = _numbering(then.known, now.known)
    extraction = json.loads(reply)
    for memory in extraction["memories"]:
        for change in memory.get("changes") or ():
            change["id"] = known(change["id"])
    for request in extraction.get("forget") or ():
        request["ids"] = [known(number) for number in request.get("ids") or ()]
    return json.dumps(extraction, ensure_ascii=False, separators=(",", ":"))


def _numbering(then: list[str], now: list[str]) -> Callable[[int], int]:
    new = {old: now.index(text) + 1 for old, text in enumerate(then, 1) if text in now}
    return lambda old: new.get(old, NOT_SHOWN)
