"""Notes filed under exact keys, for adapters that put and get as well as search."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memgraph import intake
from memgraph.records import Record, close, new_id, now
from memgraph.services import Services
from memgraph.storage.protocol import Changes, Owner


@dataclass(frozen=True)
class KeyedNotes:
    services: Services
    owner: Owner

    def get(self, key: str) -> Record | None:
        with self.services.searcher.index(self.owner) as index:
            note = index.keyed.get(key)
        return note.model_copy(deep=True) if note and note.is_current() else None

    def notes(self) -> list[Record]:
        """Callers must copy what they change."""
        with self.services.searcher.index(self.owner) as index:
            return [note for note in index.keyed.values() if note.is_current()]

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
            user_id=self.owner.user_id,
            timestamp=moment,
            expires_at=intake.expiry(moment, ttl),
            sources=[f"call:{new_id()}"],
        )
        note = self.services.screen.record(note)
        note.metadata = intake.metadata(metadata)  # these find the item again, so they stay exact
        note.details = {**details, "key": key}
        self._replace(key, note)
        return note

    def drop(self, key: str) -> None:
        self._replace(key, None)

    def prolong(self, read: Record, ttl: timedelta) -> None:
        """Start the life of a note that was just read anew."""

        def plan() -> Changes:
            note = self.get(read.details["key"])
            if not note or note.id != read.id:  # its successor has a life of its own
                return Changes()
            note.expires_at = now() + ttl
            return Changes(updated=[note])

        self.services.change(self.owner, plan)

    def _replace(self, key: str, note: Record | None) -> None:
        def plan() -> Changes:
            changes = Changes(added=[note] if note else [])
            old = self.get(key)
            if old and note:
                changes.updated.append(close(old, note.timestamp, note, "revised"))
            elif old:
                changes.updated.append(close(old, now(), None, "retired"))
            return changes

        self.services.change(self.owner, plan)
