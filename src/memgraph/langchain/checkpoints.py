"""What a thread's checkpoints know, and its messages do not show. They are read only in doubt."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.constants import START

from memgraph.core.records import Record, given_id
from memgraph.langchain import host

LATEST = 20  # checkpoints, in which the stored messages are looked for
ANCESTORS = 200
WAIT_SECONDS, WAITS = 0.01, 30  # for the run's own checkpoint, which is saved in the background
NO_TASK = "00000000-0000-0000-0000-000000000000"  # what a `Command` from outside is written as
RESUME = "__resume__"


def left_behind(stored: list[Record]) -> list[Record]:
    """Those that are in another line of the thread's checkpoints, and in none of this run's.

    A fork at the first message looks just like a thread that was trimmed to its newest, or one
    whose checkpoints were lost.
    """
    known = _ids_in(_latest(LATEST)) if stored else set()
    doubted = [own for own in stored if given_id(own) in known]
    if not doubted or (ours := _ids_in_this_line(unless=given_id(doubted[-1]))) is None:
        return []
    first = stored.index(next(own for own in doubted if given_id(own) not in ours))
    # A request that the fork has taken out before its reply goes with that reply.
    asked = first > 0 and stored[first].role != "user" and stored[first - 1].role == "user"
    return stored[first - asked :]


def writes() -> tuple[list[Any], list[Any]]:
    """What has come into the thread from outside, and what its nodes have written."""
    outside: list[Any] = []
    by_nodes: list[Any] = []
    for step in _latest(ANCESTORS):
        values = step.checkpoint["channel_values"]
        outside.append(values if step.metadata.get("source") == "update" else values.get(START))
        for task, channel, value in step.pending_writes or ():
            (outside if task == NO_TASK or channel == RESUME else by_nodes).append(value)
    return outside, by_nodes


def _saver() -> BaseCheckpointSaver[Any] | None:
    saver = host.configured("__pregel_checkpointer")
    return saver if isinstance(saver, BaseCheckpointSaver) else None


def _outermost() -> dict[str, Any]:
    return {"thread_id": host.configured("thread_id"), "checkpoint_ns": ""}


def _latest(count: int) -> list[CheckpointTuple]:
    if saver := _saver():
        with suppress(NotImplementedError):  # it has only async methods
            return list(saver.list({"configurable": _outermost()}, limit=count))
    return []


def _ids_in_this_line(unless: str) -> set[str] | None:
    """Of the messages in all that led to this run. `None` if that id is one, or may be."""
    saver, here = _saver(), (host.configured("checkpoint_map") or {}).get("")
    step = _once_saved(saver, here) if saver and here else None
    ids: set[str] = set()
    for _ in range(ANCESTORS):
        if not (saver and step):
            break
        ids |= _ids_in([step])
        if unless in ids:
            break
        if not step.parent_config:
            return ids
        step = saver.get_tuple(step.parent_config)
    return None


def _once_saved(saver: BaseCheckpointSaver[Any], id: str) -> CheckpointTuple | None:
    for _ in range(WAITS):
        if found := saver.get_tuple({"configurable": _outermost() | {"checkpoint_id": id}}):
            return found
        time.sleep(WAIT_SECONDS)
    return None


def _ids_in(steps: Iterable[CheckpointTuple]) -> set[str]:
    values = (value for step in steps for value in step.checkpoint["channel_values"].values())
    return {getattr(own, "id", "") for value in values if isinstance(value, list) for own in value}
