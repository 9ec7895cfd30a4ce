"""Stores requests to forget with what they hide, and keeps that up to date as records arrive."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from memgraph.core.forgetting import requests
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import Subject
from memgraph.core.payloads import ForgetRequest
from memgraph.core.records import Record
from memgraph.core.text.similarity import overlap
from memgraph.store.protocol import Changes, Stretch
from memgraph.store.user import UserStore
from memgraph.write import reextraction
from memgraph.write.proposals import forget_requests

LONGEST_REPLY = 50  # messages; with tools, the reply to a request has several


def hear(user: UserStore, messages: list[Record], listen: bool) -> None:
    """After those messages were stored: hide what an open request names, or what they ask to."""

    def plan() -> Changes:
        made = unstored(user, messages) if listen else []
        return with_hiding(user, Changes(added=made), arrived=messages)

    asks = listen and forget_requests.plainly_made(messages)
    if asks or user.has_open_requests():
        user.change(plan)


def unstored(user: UserStore, messages: list[Record]) -> list[Record]:
    """The plain requests among those messages that the store does not have yet."""
    made = forget_requests.plainly_made(messages)
    known = {own.id for own in user.get([own.id for own in made])}
    return [request for request in made if request.id not in known]


def with_hiding(user: UserStore, changes: Changes, arrived: Sequence[Record] = ()) -> Changes:
    """The changes, with every request's selection brought up to date.

    Args:
        arrived: Records that have just been stored, beside those that the changes add.
    """
    stored = {own.id: own for own in user.storage.overview.requests(*user.owner)}
    others = [record for record in changes.added if not requests.is_request(record)]
    new = [record for record in changes.added if requests.is_request(record)]
    current = {id: _extended(user, own, [*arrived, *others]) for id, own in stored.items()}
    if new:
        links = Links([*user.records(), *changes.updated, *others])
        for request in new:
            request = _merged(request, list(current.values()), links)
            current[request.id] = requests.settled(request, links, links)
    return replace(
        changes,
        added=others + [own for id, own in current.items() if id not in stored],
        updated=changes.updated
        + [own for id, own in current.items() if stored.get(id, own) != own],
    )


def with_imported(user: UserStore, changes: Changes, settled: Collection[str]) -> Changes:
    """The same for an import. The requests in `settled` came with their selections."""
    added, updated = changes.added, {record.id: record for record in changes.updated}
    for request in user.storage.overview.requests(*user.owner):
        if request.id in settled or request.id in updated:
            continue
        if (extended := _extended(user, request, added)) != request:
            updated[request.id] = extended
    if bare := {own.id for own in added if requests.is_request(own) and own.id not in settled}:
        links = Links([*user.records(), *added])
        added = [requests.settled(own, links, links) if own.id in bare else own for own in added]
    return replace(changes, added=added, updated=list(updated.values()))


def passed_over(user: UserStore, request: Record) -> list[Stretch]:
    """For a request that is being undone: the talk to read again, since it was hidden when read."""
    if not requests.is_request(request):
        return []
    readings = partial(user.storage.records.readings, user.owner)
    hidden = user.get(requests.selection_of(request).ids - set(request.sources))
    unread = [own for own in hidden if any(read.outcome == "hidden" for read in readings(own.id))]
    return reextraction.from_the_first_of(user, unread)


def _merged(request: Record, known: list[Record], links: Links) -> Record:
    """A model reads a request that code has understood already, and may know what else it means."""
    for message in links.held(request.quotes):
        for twin in known:
            if overlap(request.quotes[message.id], twin.quotes.get(message.id, ""), message.text):
                joined = twin.model_copy(deep=True)
                both, new = ForgetRequest(joined), ForgetRequest(request)
                both.memories = list(dict.fromkeys(both.memories + new.memories))
                both.phrases = list(dict.fromkeys(both.phrases + new.phrases))
                joined.made_by = request.made_by or twin.made_by
                return joined
    return request


def _extended(user: UserStore, request: Record, new: list[Record]) -> Record:
    """The reply to it comes later, and so may earlier talk, and what is drawn from that."""
    subjects = [Subject(phrase, request.text) for phrase in ForgetRequest(request).phrases]
    telling = [
        record
        for record in new
        if record.quotes or any(subject.is_in(record.text) for subject in subjects)
    ]
    if not (subjects and telling):
        return request
    store = user.storage.records
    talk = store.latest_messages(user.owner, request.session_id, len(new) + LONGEST_REPLY)
    sources = user.get({id for record in telling for id in record.sources})
    return requests.settled(request, Links([*sources, *talk, *new]), telling)
