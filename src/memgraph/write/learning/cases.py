"""Turns the messages of a task into a case: what was asked, what was done, and how it went."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import tzinfo
from typing import Any

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.intake.talk import is_own_tool, only_talk
from memgraph.core.payloads import Case, Step
from memgraph.core.records import Record, close, new_id, now
from memgraph.core.text.passages import PASSAGE, condense

QUALITY = {"success": 0.8, "unknown": 0.6, "partial": 0.5, "failure": 0.1}  # by outcome
KEPT_AFTER_A_FAILED_STEP = 0.85  # of the quality: a clean run is a better model to follow

MOST_STEPS = 30
STEPS_SHOWN = 10  # to the model
MOST_PARAMETERS = 10

# In characters. A case is a gist, and the messages themselves may be stored whole.
READ = 50_000  # at each end of a huge output
MESSAGE_LENGTH = 2000
INTENT_LENGTH = 300
FEEDBACK_LENGTH = 300
REPLY_LENGTH = 200
RESULT_LENGTH = 200
ARGUMENTS_LENGTH = 150
ROUTE_LENGTH = 120
TOOL_LENGTH = 64
PARAMETER_LENGTH = 40

_ERROR = re.compile(r"(?i)\W*(error|traceback|\w*(error|exception):)")


class _Steps:
    """A task's tool calls, each with the result that answers it."""

    def __init__(self) -> None:
        self._calls: list[tuple[object, Step]] = []  # each with the id that the host gave it

    @property
    def all(self) -> list[Step]:
        return [step for _, step in self._calls]

    def call(self, id: object, tool: str, arguments: str) -> Step:
        step = Step(
            tool=condense(intake.storable(tool), TOOL_LENGTH),
            parameters=_parameters(arguments),
            arguments=condense(intake.storable(arguments), ARGUMENTS_LENGTH),
            result="",
            failed=False,
        )
        self._calls.append((id, step))
        return step

    def answer(self, id: object, result: Record, is_error: bool) -> None:
        """Not every host gives ids, or sends the call, so the oldest unanswered call will do."""
        waiting = [(own_id, step) for own_id, step in self._calls if not step["result"]]
        if waiting:
            _, oldest = waiting[0]
            step = next((step for own_id, step in waiting if own_id == id), oldest)
        else:
            step = self.call(None, result.name or "tool", "")
        step["result"] = condense(result.text, RESULT_LENGTH) or "(nothing)"
        step["failed"] = is_error or bool(_ERROR.match(result.text))


def build(
    messages: Iterable[object], zone: tzinfo, clean: Callable[[str], str], **shared: Any
) -> Record:
    """A case that is not yet graded.

    Args:
        messages: The task's messages, in any shape that `add` takes.
        zone: For times that name none.
        clean: Redacts a text. That is done before it is condensed, which could halve a key.
        shared: The record's other fields, such as `user_id`.
    """
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        raise InputError("add_case takes the list of a task's messages.")

    def cleaned(text: str) -> str:
        return clean(intake.storable(_ends(only_talk(text, "tool"))))

    request: Record | None = None
    steps, reply, ids = _Steps(), "", []
    for given in intake.plain(messages):
        content = condense(cleaned(intake.flatten(given.get("content") or "")), MESSAGE_LENGTH)
        message = intake.message({**given, "content": content, "tool_calls": None}, zone, **shared)
        if message.role == "tool" and is_own_tool(message.name):
            continue
        if given.get("id"):
            ids.append(message.id)
        if message.role == "user":
            request = request or message
        elif message.role == "assistant":
            reply = message.text or reply
            for call in intake.tool_calls(given):
                tool, arguments = intake.tool_call(call)
                if not is_own_tool(tool):
                    steps.call(call.get("id"), tool, cleaned(arguments))
        elif message.role == "tool":
            steps.answer(given.get("tool_call_id"), message, given.get("status") == "error")
    if request is None:
        raise InputError("A case needs a user message that states the task.")

    ended_badly = bool(steps.all) and steps.all[-1]["failed"]
    return Record(
        kind="case",
        text="",
        timestamp=request.timestamp,
        sources=[*ids, f"call:{new_id()}"],
        details={
            "task": new_id(),  # stays the same through revisions
            "intent": condense(request.text, INTENT_LENGTH),
            "steps": steps.all[:MOST_STEPS],
            "reply": condense(reply, REPLY_LENGTH),
            "outcome": "failure" if ended_badly else "unknown",
        },
        **shared,
    )


def graded(
    record: Record,
    outcome: object,
    feedback: object,
    lesson: str = "",
    quality: float | None = None,
) -> Record:
    """A copy with a verdict. Words that code cannot weigh are left for the model to review."""
    record = record.model_copy(deep=True)
    case = Case(record)
    if isinstance(outcome, bool):
        outcome = "success" if outcome else "failure"
    remarks = [intake.text(feedback, "feedback")] if feedback else []
    as_given = intake.text(outcome, "outcome") if outcome else ""
    stated = as_given.strip().lower()
    if stated in QUALITY:
        case.outcome = stated
    elif stated:
        remarks.insert(0, f"Outcome: {as_given}.")
    if remarks:
        all_remarks = " ".join([case.feedback, *remarks])
        case.feedback = condense(all_remarks, FEEDBACK_LENGTH)
    if lesson:
        case.lesson = lesson
    case.unreviewed = bool(remarks) and stated not in QUALITY
    if quality is None:
        failed_steps = [step for step in case.steps if step["failed"]]
        quality = QUALITY[case.outcome] * KEPT_AFTER_A_FAILED_STEP ** len(failed_steps)
    case.quality = round(quality, 2)
    record.text = _text(case)
    return record


def is_open(record: Record) -> bool:
    return record.kind == "case" and not record.valid_until


def revision(old: Record, new: Record) -> tuple[Record, Record]:
    """The new version under an id of its own, and the old one closed."""
    new = new.model_copy(update={"id": new_id(), "recorded_at": now()})
    return new, close(old.model_copy(), old.timestamp, new, "revised")


def for_prompt(record: Record) -> dict[str, Any]:
    case = Case(record)
    told = {"intent": case.intent, "reply": case.reply}
    told |= {"outcome": case.outcome, "feedback": case.feedback, "lesson": case.lesson}
    steps = [f"{s['tool']}({s['arguments']}) -> {s['result']}" for s in case.steps[:STEPS_SHOWN]]
    return {name: text for name, text in told.items() if text} | {"steps": steps}


def _text(case: Case) -> str:
    """A case as it is searched and shown."""
    parts = []
    if route := " → ".join(map(_step_name, case.steps)):
        parts.append(f"Steps: {condense(route, ROUTE_LENGTH)}")
    parts.append(f"Outcome: {case.outcome}")
    if case.feedback:
        parts.append(case.feedback)
    return "\n".join(filter(None, [case.intent, case.lesson, "; ".join(parts)]))[:PASSAGE]


def _step_name(step: Step) -> str:
    return f"{step['tool']} (failed)" if step["failed"] else step["tool"]


def _parameters(arguments: str) -> list[str]:
    try:
        given = json.loads(arguments)
    except ValueError:
        return []
    names = list(given)[:MOST_PARAMETERS] if isinstance(given, dict) else []
    return [intake.storable(name[:PARAMETER_LENGTH]) for name in names]


def _ends(text: str) -> str:
    return text if len(text) <= 2 * READ else f"{text[:READ]} … {text[-READ:]}"
