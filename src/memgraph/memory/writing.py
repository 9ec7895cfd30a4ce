"""The calls that add to memory."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from functools import partial
from typing import Any

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.kinds import Category, OnConflict
from memgraph.core.records import Record
from memgraph.memory.base import Base, in_thread
from memgraph.store.protocol import Changes
from memgraph.write import adding, learning
from memgraph.write.extraction import timing
from memgraph.write.learning import cases


class Writing(Base):
    def add(
        self,
        messages: Any,
        *,
        user_id: str,
        session_id: str | None = None,
        agent_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: Time | None = None,
        ttl: timedelta | float | None = None,
        scope: str | None = None,
    ) -> list[Record]:
        """Store what was said, without waiting for a model. The next `recall` finds it.

        Memories are drawn from it later, once the conversation pauses, or at `flush`. A history
        that is sent again, with or without ids, stores only what is new in it. If it shows an edit
        or a regenerated reply, the messages that it has left behind are withdrawn.

        Args:
            messages: One message or a list. A string is a message from the user. A dict has `role`
                and `content`, and may have `name`, `id`, `timestamp`, `metadata`, and
                `replaces`, the id of the message from which the thread was edited. The messages
                of LangChain, OpenAI (chat, Responses and Agents), Anthropic, Gemini, Pydantic AI
                and the Vercel AI SDK are read too, as objects or as dicts, with their tool calls.
            user_id: Whose memory.
            session_id: The conversation that they belong to.
            agent_id: The agent that took part, for filters.
            metadata: JSON values to store with each message, for filters.
            timestamp: When they were said, for those that give no time. By default, now.
            ttl: How long after its timestamp each one expires, as a `timedelta` or in seconds.
            scope: The project that they belong to. So do the memories made from them, except for
                those about the person, which hold everywhere.

        Returns:
            Each message as it is stored, with its secrets redacted. One that has no text, that the
            `content_filter` refuses, or that `forget` has erased before, is left out.

        Raises:
            InputError: A message has no role or content, or is too long. None was stored.

        Example:
            >>> thread = [{"role": "user", "content": "I moved to Chengdu."}]
            >>> memory.add(thread, user_id="ana", session_id="s1")
        """
        user = self._store.user(user_id)
        sent = adding.checked(
            user,
            messages,
            ttl,
            session_id=session_id,
            agent_id=agent_id,
            metadata=metadata,
            timestamp=timestamp,
            scope=scope,
        )
        return adding.add(user, sent)

    def remember(
        self,
        text: str,
        *,
        user_id: str,
        kind: str = "fact",
        category: Category | None = None,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        timestamp: Time | None = None,
        due: Time | None = None,
        repeats: str | None = None,
        ttl: timedelta | float | None = None,
        on_conflict: OnConflict | None = None,
        metadata: Mapping[str, Any] | None = None,
        pinned: bool = False,
        scope: str | None = None,
    ) -> Record:
        """Store one memory now, in your own words.

        It is compared with what memory holds, by the chat model if there is one. Use it also for
        something that has changed; for something that was never true, use `correct`.

        Args:
            text: One statement that makes sense alone.
            user_id: Whose memory.
            kind: "fact"; "instruction", for how the user wants the agent to behave, which is in
                every briefing; "state", for a passing condition; "event"; "foresight", for a plan;
                "task", which is open until it is ended; "episode"; or "note".
            category: What sort of fact it is. That decides how soon it fades in ranking.
            subject: Who or what it is about. With the next two it is a triple, which is an edge of
                the knowledge graph.
            predicate: The relation, such as "lives_in".
            object: What the relation points to.
            timestamp: When it became true. By default, now.
            due: The day of a task or a plan, or its days, as "2026-08-03..2026-08-17".
            repeats: An iCalendar rule, such as "FREQ=WEEKLY;BYDAY=MO", for a task, a plan or a
                fact such as a birthday. It counts from `due`, or else from `timestamp`.
            ttl: How long after `timestamp` it expires, as a `timedelta` or in seconds. Without
                one, a state and a plan pass as extracted ones do.
            on_conflict: If it contradicts a memory, "supersede" closes the earlier of the two,
                "keep_both" marks them as disputed, and "reject" closes the new one. By default,
                the setting of that name decides.
            metadata: JSON values to store with it, for filters.
            pinned: Put it in every briefing, as for an allergy.
            scope: The project in which it holds. It can then repeat or replace only what is there.

        Returns:
            The record that stands for it. For a repeat that is the earlier record, with one more
            source. One that was rejected comes back closed, with `reason="rejected"`.

        Raises:
            InputError: The text is empty, the kind is not one of these, a triple lacks a part,
                or `due` or `repeats` is unreadable or does not go with the kind.
            ContentRefusedError: The `content_filter` refused the text.

        Example:
            >>> memory.remember("Ana is allergic to peanuts.", user_id="ana", pinned=True)
            >>> memory.remember("Answer in bullet points.", user_id="ana", kind="instruction")
            >>> memory.remember("Send the report.", user_id="ana", kind="task", due="2026-06-03")
        """
        policy = intake.choice(on_conflict or self.settings.on_conflict, OnConflict, "on_conflict")
        user = self._store.user(user_id)
        zone = user.zone()
        record = intake.explicit(
            text,
            zone,
            triple=(subject, predicate, object),
            timestamp=timestamp,
            ttl=ttl,
            user_id=user.id,
            kind=kind,
            category=category,
            pinned=pinned,
            scope=self._scope(scope),
            metadata=intake.metadata(metadata),
        )
        timing.schedule(record, intake.due(due, zone), repeats)
        record = self._store.screen.record(record)
        return self._handlers.ingester(self._store.tenant).consolidate(user, record, policy)

    def add_case(
        self,
        messages: Iterable[Any],
        *,
        user_id: str,
        agent_id: str | None = None,
        session_id: str | None = None,
        outcome: str | bool | None = None,
        feedback: str | None = None,
        scope: str | None = None,
    ) -> Record:
        """Record a finished task as a case. Cases that are alike grow into a skill.

        Args:
            messages: The task's messages, in any form that `add` takes: the user's request, and
                the tool calls with their results. They are not stored as messages.
            user_id: Whose memory.
            agent_id: The agent that did the task.
            session_id: The conversation in which it was done.
            outcome: "success" or `True`, "partial", "failure" or `False`, or free text. Left out,
                it is "failure" if the last tool call failed, and otherwise "unknown".
            feedback: What the user said of the result.
            scope: The project that it belongs to.

        Returns:
            The case, with its steps and outcome in `details`.

        Raises:
            InputError: `messages` is not a list, or has no message from the user.
        """
        user = self._store.user(user_id)
        case = cases.build(
            messages,
            user.zone(),
            partial(self._store.screen.text, user_id=user.id),
            user_id=user.id,
            agent_id=intake.optional_identifier(agent_id, "agent_id"),
            session_id=intake.optional_identifier(session_id, "session_id"),
            scope=self._scope(scope),
        )
        case = cases.graded(case, self._screened(outcome, user), self._screened(feedback, user))
        user.commit(Changes([case], follow_up="learn"))
        return case

    def revise_case(
        self,
        id: str,
        *,
        user_id: str,
        outcome: str | bool | None = None,
        feedback: str | None = None,
    ) -> Record:
        """Add later feedback to a case. The skill that was learned from it is updated too.

        Args:
            id: The id of any version of the case.
            user_id: Whose case it is.
            outcome: How it really went, as `add_case` takes that.
            feedback: What the user said of the result. It is added to any earlier feedback.

        Returns:
            The new version of the case. The earlier one stays in its history.

        Raises:
            NotFoundError: The user has no such case.
        """
        user = self._store.user(user_id)
        outcome, feedback = self._screened(outcome, user), self._screened(feedback, user)
        return learning.revise(user, id, outcome, feedback)

    aadd = in_thread(add)
    aremember = in_thread(remember)
    aadd_case = in_thread(add_case)
    arevise_case = in_thread(revise_case)
