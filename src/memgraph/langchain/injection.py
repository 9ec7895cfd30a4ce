"""Puts a turn's memory into one request to the model, and nowhere else."""

from typing import Any, TypeVar

from langchain.agents.middleware import ModelRequest
from langchain_core.messages import BaseMessage, SystemMessage

from memgraph.core.kinds import Placement
from memgraph.core.results import Turn
from memgraph.langchain import host

M = TypeVar("M", bound=BaseMessage)


def inject(request: ModelRequest[Any], turn: Turn, placement: Placement) -> ModelRequest[Any]:
    """The context joins the user's own message: every provider takes that, also in a tool loop."""
    messages = list(request.messages)
    newest = host.newest_request(messages) if placement == "user" else None
    if newest is None:  # by choice, or for want of a user's message to join
        for_system = "\n".join(filter(None, [turn.briefing, turn.context]))
    else:
        for_system = turn.briefing
        if turn.context:
            messages[newest] = _extended(messages[newest], turn.context)

    if not for_system:
        return request.override(messages=messages)
    system = _extended(request.system_message or SystemMessage(""), for_system)
    return request.override(messages=messages, system_message=system)


def _extended(message: M, text: str) -> M:
    """A copy, with the text after its own content, so that what was cached stays a prefix."""
    if isinstance(message.content, str):
        joined = "\n\n".join(filter(None, [message.content, text]))
        return message.model_copy(update={"content": joined})
    return message.model_copy(
        update={"content": [*message.content, {"type": "text", "text": text}]}
    )
