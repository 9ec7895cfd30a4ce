"""Reads transcripts and other systems' exports into memory, in any known format and of any size."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.payloads import Message
from memgraph.core.records import Record, close
from memgraph.core.results import Counts, Report
from memgraph.core.text.hashes import fingerprint
from memgraph.formats.checking import CheckedFile, Options
from memgraph.memory import Memory

HELD_IN_MEMORY = 16 << 20  # bytes of checked records; more wait in a file that has no name
SUFFIX_DIGITS = 12  # of the hash that tells apart two facts that came with one id

Files = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def ingest(
    memory: Memory,
    files: Files,
    *,
    user_id: str,
    session_id: str | None = None,
    agent_id: str | None = None,
    metadata: Mapping[str, Any] | None = None,
    speaker: str | Iterable[str] | None = None,
    day_first: bool | None = None,
    progress: Report | None = None,
    scope: str | None = None,
) -> Counts:
    """Check every file, and then store what is new. After an interruption, run it again.

    Args:
        memory: Where to store it.
        files: One path or several. Each one's format is recognised from its content.
        user_id: Whose memory it goes to. A mem0 export of several users goes to those users.
        session_id: For the messages that name no session.
        agent_id: For the messages that name no agent.
        metadata: Added to every record.
        speaker: In a chat between people, the name under which the user writes, or several such
            names. `""` says that the user writes nothing in it.
        day_first: How to read a date such as 03/04/2026, if the file does not prove it.
        progress: Called with how many records are stored, and how many there are.
        scope: The project that the new records belong to. A message that is stored already keeps
            the scope that it has.

    Returns:
        How much was read, added, withheld and passed over, and for which users.

    Raises:
        InputError: A file cannot be read, or does not tell who the user is. Nothing is stored.
        StoreError: The store or the temporary folder cannot be written.

    Example:
        ingest(memory, "whatsapp.txt", user_id="ana", speaker="Ana Lima")
    """
    if isinstance(files, str | os.PathLike):
        files = [files]
    paths = [Path(file) for file in files]
    shared = {
        "user_id": intake.identifier(user_id, "user_id"),
        "session_id": session_id,
        "agent_id": agent_id,
        "metadata": metadata,
        "scope": intake.optional_identifier(scope, "scope"),
    }
    speakers = [] if speaker is None else intake.several(speaker)
    names = [intake.text(name, "speaker") for name in speakers]
    zone = memory.transfer().zone(user_id).in_force(memory.settings.timezone)
    options = Options(zone, shared, names, day_first)
    counts = Counts()
    with SpooledTemporaryFile(HELD_IN_MEMORY) as spool:
        checked = [CheckedFile(path, options, spool) for path in paths]
        total = sum(file.count for file in checked)
        if paths and not total:
            named, others = ", ".join(map(str, paths)), "; ".join(_skipped(checked))
            raise InputError(f"{named} holds no messages, only {others}.")
        for file in checked:
            forked: set[str | None] = set()  # sessions that have shown an edit or a rewind
            for batch in file.records():
                _store(memory, batch, counts, forked)
                if progress:
                    progress(counts.read, total)
    counts.skipped = _skipped(checked)
    return counts


def _skipped(files: list[CheckedFile]) -> dict[str, int]:
    total = Counter[str]()
    for file in files:
        total += file.skipped
    return dict(total.most_common())


def _store(memory: Memory, batch: list[Record], counts: Counts, forked: set[str | None]) -> None:
    transfer, facts = memory.transfer(new=True), defaultdict(list)
    for messages, follow in _by_branch([own for own in batch if own.is_source], forked):
        transfer.add(messages[0].user_id, messages, counts, follow)
    for record in batch:
        if not record.is_source:
            facts[record.user_id].append(record)
    for user_id, own in facts.items():
        for fact in transfer.held_elsewhere(user_id, own):  # two projects may know the same thing
            _set_apart(fact, by=fact.scope or "")
        transfer.load(user_id, _with_updates(memory, own), {}, counts)
    counts.read += len(batch)


def _by_branch(
    messages: list[Record], forked: set[str | None]
) -> Iterator[tuple[list[Record], bool]]:
    """In runs, each with whether it is one branch of a session that has several."""
    keys, forks = [], 0
    for message in messages:
        if Message(message).replaces:
            forked.add(message.session_id)
            forks += 1
        keys.append((message.session_id, forks) if message.session_id in forked else None)
    for key, run in groupby(zip(keys, messages, strict=True), key=lambda pair: pair[0]):
        yield [message for _, message in run], key is not None


def _with_updates(memory: Memory, facts: list[Record]) -> list[Record]:
    """mem0 keeps a memory's id when it rewrites it. Here the later wording closes the earlier."""
    clashes = memory.transfer(new=True).clashes(facts[0].user_id, facts)
    rewritten = {record.id for record in clashes}
    updated = []
    for fact in facts:
        if fact.id not in rewritten:
            continue
        versions = memory.history(fact.id, user_id=fact.user_id)
        _set_apart(fact, by=fact.text)
        for stored in versions:
            if not stored.valid_until and stored.id != fact.id:
                # Exports may be read in any order, so either one may be the later.
                old, new = sorted([stored, fact], key=lambda record: record.timestamp)
                close(old, new.timestamp, new, "replaced")
                updated.append(stored)
    return facts + updated


def _set_apart(fact: Record, by: str) -> None:
    """Give it an id of its own. A tombstone ignores what follows "~", so erased words stay out."""
    fact.id += f"~{fingerprint(by)[:SUFFIX_DIGITS]}"
