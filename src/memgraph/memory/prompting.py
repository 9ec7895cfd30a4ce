"""The calls that give a host what to put before its model."""

from collections.abc import Iterable
from typing import Any

from memgraph.core import intake
from memgraph.core.kinds import Mode
from memgraph.core.results import Turn
from memgraph.memory.base import in_thread
from memgraph.memory.hosting import Hosting
from memgraph.memory.searching import Searching
from memgraph.recall import briefing
from memgraph.recall.briefing import Present
from memgraph.recall.options import excluded
from memgraph.recall.turn.state import NO_LIMIT, Options


class Prompting(Searching, Hosting):
    def for_turn(
        self,
        messages: Any,
        *,
        user_id: str,
        session_id: str | None = None,
        max_tokens: int | None = None,
        max_thread_tokens: int | None = None,
        mode: Mode = "hybrid",
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
        scope: str | None = None,
    ) -> Turn:
        """Get a thread as its model should get it, with memory in place. `add` stores the talk.

        What earlier turns were told comes again unchanged, so the prompt only grows. If the thread
        has been edited or rewound, what it has left behind is withdrawn first.

        Args:
            messages: The thread so far, in any form that `add` takes. Nothing that it has is
                recalled again, so pass just what the model will see.
            user_id: Whose memory.
            session_id: The thread's id.
            max_tokens: For the briefing and one turn's context together. By default 6,000, of
                which at most 1,000 are new in a turn, and no instruction or pin is ever cut.
            max_thread_tokens: Past this, the oldest turns give way to memory's account of them.
            mode: How to search, as in `recall`.
            also: The ids of other users to read as well, such as a team's shared memory.
            exclude: Ids and texts of anything else that the prompt has, or an earlier `Turn.told`.
            scope: The project that the thread belongs to. Other projects' memories are left out.

        Returns:
            The `messages` to send. The briefing is in the system message that they open with, or
            else in the user's first. `trace.warnings` says if an instruction or a pin did not fit.

        Raises:
            ModelError: The mode is "agentic", and there is no chat model.

        Example:
            >>> turn = memory.for_turn(thread, user_id="ana", session_id="s1")
            >>> reply = client.chat.completions.create(model=name, messages=turn.messages)
        """
        conversation = self.conversation(user_id=user_id, session_id=session_id, scope=scope)
        conversation.follow(messages := intake.listed(messages))
        options = Options(
            max_tokens=max_tokens,
            max_thread_tokens=max_thread_tokens,
            mode=mode,
            also=intake.several(also),
            exclude=intake.several(exclude),
        )
        return conversation.turn(messages, options)

    def briefing(
        self,
        *,
        user_id: str,
        task: str | None = None,
        max_tokens: int | None = None,
        also: Iterable[str] = (),
        exclude: Iterable[str] = (),
        scope: str | None = None,
    ) -> str:
        """Get the opening context of a conversation, for a host that asks only once.

        A host that calls on every turn should use `for_turn`, which keeps the stable part apart.

        Args:
            user_id: Whose memory.
            task: What the agent is about to do. The skills that fit it are added.
            max_tokens: The text never exceeds this. By default it takes up to 5,000, and more only
                for instructions and pinned memories, which go in first.
            also: The ids of other users whose instructions, pinned memories and skills count too.
            exclude: Ids and texts that the prompt has already.
            scope: The project that the conversation belongs to. Other projects are left out.

        Returns:
            One text with the instructions, the pinned memories, the profile, today's date, what is
            overdue or due, the history, where the last conversation stopped, and the skills.
        """
        budget, limit = briefing.BRIEFING_TOKENS, NO_LIMIT
        if max_tokens is not None:
            budget = limit = intake.count(max_tokens, "max_tokens", least=0)
        users = self._store.readers(user_id, also)
        if task:
            task = self._store.screen.redact(intake.text(task, "task"))
        present = Present(excluded(exclude), scope=self._scope(scope))
        return briefing.briefing(users, task, budget, limit, present).text

    afor_turn = in_thread(for_turn)
    abriefing = in_thread(briefing)
