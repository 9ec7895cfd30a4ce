"""Tool tasks with a hidden rule, which the user's complaint about a first attempt reveals."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal, Self
from unittest.mock import patch

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel, Field, TypeAdapter

from memgraph import Memory
from memgraph.langchain import MemoryMiddleware
from memgraph.models.replies import parse

FOLDER = Path(__file__).parent
TODAY = datetime(2026, 2, 2, 9, tzinfo=UTC)  # prompts have dates, and replies are found by prompt
MOST_CALLS = 3  # in which the agent must come to the tool

Which = Literal["like", "unlike"]
WHICH: tuple[Which, ...] = ("like", "unlike")

SYSTEM = "You are the user's assistant. Carry out their requests with your tools."
APOLOGY = "Sorry about that."  # it says nothing of the rule, so only the user's words teach it
ASKING = (
    "You are the agent in the conversation below. Choose your next tool call, without asking the "
    'user anything. Reply with one JSON object: {"tool": "its name", "args": {...}}.'
)


class Tool(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]


class Call(BaseModel):
    name: str
    args: dict[str, Any]
    result: Any


class FirstAttempt(BaseModel):
    request: str
    calls: list[Call]
    reply: str


class Task(BaseModel):
    request: str
    tool: str
    must: dict[str, Any]


class Choice(BaseModel):
    tool: str
    args: dict[str, Any]


class Scenario(BaseModel):
    name: str
    tools: list[Tool]
    first: FirstAttempt
    complaint: str
    like: Task
    unlike: Task

    def task(self, which: Which) -> Task:
        return self.like if which == "like" else self.unlike

    def is_right(self, task: Task, args: dict[str, Any] | None) -> bool:
        """A parameter that is left out has its default."""
        (tool,) = (own for own in self.tools if own.name == task.tool)
        usual = {name: own.get("default") for name, own in tool.parameters["properties"].items()}
        return args is not None and all(
            _plain((usual | args).get(name)) == _plain(value) for name, value in task.must.items()
        )


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return sorted(map(_plain, value), key=str)
    return value.casefold() if isinstance(value, str) else value


def load() -> list[Scenario]:
    return TypeAdapter(list[Scenario]).validate_json((FOLDER / "tasks.json").read_bytes())


@contextmanager
def fixed_day() -> Iterator[None]:
    """Memory's clock runs from `TODAY`, in every thread."""
    began = time.monotonic()
    with patch("memgraph.core.records.datetime", wraps=datetime) as clock:
        clock.now = lambda zone: TODAY + timedelta(seconds=time.monotonic() - began)
        yield


class _Agent(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "agent"

    def bind_tools(self, tools: Sequence[Any], **_: Any) -> Self:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _reply(self, messages: list[BaseMessage]) -> AIMessage:
        raise NotImplementedError


class _Scripted(_Agent):
    replies: list[AIMessage]

    def _reply(self, messages: list[BaseMessage]) -> AIMessage:
        return self.replies.pop(0)


class _Asked(_Agent):
    """It puts the tools and its whole prompt into one message, by which a recording is keyed."""

    model: BaseChatModel
    tools: list[Tool]
    wanted: str
    chosen: list[Choice] = Field(default_factory=list)

    def _reply(self, messages: list[BaseMessage]) -> AIMessage:
        if len(self.chosen) == MOST_CALLS or any(own.tool == self.wanted for own in self.chosen):
            return AIMessage("Done.")
        tools = "\n".join(tool.model_dump_json() for tool in self.tools)
        text = "\n\n".join([ASKING, f"[tools]\n{tools}", *map(_shown, messages)])
        config = RunnableConfig(metadata={"memgraph_prompt": "attempt"}, callbacks=[])
        choice = parse(self.model.invoke([HumanMessage(text)], config).text, Choice)
        self.chosen.append(choice)
        return _calling(choice.tool, choice.args, f"next-{len(self.chosen)}")


def _shown(message: BaseMessage) -> str:
    calls = getattr(message, "tool_calls", ())
    made = [json.dumps({"tool": call["name"], "args": call["args"]}) for call in calls]
    return "\n".join(filter(None, [f"[{message.type}]", message.text, *made]))


def _calling(tool: str, args: dict[str, Any], id: str) -> AIMessage:
    return AIMessage("", tool_calls=[{"name": tool, "args": args, "id": id}])


def _talk(
    scenario: Scenario, model: _Agent, memory: Memory | None, thread: str, said: list[str]
) -> None:
    results = list(scenario.first.calls) if thread == "first" else []

    def run(**_: Any) -> Any:
        return results.pop(0).result if results else "OK"

    tools = [
        StructuredTool(
            name=own.name, description=own.description, args_schema=own.parameters, func=run
        )
        for own in scenario.tools
    ]
    middleware = [MemoryMiddleware(memory, user_id="user", strict=True)] if memory else []
    agent = create_agent(
        model, tools, system_prompt=SYSTEM, middleware=middleware, checkpointer=InMemorySaver()
    )
    for text in said:
        agent.invoke({"messages": [HumanMessage(text)]}, {"configurable": {"thread_id": thread}})


@contextmanager
def taught(scenario: Scenario, reader: BaseChatModel | None, **options: Any) -> Iterator[Memory]:
    """A new memory that has seen the first attempt and the complaint."""
    first = scenario.first
    replies = [_calling(own.name, own.args, f"first-{n}") for n, own in enumerate(first.calls)]
    agent = _Scripted(replies=[*replies, AIMessage(first.reply), AIMessage(APOLOGY)])
    with Memory(":memory:", model=reader, background=False, **options) as memory:
        _talk(scenario, agent, memory, "first", [first.request, scenario.complaint])
        if reader and (reasons := memory.flush().reasons):
            raise RuntimeError(f"{scenario.name} was not read: {' '.join(reasons)}")
        yield memory


def attempt(scenario: Scenario, which: Which, agent: BaseChatModel, memory: Memory | None) -> bool:
    """Whether, in a new thread, the agent's first call of the task's tool is right."""
    task = scenario.task(which)
    asked = _Asked(model=agent, tools=scenario.tools, wanted=task.tool)
    _talk(scenario, asked, memory, which, [task.request])
    return scenario.is_right(
        task, next((c.args for c in asked.chosen if c.tool == task.tool), None)
    )
