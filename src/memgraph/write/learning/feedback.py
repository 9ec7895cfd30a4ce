"""What the user says after a task, as feedback on its case. The extraction call judges it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from memgraph.core.language import ANY, words
from memgraph.core.payloads import Case, SharedLesson
from memgraph.core.records import Record
from memgraph.core.text.passages import condense
from memgraph.core.text.similarity import find_quote
from memgraph.core.tool_choices import ToolChoices, choices, tally_name
from memgraph.models.numbering import by_number
from memgraph.store.index.aftermath import Aftermath
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write.extraction.grounding import Refused
from memgraph.write.guards.structural import UnsupportedError
from memgraph.write.learning import cases, skills
from memgraph.write.proposals.pairs import Remark
from memgraph.write.proposals.replies import Feedback
from memgraph.write.proposals.turns import Turn

MOST_ATTEMPTS = 12  # shown with one segment; what follows any other is told word for word
LESSON_LENGTH = 300  # characters


class Attempt(BaseModel):
    """A case that some of a segment's messages follow."""

    case: Record
    followed_by: list[str]  # the ids of the user's next messages, where they are yet to be judged
    directly: bool  # the user said nothing between the task and the first of them


def followed(user: UserStore, messages: list[Turn]) -> list[Attempt]:
    """A message with hidden words is passed over, since a case that cited it would be hidden."""
    found = []
    with user.index() as index:
        spans, aftermath = index.timeline.spans, Aftermath(index)
        ids = {
            spans[own.id].start: own.id for own in messages if own.id in spans and not own.veiled
        }
        for case in filter(cases.is_open, index.shown().values()) if ids else ():
            if case.session_id != messages[0].session_id:
                continue
            after = [ids.get(number) for number in aftermath.of(case)]
            if new := [id for id in after if id and id not in Case(case).weighed]:
                found.append(Attempt(case=case, followed_by=new, directly=new[0] == after[0]))
    return found[-MOST_ATTEMPTS:]


def for_prompt(
    attempts: list[Attempt], messages: list[Turn], declared: ToolChoices
) -> list[dict[str, Any]]:
    numbers = {message.id: n for n, message in enumerate(messages, 1)}
    shown = []
    for n, attempt in enumerate(attempts, 1):
        told = {"attempt": n, **cases.for_prompt(attempt.case)}
        told["followed_by"] = [numbers[id] for id in attempt.followed_by]
        if offered := choices(declared, sorted(skills.tools(attempt.case))):
            told["choices"] = list(offered)
        shown.append(told)
    return shown


def thanks(attempts: list[Attempt], messages: list[Turn]) -> list[Remark]:
    """In small talk, which no model reads: a bare thanks, straight after the task."""
    by_id, found = {message.id: message for message in messages}, []
    for attempt in attempts:
        message = by_id[attempt.followed_by[0]]
        said = set(words(message.direct_words))
        declines = said & (ANY.yes_or_no | ANY.negations)  # "no, thanks" answers an offer
        if attempt.directly and said & ANY.thanks and not declines:
            verdict = {"outcome": "success", "quote": message.text}
            found.append(_remark(attempt, message).model_copy(update=verdict))
    return found


def judged(
    reply: list[Feedback] | None,
    attempts: list[Attempt],
    messages: list[Turn],
    declared: ToolChoices,
) -> tuple[list[Remark], list[Refused]]:
    """The verdicts that the messages support, and then the messages that were no feedback.

    Where the model has not answered, or an answer is refused, the rest stay unjudged.
    """
    remarks, refused = [], []
    for item in reply or ():
        try:
            remarks.append(_checked(item, attempts, messages, declared))
        except UnsupportedError as error:
            cited = by_number(messages, item.n) or messages[0]
            text = condense(item.lesson or "Feedback on a task", LESSON_LENGTH)
            refused.append(Refused(message=cited.id, text=text, reason=str(error)))
    if reply is not None and not refused:
        for attempt in attempts:
            remarks += [_remark(attempt, own) for own in messages if own.id in attempt.followed_by]
    return remarks, refused


def _checked(
    item: Feedback, attempts: list[Attempt], messages: list[Turn], declared: ToolChoices
) -> Remark:
    attempt, message = by_number(attempts, item.attempt), by_number(messages, item.n)
    if not (attempt and message and message.id in attempt.followed_by):
        raise UnsupportedError("the user did not say it just after that task")
    # A lesson will be acted on, so words that may have been pasted teach none.
    quote = find_quote(item.quote, message.direct_words)
    if not quote or quote not in message.text:
        raise UnsupportedError("its quote is not among the user's own words")
    remark = _remark(attempt, message)
    remark.outcome, remark.quote = item.outcome, quote
    if item.outcome != "success":
        remark.lesson = condense(item.lesson, LESSON_LENGTH)
        offered = choices(declared, skills.tools(attempt.case))
        # Without its condition, a lesson would say more than the user did.
        if item.use in offered and (not item.when or item.when in offered):
            remark.shared = SharedLesson(tool=offered[item.use], use=item.use, when=item.when)
    return remark


def _remark(attempt: Attempt, message: Turn) -> Remark:
    return Remark(task=Case(attempt.case).task, message=message.id, expires_at=message.expires_at)


def applied(user: UserStore, remarks: list[Remark]) -> Changes:
    """The cases as they stand now, revised. One that has gone meanwhile stays gone."""
    changes = Changes()
    for old in filter(cases.is_open, user.shown()) if remarks else ():
        if not (own := [remark for remark in remarks if remark.task == Case(old).task]):
            continue
        new = old.model_copy(deep=True)
        for remark in own:
            new = _with_verdict(new, remark)
        is_revised = new != old
        Case(new).weighed = list(dict.fromkeys([*Case(old).weighed, *(r.message for r in own)]))
        if is_revised:
            new, closed = cases.revision(old, new)
            changes.added.append(new)
            changes.updated.append(closed)
        else:
            changes.updated.append(new)
    return changes


def _with_verdict(record: Record, remark: Remark) -> Record:
    """It cites the message, so that hiding, erasing or withdrawing that takes this version too."""
    # Thanks after a complaint are for the second try, and do not make the first one right.
    is_too_late = remark.outcome == "success" and Case(record).outcome != "unknown"
    if not remark.outcome or is_too_late or remark.message in record.quotes:
        return record
    is_known = remark.quote in Case(record).feedback  # the application has passed it on
    record = cases.graded(record, remark.outcome, None if is_known else remark.quote, remark.lesson)
    record.sources = list(dict.fromkeys([*record.sources, remark.message]))
    record.quotes[remark.message] = remark.quote
    record.expires_at = min(filter(None, (record.expires_at, remark.expires_at)), default=None)
    if remark.shared:
        Case(record).shared = remark.shared
    return record


def with_learning(changes: Changes) -> Changes:
    """Each revised case is queued to update its skill, beside whatever else is to follow."""
    revised = {own.id: own for own in changes.added if own.kind == "case"}
    if not revised:
        return changes
    jobs = {own.id: "learn" if own.id in revised else changes.follow_up for own in changes.added}
    return replace(
        changes,
        queued={id: job for id, job in jobs.items() if job},
        tally=Counter(changes.tally) + _shared_lessons(revised.values()),
    )


def _shared_lessons(revised: Iterable[Record]) -> Counter[str]:
    return Counter(tally_name(lesson["tool"]) for own in revised if (lesson := Case(own).shared))
