"""The arguments and flags that several commands share."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from memgraph.core.errors import InputError
from memgraph.core.kinds import Mode

if TYPE_CHECKING:
    from memgraph.recall.options import RecallOptions

User = Annotated[str, Option("--user", "-u", envvar="MEMGRAPH_USER", help="Whose memory.")]
# For an installer, which needs no user with --remove.
MaybeUser = Annotated[
    str | None, Option("--user", "-u", envvar="MEMGRAPH_USER", help="Whose memory.")
]
# Leaving these two out means every user, and a forgotten variable must not narrow that unseen.
AnyUser = Annotated[str | None, Option("--user", "-u", help="Only this user; all by default.")]
Pinned = Annotated[str | None, Option("--user", "-u", help="Reach only this user.")]

Id = Annotated[str, Argument(help="A memory's id, as `list` shows it.")]
Ids = Annotated[list[str] | None, Option(help="A record's id; may be repeated.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only show what it would do.")]
Remove = Annotated[bool, Option("--remove", help="Uninstall. The store is kept.")]
Session = Annotated[str | None, Option(help="The session's id.")]
Agent = Annotated[str | None, Option(help="The agent's id.")]
Scope = Annotated[str | None, Option(help="A project or workspace of the user's.")]
AsOf = Annotated[str | None, Option(help="What was true at this ISO time.")]
Also = Annotated[list[str] | None, Option(help="Read this user's memory too; may be repeated.")]
Budget = Annotated[int, Option(help="The budget for the context, in tokens.")]
Ttl = Annotated[float | None, Option(help="Seconds until it expires.")]
Meta = Annotated[list[str] | None, Option("--metadata", help="KEY=VALUE; may be repeated.")]
Subject = Annotated[str | None, Option(help="With --predicate and --object, a triple.")]
Predicate = Annotated[str | None, Option(help="The triple's relation, such as lives_in.")]
Object = Annotated[str | None, Option(help="What the relation points to, such as Porto.")]

_Kinds = Annotated[list[str] | None, Option("--kind", help="Only this kind; may be repeated.")]
_Archived = Annotated[bool, Option("--include-archived", help="Archived records too.")]
_Conditions = Annotated[
    str | None, Option("--filter", help='More conditions, as JSON: {"role": "user"}.')
]


@dataclass
class Narrowing:
    """The flags that choose among records, for `list`, `recall` and `ask`."""

    kind: _Kinds = None
    as_of: AsOf = None
    session: Session = None
    agent: Agent = None
    since: Annotated[str | None, Option(help="Nothing before this ISO time.")] = None
    until: Annotated[str | None, Option(help="Nothing after this ISO time.")] = None
    meta: Meta = None
    archived: _Archived = False
    conditions: _Conditions = None
    scope: Scope = None

    def filter(self) -> dict[str, Any]:
        """The argument `filter`, from --filter and the flags that stand for its keys."""
        flags = {
            "session_id": self.session,
            "agent_id": self.agent,
            "since": self.since,
            "until": self.until,
            "metadata": metadata(self.meta),
            "include_archived": self.archived,
        }
        flags = {name: value for name, value in flags.items() if value}
        written = _json_object(self.conditions or "{}")
        if twice := flags.keys() & written.keys():
            raise InputError(f"{min(twice)} is given both by its own flag and in --filter.")
        return flags | written


@dataclass
class Searching(Narrowing):
    """The options of a recall, for `recall` and `ask`."""

    mode: Annotated[Mode, Option(help="How to search.")] = "hybrid"
    k: Annotated[int | None, Option("--k", "-k", help="At most this many hits.")] = None
    max_tokens: Budget = 1000
    also: Also = None
    min_relevance: Annotated[float | None, Option(help="From 0 (always recall) to 1.")] = None

    def options(self) -> "RecallOptions":
        return {
            "mode": self.mode,
            "k": self.k,
            "max_tokens": self.max_tokens,
            "kinds": self.kind,
            "as_of": self.as_of,
            "filter": self.filter(),
            "also": self.also or (),
            "min_relevance": self.min_relevance,
            "scope": self.scope,
        }


def metadata(pairs: list[str] | None) -> dict[str, Any]:
    """A value that reads as JSON is taken as JSON, so `n=3` is a number."""
    found = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise InputError(f"--metadata takes KEY=VALUE, not {pair!r}.")
        try:
            found[key] = json.loads(value)
        except ValueError:
            found[key] = value
    return found


def _json_object(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InputError("""--filter takes a JSON object, such as '{"role": "user"}'.""")
    return found
