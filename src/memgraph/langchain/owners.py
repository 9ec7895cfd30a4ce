"""Whose memory holds an item of a `MemoryStore`."""

from collections.abc import Sequence
from contextlib import suppress

from langgraph.runtime import get_runtime

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.langchain import host
from memgraph.memory import Memory

USER = "{user_id}"


class Owners:
    """Applies the `owner` rule of a `MemoryStore`. `usual` owns whatever the rule does not give."""

    def __init__(self, memory: Memory, usual: str, rule: Sequence[str] | None) -> None:
        self._memory = memory
        self._usual = intake.identifier(usual, "user_id")
        self._from_run = rule == "run"
        self._lead: Sequence[str] | None = None  # the labels before the one that names the user
        if isinstance(rule, tuple | list) and rule.count(USER) == 1:
            self._lead = rule[: rule.index(USER)]
        elif rule is not None and not self._from_run:
            raise InputError(
                f"owner must be 'run', or a namespace that has the label '{USER}' once, such as "
                f"('memories', '{USER}').",
                "owner",
            )

    def of(self, namespace: Sequence[str]) -> list[str]:
        """The owner of an item there, and then whoever had it before the store had its rule."""
        if self._from_run:
            return [_user_of_the_run()]
        named = self._user_in(namespace)
        if named is None or named == self._usual:
            return [self._usual]
        return [named, self._usual]

    def under(self, prefix: Sequence[str]) -> list[str]:
        """All who may have an item whose namespace starts so."""
        stops_before_the_user = self._follows_rule(prefix) and self._user_in(prefix) is None
        return self._memory.users() if stops_before_the_user else self.of(prefix)

    def _user_in(self, namespace: Sequence[str]) -> str | None:
        if self._lead is None or not self._follows_rule(namespace):
            return None
        place = len(self._lead)
        return namespace[place] if place < len(namespace) else None

    def _follows_rule(self, labels: Sequence[str]) -> bool:
        """As far as the labels go."""
        if self._lead is None:
            return False
        pairs = zip(self._lead, labels, strict=False)
        return all(wanted in ("*", label) for wanted, label in pairs)


def _user_of_the_run() -> str:
    runtime = None
    with suppress(RuntimeError):  # outside any run, `find_user` says what is missing
        runtime = get_runtime()
    return host.find_user(None, runtime)
