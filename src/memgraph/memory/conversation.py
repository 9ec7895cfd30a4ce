"""One thread of one user, for a host that passes all of it on every turn."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from cachetools import LRUCache

from memgraph.core import forks, intake
from memgraph.core.errors import InputError
from memgraph.core.payloads import Details
from memgraph.core.results import Turn
from memgraph.core.threads import reading
from memgraph.recall.recaller import Recaller
from memgraph.recall.turn import steps
from memgraph.recall.turn.state import Input, Options
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import adding, hiding
from memgraph.write.threads.following import Followed, Witness, follow

THREADS = 4096  # whose progress is kept
OVERLAP = 6  # messages that were compared before, by which the store finds its place again

Convert = Callable[[Sequence[Any]], Sequence[Any]]


class Progress:
    """How much of each thread has been compared with the store. It only saves work."""

    def __init__(self) -> None:
        self._known: LRUCache[object, tuple[int, int]] = LRUCache(THREADS)  # a length and a hash
        self._lock = forks.Lock()

    def of(self, thread: object, texts: tuple[str, ...]) -> int:
        with self._lock:
            length, known = self._known.get(thread, (0, 0))
        return length if hash(texts[:length]) == known else 0

    def note(self, thread: object, texts: tuple[str, ...]) -> None:
        with self._lock:
            self._known[thread] = len(texts), hash(texts)


@dataclass(frozen=True)
class Conversation:
    _user: UserStore
    _recaller: Recaller
    _progress: Progress
    session_id: str | None
    scope: str | None

    def turn(self, messages: Any, options: Options) -> Turn:
        """`Memory.for_turn`, for the messages that the model will see."""
        given = Input(
            messages=messages,
            user_id=self._user.id,
            session_id=self.session_id,
            options=options | Options(scope=self.scope),
        )
        return steps.for_turn(given, self._recaller)

    def follow(self, messages: Any) -> None:
        """Withdraw what the thread has left behind, and store nothing."""
        if self.session_id:
            with suppress(InputError):  # what could not be stored shows no branch
                self._compare(
                    intake.listed(messages), lambda followed: None, "follow", awaits_reply=True
                )

    def hear(
        self,
        messages: Sequence[Any],
        *,
        awaits_reply: bool,
        listen: bool = True,
        convert: Convert = list,
        witness: Witness | None = None,
        **shared: Any,
    ) -> None:
        """Follow the thread, and store what is new in it. Its old messages may have new ids.

        Args:
            messages: The whole thread.
            awaits_reply: A model is about to get it.
            listen: Hide at once what a plain request to forget names.
            convert: Gives some of its messages as they are to be stored.
            witness: Asked what the messages do not show.
            **shared: More fields for every message.
        """

        def store(followed: Followed) -> None:
            new = witness.credited(followed.new, followed.earlier) if witness else followed.new
            adding.store(self._user, [own for own in new if own.role != "system"], listen)

        self._compare(messages, store, "hear", awaits_reply, convert, witness, **shared)

    def listen(self, ids: Collection[str]) -> None:
        """Hide what those stored messages plainly ask to be forgotten."""
        hiding.hear(self._user, self._user.get(ids), listen=True)

    def has_case(self, ids: Collection[str]) -> bool:
        """Whether a case has been recorded of a task with all those messages."""
        cases = (own for own in self._user.memories() if own.kind == "case")
        return any(
            own.session_id == self.session_id and set(ids) <= set(own.sources) for own in cases
        )

    def tie(self, memory_id: str, message_id: str) -> None:
        """Let what an agent has just saved be withdrawn with the message that led to it."""

        def plan() -> Changes:
            saved = [own.model_copy(deep=True) for own in self._user.get([memory_id])]
            for own in saved:
                calls = [id for id in own.sources if id.startswith("call:")][-1:]
                Details(own).called_in = {
                    **dict.fromkeys(calls, message_id),
                    **Details(own).called_in,
                }
            return Changes(updated=saved)

        self._user.change(plan)

    def _compare(
        self,
        messages: Sequence[Any],
        then: Callable[[Followed], None],
        purpose: str,
        awaits_reply: bool,
        convert: Convert = list,
        witness: Witness | None = None,
        **shared: Any,
    ) -> None:
        """Only the thread's end if that tells enough, so that a turn's cost does not grow."""
        texts = reading.outline(messages)
        thread = purpose, self._user.owner, self.session_id, self.scope, hash(texts[:2])
        shared |= {"session_id": self.session_id, "scope": self.scope}
        for start in dict.fromkeys([max(0, self._progress.of(thread, texts) - OVERLAP), 0]):
            sent = adding.checked(self._user, convert(messages[start:]), cut=intake.ROLES, **shared)
            sent = replace(
                sent,
                ids_may_change=True,
                awaits_reply=awaits_reply,
                is_an_end=start > 0,
                witness=witness,
            )
            if followed := follow(self._user, sent):
                then(followed)
                self._progress.note(thread, texts)
                return
