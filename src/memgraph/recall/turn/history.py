"""What a thread's prompt has been given so far. If that cannot be sent again, it starts afresh.

A turn is known by a hash of the thread up to its request, so it needs no ids, and each branch of a
thread has notes of its own.
"""

import hashlib
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from memgraph.core.forgetting.veil import Veil
from memgraph.core.text.hashes import fingerprint
from memgraph.core.threads.notes import Note, session_mark
from memgraph.core.threads.reading import Said, requests
from memgraph.store.user import UserStore

PAUSE_SECONDS = 12 * 3600  # by then no provider has the prompt cached, and the briefing is stale


class Place(NamedTuple):
    """Where a thread stands."""

    thread: str  # its session's mark, and the key of its first turn
    key: str  # of the turn under way
    request: int  # the place of that turn's request
    request_id: str
    under_way: bool  # the model has replied to that already, and called a tool
    earlier: list[tuple[str, str]]  # the key and the request's id of the last turn that it answered


def locate(thread: Sequence[Said], session_id: str | None, shape: object) -> Place | None:
    """`shape` stands for the options that decide what a prompt may be told."""
    if not (asked := requests(thread)):
        return None
    replied = next((n for n in range(asked[-1], -1, -1) if thread[n].role == "assistant"), -1)
    answered = [place for place in asked if place < replied][-1:]
    keys, state, done = {}, hashlib.blake2b(repr(shape).encode(), digest_size=12), 0
    for place in sorted({asked[0], *answered, asked[-1]}):
        # Hosts shorten old results to save room, and that makes it no other thread.
        words = ["" if said.role == "tool" else said.text for said in thread[done : place + 1]]
        state.update("\0".join([*words, ""]).encode(errors="replace"))
        keys[place], done = state.hexdigest(), place + 1
    return Place(
        thread=session_mark(session_id) + keys[asked[0]],
        key=keys[asked[-1]],
        request=asked[-1],
        request_id=thread[asked[-1]].id,
        under_way=any(said.role == "assistant" for said in thread[asked[-1] :]),
        earlier=[(keys[place], thread[place].id) for place in answered],
    )


def load(users: Sequence[UserStore], place: Place) -> list[Note]:
    """The notes from the thread's start on, or none if it has to start afresh."""
    wanted = [(place.key, place.request_id)] if place.under_way else place.earlier
    if not wanted:
        return []
    ((key, request_id),), user = wanted, users[0]
    found = user.storage.notes.of_turn(user.owner, place.thread, key)
    found = [note for note in found if note.request_id == request_id] or found
    # If that turn was asked twice and told otherwise, there is no knowing which the reply saw.
    if len({note.id for note in found}) != 1:
        return []
    if not place.under_way and found[0].at < time.time() - PAUSE_SECONDS:
        return []
    chain = found[:1]
    before = (
        user.storage.notes.since(user.owner, place.thread, chain[0].since)
        if chain[0].parent
        else []
    )
    by_id = {note.id: note for note in before}
    while not chain[-1].start:
        if not (parent := by_id.get(chain[-1].parent or "")):  # it told what has since been erased
            return []
        chain.append(parent)
    veils = {own.id: own.veil() for own in users}
    is_hiding = any(veil.hidden or veil.cuts for veil in veils.values())
    if is_hiding and any(note.veiled != veiled(veils, note) for note in chain):
        return []
    return chain[::-1]


def veiled(veils: Mapping[str, Veil], note: Note) -> str:
    """A hash of what is hidden of the records that the note tells, or nothing if none of it is."""
    found = []
    for user_id, ids in note.cites.items():
        if not (veil := veils.get(user_id)):  # a shared lesson, which has none of their words
            continue
        found += [id for id in ids if id in veil.hidden]
        found += [veil.cuts[id].text for id in ids if id in veil.cuts]
    return fingerprint(repr(found)) if found else ""


def named(note: Note) -> Note:
    """With its id, which two notes share only if they make the same prompt."""
    start = note.start and note.start.model_dump(exclude={"told", "newest"})
    note.id = fingerprint(repr((note.key, note.parent, start, note.text)))
    return note
