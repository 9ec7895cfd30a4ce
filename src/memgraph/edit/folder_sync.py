"""Keeps a user's notes in step with the files of one folder."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import NamedTuple

from memgraph.core import intake
from memgraph.core.payloads import FilePassage
from memgraph.core.records import Record, close, now
from memgraph.core.results import Synced
from memgraph.core.text.hashes import fingerprint
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore


class Passage(NamedTuple):
    line: int
    text: str
    day: date | None  # on which it was written, if the file tells


class File(NamedTuple):
    """A file that is gone has no passages."""

    path: str
    version: str = ""
    changed_at: float = 0
    passages: Sequence[Passage] = ()
    about: str = ""  # its subject, which its passages may never name


@dataclass(frozen=True)
class FolderSync:
    """`folder` is the name that the folder is known by."""

    user: UserStore
    folder: str
    scope: str | None

    def versions(self) -> dict[str, str]:
        """The version of each file, as last read."""
        notes = self._notes(self.user.memories())
        return {path: FilePassage(own[0]).version for path, own in notes.items()}

    def update(self, files: Sequence[File], done: Synced) -> None:
        """Store the files' new passages and retire their old ones, counting in `done`."""
        gone: list[Record] = []

        def plan() -> Changes:
            memories = self.user.memories()
            notes, changes = self._notes(memories), Changes()
            gone.clear()  # the plan is made again if another write gets in first
            for file in files:
                gone.extend(self._compare(file, notes[file.path], changes))
            changes.updated += [*map(_retired, gone), *_unsupported(memories, gone)]
            changes.interrupt = {note.session_id or "" for note in gone}
            return changes

        changes, stored = self.user.change(plan)
        done.added += len(stored)
        done.withheld += len(changes.added) - len(stored)
        done.retired += len(gone)

    def _notes(self, memories: list[Record]) -> defaultdict[str, list[Record]]:
        """This folder's notes that still stand, by the path of their file."""
        notes = defaultdict(list)
        for note in memories:
            ours = note.from_file and FilePassage(note).folder == self.folder
            if ours and note.scope == self.scope and not note.valid_until:
                notes[FilePassage(note).file].append(note)
        return notes

    def _compare(self, file: File, notes: list[Record], changes: Changes) -> list[Record]:
        """Put the file's passages in `changes`, and return the notes that it no longer has.

        A passage that has only moved keeps its record, and so its vectors and memories.
        """
        unmatched = defaultdict(list)  # by digest
        for note in notes:
            unmatched[FilePassage(note).digest].append(note)
        for line, text, day in file.passages:
            text = self.user.screen.redact(intake.storable(text))
            place = FilePassage()
            place.line, place.version, place.digest = line, file.version, fingerprint(text)
            same_words = unmatched[place.digest]
            # A diary may say the same on two days.
            same_day = (note for note in same_words if day in (None, note.timestamp.date()))
            if kept := next(same_day, None):
                same_words.remove(kept)
                moved = kept.model_copy(update={"details": kept.details | vars(place)})
                changes.updated.append(moved)
            elif new := self._new_note(file, text, day, place):
                changes.added.append(new)
        return list(chain.from_iterable(unmatched.values()))

    def _new_note(
        self, file: File, text: str, day: date | None, place: FilePassage
    ) -> Record | None:
        """`None` if the user's filter refuses it."""
        screen = self.user.screen
        place.folder, place.file = self.folder, file.path
        if file.about:
            place.about = screen.redact(file.about)
        if not day:
            place.dated_by_file = True
        note = Record(
            kind="note",
            text=text,
            user_id=self.user.id,
            timestamp=intake.moment(day or file.changed_at, self.user.zone()),
            session_id=f"file:{file.path}",
            scope=self.scope,
        )
        if not (admitted := screen.records([note])):
            return None
        # The next sync finds the note by its details, so redaction must not touch them.
        return admitted[0].model_copy(update={"details": vars(place)})


def _unsupported(memories: list[Record], gone: list[Record]) -> list[Record]:
    """What was made from those notes rests on its other sources, or is retired with them."""
    gone_ids, changed = {note.id for note in gone}, []
    for memory in memories:
        if memory.valid_until or gone_ids.isdisjoint(memory.sources):
            continue
        if sources := [id for id in memory.sources if id not in gone_ids]:
            quotes = {id: quote for id, quote in memory.quotes.items() if id not in gone_ids}
            changed.append(memory.model_copy(update={"sources": sources, "quotes": quotes}))
        else:
            changed.append(_retired(memory))
    return changed


def _retired(record: Record) -> Record:
    return close(record.model_copy(), now(), None, "retired")
