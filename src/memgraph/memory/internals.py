"""What memgraph's own adapters need of a `Memory`, beyond its public calls."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any

from memgraph.core.forgetting.calls import Call
from memgraph.core.records import Record
from memgraph.core.results import Page
from memgraph.core.settings import Settings
from memgraph.edit.agent_view import AgentView
from memgraph.edit.folder_sync import FolderSync
from memgraph.edit.keyed_notes import KeyedNotes
from memgraph.edit.transfer import Transfer
from memgraph.memory.base import Base
from memgraph.memory.maintenance import checked_call
from memgraph.memory.reading import Reading
from memgraph.memory.writing import Writing
from memgraph.store.keyring import Keyring
from memgraph.write import hiding


def settings(memory: Base) -> Settings:
    return memory._settings


def serve_all_tenants(memory: Base) -> None:
    memory._worker.serve(None)


def keyring(memory: Base) -> Keyring:
    return Keyring(memory._storage.keys)


def keyed_notes(memory: Base, user_id: str) -> KeyedNotes:
    return KeyedNotes(memory._services, memory._owner(user_id))


def folder_sync(memory: Base, name: str, user_id: str, scope: str | None) -> FolderSync:
    owner = memory._owner(user_id)
    return FolderSync(memory._services, owner, name, memory._scope(scope), memory._worker.notify)


def transfer(memory: Base) -> Transfer:
    """For records that a store has held."""
    return Transfer(memory._services, memory._worker.notify, memory._services.screen.stored)


def ingestion(memory: Base) -> Transfer:
    """For records that are new input."""
    return Transfer(memory._services, memory._worker.notify, memory._services.screen.records)


def redacted(memory: Base, value: dict[str, Any]) -> dict[str, Any]:
    return dict(memory._services.screen.redact(value))


def page(memory: Reading, user_id: str, cursor: int | None, limit: int, **options: Any) -> Page:
    """`Memory.list`, from a cursor."""
    # One more than is asked for tells whether there is another page.
    listed = memory._listed(user_id, cursor=cursor, page_size=limit + 1, **options)
    found = list(islice(listed, limit + 1))
    records = [record for _, record in found[:limit]]
    if len(found) <= limit:
        return Page(records=records, next=None)
    last_place, _ = found[limit - 1]
    return Page(records=records, next=last_place)


def add_thread(
    memory: Writing, messages: Any, *, user_id: str, by_words: bool, listen: bool, **shared: Any
) -> None:
    """`Memory.add`, for a host that may have given old messages new ids."""
    memory._add(messages, user_id, shared, by_words=by_words, listen=listen)


def hear(memory: Base, user_id: str, ids: Collection[str]) -> None:
    """Hide what those stored messages plainly ask to be forgotten."""
    owner = memory._owner(user_id)
    hiding.hear(memory._services, owner, memory._storage.records.get(owner, ids), listen=True)


def agent_view(memory: Base, user_id: str, scope: str | None) -> AgentView:
    return AgentView(memory._services, memory._owner(user_id), memory._scope(scope))


def call(ids: Iterable[str], matching: str | None) -> Call:
    return checked_call(ids, None, matching, everything=False)


def shown(memory: Reading, user_id: str) -> list[Record]:
    """`Memory.list`, less what the user has asked to be forgotten."""
    veil = memory._services.searcher.veil(memory._owner(user_id))
    return list(filter(None, map(veil.show, memory.list(user_id=user_id))))
