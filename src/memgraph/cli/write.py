"""Commands that add to memory."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, confirm

from memgraph.cli.common import (
    Agent,
    Id,
    Meta,
    Session,
    Setup,
    User,
    metadata,
    progress_bar,
    summary,
)
from memgraph.cli.operate import report
from memgraph.kinds import Category, OnConflict

if TYPE_CHECKING:
    from memgraph import Receipt


def ingest(
    setup: Setup,
    files: Annotated[list[Path], Argument(help="Transcripts in JSON or JSON Lines.")],
    user: User,
    session: Session = None,
    agent: Agent = None,
    meta: Meta = None,
) -> None:
    """Store the messages of transcripts. Running it again adds nothing."""
    from memgraph.formats.transcripts import read_transcript
    from memgraph.records import now

    messages = [message for path in files for message in read_transcript(path)]
    started = now()
    with setup.open(create=True) as memory, progress_bar() as bar:
        task = bar.add_task("Storing", total=None)
        stored = memory.add(
            messages, user_id=user, session_id=session, agent_id=agent, metadata=metadata(meta)
        )
        bar.update(task, description="Indexing")
        status = memory.flush(
            user_id=user, progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    added = len({record.id for record in stored if record.recorded_at >= started})
    counts = {"read": len(messages), "added": added}
    report(setup, status, counts, f"Read {len(messages):,} messages and added {added:,}.")


def remember(
    setup: Setup,
    text: Annotated[str, Argument(help="What to remember.")],
    user: User,
    kind: Annotated[str, Option(help="fact, state, event, foresight, episode or note.")] = "fact",
    category: Annotated[Category | None, Option(help="The fact's category.")] = None,
    subject: Annotated[
        str | None, Option(help="With the next two, a triple for the graph.")
    ] = None,
    predicate: str | None = None,
    object: str | None = None,
    timestamp: Annotated[str | None, Option(help="When it became true; now by default.")] = None,
    ttl: Annotated[float | None, Option(help="Seconds until it expires.")] = None,
    on_conflict: Annotated[OnConflict, Option(help="If it contradicts a memory.")] = "supersede",
    meta: Meta = None,
) -> None:
    """Store one memory."""
    with setup.open(create=True) as memory:
        record = memory.remember(
            text,
            user_id=user,
            kind=kind,
            category=category,
            subject=subject,
            predicate=predicate,
            object=object,
            timestamp=timestamp,
            ttl=ttl,
            on_conflict=on_conflict,
            metadata=metadata(meta),
        )
    setup.show(record, [summary(record)])


def correct(
    setup: Setup, id: Id, text: Annotated[str, Argument(help="The right wording.")], user: User
) -> None:
    """Replace a memory's wording. The old one stays in its history."""
    with setup.open() as memory:
        record = memory.correct(id, text, user_id=user)
    setup.show(record, [summary(record)])


def undo(setup: Setup, id: Id, user: User) -> None:
    """Make a closed or disputed memory current again."""
    with setup.open() as memory:
        record = memory.undo(id, user_id=user)
    setup.show(record, [summary(record)])


def forget(
    setup: Setup,
    user: User,
    id: Annotated[list[str] | None, Option(help="A record's id; may be repeated.")] = None,
    session: Session = None,
    matching: Annotated[str | None, Option(help="Whatever holds these words.")] = None,
    everything: Annotated[bool, Option("--everything", help="The whole user.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase for good, with everything that was made from it."""

    def told(receipt: "Receipt") -> str:
        erased, rewritten = (
            ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "nothing"
            for counts in (receipt.erased, receipt.rewritten)
        )
        return (
            f"{'Would erase' if receipt.dry_run else 'Erased'}: {erased}. Rewritten: {rewritten}."
        )

    with setup.open() as memory:
        run = partial(
            memory.forget,
            user_id=user,
            ids=id,
            session_id=session,
            matching=matching,
            everything=everything,
        )
        if not (dry_run or yes):
            confirm(f"{told(run(dry_run=True))} Go on?", abort=True, err=True)
        receipt = run(dry_run=dry_run)
    setup.show(receipt, [told(receipt)])
