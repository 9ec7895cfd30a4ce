"""What the user said of earlier attempts at a like task. One attempt is enough."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from memgraph.core.errors import ModelError
from memgraph.core.language import KNOWN, words
from memgraph.core.payloads import Case
from memgraph.core.records import Record
from memgraph.core.text.passages import condense
from memgraph.core.text.pasted import without_pasted
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import substantial, topic
from memgraph.recall.briefing.layout import Entry
from memgraph.recall.briefing.present import Present
from memgraph.recall.rendering import inert, scope_label
from memgraph.store.index.aftermath import Aftermath
from memgraph.store.index.timeline import Mask
from memgraph.store.index.user_index import UserIndex
from memgraph.store.user import UserStore

# Lower than for a skill: a lesson has one request to be found by, and missing it costs more.
LIKE_TASK = 0.27
TOOLS_WORD = 0.15  # added when the task has a word of a tool's name
NEIGHBOURS = 20  # of the criticised cases, and again of the others
MOST_LESSONS = 3
MOST_UNJUDGED = 2  # of those; most of what follows a task is no feedback
UNJUDGED_TURNS = 2  # of the user's, told after one task

# In characters.
LONGEST_REQUEST = 120
LONGEST_CALLS = 220
LONGEST_REMARK = 300

_BETWEEN_WORDS = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_NEGATIONS = frozenset(word for language in KNOWN for word in language.negations)
_ANY_TOOLS = "get set add create make new update list run"


class Lesson(NamedTuple):
    case: Record
    says: str
    messages: Sequence[str] = ()  # the ids of those that it tells, if its case does not cite them

    def entry(self) -> Entry:
        record, case = self.case, Case(self.case)
        calls = ", ".join(f"{step['tool']}({step['arguments']})" for step in case.steps)
        did = f", the assistant called {condense(calls, LONGEST_CALLS)}" if calls else ""
        asked = f'asked "{condense(case.intent, LONGEST_REQUEST)}"'
        line = f"On {record.timestamp.date()}, {asked}{did}. {self.says}{scope_label(record)}"
        return Entry(
            record.timestamp,
            f"- {inert(one_line(line))}",
            (record.user_id, record.id),
            record.id,
            tuple(self.messages),
        )


def like(user: UserStore, task: str, scope: str | None) -> list[Record]:
    """The cases of a like task, the closest first."""
    known = {own.id: own for own in user.shown(scope) if own.kind == "case" and own.is_current()}
    if not known:
        return []
    embedder = user.vectorizer.embedder
    try:
        user.catch_up_vectors()
        vector, scale = embedder.query(task), embedder.scale()
    except ModelError:
        return []  # a recall still finds them by keyword, and warns

    fits: dict[str, float] = {}
    terms = topic(task)
    criticised = {id for id, own in known.items() if is_criticised(own)}
    with user.index() as index:
        for ids in (criticised, known.keys() - criticised):  # or routine would bury a complaint
            near = index.nearest(vector[0], index.timeline.of_records(ids), NEIGHBOURS)
            fits |= {index.memories[number].id: scale(cosine) for number, cosine in near.items()}
    for id in fits:
        if any(terms & name_terms(step["tool"]) for step in Case(known[id]).steps):
            fits[id] += TOOLS_WORD
    return [known[id] for id in sorted(fits, key=lambda id: -fits[id]) if fits[id] >= LIKE_TASK]


def name_terms(name: str) -> frozenset[str]:
    """The words of a name in code, less those with which any tool's may begin."""
    return topic(_BETWEEN_WORDS.sub(" ", name)) - topic(_ANY_TOOLS)


def of(user: UserStore, cases: list[Record], present: Present) -> list[Lesson]:
    """What those cases teach, less what the thread itself shows."""
    if not cases:
        return []
    with user.index() as index:
        seen = index.already_in(present.items)
        judged = [_judged(own) for own in cases if is_criticised(own)]
        judged = [own for own in judged if not _is_in_the_thread(index, own.case, seen)]
        unjudged = list(_unjudged(index, cases, seen))
    # Code cannot tell a complaint from the next request, but one that says "no" is likelier.
    unjudged.sort(key=lambda lesson: _NEGATIONS.isdisjoint(words(lesson.says)))
    # The user may have changed their mind, so the latest is never left out.
    latest = sorted(judged, key=lambda lesson: lesson.case.timestamp)[-1:]
    found = [*islice(_distinct(unjudged), MOST_UNJUDGED if not judged else 1), *latest, *judged]
    return list(islice(_distinct(found), MOST_LESSONS))


def is_criticised(record: Record) -> bool:
    case = Case(record)
    return bool(case.feedback) and (case.outcome != "success" or case.unreviewed)


def _is_in_the_thread(index: UserIndex, case: Record, seen: Mask) -> bool:
    quoted = index.timeline.of_records(case.quotes)
    return bool(quoted.any() and seen[quoted].all())


def _judged(record: Record) -> Lesson:
    case = Case(record)
    verdict = {"failure": "That was wrong. ", "partial": "That fell short. "}.get(case.outcome, "")
    lesson = f" Lesson: {case.lesson}" if case.lesson else ""
    return Lesson(record, f'{verdict}Feedback: "{case.feedback}"{lesson}')


def _unjudged(index: UserIndex, cases: list[Record], seen: Mask) -> Iterator[Lesson]:
    """Until a model has read them, or with no model, the user's words speak for themselves."""
    aftermath = Aftermath(index)
    for case in cases:
        numbers = [number for number in aftermath.of(case) if not seen[number]]
        said = {}
        for _, passage in sorted(index.recent.passages(numbers).items()):
            message = index.veil.show(passage.record)
            if message and message.id not in (*Case(case).weighed, *case.quotes):
                text = condense(without_pasted(message.text).replace("\0", ""), LONGEST_REMARK)
                if substantial(text) and text != Case(case).intent:
                    said[message.id] = f'"{text}"'
        if ids := list(said)[:UNJUDGED_TURNS]:
            yield Lesson(
                case, f"The user then said: {', then '.join(map(said.__getitem__, ids))}", ids
            )


def _distinct(lessons: list[Lesson]) -> Iterator[Lesson]:
    """A complaint that was made three times is told once."""
    told, cases = set(), set()
    for lesson in lessons:
        if lesson.says not in told and lesson.case.id not in cases:
            told.add(lesson.says)
            cases.add(lesson.case.id)
            yield lesson
