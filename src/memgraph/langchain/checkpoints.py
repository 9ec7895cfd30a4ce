"""What a thread has left behind when it has no message in common with what is stored.

A fork at the first message looks just like a thread that was trimmed to its newest, or one whose
checkpoints were lost. Only the checkpointer can tell them apart.
"""

import time
from collections.abc import Iterable
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple

from memgraph.core.records import Record, given_id
from memgraph.langchain import host

LATEST = 20  # checkpoints, in which the stored messages are looked for
ANCESTORS = 200
WAIT_SECONDS, WAITS = 0.01, 30  # for the run's own checkpoint, which is saved in the background


def left_behind(stored: list[Record]) -> list[Record]:
    """Those that are in another line of the thread's checkpoints, and in none of this run's."""
    saver, here = host.configured("__pregel_checkpointer"), host.configured("checkpoint_map")
    if not (stored and isinstance(saver, BaseCheckpointSaver) and here and "" in here):
        return []
    thread = {"thread_id": host.configured("thread_id"), "checkpoint_ns": ""}
    known = _ids_in(saver.list({"configurable": thread}, limit=LATEST))
    if not (doubted := [own for own in stored if given_id(own) in known]):
        return []
    ours: set[str] = set()
    step = _saved(saver, {"configurable": thread | {"checkpoint_id": here[""]}})
    for _ in range(ANCESTORS):
        if not step or given_id(doubted[-1]) in (ours := ours | _ids_in([step])):
            return []
        if not step.parent_config:
            first = stored.index(next(own for own in doubted if given_id(own) not in ours))
            # A request that the fork has taken out before its reply goes with that reply.
            asked = first > 0 and stored[first].role != "user" and stored[first - 1].role == "user"
            return stored[first - asked :]
        step = saver.get_tuple(step.parent_config)
    return []


def _saved(saver: BaseCheckpointSaver[Any], config: RunnableConfig) -> CheckpointTuple | None:
    for _ in range(WAITS):
        if found := saver.get_tuple(config):
            return found
        time.sleep(WAIT_SECONDS)
    return None


def _ids_in(steps: Iterable[CheckpointTuple]) -> set[str]:
    values = (value for step in steps for value in step.checkpoint["channel_values"].values())
    return {getattr(own, "id", "") for value in values if isinstance(value, list) for own in value}
