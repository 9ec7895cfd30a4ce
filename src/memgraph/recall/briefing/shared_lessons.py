"""Lessons about tools from a tenant's other users, in none but the application's own words.

Each stays in the case that taught it, so whatever erases, hides or withdraws that ends the lesson.
"""

from collections.abc import Iterator
from itertools import islice

from memgraph.core.payloads import Case
from memgraph.core.records import Record
from memgraph.core.text.hashes import fingerprint
from memgraph.core.text.similarity import topic
from memgraph.core.tool_choices import choices, tally_name
from memgraph.recall.briefing.layout import Entry
from memgraph.recall.briefing.lessons import name_terms
from memgraph.recall.rendering import inert
from memgraph.store.user import UserStore

MOST_LESSONS = 3
MOST_TEACHERS = 5  # whose memories are read for one turn, those who have taught most first


def fitting(user: UserStore, task: str, like: list[Record], scope: str | None) -> list[Entry]:
    """For the tools that the task names, or that this user's like tasks have used.

    The other user's request plays no part, or trying tasks in turn would give it away.
    """
    declared, terms = user.settings.shared_lessons, topic(task)
    used = {step["tool"] for case in like for step in Case(case).steps}
    tools = [tool for tool in declared if tool in used or terms & name_terms(tool)]
    if not tools:
        return []
    counts = user.storage.overview.totals(user.owner.tenant, None, list(map(tally_name, tools)))
    teachers = sorted(counts.keys() - {user.id}, key=lambda id: (-sum(counts[id].values()), id))
    offered = choices(declared, tools)
    taught = (list(_taught(user.fellow(id), offered, scope)) for id in teachers)
    found: dict[str, Entry] = {}
    for entries in islice(filter(None, taught), MOST_TEACHERS):
        for entry in entries:
            found.setdefault(entry.line, entry)
    return list(found.values())[:MOST_LESSONS]


def _taught(teacher: UserStore, offered: dict[str, str], scope: str | None) -> Iterator[Entry]:
    for case in reversed(teacher.shown(scope)):
        lesson = Case(case).shared if case.kind == "case" and case.is_current() else None
        # Checked again, since the declaration may have changed, or the case been imported.
        if lesson and lesson["use"] in offered and lesson["when"] in ("", *offered):
            when = f"With {lesson['when']}, use" if lesson["when"] else "Use"
            line = inert(f"- {when} {lesson['use']}, unless this user wants otherwise.")
            yield Entry(case.timestamp, line, (teacher.id, case.id), fingerprint(line))
