"""Commands that show what memory holds."""

import io
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from memgraph.apps.cli.common import Setup, summary
from memgraph.apps.cli.flags import Also, AsOf, Id, Narrowing, Scope, Session, User
from memgraph.core.errors import NotFoundError
from memgraph.core.text.safety import one_line

Most = Annotated[int | None, Option(help="The budget, in tokens, if not the usual one.")]


def list_(
    setup: Setup,
    user: User,
    only: Narrowing,
    include_ended: Annotated[bool, Option("--include-ended", help="Past records too.")] = False,
    latest_first: Annotated[bool, Option("--latest-first", help="In reverse order.")] = False,
) -> None:
    """List a user's current records, in order of arrival."""
    found = setup.memory.list(
        user_id=user,
        kinds=only.kind,
        as_of=only.as_of,
        filter=only.filter(),
        include_ended=include_ended,
        latest_first=latest_first,
        scope=only.scope,
    )
    setup.show_records(list(found))


def related(
    setup: Setup,
    entity: Annotated[str, Argument(help="A person, place or thing.")],
    user: User,
    depth: Annotated[int, Option(help="How many steps to follow.")] = 2,
    as_of: AsOf = None,
    scope: Scope = None,
) -> None:
    """Follow the knowledge graph from an entity."""
    paths = setup.memory.related(entity, user_id=user, depth=depth, as_of=as_of, scope=scope)
    setup.show(paths, map(str, paths))


def get(setup: Setup, id: Id, user: User) -> None:
    """Show one record, with the words that it rests on."""
    if not (record := setup.memory.get(id, user_id=user)):
        raise NotFoundError("This user has no record with that id. `list` shows the ids.")
    quotes = (f'  {source} "{one_line(quote)}"' for source, quote in record.quotes.items())
    setup.show(record, [summary(record), *quotes])


def history(setup: Setup, id: Id, user: User) -> None:
    """Show a memory with all that it replaced or was replaced by."""
    records = setup.memory.history(id, user_id=user)
    setup.show(records, list(map(summary, records)) or ["This user has no memory with that id."])


def explain(setup: Setup, id: Id, user: User) -> None:
    """Say what became of a message, or why a memory stands as it does."""
    told = setup.memory.explain(id, user_id=user)
    made_or_related = "Memories" if told.record.is_source else "History"
    sections = {
        "Sources": [summary(source) for source in told.sources],
        made_or_related: [summary(record) for record in told.memories],
        "Refused": [f"{one_line(own.text or '(erased)')} [{own.reason}]" for own in told.refused],
    }
    lines = [summary(told.record), one_line(told.reason)]
    for heading, entries in sections.items():
        if entries:
            lines += [f"{heading}:", *(f"  {entry}" for entry in entries)]
    setup.show(told, lines)


def profile(setup: Setup, user: User, scope: Scope = None) -> None:
    """Show a user's instructions, traits and passing states."""
    found = setup.memory.profile(user_id=user, scope=scope)
    lines = [summary(record) for record in found.instructions + found.traits + found.states]
    if found.omitted:
        lines.append(f"And {found.omitted:,} more, which `list` shows.")
    setup.show(found, lines)


def upcoming(
    setup: Setup,
    user: User,
    scope: Scope = None,
    ics: Annotated[bool, Option("--ics", help="Print iCalendar, for a calendar.")] = False,
) -> None:
    """Show open tasks, the overdue first, and the plans and dates that lie ahead."""
    found = setup.memory.upcoming(user_id=user, scope=scope)
    if ics:
        from memgraph.formats.calendars import icalendar

        if isinstance(sys.stdout, io.TextIOWrapper):  # the format fixes both, on every system
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        print(icalendar(found), end="")
        return
    lines = []
    for own in found:
        when = f"{'overdue' if own.overdue else 'due'} {own.due}" if own.due else "no date"
        lines.append(f"{summary(own)} [{when}]")
    setup.show(found, lines)


def briefing(
    setup: Setup,
    user: User,
    task: Annotated[str | None, Option(help="Add the skills that fit this task.")] = None,
    max_tokens: Most = None,
    also: Also = None,
    scope: Scope = None,
) -> None:
    """Print the opening context of a new conversation."""
    context = setup.memory.briefing(
        user_id=user, task=task, max_tokens=max_tokens, also=also or (), scope=scope
    )
    setup.show({"context": context}, filter(None, [context]))


def for_turn(
    setup: Setup,
    message: Annotated[str, Argument(help="What the user says.")],
    user: User,
    session: Session = None,
    max_tokens: Most = None,
    also: Also = None,
    scope: Scope = None,
) -> None:
    """Print what an agent would be told for that message: the briefing, then the context."""
    turn = setup.memory.for_turn(
        message,
        user_id=user,
        session_id=session,
        max_tokens=max_tokens,
        also=also or (),
        scope=scope,
    )
    setup.show(turn, filter(None, [turn.briefing, turn.context]))


def users(setup: Setup) -> None:
    """List the tenant's users."""
    found = setup.memory.users()
    setup.show(found, found)


def scopes(setup: Setup, user: User) -> None:
    """List a user's scopes."""
    found = setup.memory.scopes(user_id=user)
    setup.show(found, map(one_line, found))


def skills(
    setup: Setup,
    user: User,
    export: Annotated[Path | None, Option(help="Write each as FOLDER/NAME/SKILL.md.")] = None,
    scope: Scope = None,
) -> None:
    """Show or export the skills that have been learned."""
    from memgraph.formats.skills import write_skills

    records = list(setup.memory.list(user_id=user, kinds=["skill"], scope=scope))
    if export:
        setup.show(records, map(str, write_skills(records, export)))
    else:
        setup.show_records(records)
