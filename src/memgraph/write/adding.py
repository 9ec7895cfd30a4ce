"""Stores messages, each once, even for a client that sends its whole history every turn."""

from collections.abc import Container
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from memgraph.core import intake
from memgraph.core.records import Record
from memgraph.core.zones import Zone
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
    records = intake.messages(items, user.zone(), cut, user_id=user.id, **shared)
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
    own = user.storage.zones.get(user.owner)
    seen = _new_offset(own, user.settings.timezone, new)
    _into_their_day(new, own._replace(seen=seen or own.seen), user.settings.timezone)
    user.catalogue.declare()  # first, so that no worker reads this without this process's schemas
    stored = user.commit(Changes(added=new))
    if seen:
        user.storage.zones.see(user.owner, seen)
    hiding.hear(user, stored, listen)
    return stored


def _new_offset(own: Zone, setting: ZoneInfo, new: list[Record]) -> datetime | None:
    """The time of the user's latest message, if its offset is news.

    A time in UTC says nothing of where anyone is, since programs write it everywhere.
    """
    times = [said.timestamp for said in new if said.role == "user" and said.timestamp.utcoffset()]
    if own.chosen or not times or (own.seen and max(times) < own.seen):
        return None
    latest = max(times)
    as_expected = latest.astimezone(own.in_force(setting))
    return None if latest.utcoffset() == as_expected.utcoffset() else latest


def _into_their_day(new: list[Record], own: Zone, setting: ZoneInfo) -> None:
    """The same instants, on the user's own clock, from which "tomorrow" is counted."""
    for message in new:
        if own.chosen or not message.timestamp.utcoffset():
            message.timestamp = message.timestamp.astimezone(own.in_force(setting))
