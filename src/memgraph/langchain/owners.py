"""Whose memory holds an item of a `MemoryStore`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from langgraph.runtime import get_runtime

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record, close, now
from memgraph.core.results import Counts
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

    def of(self, namespace: Sequence[str]) -> str:
        if self._from_run:
            return _user_of_the_run()
        named = self._user_in(namespace)
        return self._usual if named is None else named

    def under(self, prefix: Sequence[str]) -> list[str]:
        """All who may have an item whose namespace starts so."""
        stops_before_the_user = self._follows_rule(prefix) and self._user_in(prefix) is None
        return self._memory.users() if stops_before_the_user else [self.of(prefix)]

    def hand_over(self) -> None:
        """Move the items that were put without the rule, history and all, to their owners.

        No migration of the store can do this, since only the application knows the rule. Copies
        keep their ids and are made first, so a crash or a second process at it loses nothing.
        """
        if self._lead is None:
            return
        # They were screened when they were put, and today's filter must not cost them anything.
        transfer = replace(self._memory.transfer(), admit=list)
        moved = []
        for owner, notes in self._misplaced().items():
            theirs = self._memory.items(user_id=owner)
            for note in notes:
                note.user_id = owner
                rival = theirs.get(StoreItem(note).key)  # put under the rule, so it is what holds
                if rival and rival.id != note.id and not note.valid_until:
                    close(note, now(), None, "retired")
            transfer.load(owner, notes, {}, Counts())
            moved += [note.id for note in notes]
        self._memory.items(user_id=self._usual).erase(moved)

    def _misplaced(self) -> dict[str, list[Record]]:
        """By their owner. What a request to forget hides stays under that request."""
        notes = self._memory.list(
            user_id=self._usual, kinds="note", include_ended=True, filter={"include_archived": True}
        )
        items = [note for note in notes if StoreItem(note).key]
        misplaced = defaultdict(list)
        for note in self._memory.for_agent(user_id=self._usual, scope=None).show(items):
            *namespace, _ = json.loads(StoreItem(note).key)  # format 1 redacted its `namespace`
            with suppress(InputError):  # a label that can be no user's id
                if (owner := intake.identifier(self.of(namespace), "user_id")) != self._usual:
                    misplaced[owner].append(note)
        return misplaced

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
