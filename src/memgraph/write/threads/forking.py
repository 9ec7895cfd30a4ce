"""Tells where a thread has left the branch that the store has. In doubt, it has not.

Trimming, summarising and sending only the newest message all leave messages out too. So only what
came *after* a message that both have can be abandoned, and only if its like now stands there.
"""

from dataclasses import dataclass
from itertools import takewhile

from rapidfuzz import fuzz

from memgraph.core.payloads import Details, Message
from memgraph.core.records import Record, given_id
from memgraph.write.threads.matching import Twins

REWORDED = 70  # of 100: how alike two texts are, at the least, if one is an edit of the other


@dataclass(frozen=True)
class Forking:
    sent: list[Record]
    held: list[Record]  # the session's latest messages, on every branch, in order
    twins: Twins
    rivals: Twins  # stored under the same id, in other words

    def returning(self) -> list[Record]:
        """The withdrawn messages that the thread has again, and those before them on a branch."""
        places = {own.id: place for place, own in enumerate(self.held)}
        ends = {_branch(twin): places[twin.id] for twin in self.twins.values() if _branch(twin)}
        return [own for own in self.held if places[own.id] <= ends.get(_branch(own), -1)]

    def abandoned(self, awaits_reply: bool) -> list[Record]:
        """`awaits_reply`: a model is about to be asked, so the thread ends where it is sent to."""
        left = [*self._for_another_branch(), *self._replaced(), *self._edited()]
        if self.held and self.held[0].session_id:  # with none, the talk may be several threads'
            left += self._diverged(awaits_reply)
        gone = {own.id for own in left} - {twin.id for twin in self.twins.values()}
        return [own for own in self.held if own.id in gone and not own.valid_until]

    def _after(self, id: str) -> list[Record]:
        """The live messages after that one, or with no id all of them."""
        start = next((place + 1 for place, own in enumerate(self.held) if own.id == id), None)
        later = self.held[start:] if start or not id else []
        return [own for own in later if not own.valid_until and own.role != "system"]

    def _for_another_branch(self) -> list[Record]:
        if not (back := self.returning()):
            return []
        if not back[0].session_id:  # then only its other wording is known to be the rival
            ids = set(map(given_id, back))
            return [own for own in self.held if given_id(own) in ids]
        return self._after((Details(back[0]).withdrawal or {}).get("fork", ""))

    def _replaced(self) -> list[Record]:
        """The host has said so."""
        named = {
            Message(own).replaces for place, own in enumerate(self.sent) if place not in self.twins
        }
        first = next((own for own in self.held if given_id(own) in named), None)
        return [first, *self._after(first.id)] if first and not first.valid_until else []

    def _edited(self) -> list[Record]:
        """Each old wording, with the replies to it."""
        found = []
        for place, old in self.rivals.items():
            if self._is_an_edit(place, old):
                replies = takewhile(lambda own: own.role != "user", self._after(old.id))
                answered_anew = old.session_id and not any(later > place for later in self.twins)
                found += [old, *(replies if answered_anew else ())]
        return found

    def _is_an_edit(self, place: int, old: Record) -> bool:
        new = self.sent[place]
        if new.role != old.role or new.role not in ("user", "assistant"):
            return False  # hosts shorten tools' results, to save room
        if place == 0 and self.twins and new.text.strip() in old.text:
            return False  # a trimmer has cut the oldest message that it kept
        # Some clients number the messages of each request from 1.
        is_a_counter = new.id.isdigit() and place - 1 not in self.twins
        return not is_a_counter or fuzz.partial_ratio(new.text, old.text) >= REWORDED

    def _diverged(self, awaits_reply: bool) -> list[Record]:
        edited = {place: old for place, old in self.rivals.items() if self._is_an_edit(place, old)}
        last = max(self.twins, default=-1)
        if last + 1 in edited:
            # Alone, it may be a chat's old message that was put right, while the talk goes on.
            return self._after(edited[last + 1].id) if self.twins or awaits_reply else []
        if not self.twins:
            return []
        kept = {twin.id for twin in self.twins.values()}
        if not (later := [own for own in self._after(self.twins[last].id) if own.id not in kept]):
            return []
        first, following = later[0], self.sent[last + 1 : last + 2]
        if following and following[0].role == "user":
            return later if first.role == "user" else []
        # Another agent's reply, or another node's, is none that this one is making again.
        by_the_same = Message(first).via == Message(self.sent[-1]).via
        again = following[0].role == "assistant" if following else awaits_reply
        return later if again and by_the_same and first.role == "assistant" else []


def _branch(message: Record) -> str:
    withdrawal = Details(message).withdrawal if message.reason == "withdrawn" else None
    return withdrawal.get("branch", "") if withdrawal else ""
