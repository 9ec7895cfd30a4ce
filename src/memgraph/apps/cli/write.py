"""Commands that change memory."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, confirm

from memgraph.apps.cli.common import Setup, complain
from memgraph.apps.cli.flags import (
    Agent,
    AnyUser,
    DryRun,
    Id,
    Ids,
    Meta,
    Object,
    Predicate,
    Scope,
    Session,
    Subject,
    Ttl,
    User,
    metadata,
)
from memgraph.core.errors import InputError
from memgraph.core.kinds import Category, OnConflict
from memgraph.core.text.safety import one_line

if TYPE_CHECKING:
    from memgraph import Receipt

# What `forget` shows before it erases. With --json, a dry run has all of it.
PREVIEWED = 40  # texts
PREVIEW_LENGTH = 200  # characters of each


def add(
    setup: Setup,
    text: Annotated[str, Argument(help="What was said.")],
    user: User,
    role: Annotated[str, Option(help="user, assistant, system or tool.")] = "user",
    timestamp: Annotated[str | None, Option(help="When it was said; now by default.")] = None,
    session: Session = None,
    agent: Agent = None,
    ttl: Ttl = None,
    meta: Meta = None,
    scope: Scope = None,
    replaces: Annotated[
        str | None,
        Option(help="The id of a message to withdraw, with all after it in the session."),
    ] = None,
) -> None:
    """Store one message."""
    with setup.open(create=True) as memory:
        records = memory.add(
            {"role": role, "content": text, "replaces": replaces},
            user_id=user,
            session_id=session,
            agent_id=agent,
            metadata=metadata(meta),
            timestamp=timestamp,
            ttl=ttl,
            scope=scope,
        )
    setup.show_records(records)


def remember(
    setup: Setup,
    text: Annotated[str, Argument(help="What to remember.")],
    user: User,
    kind: Annotated[
        str, Option(help="fact, instruction, state, event, foresight, task, episode or note.")
    ] = "fact",
    category: Annotated[Category | None, Option(help="The fact's category.")] = None,
    subject: Subject = None,
    predicate: Predicate = None,
    object: Object = None,
    timestamp: Annotated[str | None, Option(help="When it became true; now by default.")] = None,
    due: Annotated[str | None, Option(help="A task's or plan's day, or FIRST..LAST.")] = None,
    repeats: Annotated[str | None, Option(help="A rule, such as FREQ=WEEKLY;BYDAY=MO.")] = None,
    ttl: Ttl = None,
    on_conflict: Annotated[OnConflict, Option(help="If it contradicts a memory.")] = "supersede",
    meta: Meta = None,
    pinned: Annotated[bool, Option("--pinned", help="Put it in every briefing.")] = False,
    scope: Scope = None,
) -> None:
    """Store one memory."""
    policy = on_conflict if "on_conflict" in setup.typed else None  # or else the setting decides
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
            due=due,
            repeats=repeats,
            ttl=ttl,
            on_conflict=policy,
            pinned=pinned,
            scope=scope,
            metadata=metadata(meta),
        )
    setup.show_records(record)


def correct(
    setup: Setup,
    id: Id,
    text: Annotated[str, Argument(help="The right wording.")],
    user: User,
    subject: Subject = None,
    predicate: Predicate = None,
    object: Object = None,
    timestamp: Annotated[str | None, Option(help="When it really became true.")] = None,
    when: Annotated[str | None, Option(help="A plan's or event's day, or FIRST..LAST.")] = None,
) -> None:
    """Replace a memory's wording. The old one stays in its history."""
    triple = {"subject": subject, "predicate": predicate, "object": object}
    record = setup.memory.correct(id, text, user_id=user, timestamp=timestamp, when=when, **triple)
    setup.show_records(record)


def end(
    setup: Setup,
    id: Id,
    user: User,
    reason: Annotated[
        Literal["ended", "done", "cancelled", "postponed"], Option(help="Why it is over.")
    ] = "ended",
    due: Annotated[str | None, Option(help="If it is postponed, the new day.")] = None,
) -> None:
    """Close a memory that no longer holds. Nothing is erased."""
    setup.show_records(setup.memory.end(id, user_id=user, reason=reason, due=due))


def undo(setup: Setup, id: Id, user: User) -> None:
    """Bring a closed memory back, or take back the latest decision on a current one."""
    setup.show_records(setup.memory.undo(id, user_id=user))


def pin(
    setup: Setup,
    id: Id,
    user: User,
    pinned: Annotated[
        bool, Option("--pinned/--unpinned", help="Put it in, or take it out.")
    ] = True,
) -> None:
    """Put a memory in every briefing."""
    setup.show_records(setup.memory.pin(id, pinned, user_id=user))


def expire(
    setup: Setup,
    id: Id,
    user: User,
    ttl: Annotated[float | None, Option(help="Seconds from now.")] = None,
    never: Annotated[bool, Option("--never", help="Remove its expiry.")] = False,
) -> None:
    """Set when a record expires."""
    if (never and ttl is not None) or (not never and ttl is None):
        raise InputError("Give either --ttl or --never.")
    setup.show_records(setup.memory.expire(id, ttl, user_id=user))


def set_timezone(
    setup: Setup,
    zone: Annotated[str, Argument(help="Such as America/Sao_Paulo; or none.")],
    user: User,
) -> None:
    """Set a user's own time zone, which dates, "today" and deadlines follow."""
    with setup.open(create=True) as memory:
        in_force = memory.set_timezone(None if zone == "none" else zone, user_id=user)
    setup.show({"zone": in_force}, [in_force])


def forget(
    setup: Setup,
    user: User,
    id: Ids = None,
    session: Session = None,
    matching: Annotated[str | None, Option(help="Whatever holds these whole words.")] = None,
    everything: Annotated[bool, Option("--everything", help="The whole user.")] = False,
    scope: Annotated[str | None, Option(help="Only in this scope. By itself, all of it.")] = None,
    with_sources: Annotated[
        bool, Option("--with-sources", help="An episode or the like takes what it retells.")
    ] = False,
    dry_run: DryRun = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Erase for good what is named, and the words that stated it."""
    run = partial(
        setup.memory.forget,
        user_id=user,
        ids=id,
        session_id=session,
        matching=matching,
        everything=everything,
        with_sources=with_sources,
        scope=scope,
    )
    if not (dry_run or yes):
        planned = run(dry_run=True)
        complain("\n".join(_preview(planned)))
        confirm(f"{_totals(planned)} Go on?", abort=True, err=True)
    receipt = run(dry_run=dry_run)
    lines = [*_preview(receipt), _totals(receipt), *receipt.warnings]
    if receipt.may_still_tell:
        lines.append(f"These may still tell it: {one_line(' '.join(receipt.may_still_tell))}")
    for owner, ids in receipt.left_behind.items():
        lines.append(f"  {one_line(owner)}: {' '.join(ids)}")
    setup.show(receipt, lines)


def _preview(receipt: "Receipt") -> list[str]:
    lines = [f"{id} {one_line(text)[:PREVIEW_LENGTH]}" for id, text in receipt.texts.items()]
    if len(lines) <= PREVIEWED:
        return lines
    return [*lines[:PREVIEWED], f"And {len(lines) - PREVIEWED:,} more."]


def _totals(receipt: "Receipt") -> str:
    def counted(by_kind: dict[str, int]) -> str:
        return ", ".join(f"{count} {kind}" for kind, count in by_kind.items()) or "nothing"

    verb = "Would erase" if receipt.dry_run else "Erased"
    return f"{verb}: {counted(receipt.erased)}. Rewritten: {counted(receipt.rewritten)}."


def maintain(
    setup: Setup,
    user: AnyUser = None,
    summarise_after_days: Annotated[float, Option(help="Days until talk is summarised.")] = 30,
    archive_after_days: Annotated[float, Option(help="Days until it leaves default recall.")] = 90,
    dry_run: DryRun = False,
) -> None:
    """Summarise and archive old routine talk. Nothing is deleted."""
    done = setup.memory.maintain(
        user_id=user,
        summarise_after_days=summarise_after_days,
        archive_after_days=archive_after_days,
        dry_run=dry_run,
    )
    if dry_run:
        told = f"Would write {done.summaries:,} summaries, and archive {done.archived:,} records."
    else:
        told = f"Wrote {done.summaries:,} summaries, and archived {done.archived:,} records."
    setup.show(done, [told])


def restore(setup: Setup, user: User, id: Ids = None, session: Session = None) -> None:
    """Bring archived records back, by default all of them."""
    count = setup.memory.restore(user_id=user, ids=id, session_id=session)
    setup.show({"restored": count}, [f"Restored {count:,} records."])
