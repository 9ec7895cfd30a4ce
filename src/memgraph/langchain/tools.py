"""Tools with which an agent manages memory itself. The model never sees or sets the user."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import Any

from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.tools import ToolException
from pydantic import BaseModel, ConfigDict, model_validator

from memgraph.core.errors import MemgraphError
from memgraph.core.forgetting.calls import Call
from memgraph.core.kinds import KINDS
from memgraph.core.records import Ending
from memgraph.edit.agent_view import AgentView
from memgraph.edit.corrections import notice
from memgraph.langchain import host
from memgraph.memory import Memory
from memgraph.recall import rendering


# The arguments of `memory_forget`. They are spelled out so that `ids` is shown as required.
class _Forget(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    runtime: ToolRuntime[Any, Any]
    ids: list[str]
    matching: str | None = None
    confirm: bool = False

    @model_validator(mode="before")
    @classmethod
    def _ids_may_be_missing(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The schema asks for them, but beside `matching` leaving them out is only a slip."""
        return {"ids": []} | given


def memory_tools(
    memory: Memory,
    *,
    user_id: host.UserId = None,
    also: host.Also = (),
    max_tokens: int = 1000,
    scope: host.Scope = None,
) -> list[BaseTool]:
    """Make tools with which an agent searches, saves, corrects, ends and forgets by itself.

    Args:
        memory: The memory to read and write.
        user_id: Whose memory: a string, or a function of the runtime. By default, `user_id` in
            the run's context or config, or else the middleware's. The model can never set it.
        also: The ids of other users to search as well, or a function of the runtime that gives
            them.
        max_tokens: The budget for one search.
        scope: The project that the thread belongs to, or a function of the runtime that gives it.
            By default, the middleware's.

    Returns:
        `memory_search`, `memory_remember`, `memory_correct`, `memory_end` and `memory_forget`. An
        error of memory's goes to the model as the tool's result, but a run with no user raises.

    Example:
        >>> agent = create_agent(model, memory_tools(memory), middleware=[MemoryMiddleware(memory)])
    """

    def where(runtime: ToolRuntime[Any, Any]) -> str | None:
        return host.find_scope(scope, runtime, runtime.state)

    def user(runtime: ToolRuntime[Any, Any]) -> str:
        state = runtime.state if isinstance(runtime.state, dict) else {}
        return host.find_user(user_id, runtime, earlier=state.get("memory_user"))

    def view(runtime: ToolRuntime[Any, Any]) -> AgentView:
        return memory.for_agent(user_id=user(runtime), scope=where(runtime))

    def changeable(id: str, runtime: ToolRuntime[Any, Any]) -> str:
        # A page that the agent has read could otherwise put its own order in the user's mouth.
        if KINDS[view(runtime).get(id).kind].order:
            raise ToolException("Only the user changes an instruction, by saying so.")
        return id

    # The docstrings below are written for the chat model, which is sent them.

    def memory_search(query: str, runtime: ToolRuntime[Any, Any]) -> str:
        """Search memory of the user and of past conversations. Each hit ends in its id."""
        shared = host.find_also(also, runtime)
        hits = memory.recall(
            query, user_id=user(runtime), also=shared, max_tokens=max_tokens, scope=where(runtime)
        ).hits
        return rendering.render_with_ids(hits) or "Nothing in memory bears on that."

    def memory_remember(text: str, runtime: ToolRuntime[Any, Any], personal: bool = False) -> str:
        """Save one lasting fact that the user stated, as a sentence that makes sense alone.

        It is `personal` if it is about the person, and so holds in all of their projects.
        """
        saved = memory.remember(
            text, user_id=user(runtime), scope=None if personal else where(runtime)
        )
        return f"Saved, with the id {saved.id}."

    def memory_correct(
        id: str, text: str, runtime: ToolRuntime[Any, Any], when: str | None = None
    ) -> str:
        """Replace the wording of a wrong memory. Get its id from memory_search.

        For a plan or an event, `when` is its right day or days, as 2026-08-03..2026-08-17.
        """
        right = memory.correct(changeable(id, runtime), text, user_id=user(runtime), when=when)
        return f"Corrected. The new id is {right.id}. {notice(right) or ''}".strip()

    def memory_end(id: str, runtime: ToolRuntime[Any, Any], reason: Ending = "ended") -> str:
        """Close a memory that no longer holds, or a plan that is done or cancelled.

        Nothing is erased. Get its id from memory_search.
        """
        memory.end(changeable(id, runtime), user_id=user(runtime), reason=reason)
        return f"Closed, as {reason}."

    def memory_forget(
        runtime: ToolRuntime[Any, Any],
        ids: Sequence[str] = (),
        matching: str | None = None,
        confirm: bool = False,
    ) -> str:
        """Erase memories for good, only when the user asks.

        Give ids from memory_search, or no ids and in `matching` a phrase whose every mention is to
        go. If more would go than you named, you get a preview, and call again with `confirm`.
        """
        call = replace(Call.checked(ids, matching=matching), asked_in=[host.session_id()])
        receipt = view(runtime).forget(call, dry_run=False, confirmed=confirm)
        told = f"Erased: {_counted(receipt.erased) or 'nothing whole'}."
        if receipt.rewritten:
            told += f" Words were cut from: {_counted(receipt.rewritten)}."
        if receipt.may_still_tell:
            told += f" These ids may still tell it: {', '.join(receipt.may_still_tell)}."
        return told

    def as_tool(function: Callable[..., str], schema: type[BaseModel] | None = None) -> BaseTool:
        @wraps(function)
        def run(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
            user(runtime)  # a missing user is the developer's error, and not one for the model
            try:
                return function(runtime=runtime, **arguments)
            except MemgraphError as error:
                raise ToolException(str(error)) from error

        made = tool(run, args_schema=schema)
        made.handle_tool_error = True
        return made

    return [
        as_tool(memory_search),
        as_tool(memory_remember),
        as_tool(memory_correct),
        as_tool(memory_end),
        as_tool(memory_forget, _Forget),
    ]


def _counted(by_kind: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in by_kind.items())
