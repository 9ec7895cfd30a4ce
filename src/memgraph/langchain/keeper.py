"""What the middleware and `with_memory` both do, before a model's call and after it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableLambda

from memgraph.core.errors import describe
from memgraph.core.intake.talk import is_own_tool
from memgraph.core.kinds import Mode
from memgraph.core.results import Turn
from memgraph.core.threads.editing import without_thinking
from memgraph.langchain import host, talk
from memgraph.langchain.witness import RunWitness
from memgraph.memory import Memory
from memgraph.memory.conversation import Conversation
from memgraph.models.windows import window_of
from memgraph.recall.turn.state import Options

logger = logging.getLogger("memgraph")
T = TypeVar("T")

WINDOW_SHARE = 0.75  # of a model's window, for the thread; the rest is for tools and for miscounts
UNAIDED = "memgraph_unaided"  # in a reply's metadata: memory was missing from its prompt


class Prompt(NamedTuple):
    messages: list[BaseMessage]
    has_memory: bool

    def answered_by(self, reply: T) -> T:
        """Mark a reply whose thinking is bound to a prompt that will not be sent again.

        The mark goes with the reply, since the store that could have noted it has just failed.
        """
        if not self.has_memory and isinstance(reply, AIMessage):
            reply.response_metadata[UNAIDED] = True
        return reply


class Caller(NamedTuple):
    user: str
    scope: str | None
    via: str  # the part of the graph
    can_erase: bool = False  # its model has the tool for that


@dataclass(frozen=True)
class Keeper:
    """The fields are the options of `MemoryMiddleware`."""

    memory: Memory
    user_id: host.UserId = None
    agent_id: str | None = None
    max_tokens: int | None = None
    max_thread_tokens: int | None = None
    mode: Mode = "hybrid"
    also: host.Also = ()
    scope: host.Scope = None
    learn: bool = True
    strict: bool = False

    def hear(self, caller: Caller, thread: Sequence[BaseMessage], awaits_reply: bool) -> None:
        """Store what is new in the thread, and withdraw what it has left behind."""
        with self._guarded("store the turn"):
            self._conversation(caller).hear(
                thread,
                awaits_reply=awaits_reply,
                # An agent that can erase has to find what it is asked to, so that is not hidden.
                listen=not caller.can_erase,
                convert=partial(talk.storable, via=caller.via),
                witness=RunWitness(),
                agent_id=self.agent_id,
            )

    def prompt(
        self, caller: Caller, seen: Sequence[BaseMessage], also: Sequence[str], model: object
    ) -> Prompt:
        """The messages that the model would see, with memory in place."""
        given = [without_thinking(own) if UNAIDED in own.response_metadata else own for own in seen]
        if not (given and isinstance(given[0], SystemMessage)):
            given.insert(0, SystemMessage(""))
        limit = self.max_thread_tokens or _window_of(model)
        options = Options(
            max_tokens=self.max_tokens, max_thread_tokens=limit, mode=self.mode, also=also
        )
        with self._guarded("recall"):
            system, *thread = _traced(self._conversation(caller), given, options).messages
            return Prompt([system, *thread] if system.content else thread, has_memory=True)
        # Earlier thinking was bound to what memory had put in.
        return Prompt(list(map(without_thinking, seen)), has_memory=False)

    def finish(self, caller: Caller, turn: Sequence[BaseMessage]) -> None:
        """After the last reply. `turn` has the messages from the user's request on."""
        if caller.can_erase and not any(message.name == talk.FORGET for message in turn):
            with self._guarded("hide what was to be forgotten"):  # the agent has not acted on it
                self._conversation(caller).listen(list(filter(None, map(talk.stable_id, turn))))
        used = [own for own in turn if isinstance(own, ToolMessage) and not is_own_tool(own.name)]
        # The case of an erasure would bring the erased words back.
        if self.learn and used and not talk.erased_something(turn):
            with self._guarded("record the case"):
                self._record_case(caller, turn, used)

    def _record_case(
        self, caller: Caller, turn: Sequence[BaseMessage], used: Sequence[BaseMessage]
    ) -> None:
        ids = list(filter(None, map(talk.stable_id, [turn[0], *used])))
        if self._conversation(caller).has_case(ids):  # another node has replied in this turn
            return
        self.memory.add_case(
            # With the ids under which they were stored, so that the case cites them.
            [own.model_copy(update={"id": talk.stable_id(own)}) for own in turn],
            user_id=caller.user,
            agent_id=self.agent_id,
            session_id=host.session_id(),
            scope=caller.scope,
        )

    def _conversation(self, caller: Caller) -> Conversation:
        return self.memory.conversation(
            user_id=caller.user, session_id=host.session_id(), scope=caller.scope
        )

    @contextmanager
    def _guarded(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # an agent without memory is better than none
            if self.strict:
                raise
            logger.warning("Memory could not %s, and the agent goes on: %s", doing, describe(error))


def _window_of(model: object) -> int | None:
    window = window_of(getattr(model, "inner", model))
    return int(window * WINDOW_SHARE) if window else None


def _traced(conversation: Conversation, messages: list[BaseMessage], options: Options) -> Turn:
    """The turn, as a run in LangChain's tracing."""
    turns: list[Turn] = []

    def recall(_: object) -> dict[str, Any]:
        """What this returns is what the tracing shows, so the whole turn leaves by `turns`."""
        turns.append(turn := conversation.turn(messages, options))
        return {"briefing": turn.briefing, "context": turn.context, "trace": turn.trace}

    RunnableLambda(recall, name="memgraph.for_turn").invoke(options)
    return turns[0]
