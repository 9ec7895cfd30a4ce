"""Memory's tools for LangChain. The model never sees or sets the user or the scope."""

from typing import Any

from langchain.tools import BaseTool, ToolRuntime
from langchain_core.tools import StructuredTool, ToolException

from memgraph.core.errors import MemgraphError
from memgraph.core.records import Record
from memgraph.langchain import host, talk
from memgraph.memory import Memory, tools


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
        `memory_search`, `memory_upcoming`, `memory_remember`, `memory_add_task`,
        `memory_set_timezone`, `memory_correct`, `memory_end` and `memory_forget`. An error of
        memory's goes to the model as the tool's result, but a run with no user raises.

    Example:
        >>> agent = create_agent(model, memory_tools(memory), middleware=[MemoryMiddleware(memory)])
    """

    def agent_of(runtime: ToolRuntime[Any, Any], reads: bool) -> tools.Agent:
        state = runtime.state if isinstance(runtime.state, dict) else {}
        return tools.Agent(
            memory,
            host.find_user(user_id, runtime, earlier=state.get("memory_user")),
            host.find_scope(scope, runtime, runtime.state),
            # The function may expect a context, which a write resumed after an approval lacks.
            also=host.find_also(also, runtime) if reads else (),
            max_tokens=max_tokens,
            asked_in=[host.session_id()],
        )

    def bound(tool: tools.Tool) -> BaseTool:
        def run(runtime: ToolRuntime[Any, Any], **given: Any) -> str:
            agent = agent_of(runtime, tool.read_only)  # its errors are not for the model
            try:
                text, data = tool.call(agent, given)
            except MemgraphError as error:
                raise ToolException(str(error)) from error
            if tool.name == talk.REMEMBER and isinstance(data, Record):
                _tie_to_its_turn(agent, data, runtime.state)
            return text

        return StructuredTool(
            name=tool.name,
            description=tool.description,
            args_schema=tool.schema(),
            func=run,
            handle_tool_error=True,
        )

    return [bound(tool) for tool in tools.BESIDE_A_HOST]


def _tie_to_its_turn(agent: tools.Agent, saved: Record, state: Any) -> None:
    thread = state.get("messages", []) if isinstance(state, dict) else []
    place = talk.newest_request(thread)
    if place is not None and (request := talk.stable_id(thread[place])):
        agent.memory.conversation(user_id=agent.user).tie(saved.id, request)
