"""The skills that fit a task."""

from collections import Counter
from collections.abc import Sequence

from memgraph.core.errors import ModelError
from memgraph.core.payloads import Case
from memgraph.core.records import Record
from memgraph.core.text.similarity import topic
from memgraph.store.user import UserStore

LIKE_TASK = 0.35  # closeness of the task to a skill, or to one of its cases
USUAL_WORD = 0.15  # added when the task has a word that most of the cases have
MOST_SKILLS = 2
LONGEST_TASK = 2000  # characters; a task says at its start what it is
NEIGHBOURS = 20  # the skills and cases nearest to the task; any other counts as unlike it


def fitting(
    users: Sequence[UserStore], task: str, scope: str | None
) -> list[tuple[UserStore, Record]]:
    """The first owner's come first, and each owner's in order of fit."""
    found = []
    for user in users:
        found += [(user, skill) for skill in _of(user, task[:LONGEST_TASK], scope)]
    return found[:MOST_SKILLS]


def _of(user: UserStore, task: str, scope: str | None) -> list[Record]:
    with user.index() as index:
        line = index.timeline
        shown = index.shown_among(line.of_kinds(["skill"]) & line.applying_in(scope))
    skills = [record for record in shown if record.is_current()]
    if not skills:
        return []
    embedder = user.vectorizer.embedder
    try:
        user.catch_up_vectors()
        vector, scale = embedder.query(task), embedder.scale()
    except ModelError:
        return []  # a recall still finds them by keyword, and warns

    fits = {}
    with user.index() as index:
        among = index.timeline.of_kinds(["skill", "case"]) & index.timeline.applying_in(scope)
        near = index.nearest(vector[0], among, NEIGHBOURS, current=True)
        closeness = {index.memories[number].id: scale(cosine) for number, cosine in near.items()}
        for skill in skills:
            fits[skill.id] = max(closeness.get(id, 0) for id in (skill.id, *skill.sources))
            cases = [case for case in map(index.memory, skill.sources) if case]
            if _has_a_usual_word(task, cases):
                fits[skill.id] += USUAL_WORD
    alike = [skill for skill in skills if fits[skill.id] >= LIKE_TASK]
    return sorted(alike, key=lambda skill: fits[skill.id], reverse=True)


def _has_a_usual_word(task: str, cases: list[Record]) -> bool:
    """Names and objects differ from task to task, and drown the one verb that they share."""
    uses = Counter[str]()
    for case in cases:
        uses.update(topic(Case(case).intent))
    return any(uses[stem] > len(cases) / 2 for stem in topic(task))
