"""Commands that move memory in and out."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from memgraph.apps.cli.common import Setup, complain, progress_bar
from memgraph.apps.cli.flags import Agent, AnyUser, Meta, Scope, Session, User, metadata
from memgraph.apps.cli.operate import report

if TYPE_CHECKING:
    from memgraph import Memory
    from memgraph.core.results import Counts, Synced

WATCH_WAKES_MS = 1000  # even with no change, so that the first turn of a watch comes soon


def ingest(
    setup: Setup,
    files: Annotated[
        list[Path], Argument(help="JSON, JSON Lines, CSV, a chat, or an export's zip.")
    ],
    user: User,
    session: Session = None,
    agent: Agent = None,
    meta: Meta = None,
    speaker: Annotated[
        list[str] | None,
        Option(help="In a chat between people, the user's name; may be repeated."),
    ] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 03/04/2026.")
    ] = None,
    scope: Scope = None,
) -> None:
    """Store transcripts, chats, or other programs' exports. Running it again adds nothing."""
    from memgraph import formats

    with setup.open(create=True) as memory:
        with progress_bar("Storing") as progress:
            counts = formats.ingest(
                memory,
                files,
                user_id=user,
                session_id=session,
                agent_id=agent,
                metadata=metadata(meta),
                speaker=speaker,
                day_first=day_first,
                scope=scope,
                progress=progress,
            )
        _finish(setup, memory, user, counts, "messages")


def sync(
    setup: Setup,
    folder: Annotated[Path, Argument(help="A folder of Markdown and text files.")],
    user: User,
    name: Annotated[
        str | None, Option(help="Know the folder by this, so that it can move.")
    ] = None,
    watch: Annotated[bool, Option("--watch", help="Keep following it.")] = False,
    scope: Scope = None,
) -> None:
    """Keep memory in step with a folder of notes."""
    from memgraph import formats

    background = None if watch else False  # one that keeps going leaves the queue to a worker
    with setup.open(create=True, background=background) as memory:

        def once() -> "Synced":
            done = formats.sync(memory, folder, user_id=user, name=name, scope=scope)
            for problem in done.problems:
                complain(f"warning: {problem}")
            told = f"{done.files:,} files: {done.added:,} passages added, {done.retired:,} retired."
            setup.show(done, [told + _withheld(done.withheld), *_passed_over(done.skipped)])
            return done

        done = once()
        if watch:
            _watch(folder, once)
            return
        with progress_bar("Indexing") as progress:
            memory.flush(user_id=user, progress=progress)
    if done.problems:
        raise typer.Exit(1)


def export(
    setup: Setup,
    target: Annotated[Path, Argument(help="A new file; for Markdown, a new folder.")],
    user: AnyUser = None,
    format: Annotated[
        Literal["jsonl", "markdown", "graphml"], Option(help="Only jsonl is lossless.")
    ] = "jsonl",
) -> None:
    """Write memory out, for `import`, for people, or for graph tools."""
    from memgraph import formats

    count = formats.export(setup.memory, target, user_id=user, format=format)
    what = "edges" if format == "graphml" else "records"
    setup.show({what: count}, [f"Wrote {count:,} {what} to {target}."])


def import_(
    setup: Setup,
    file: Annotated[Path, Argument(help="What `export` wrote.")],
    user: Annotated[str | None, Option("--user", "-u", help="A new id for its one user.")] = None,
) -> None:
    """Read an export back. Running it again adds nothing."""
    from memgraph import formats

    with setup.open(create=True) as memory:
        counts = formats.import_(memory, file, user_id=user)
        _finish(setup, memory, user, counts, "records")


def backup(setup: Setup, target: Annotated[Path, Argument(help="A new file.")]) -> None:
    """Copy the whole store, while others go on writing."""
    setup.memory.backup(target)
    setup.show({"backup": str(target)}, [f"Copied the store to {target}."])


def _finish(setup: Setup, memory: "Memory", user: str | None, counts: "Counts", what: str) -> None:
    """Run the work that a file has queued, and report on both."""
    # Some files, such as mem0's, name users of their own beside the one that was given.
    several = user is not None and len(counts.users) > 1
    users = list(counts.users) if several else [user]
    with progress_bar("Indexing") as progress:
        for own in users:
            status = memory.flush(user_id=own, progress=progress)
    told = [f"Read {counts.read:,} {what} and added {counts.added:,}.{_withheld(counts.withheld)}"]
    if several:
        status = memory.status()
        told.append(f"Added for each user: {_listing(counts.users)}.")
    report(setup, status, dict(counts), *told, *_passed_over(counts.skipped))


def _passed_over(skipped: dict[str, int]) -> list[str]:
    return [f"Passed over: {_listing(skipped)}."] if skipped else []


def _listing(counts: dict[str, int]) -> str:
    return "; ".join(f"{what} ({count:,})" for what, count in counts.items())


def _withheld(count: int) -> str:
    return f" Left out {count:,} that `forget` has erased." if count else ""


def _watch(folder: Path, once: Callable[[], "Synced"]) -> None:
    import watchfiles

    from memgraph.formats.folders import SUFFIXES

    def matters(_: object, path: str) -> bool:
        """Not the store's own files, which may lie in the folder."""
        return path.lower().endswith(SUFFIXES) or not Path(path).suffix

    complain("Watching. Press Ctrl+C to stop.")
    changes = watchfiles.watch(
        folder, watch_filter=matters, yield_on_timeout=True, rust_timeout=WATCH_WAKES_MS
    )
    with suppress(KeyboardInterrupt):
        for turn, changed in enumerate(changes):
            if changed or turn == 0:  # the first catches edits made before the watch began
                once()
