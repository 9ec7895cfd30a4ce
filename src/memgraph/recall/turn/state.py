"""What the turn graph takes, carries and returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from typing_extensions import TypedDict

from memgraph.core import intake
from memgraph.core.kinds import Mode
from memgraph.core.results import Recall, Turn
from memgraph.core.threads import reading
from memgraph.core.threads.notes import Note, Start
from memgraph.core.threads.reading import Said
from memgraph.recall.briefing import BRIEFING_TOKENS, CONTEXT_TOKENS, Present
from memgraph.recall.briefing.layout import Fitted
from memgraph.recall.options import excluded
from memgraph.recall.turn import folding
from memgraph.recall.turn.history import Place, locate
from memgraph.store.tenant import TenantStore

NO_LIMIT = 10**9
CONTEXT_SHARE = 1 / 6  # of a budget that is larger than the default
SHARE_OF_A_THREAD = 1 / 3  # the most of `max_thread_tokens` that `max_tokens` may be
SHORTEST_THREAD = 200  # tokens


class Options(TypedDict, total=False):
    """`Memory.for_turn` explains each."""

    max_tokens: int | None
    max_thread_tokens: int | None
    mode: Mode
    also: Sequence[str]
    exclude: Sequence[str]
    scope: str | None


class Input(TypedDict, total=False):
    messages: Any  # the thread so far
    user_id: str
    session_id: str | None
    options: Options


class Output(TypedDict):
    result: Turn


@dataclass(frozen=True)
class Request:
    """A turn whose arguments have been checked."""

    user_ids: list[str]  # the user first
    head: list[Any]  # the system messages with which the thread opens
    messages: list[Any]  # and the rest
    thread: list[Said]  # the same, as read
    head_tokens: int
    place: Place | None  # `None` until the user has said anything
    session_id: str | None
    scope: str | None
    exclude: list[str]
    mode: Mode
    budget: int
    is_strict: bool  # the caller has set it, so it binds even instructions and pins
    limit: int | None  # for the whole thread

    @classmethod
    def parse(cls, given: Input, store: TenantStore) -> Self:
        options = given.get("options") or {}
        asked, limit = options.get("max_tokens"), options.get("max_thread_tokens")
        usual = BRIEFING_TOKENS + CONTEXT_TOKENS
        budget = intake.count(usual if asked is None else asked, "max_tokens", least=0)
        if limit is not None:
            intake.count(limit, "max_thread_tokens", least=SHORTEST_THREAD)
            budget = min(budget, int(limit * SHARE_OF_A_THREAD))
        user_ids = [
            user.id for user in store.readers(given.get("user_id"), options.get("also", ()))
        ]
        session_id = intake.optional_identifier(given.get("session_id"), "session_id")
        scope = intake.optional_identifier(options.get("scope"), "scope")
        messages = intake.listed(given.get("messages"))
        thread = reading.read(messages)
        body = next((n for n, said in enumerate(thread) if said.role != "system"), len(thread))
        return cls(
            user_ids=user_ids,
            head=messages[:body],
            messages=messages[body:],
            thread=thread[body:],
            head_tokens=sum(folding.size(thread[:body], store.settings.token_counter)),
            place=locate(thread[body:], session_id, (user_ids, session_id, scope, budget)),
            session_id=session_id,
            scope=scope,
            exclude=excluded(options.get("exclude", ())),
            mode=options.get("mode", "hybrid"),
            budget=budget,
            is_strict=asked is not None,
            limit=limit,
        )

    @property
    def most_context(self) -> int:
        return max(CONTEXT_TOKENS, int(self.budget * CONTEXT_SHARE))

    @property
    def for_briefing(self) -> tuple[int, int]:
        """Its tokens, and those that instructions and pins may take all the same."""
        share = self.budget - min(self.most_context, self.budget // 2)
        return share, self.budget if self.is_strict else NO_LIMIT

    def for_context(self, briefing: int) -> int:
        """Beside a briefing of so many tokens."""
        least = 0 if self.is_strict else self.budget - self.for_briefing[0]
        return min(self.most_context, max(least, self.budget - briefing))

    def present(self, start: Start) -> Present:
        """What the model can see, which need not be told again."""
        seen = reading.in_prompt(folding.kept(self.thread, start.dropped))
        return Present(seen + self.exclude, self.session_id, self.scope)


class State(TypedDict, total=False):
    request: Request
    epochs: list[int]  # of each user, before anything was read
    notes: list[Note]  # of the earlier turns that are sent again; with none, it starts afresh
    told: set[str]  # the marks of all that those have
    start: Start
    present: Present
    room: int  # tokens that the layers so far have left
    query: str
    briefing: Fitted  # these two only where it starts afresh
    account: Fitted
    news: Fitted
    opening: Fitted
    found: Recall
    result: Turn
