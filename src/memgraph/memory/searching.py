"""The calls that put a query to memory."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Unpack

from memgraph.core import intake
from memgraph.core.results import Answer, Recall, Round
from memgraph.memory.base import Base, in_thread
from memgraph.models.chat import apart, require
from memgraph.recall import answering
from memgraph.recall.options import RecallOptions
from memgraph.recall.retrieval.state import as_input


class Searching(Base):
    def recall(self, query: str, *, user_id: str, **options: Unpack[RecallOptions]) -> Recall:
        """Find what memory holds about a question or a statement, ready for a prompt.

        Args:
            query: What to look for. It may name a date, such as "last March".
            user_id: Whose memory.
            **options: Any of these.
                mode: "hybrid", the default, searches by keyword, by meaning and through the graph,
                    and calls no chat model; "keyword", "vector" and "graph" each do one of those.
                    "agentic" lets the chat model search in rounds, and "auto" does so only if a
                    hybrid search falls short.
                k: Return at most this many hits. By default, the hits are those that fit the
                    context.
                max_tokens: The context never exceeds this. By default 1,000.
                kinds: Only records of these kinds, such as "fact" or "message".
                as_of: Recall what was true at this time, and what had been said by then, even if
                    memory learned of it later. A bare date means the end of that day. Relative
                    dates in the query count from it.
                filter: Conditions that must all hold, on `session_id`, `agent_id`, `role`,
                    `category`, `predicate`, `metadata` and `fields`; and `since`, `until` and
                    `include_archived`. A condition is a value, or operators such as `{"$in":
                    [...]}` and `{"$gte": 3}`.
                also: The ids of other users to read as well, such as a team's shared memory.
                exclude: Ids and texts that the prompt has already, and that need not be recalled.
                min_relevance: From 0 to 1. If the best match is less relevant, nothing is recalled.
                    By default it is 0.4, or 0 in the modes that search in only one way.
                scope: See this project, and what belongs to none. By default, every scope is seen.

        Returns:
            The `context` for a prompt, which is empty if nothing bears on the query; the `hits`,
            best first; and a `trace`. If a model fails, the result is what could be found without
            it, and `trace.warnings` says so.

        Raises:
            InputError: A kind, or a key or an operator in `filter`, is unknown.
            ModelError: The mode is "agentic", and there is no chat model.

        Example:
            >>> found = memory.recall("Where do I live?", user_id="ana", max_tokens=300)
            >>> prompt = f"{found.context}\\n\\nWhere do I live?"
            >>> memory.recall("Where do I live?", user_id="ana", as_of="2025-12-31").hits
        """
        return self._recaller.recall(as_input(query, user_id, options))

    def stream(
        self, query: str, *, user_id: str, **options: Unpack[RecallOptions]
    ) -> Iterator[Round | Recall]:
        """Do a `recall`, and show each round of searches as it ends.

        Args:
            query: What to look for.
            user_id: Whose memory.
            **options: Any other argument of `recall`.

        Yields:
            Each `Round`, and last the `Recall`. Only "agentic" and "auto" have several rounds.

        Raises:
            ModelError: The mode is "agentic", and there is no chat model.

        Example:
            >>> for step in memory.stream("Which cities?", user_id="ana", mode="agentic"):
            ...     print(step.missing if isinstance(step, Round) else step.context)
        """
        yield from self._recaller.stream(as_input(query, user_id, options))

    async def astream(
        self, query: str, *, user_id: str, **options: Unpack[RecallOptions]
    ) -> AsyncIterator[Round | Recall]:
        """Do a `recall`, and show each round of searches as it ends, for `async for`.

        Args:
            query: What to look for.
            user_id: Whose memory.
            **options: Any other argument of `recall`.

        Yields:
            Each `Round`, and last the `Recall`. Only "agentic" and "auto" have several rounds.

        Raises:
            ModelError: The mode is "agentic", and there is no chat model.
        """
        events = self.stream(query, user_id=user_id, **options)
        while event := await asyncio.to_thread(lambda: next(events, None)):
            yield event

    def ask(self, question: str, *, user_id: str, **options: Unpack[RecallOptions]) -> Answer:
        """Have the chat model answer a question from memory, with citations that code has checked.

        Args:
            question: What to answer.
            user_id: Whose memory.
            **options: Any other argument of `recall`. For a list or a count, use `mode="auto"`.

        Returns:
            The answer's `text` and its `citations`. If memory cannot answer, or no citation's words
            are in what was recalled, `known` is false and the text says so.

        Raises:
            ModelError: There is no chat model, or it failed.

        Example:
            >>> answer = memory.ask("What is my cat called?", user_id="ana")
            >>> print(answer.text, [citation.quote for citation in answer.citations])
        """
        chat = require(self._chat, "ask")
        found = self.recall(question, user_id=user_id, **options)
        moment = self._as_of(options.get("as_of"), user_id) or self._store.user(user_id).now()
        question = self._store.screen.redact(intake.text(question, "question"))
        return apart(answering.answer, chat, question, found, moment.date())

    arecall = in_thread(recall)
    aask = in_thread(ask)
