"""What the store notes of a tenant's schemas, for the processes that were not given them."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter

from memgraph.core import fields, intake, schemas
from memgraph.core.errors import InputError, MemgraphError
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Fields
from memgraph.core.records import Filter, Record
from memgraph.store.protocol import Properties

logger = logging.getLogger("memgraph")


class Noted(BaseModel):
    """What the store keeps of one schema."""

    fields: set[str] = set()
    schema_path: str | None = None  # set for as long as extraction must not run without it


_NOTES = TypeAdapter(dict[str, Noted])


@dataclass(frozen=True)
class Catalogue:
    """One tenant's schemas: those that this process was given, and those that the store notes."""

    properties: Properties
    tenant: str
    given: Sequence[schemas.Schema] | None  # the `schemas` setting

    def declare(self) -> None:
        """Note this process's schemas beside the others'. Only `schemas=[]` withdraws any."""
        if self.given is None:
            return
        before, notes = self._read(), self._read()
        for schema in self.given:
            note = notes.setdefault(schemas.kind_name(schema), Noted())
            note.fields |= schema.model_fields.keys()
            note.schema_path = note.schema_path or f"{schema.__module__}:{schema.__qualname__}"
        if not self.given:
            _withdraw(notes.values())
        if notes != before:
            self._write(notes)

    def admit(self, records: Iterable[Record]) -> None:
        """Note the kinds and fields of imported records, so that they can be asked for."""
        with_fields = [record for record in records if fields.has_fields(record)]
        if not with_fields:
            return
        notes = self._read()
        for record in with_fields:
            notes.setdefault(record.kind, Noted()).fields |= Fields(record).fields.keys()
        self._write(notes)

    def lack(self) -> MemgraphError | None:
        """Why this process must leave the tenant's talk unread, if it must."""
        held = schemas.by_kind(self.given)
        others = [note for kind, note in self._read().items() if kind not in held]
        paths = [note.schema_path for note in others if note.schema_path]
        if not paths:
            return None
        return MemgraphError(
            f"This tenant's talk is read with {', '.join(paths)}, which this process lacks. "
            "Add that to `schemas`. To stop using a schema, open the store once with schemas=[]."
        )

    def kinds(self, wanted: str | Iterable[str] | None) -> list[str] | None:
        """The argument `kinds`, checked."""
        if wanted is None:
            return None
        names = intake.several(wanted)
        known = [*KINDS, *schemas.by_kind(self.given)]
        if any(name not in known for name in names):
            known += self._read().keys()  # only now, to spare most recalls a read
        if unknown := [name for name in names if name not in known]:
            choices = ", ".join(dict.fromkeys(known))
            raise InputError(f"Unknown kind {unknown[0]!r:.60}. Choose from: {choices}.", "kinds")
        return names

    def checked(self, where: Filter) -> Filter:
        """A misspelt field must not look like a search that found nothing."""
        if not where.fields:
            return where
        known: set[str] = set()
        for note in self._read().values():
            known.update(note.fields)
        for schema in schemas.by_kind(self.given).values():
            known.update(schema.model_fields)
        if unknown := where.fields.keys() - known:
            choices = ", ".join(sorted(known)) or "none, since there is no schema"
            raise InputError(f"Unknown field {min(unknown)!r:.60}. There are: {choices}.", "fields")
        return where

    def _read(self) -> dict[str, Noted]:
        return _NOTES.validate_python(self.properties.get(f"schemas: {self.tenant}") or {})

    def _write(self, notes: dict[str, Noted]) -> None:
        self.properties.set(f"schemas: {self.tenant}", _NOTES.dump_python(notes, mode="json"))


def _withdraw(notes: Iterable[Noted]) -> None:
    """Their fields stay noted, since their records can still be asked for."""
    for note in notes:
        if note.schema_path:
            logger.warning("Talk is no longer read with the schema %s.", note.schema_path)
            note.schema_path = None
