"""Tells a person's words from an agent's: a person's came into the run from outside.

A supervisor's order and a worker's report are `HumanMessage`s too, and a subgraph is given nothing
to know them by. So a callback notes what each outermost graph was called with.
"""

from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, is_dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.tracers.context import register_configure_hook
from langgraph.types import Command
from pydantic import BaseModel

from memgraph.langchain import host

DEEPEST = 8  # levels of an input that are looked through
SHORTEST_QUOTE = 12  # characters; a shorter input is as likely to be an id or a switch


@dataclass
class Run:
    """One call of an outermost graph."""

    given: Any
    first_state: Any = None  # as its first node found it, with the thread's history
    tasks: list[str] = field(default_factory=list)
    heard: bool = False  # the person's words have been passed to memory

    @property
    def is_resumed(self) -> bool:
        return self.given is None or isinstance(self.given, Command)

    @cached_property
    def _texts(self) -> set[str]:
        return set(_texts_in(self.given))

    @cached_property
    def _history(self) -> set[str]:
        return set(_texts_in(self.first_state))

    def is_from_outside(self, message: BaseMessage) -> bool:
        if message.text in self._texts or _is_made_of(message, self._texts):
            return True
        # A worker signs its report. A person with that name would be among the input's texts.
        is_signed = message.name and message.name not in self._texts
        return not is_signed and message.text in self._history

    def quoted_in(self, message: BaseMessage) -> str | None:
        """The person's words, if a node has wrapped them in its own."""
        quotes = (own for own in self._texts if len(own) >= SHORTEST_QUOTE and " " in own)
        return max((own for own in quotes if own in message.text), key=len, default=None)


def current() -> Run | None:
    outermost, _, _ = str(host.configured("checkpoint_ns") or "").partition("|")
    return _watcher.by_task.get(outermost)


def _is_made_of(message: BaseMessage, texts: set[str]) -> bool:
    blocks = [own.get("text") if isinstance(own, dict) else own for own in message.content]
    return isinstance(message.content, list) and texts.issuperset(filter(None, blocks))


def _texts_in(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseMessage):
        if value.type in ("human", "chat"):
            yield from (str(value.text), value.name or "")
    elif depth < DEEPEST:
        if isinstance(value, BaseModel) or is_dataclass(value):
            value = [getattr(value, name, None) for name in _fields_of(value)]
        inner = value.values() if isinstance(value, Mapping) else value
        for own in inner if isinstance(value, Mapping | list | tuple) else ():
            yield from _texts_in(own, depth + 1)


def _fields_of(value: Any) -> list[str]:
    return list(getattr(value, "__dataclass_fields__", None) or type(value).model_fields)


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
        for task in self._runs.pop(run_id, Run(None)).tasks:
            self.by_task.pop(task, None)

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.on_chain_end(None, run_id=run_id)


_watcher = _Watcher()
register_configure_hook(ContextVar("memgraph_origins", default=_watcher), inheritable=True)
