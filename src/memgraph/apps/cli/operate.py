"""Commands that look after a store."""

import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from memgraph.apps.cli.common import Setup, complain, progress_bar
from memgraph.apps.cli.flags import AnyUser, DryRun, Session, User
from memgraph.core.errors import InputError, MemgraphError

if TYPE_CHECKING:
    from memgraph import Status


def status(setup: Setup, user: AnyUser = None) -> None:
    """Show the work that is queued or has failed."""
    report(setup, setup.memory.status(user_id=user), {})


def flush(setup: Setup, user: AnyUser = None, dry_run: DryRun = False) -> None:
    """Run the queued work now, failed jobs included."""
    _conclude(setup, setup.memory.flush(user_id=user, dry_run=dry_run), dry_run)


def reextract(setup: Setup, user: User, session: Session = None, dry_run: DryRun = False) -> None:
    """Read stored talk again, with today's model and prompts. Corrections are kept."""
    with setup.open() as memory, progress_bar("Reading") as progress:
        found = memory.reextract(
            user_id=user, session_id=session, dry_run=dry_run, progress=progress
        )
    _conclude(setup, found, dry_run)


def worker(
    setup: Setup,
    all_tenants: Annotated[
        bool, typer.Option("--all-tenants", help="Work for every tenant, in turn.")
    ] = False,
) -> None:
    """Run queued jobs as they come, until interrupted. Several workers can share a store."""

    if not setup.model:
        complain("warning: No chat model is named, so extraction stays queued.")
    # Stop as cleanly on SIGTERM as on Ctrl+C.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), setup.open(create=True, background=True) as memory:
        if all_tenants:
            memory.serve_all_tenants()
        complain("Working. Press Ctrl+C to stop.")
        while True:  # a signal that another thread takes would not end one long wait
            time.sleep(0.1)


def reindex(setup: Setup) -> None:
    """Move the store to the model in --embeddings. It is safe to interrupt, and resumes."""
    from memgraph import Memory

    if not setup.embeddings:
        raise InputError("Name the model to move to, with --embeddings.")
    with progress_bar("Embedding") as progress:
        count = Memory.reindex(setup.existing_store(), setup.embeddings, progress=progress)
    summary = f"Embedded {count:,} passages with {setup.embeddings}."
    setup.show({"embeddings": setup.embeddings, "passages": count}, [summary])


def doctor(setup: Setup) -> None:
    """Check the store, the embedder and the chat model."""
    faults: dict[str, str | None]
    try:
        with setup.open() as memory:
            faults, found = memory.check(), memory.status()
    except MemgraphError as error:
        # The models can still be tried, on a scratch store.
        setup.store = ":memory:"
        with setup.open(create=True) as memory:
            faults, found = memory.check() | {"store": str(error)}, memory.status()
    lines = []
    for part, fault in faults.items():
        lines.append(f"{part}: FAILED. {fault}" if fault else f"{part}: ok")
    if "model" not in faults:
        lines.append("model: none configured. Recall works; extraction waits in the queue.")
    setup.show(faults, [*lines, *_guards(found), *_warnings(found)])
    if any(faults.values()):
        raise typer.Exit(1)


def report(setup: Setup, found: "Status", counts: Mapping[str, int], *lines: str) -> None:
    """Show the queue, after a command's own results: its `counts` as JSON, or else its `lines`."""
    setup.show({**counts, **found.model_dump()}, [*lines, *_lines(found), *_warnings(found)])


def _conclude(setup: Setup, found: "Status", dry_run: bool) -> None:
    report(setup, found, {})
    if found.failed and not dry_run:
        raise typer.Exit(1)


def _warnings(found: "Status") -> list[str]:
    return [f"warning: {text}" for text in found.warnings]


def _guards(found: "Status") -> list[str]:
    if not found.guards_reason:
        return []
    return [f"guards: {found.guards or 'not chosen yet'}, since {found.guards_reason}."]


def _lines(found: "Status") -> Iterator[str]:
    if cost := found.estimate:
        yield (
            f"Estimate: {cost.calls:,} calls, with about {cost.input_tokens:,} tokens in and "
            f"{cost.output_tokens:,} out."
        )
        return
    yield f"Jobs: {found.pending} pending, {found.failed} failed."
    for reason in found.reasons:
        yield f"  {reason}"
    yield from _guards(found)
    if found.awaiting_erasure:
        yield (
            f"Requests to forget that wait for erasure: {found.awaiting_erasure}. "
            "`list --kind forget_request` shows them; "
            "`forget --id ID` carries one out, and `undo ID` withdraws it."
        )
    for name, count in found.totals.items():
        yield f"{name.replace('_', ' ')}: {count:,}"
