"""Tells where a thread has left the branch that the store has. In doubt, it has not.

Trimming, summarising and sending only the newest message all leave messages out too. So only what
came *after* a message that both have can be abandoned, and only if its like now stands there.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import fuzz, utils

from memgraph.core.payloads import Message
from memgraph.core.records import Record, given_id
from memgraph.write.threads.branches import Branches, is_withdrawn, parent_of
from memgraph.write.threads.matching import Twins

REWORDED = 70  # of 100: how alike two texts are, at the least, if one is an edit of the other

_COUNTED = re.compile(r"(\D*)(\d+)")


@dataclass(frozen=True)
class Forking:
    sent: list[Record]
    held: Branches
    twins: Twins
    rivals: Twins  # stored under the same id, in other words

    @cached_property
    def returning(self) -> list[Record]:
        """The withdrawn messages that the thread has again, and those before them on a branch."""
        twins = [twin for _, twin in sorted(self.twins.items()) if is_withdrawn(twin)]
        if not self._is_one_thread:
            return twins
        # One that the thread has in other words stays where it is.
        reworded = {given_id(own) for own in self.sent} - {given_id(own) for own in twins}
        way = self.held.leading_to(twins)
        return [own for own in way if own in twins or given_id(own) not in reworded]

    def abandoned(self, awaits_reply: bool) -> list[Record]:
        """`awaits_reply`: a model is about to be asked, so the thread ends where it is sent to."""
        left = [*self._for_another_branch(), *self._replaced()]
        if not self._is_numbered_afresh():
            left += self._edited()
            left += self._diverged(awaits_reply) if self._is_one_thread else []
        gone = {own.id for own in left} - {twin.id for twin in self.twins.values()}
        return [own for own in self.held.live if own.id in gone]

    @property
    def _is_one_thread(self) -> bool:
        """With no session, the stored talk may be several threads'."""
        return bool(self.sent[0].session_id)

    def _for_another_branch(self) -> list[Record]:
        ids = set(map(given_id, self.returning))
        other_wordings = [own for own in self.held.live if given_id(own) in ids]
        if not (self.returning and self._is_one_thread):
            return other_wordings
        return other_wordings + self.held.after(parent_of(self.returning[0]))

    def _replaced(self) -> list[Record]:
        """The host has said so."""
        new = (own for place, own in enumerate(self.sent) if place not in self.twins)
        named = {Message(own).replaces for own in new}
        first = next((own for own in self.held.live if given_id(own) in named), None)
        return [first, *self.held.after(first.id)] if first else []

    def _is_numbered_afresh(self) -> bool:
        """Some clients count the messages of each request from 1, so that an id means nothing."""
        counted = [_COUNTED.fullmatch(own.id) for own in self.sent]
        numbers = [int(own[2]) if own else None for own in counted]
        if numbers not in ([*range(len(counted))], [*range(1, len(counted) + 1)]):
            return False
        first = next((n for n, own in enumerate(self.sent) if own.role == "user"), 0)
        request = self.sent[first]
        if Counter(map(given_id, self.held.live))[request.id] > 1:  # it has done so before
            return True
        if old := self.rivals.get(first):
            alike = fuzz.token_set_ratio(request.text, old.text, processor=utils.default_process)
            return alike < REWORDED and (request.id.isdigit() or len(self.sent) > 1)
        # The same request once more, with another reply.
        is_one_turn = all(own.role != "user" for own in self.sent[first + 1 :])
        return is_one_turn and request.id.isdigit() and bool(self.rivals)

    @cached_property
    def _edits(self) -> Twins:
        """The old wordings. A tool's is none: hosts shorten those, to save room."""
        return {
            place: old
            for place, old in self.rivals.items()
            if self.sent[place].role == old.role and old.role in ("user", "assistant")
        }

    def _edited(self) -> list[Record]:
        """Each old wording, with the replies to it."""
        found = []
        for place, old in self._edits.items():
            answered_anew = self._is_one_thread and not any(later > place for later in self.twins)
            found += [old, *(self.held.rest_of_turn(old) if answered_anew else ())]
        return found

    def _diverged(self, awaits_reply: bool) -> list[Record]:
        last = max(self.twins, default=-1)
        if edited := self._edits.get(last + 1):
            # Alone, it may be a chat's old message that was put right, while the talk goes on.
            return self.held.after(edited.id) if self.twins or awaits_reply else []
        if not self.twins:
            return []
        kept = {twin.id for twin in self.twins.values()}
        later = [own for own in self.held.after(self.twins[last].id) if own.id not in kept]
        if not later:
            return []
        in_its_place = self.sent[last + 1].role if self.sent[last + 1 :] else None
        if in_its_place == "user":
            return later if later[0].role == "user" else []
        replies_again = in_its_place == "assistant" if in_its_place else awaits_reply
        # Another agent's reply, or another node's, is none that this one is making again.
        by_the_same = Message(later[0]).via == Message(self.sent[-1]).via
        return later if replies_again and by_the_same and later[0].role == "assistant" else []
