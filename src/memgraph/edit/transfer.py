"""Records in and out exactly as they are stored, with their ids, links and history."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from memgraph.core.payloads import Details, ForgetRequest, StoreItem
from memgraph.core.records import ERASED, Record, close
from memgraph.core.results import Counts
from memgraph.core.text.hashes import fingerprint
from memgraph.core.zones import Zone
from memgraph.edit.closings import CLOSURE
from memgraph.edit.keyed_notes import KeyedNotes
from memgraph.store import encoding
from memgraph.store.protocol import Changes, Tombstone
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore
from memgraph.write import adding, hiding
from memgraph.write.threads.following import Sent


@dataclass(frozen=True)
class Transfer:
    store: TenantStore
    admit: Callable[[list[Record]], list[Record]]  # the screen that incoming records pass
    _settled: set[str] = field(default_factory=set)  # requests that came with what they hide

    def dump(self, user_id: str) -> Iterator[tuple[Record, str | None]]:
        """Every record, current or not, with the kind of job that it still awaits."""
        return self.store.storage.records.dump(self.store.user(user_id).owner)

    def tombstones(self, user_id: str | None) -> Iterable[tuple[str, str]]:
        return self.store.storage.records.tombstones(self.store.tenant, user_id)

    def add_tombstones(self, tombstones: Iterable[tuple[str, str]], user_id: str | None) -> None:
        """Take over another store's tombstones, as those of `user_id` if it is given."""
        new_user = fingerprint(user_id) if user_id else None
        own = [Tombstone(new_user or user, mark) for user, mark in tombstones]
        self.store.storage.records.add_tombstones(self.store.tenant, own)

    def zone(self, user_id: str) -> Zone:
        return self.store.storage.zones.get(self.store.user(user_id).owner)

    def add_zone(self, user_id: str, theirs: Zone) -> None:
        """An old export must not take back what the user has set here."""
        owner, ours = self.store.user(user_id).owner, self.zone(user_id)
        if theirs.chosen and not ours.chosen:
            self.store.storage.zones.choose(owner, theirs.chosen)
        if theirs.seen and not ours.seen:
            self.store.storage.zones.see(owner, theirs.seen)

    def clashes(self, user_id: str, records: list[Record]) -> list[Record]:
        """Those whose ids the user has given to other words."""
        held = self._held(self.store.user(user_id), records)
        others = [own for own in records if own.id in held and own.text != held[own.id].text]
        # As they would be stored: the screen alone must not make two texts differ.
        others = [
            own
            for own in self.admit(others)
            if held[own.id].text != own.text and ERASED not in held[own.id].text
        ]
        # A text that an erasure has made again is no rival of its erased wording.
        erased = set(self.tombstones(user_id)) if others else set()
        return [own for own in others if encoding.tombstone(user_id, own) not in erased]

    def held_elsewhere(self, user_id: str, records: list[Record]) -> list[Record]:
        """Those whose ids are taken by a record that a read in their own scope does not see."""
        held = self._held(self.store.user(user_id), records)
        return [own for own in records if own.id in held and not held[own.id].applies_in(own.scope)]

    def load(
        self, user_id: str, records: list[Record], queued: Mapping[str, str], counts: Counts
    ) -> None:
        """Add what is new. A record that is here already takes only a closing."""
        user, admitted = self.store.user(user_id), self.admit(records)
        self._settled.update(record.id for record in admitted if ForgetRequest(record).hides)

        def plan() -> Changes:
            held = self._held(user, admitted)
            new = {own.id: own.model_copy() for own in admitted if own.id not in held}
            closed = [
                held[record.id].model_copy(update=record.model_dump(include=set(CLOSURE)))
                for record in admitted
                if record.valid_until and record.id in held and _may_be_closed(held[record.id])
            ]
            changes = Changes(added=list(new.values()), updated=closed, queued=queued)
            self._settle_keys(user, changes)
            return hiding.with_imported(user, changes, self._settled)

        self.store.catalogue.admit(admitted)
        changes, stored = user.change(plan)
        _count_added(counts, user_id, len(stored))
        refused, erased_before = len(records) - len(admitted), len(changes.added) - len(stored)
        counts.withheld += refused + erased_before

    def add(
        self, user_id: str, messages: list[Record], counts: Counts, follow: bool = False
    ) -> None:
        """As `Memory.add` does, for messages that are already records, each with a lasting id.

        With `follow` they are one branch of a thread, and what that has left behind is withdrawn.
        """
        user, admitted = self.store.user(user_id), self.admit(messages)
        # Going through an old rewind once more would have its talk read again.
        if follow and len(self._held(user, admitted)) < len({own.id for own in admitted}):
            stored = adding.add(user, Sent(admitted))
        else:
            stored = adding.store(user, admitted, listen=True)
        # One that was there before comes back as it was then recorded.
        arrivals = {message.recorded_at for message in messages}
        new_ids = {message.id for message in stored if message.recorded_at in arrivals}
        _count_added(counts, user_id, len(new_ids))
        counts.withheld += len(messages) - len(stored)

    def _settle_keys(self, user: UserStore, changes: Changes) -> None:
        """Where both stores have put an item under one key, the later closes the earlier."""
        notes, closed = KeyedNotes(user), {own.id for own in changes.updated}
        rivals = []
        for theirs in changes.added:
            key = StoreItem(theirs).key
            ours = notes.get(key) if key and theirs.is_current() else None
            if ours and ours.id not in closed:
                rivals.append((ours, theirs))
        erased = set(self.tombstones(user.id)) if rivals else set()
        for ours, theirs in rivals:
            if encoding.tombstone(user.id, theirs) in erased:  # it will not be stored
                continue
            if theirs.timestamp < ours.timestamp:
                close(theirs, ours.timestamp, ours, "revised")
            else:
                changes.updated.append(close(ours, theirs.timestamp, theirs, "revised"))

    def _held(self, user: UserStore, records: list[Record]) -> dict[str, Record]:
        found = user.get([record.id for record in records])
        return {record.id: record for record in found}


def _may_be_closed(ours: Record) -> bool:
    """An old export must not close again what the user has reopened here."""
    return not (ours.valid_until or Details(ours).undone)


def _count_added(counts: Counts, user_id: str, added: int) -> None:
    counts.added += added
    counts.users[user_id] = counts.users.get(user_id, 0) + added
