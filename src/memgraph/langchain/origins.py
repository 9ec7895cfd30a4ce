"""Tells a person's words from an agent's: a person's came into the run from outside.

A supervisor's order and a worker's report are `HumanMessage`s too, and a subgraph is given nothing
to know them by. So a callback notes what each outermost graph was called with.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.tracers.context import register_configure_hook
from langgraph.types import Command
from pydantic import BaseModel

from memgraph.core.records import now
from memgraph.langchain import host

DEEPEST = 8  # levels of an input that are looked through
SHORTEST_QUOTE = 12  # characters; a shorter input is as likely to be an id or a switch


# What a redactor leaves in the place of words: [EMAIL], <hash:1f> or ana@****.com.
_BLANKED = re.compile(r"\[[^\]]*\]|<[^>]*>|\S*\*\S*")
_NO_PERSONS = ("assistant", "ai", "tool", "system", "developer")


class Words:
    """The texts in an input or a state, other than a model's or a tool's messages."""

    def __init__(self, value: Any) -> None:
        self.messages: dict[str | None, BaseMessage] = {}  # all that it has, by id
        self._texts = set(self._read(value, 0))

    def has(self, text: str) -> bool:
        """In any case and spacing, or as several of them on lines of their own."""
        if text in self._texts or _plain(text) in self._plain_texts:
            return True
        return all(_plain(line) in self._plain_texts for line in text.split("\n"))

    def quoted_in(self, text: str) -> str:
        """Those that a node has wrapped in its own words, in order."""
        found = [own for own in self._texts if _is_a_phrase(own) and own in text]
        whole = [own for own in found if sum(own in other for other in found) == 1]
        return "\n".join(sorted(whole, key=text.index))

    @cached_property
    def _plain_texts(self) -> set[str]:
        return set(map(_plain, self._texts))

    def _read(self, value: Any, depth: int) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, BaseMessage):
            self.messages[value.id] = value
            if value.type in ("human", "chat"):
                yield from (str(value.text), *self._read(value.content, depth + 1))
        elif depth < DEEPEST and _role_of(value) not in _NO_PERSONS:
            for inner in _parts_of(value):
                yield from self._read(inner, depth + 1)
            if isinstance(value, list) and any(map(_is_text_block, value)):
                yield "".join(own["text"] for own in value if _is_text_block(own))


@dataclass
class Run:
    """One call of an outermost graph."""

    given: Any
    first_state: Any = None  # as its first node found it, with the thread's history
    began: datetime = field(default_factory=now)
    tasks: list[str] = field(default_factory=list)
    heard: bool = False  # the person's words have been passed to memory

    @property
    def is_resumed(self) -> bool:
        return self.given is None or isinstance(self.given, Command)

    @cached_property
    def brought(self) -> Words:
        return Words(self.given)

    @cached_property
    def history(self) -> Words:
        return Words(self.first_state)

    def has_brought(self, text: str, id: str | None) -> bool:
        """Whether that message came into this run from outside."""
        first = self._before_redaction(text, id)
        return self.brought.has(text) or (first is not None and self.brought.has(first))

    def may_be_a_persons(self, message: BaseMessage) -> bool:
        """No node of this run has worded it. Whether an earlier one did, the checkpoints tell."""
        text = str(message.text)
        is_known = self.brought.has(text) or self.history.has(text)
        return is_known or self._before_redaction(text, message.id) is not None

    def _before_redaction(self, text: str, id: str | None) -> str | None:
        """The text that the message began the run with, if it has only lost words since."""
        if not (id and (first := self.history.messages.get(id))):
            return None
        left = _words_of(_BLANKED.sub(" ", text))
        return str(first.text) if left <= _words_of(first.text) else None


def current() -> Run | None:
    outermost, _, _ = str(host.configured("checkpoint_ns") or "").partition("|")
    return _watcher.by_task.get(outermost)


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _words_of(text: str) -> set[str]:
    # Letters alone, in a script that has no spaces between its words.
    return set(re.findall(r"[a-z0-9]+|\w", text.casefold()))


def _is_a_phrase(text: str) -> bool:
    return len(text) >= SHORTEST_QUOTE and (" " in text or not text.isascii())


def _role_of(value: Any) -> object:
    """If it is a message in the shape of a dict or a pair."""
    if isinstance(value, Mapping):
        return str(value.get("role") or value.get("type"))
    return str(value[0]) if isinstance(value, tuple) and len(value) == 2 else None


def _is_text_block(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("text"), str)


def _parts_of(value: Any) -> Iterable[Any]:
    if isinstance(value, BaseModel):
        return [inner for _, inner in value]
    if is_dataclass(value):
        return [getattr(value, own.name, None) for own in fields(value)]
    if isinstance(value, Mapping):
        return value.values()
    return value if isinstance(value, list | tuple) else ()


class _Watcher(BaseCallbackHandler):
    """It holds an input only until its run ends, and reads it only if memory asks."""

    run_inline = True
    ignore_llm = ignore_chat_model = ignore_retriever = ignore_agent = True

    def __init__(self) -> None:
        self._runs: dict[UUID, Run] = {}
        self.by_task: dict[str, Run] = {}

    def on_chain_start(
        self,
        serialized: Any,
        inputs: Any,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        metadata: dict[str, Any] | None = None,
        **_: Any,
    ) -> None:
        if not (task := (metadata or {}).get("langgraph_checkpoint_ns")):
            self._runs[run_id] = Run(inputs)
        elif parent_run_id and (run := self._runs.get(parent_run_id)):
            if run.first_state is None and not task.startswith("__start__"):
                run.first_state = inputs
            run.tasks.append(task)
            self.by_task[task] = run

    def on_chain_end(self, outputs: Any, *, run_id: UUID, **_: Any) -> None:
        run = self._runs.pop(run_id, None)
        for task in run.tasks if run else ():
            self.by_task.pop(task, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_chain_end(None, run_id=run_id)


_watcher = _Watcher()
register_configure_hook(ContextVar("memgraph_origins", default=_watcher), inheritable=True)
