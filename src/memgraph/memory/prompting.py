"""The calls that give a host what to put before its model."""

from collections.abc import Iterable
from typing import Any

from memgraph.core import intake
from memgraph.core.kinds import Mode
from memgraph.core.results import Turn
from memgraph.memory.base import in_thread
from memgraph.memory.searching import Searching
from memgraph.recall import briefing
from memgraph.recall.briefing import Present
from memgraph.recall.options import excluded
from memgraph.recall.turn import steps


class Prompting(Searching):
    def for_turn(
        self,
        messages: Any,
        *,
        user_id: str,
        session_id: str | None = None,
        max_tokens: int = 1000,
        mode: Mode = "hybrid",
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
        scope: str | None = None,
    ) -> Turn:
        """Get all that a host puts before its model for one turn. It stores nothing: `add` does.

        Args:
            messages: The thread so far, ending in the user's message, in any form that `add` takes.
                Nothing that it has is recalled again.
            user_id: Whose memory.
            session_id: The thread's id, which tells it from the last conversation.
            max_tokens: For the briefing and the context together. The briefing takes up to half,
                and more only for instructions and pinned memories.
            mode: How to search, as in `recall`.
            also: The ids of other users to read as well, such as a team's shared memory.
            exclude: Ids and texts of anything else that the prompt has.
            scope: The project that the thread belongs to. Other projects' memories are left out.

        Returns:
            The `briefing` for the system message, and the `context` for the newest user message.
            If an instruction or a pinned memory did not fit, `trace.warnings` says so.

        Raises:
            ModelError: The mode is "agentic", and there is no chat model.

        Example:
            >>> turn = memory.for_turn(messages, user_id="ana")
            >>> system = f"{own_prompt}\\n\\n{turn.briefing}"
            >>> request = f"{messages[-1]['content']}\\n\\n{turn.context}"
        """
        options = {
            "max_tokens": max_tokens,
            "mode": mode,
            "also": also,
            "exclude": exclude,
            "scope": scope,
        }
        given = steps.Input(
            messages=messages, user_id=user_id, session_id=session_id, options=options
        )
        return steps.for_turn(given, self._recaller)

    def briefing(
        self,
        *,
        user_id: str,
        task: str | None = None,
        max_tokens: int = 500,
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
        scope: str | None = None,
    ) -> str:
        """Get the opening context of a conversation, for a host that asks only once.

        A host that calls on every turn should use `for_turn`, which keeps the stable part apart.

        Args:
            user_id: Whose memory.
            task: What the agent is about to do. The skills that fit it are added.
            max_tokens: The text never exceeds this. Instructions and pinned memories go in first.
            also: The ids of other users whose instructions, pinned memories and skills count too.
            exclude: Ids and texts that the prompt has already.
            scope: The project that the conversation belongs to. Other projects are left out.

        Returns:
            One text with the instructions, the pinned memories, the profile, what is due, where
            the last conversation stopped, and the skills. It is empty if there is nothing to tell.
        """
        intake.count(max_tokens, "max_tokens", least=0)
        users = self._store.readers(user_id, also)
        if task:
            task = self._store.screen.redact(intake.text(task, "task"))
        present = Present(excluded(exclude), scope=self._scope(scope))
        return briefing.briefing(users, task, max_tokens, present)

    afor_turn = in_thread(for_turn)
    abriefing = in_thread(briefing)
