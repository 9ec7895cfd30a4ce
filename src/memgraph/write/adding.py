"""Stores messages, each once, even for a client that sends its whole history every turn."""

from collections.abc import Container
from datetime import timedelta
from typing import Any

from memgraph.core import intake
from memgraph.core.records import Record
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import hiding
from memgraph.write.threads.following import Sent, follow


def checked(
    user: UserStore,
    given: object,
    ttl: timedelta | float | None = None,
    cut: Container[str] = ("tool",),
    **shared: Any,
) -> Sent:
    """Messages in any shape, as screened records."""
    items = intake.listed(given)
    shared["scope"] = intake.optional_identifier(shared.get("scope"), "scope")
    records = intake.messages(items, user.settings.timezone, cut, user_id=user.id, **shared)
    for record in records:
        record.expires_at = intake.expiry(record.timestamp, ttl)
    records = user.screen.records(records)
    named = {str(fields.get("id")) for fields in intake.plain(items)}
    nameless = [
        n
        for n, own in enumerate(records)
        if own.id.rsplit("+", 1)[0] not in named and own.id not in named
    ]
    return Sent(records, nameless)


def add(user: UserStore, sent: Sent) -> list[Record]:
    """Return each message as it is stored, now or before. One that was erased is left out."""
    followed = follow(user, sent)
    assert followed, "only the end of a thread can fall short"
    return followed.earlier + store(user, followed.new, listen=True)


def store(user: UserStore, new: list[Record], listen: bool) -> list[Record]:
    """With `listen`, whatever a plain request to forget names is hidden at once."""
    if not new:
        return []
    user.catalogue.declare()  # first, so that no worker reads this without this process's schemas
    stored = user.commit(Changes(added=new))
    hiding.hear(user, stored, listen)
    return stored
