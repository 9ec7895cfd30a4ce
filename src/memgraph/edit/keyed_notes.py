"""Notes filed under exact keys, for adapters that put and get as well as search."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memgraph.core import intake
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record, close, new_id, now
from memgraph.edit import erasure
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore


@dataclass(frozen=True)
class KeyedNotes:
    user: UserStore

    def get(self, key: str) -> Record | None:
        note = self._stored(key)
        return note if note and not self.user.veil().hides(note) else None

    def notes(self) -> list[Record]:
        """Callers must copy what they change."""
        with self.user.index() as index:
            current = (note for note in index.keyed.values() if note.is_current())
            return [note for note in current if not index.is_hidden(note)]

    def versions(self, key: str) -> list[str]:
        """The ids of every note that has had the key."""
        memories = self.user.memories()
        return [note.id for note in memories if StoreItem(note).key == key]

    def redacted(self, value: dict[str, Any]) -> dict[str, Any]:
        return dict(self.user.screen.of_user(value, self.user.id))

    def erase(self, ids: list[str]) -> None:
        if ids:
            erasure.forget_items(self.user, ids)

    def put(
        self,
        key: str,
        text: str,
        details: Mapping[str, Any],
        metadata: Mapping[str, Any],
        ttl: timedelta | None,
    ) -> Record:
        """The note that had the key becomes history. Only its text is screened.

        `details` is kept as it is given, and must hold only JSON that has been checked.
        """
        moment = now()
        note = Record(
            kind="note",
            text=intake.text(text, "The item's text"),
            user_id=self.user.id,
            timestamp=moment,
            expires_at=intake.expiry(moment, ttl),
            sources=[f"call:{new_id()}"],
        )
        note = self.user.screen.record(note)
        note.metadata = intake.metadata(metadata)  # these find the item again, so they stay exact
        note.details = dict(details)
        StoreItem(note).key = key

        def plan() -> Changes:
            old = self._stored(key)
            closed = [close(old, note.timestamp, note, "revised")] if old else []
            return Changes(added=[note], updated=closed)

        self.user.change(plan)
        return note

    def prolong(self, read: Record, ttl: timedelta) -> None:
        """Start the life of a note that was just read anew."""

        def plan() -> Changes:
            note = self.get(StoreItem(read).key)
            if not note or note.id != read.id:  # its successor has a life of its own
                return Changes()
            note.expires_at = now() + ttl
            return Changes(updated=[note])

        self.user.change(plan)

    def _stored(self, key: str) -> Record | None:
        with self.user.index() as index:
            note = index.keyed.get(key)
        return note.model_copy(deep=True) if note and note.is_current() else None
