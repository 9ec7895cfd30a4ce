"""Distils similar cases into a skill, whose maturity follows how it has fared.

A *cluster* is the cases of one kind of task, oldest first.
"""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel, Field

from memgraph.core.payloads import Case, SkillWording
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.core.text.passages import condense
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import support
from memgraph.models.chat import Chat
from memgraph.write.learning import cases

# Fewer would make a skill of a coincidence.
FEWEST_CASES = 3
FEWEST_THAT_WORKED = 2

MOST_CASES = 40  # the latest, so that a skill follows how the task is done now
VOTING_CASES = 10  # the latest that worked, which choose the route
LEAST_VOTE = 0.01  # so that among cases of no quality the commonest route still wins
SHOWN = 6  # cases in the prompt, of which at most half are failures
FAILURES_TO_RETIRE = 3  # in a row

# Maturity is slow to earn and quick to lose.
GAINED_BY_A_SUCCESS = 0.3  # of the gap to 1, times the case's quality
KEPT_AFTER_A_FAILURE = 0.6

# A skill goes into a briefing whole, so it is kept short. Lengths are in characters.
MOST_STEPS = 10
MOST_PITFALLS = 5
MOST_PLAIN_PITFALLS = 4
LONGEST_TITLE = 80
LONGEST_EXAMPLE = 100
LONGEST_PLAIN_PITFALL = 140
LONGEST_LINE = 200
LONGEST_LESSON = 400  # with the words that taught it


class Wording(BaseModel):
    """The reply that prompts/skill.md asks for."""

    title: str
    use_when: str
    steps: list[str] = Field(json_schema_extra={"maxItems": MOST_STEPS})
    pitfalls: list[str] = Field([], json_schema_extra={"maxItems": MOST_PITFALLS})


class Call(NamedTuple):
    tool: str
    parameters: tuple[str, ...]


class Outline(NamedTuple):
    """What code can tell of a cluster."""

    example: str  # one of its requests
    route: tuple[Call, ...]  # the calls that worked most often
    pitfalls: list[str]  # the latest first

    @property
    def wording(self) -> SkillWording:
        """In plain words."""
        return {
            "title": f'Tasks like "{self.example}"',
            "use_when": "",
            "steps": [f"Call {call.tool}({', '.join(call.parameters)})." for call in self.route],
            "pitfalls": list(self.pitfalls),
        }


def tools(case: Record) -> set[str]:
    return {step["tool"] for step in Case(case).steps}


def latest(cluster: list[Record]) -> list[Record]:
    """Cases of unknown outcome give way first, or routine would push out all that is known."""
    by_worth = sorted(cluster, key=_is_judged)
    return sorted(by_worth[-MOST_CASES:], key=lambda case: case.timestamp)


def enough(cluster: list[Record]) -> bool:
    return len(cluster) >= FEWEST_CASES and len(_that_worked(cluster)) >= FEWEST_THAT_WORKED


def worn_out(cluster: list[Record]) -> bool:
    """It keeps failing, or nothing is left to show that it ever worked."""
    judged = list(filter(_is_judged, cluster))
    return all(map(_failed, judged[-FAILURES_TO_RETIRE:])) or not _that_worked(cluster)


def maturity(cluster: list[Record]) -> float:
    """From 0 to 1: how far the skill has proved itself."""
    level = 0.0
    for case in cluster:
        if _failed(case):
            level *= KEPT_AFTER_A_FAILURE
        elif _worked(case):
            level += GAINED_BY_A_SUCCESS * Case(case).quality * (1 - level)
    return round(level, 3)


def outline(cluster: list[Record]) -> Outline:
    worked = _that_worked(cluster) or cluster
    votes: dict[tuple[Call, ...], float] = defaultdict(float)
    for case in worked[-VOTING_CASES:]:
        votes[_route(case)] += Case(case).quality + LEAST_VOTE
    pitfalls = list(dict.fromkeys(reversed(_pitfalls(cluster))))[:MOST_PLAIN_PITFALLS]
    # The request of a second try is the complaint about the first, and names no task.
    complaints = {id for case in cluster if not _worked(case) for id in case.quotes}
    first_tries = (
        case
        for case in worked + cluster
        if complaints.isdisjoint(set(case.sources) - set(case.quotes))
    )
    return Outline(
        example=condense(Case(next(first_tries, worked[0])).intent, LONGEST_EXAMPLE),
        route=max(votes, key=lambda route: votes[route])[:MOST_STEPS],
        pitfalls=pitfalls,
    )


def reword(chat: Chat, cluster: list[Record], plain: Outline, usage: Usage) -> SkillWording:
    """The model's wording, if it keeps to the tools used and the faults seen."""
    failures = [case for case in cluster if _is_judged(case) and not _worked(case)][-(SHOWN // 2) :]
    successes = _that_worked(cluster)[-(SHOWN - len(failures)) :]
    shown = [cases.for_prompt(case) for case in successes + failures]
    reply = chat.ask("skill", {"cases": shown}, Wording, usage)

    steps = " ".join(reply.steps)
    if not reply.steps or any(call.tool not in steps for call in plain.route):
        return plain.wording
    pitfalls = []
    if plain.pitfalls:  # where nothing went wrong, any that it gives are made up
        pitfalls = [pitfall for pitfall in reply.pitfalls if support(pitfall, str(shown))]
    return {
        "title": one_line(reply.title)[:LONGEST_TITLE] or plain.wording["title"],
        "use_when": _line(reply.use_when),
        "steps": [_line(step) for step in reply.steps[:MOST_STEPS]],
        "pitfalls": [_line(pitfall) for pitfall in pitfalls[:MOST_PITFALLS]] or plain.pitfalls,
    }


def text(wording: SkillWording) -> str:
    """A skill as it is searched and shown."""
    parts = [f"{wording['title']}:", wording["use_when"]]
    parts += [f"{n}. {step}" for n, step in enumerate(wording["steps"], 1)]
    if wording["pitfalls"]:
        parts.append("Pitfalls: " + " | ".join(wording["pitfalls"]))
    return " ".join(filter(None, parts))


def _failed(case: Record) -> bool:
    return Case(case).outcome == "failure"


def _is_judged(case: Record) -> bool:
    return Case(case).outcome != "unknown"


def _worked(record: Record) -> bool:
    """Silence is no approval, and what drew a complaint is no model to follow."""
    case = Case(record)
    return case.outcome == "success" or (case.outcome == "partial" and not case.feedback)


def _that_worked(cluster: list[Record]) -> list[Record]:
    return list(filter(_worked, cluster))


def _route(case: Record) -> tuple[Call, ...]:
    """Its calls that did not fail, with the same call several times in a row as one."""
    steps = [step for step in Case(case).steps if not step["failed"]]
    calls = [Call(step["tool"], tuple(step["parameters"])) for step in steps]
    return tuple(call for call, _ in groupby(calls))


def _pitfalls(cluster: list[Record]) -> list[str]:
    """The calls that failed, and then the feedback on what did not succeed."""
    errors, complaints = [], []
    for case in map(Case, cluster):
        for step in case.steps:
            if step["failed"]:
                error = f"{step['tool']} failed: {step['result']}"
                errors.append(condense(error, LONGEST_PLAIN_PITFALL))
        if case.feedback and case.outcome != "success":
            complaints.append(_complaint(case))
    return errors + complaints


def _complaint(case: Case) -> str:
    if case.lesson:
        return condense(f'{case.lesson} The user said: "{case.feedback}"', LONGEST_LESSON)
    return condense(case.feedback, LONGEST_PLAIN_PITFALL)


def _line(text: str) -> str:
    return one_line(text)[:LONGEST_LINE]
