"""Tools with which an agent manages memory itself. The model never sees or sets the user."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

from langchain.tools import BaseTool, ToolRuntime, tool
from langchain_core.tools import ToolException

from memgraph.errors import MemgraphError
from memgraph.langchain import host
from memgraph.memory import Memory
from memgraph.search import rendering


def memory_tools(
    memory: Memory, *, user_id: host.UserId = None, also: Sequence[str] = (), max_tokens: int = 1000
) -> list[BaseTool]:
    def user(runtime: ToolRuntime[Any, Any]) -> str:
        state = runtime.state if isinstance(runtime.state, dict) else {}
        return host.find_user(user_id, runtime, earlier=state.get("memory_user"))

    def memory_search(query: str, runtime: ToolRuntime[Any, Any]) -> str:
        """Search memory of the user and of past conversations. Each hit ends in its id."""
        hits = memory.recall(query, user_id=user(runtime), also=also, max_tokens=max_tokens).hits
        return rendering.render_with_ids(hits) or "Nothing in memory bears on that."

    def memory_remember(text: str, runtime: ToolRuntime[Any, Any]) -> str:
        """Save one lasting fact that the user stated, as a sentence that makes sense alone."""
        return f"Saved, with the id {memory.remember(text, user_id=user(runtime)).id}."

    def memory_correct(id: str, text: str, runtime: ToolRuntime[Any, Any]) -> str:
        """Replace the wording of a wrong memory. Get its id from memory_search."""
        return f"Corrected. The new id is {memory.correct(id, text, user_id=user(runtime)).id}."

    def memory_forget(ids: list[str], runtime: ToolRuntime[Any, Any]) -> str:
        """Erase memories for good, only when the user asks. Get their ids from memory_search."""
        if not memory.forget(user_id=user(runtime), ids=ids).erased:
            raise ToolException("There is no memory with any of those ids. Search first.")
        return "Erased."

    def as_tool(function: Callable[..., str]) -> BaseTool:
        @wraps(function)
        def run(runtime: ToolRuntime[Any, Any], **arguments: Any) -> str:
            user(runtime)  # a missing user is the developer's error, and not one for the model
            try:
                return function(runtime=runtime, **arguments)
            except MemgraphError as error:
                raise ToolException(str(error)) from error

        made = tool(run)
        made.handle_tool_error = True
        return made

    return [
        as_tool(memory_search),
        as_tool(memory_remember),
        as_tool(memory_correct),
        as_tool(memory_forget),
    ]
