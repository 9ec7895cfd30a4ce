"""Runs the graphs for a job or a call, and commits what they decided in one transaction."""

import logging
from collections import Counter
from dataclasses import replace

from memgraph.core.errors import ModelError, OutageError, StaleWriteError
from memgraph.core.kinds import MERGING, UNJUDGED, OnConflict
from memgraph.core.records import Record
from memgraph.core.results import Refusal
from memgraph.memory.services import Services
from memgraph.models import runtime, single_call
from memgraph.models.faults import ServerError
from memgraph.store.protocol import Changes, Job, Owner, Progress, Reading
from memgraph.write import hiding, learning
from memgraph.write.consolidation import graph as consolidation
from memgraph.write.extraction import graph as extraction
from memgraph.write.handlers import pause
from memgraph.write.ingestion import graph as ingestion

logger = logging.getLogger("memgraph")

OUTAGE_ATTEMPTS = 3  # after which the job itself is suspected of breaking the model
JUDGE_ATTEMPTS = 2  # while other writes keep getting in first; then the verdict is put off


def run(services: Services, job: Job) -> None:
    """Run one step of a job that may need the chat model, and commit its progress."""
    steps = {"extract": _extract, "judge": _judge, "learn": learning.learn}
    try:
        steps[job.kind](services, job)
    except extraction.SegmentError as error:
        fault = _blamed(services, job, error.cause)
        # An outage is no segment's fault. One that is at fault must not hold up the next.
        if not isinstance(fault, OutageError):
            services.storage.jobs.set_aside(job, error.last)
        raise fault from fault.__cause__
    except ModelError as error:
        fault = _blamed(services, job, error)
        raise fault from fault.__cause__


def consolidate(
    services: Services,
    owner: Owner,
    memories: list[Record],
    on_conflict: OnConflict,
    changes: Changes,
) -> list[Record]:
    """Commit the memories with `changes`, and return the record that stands for each."""
    given = consolidation.Input(user_id=owner.user_id, new=[*memories], on_conflict=on_conflict)
    decided = runtime.run(consolidation.graph, given, services)
    return _commit(services, given, decided, changes)["results"]


def _blamed(services: Services, job: Job, fault: ModelError) -> ModelError:
    """The fault as the job's own, if the server keeps breaking on it and answers anything else."""
    if not isinstance(fault, ServerError) or job.attempts < OUTAGE_ATTEMPTS:
        return fault
    try:
        single_call.run(services, lambda own: own.require_chat("A job").check())
    except ModelError:
        return fault
    return ModelError(str(fault))


def _commit(
    services: Services, given: consolidation.Input, decided: consolidation.State, changes: Changes
) -> consolidation.State:
    """Commit `changes` with what consolidation decided, and return the decision that held.

    If another write got in first, consolidation runs again on `given`. Extraction does not.
    """
    owner = Owner(services.tenant, given["user_id"])
    tally, attempts = Counter(changes.tally), 0
    while True:
        attempts += 1
        tally.update(dict(decided["cost"]))  # a decision that is thrown away was paid for too
        if unjudged := bool(decided.get("model_error")):
            _put_off_the_verdict(services, decided, given["on_conflict"])
        whole = replace(
            changes,
            added=decided["added"],
            updated=decided["updated"],
            based_on=decided["based_on"],
            follow_up="judge" if unjudged else None,
            tally=tally,
        )
        try:
            services.storage.records.commit(owner, hiding.with_hiding(services, owner, whole))
        except StaleWriteError:
            if _has_lost_its_lease(services, changes):
                raise
        else:
            return decided
        again = given | consolidation.Input(defer=attempts >= JUDGE_ATTEMPTS)
        decided = runtime.run(consolidation.graph, again, services)


def _put_off_the_verdict(
    services: Services, decided: consolidation.State, on_conflict: OnConflict
) -> None:
    """Mark new memories for a later `judge` job. If this is that job, it fails, and so waits."""
    error = decided["model_error"]
    if decided.get("stored"):
        raise pause(services, services.tenant, "judge") or ModelError(error)
    logger.warning("New memories are stored, and will be checked for conflicts later. %s", error)
    for record in decided["added"]:
        if record.kind in MERGING:
            record.details[UNJUDGED] = on_conflict


def _has_lost_its_lease(services: Services, changes: Changes) -> bool:
    if changes.progress is None:
        return False
    return not services.storage.jobs.renew(changes.progress.job, services.settings.lease_seconds)


def _extract(services: Services, job: Job) -> None:
    """Read the session's next segment, or wait until it has ended."""
    place = extraction.Input(
        user_id=job.owner.user_id,
        session_id=job.session_id,
        cursor=job.cursor,
        until=job.last,
        flushed=job.flushed,
    )
    state = runtime.run(ingestion.graph, place, services)
    if not state["segment"]:
        resume_at = state.get("resume_at")
        progress = Progress(job, job.cursor, done=resume_at is None, resume_at=resume_at)
        services.storage.records.commit(job.owner, Changes(progress=progress))
        return
    tally = Counter([state["outcome"]])
    tally.update(f"refused: {item.reason}" for item in state["refused"])
    changes = Changes(
        progress=Progress(job, state["segment"][-1].number, done=state["last"]),
        tally=tally + Counter(dict(state["usage"])),
        readings=_readings(services, state),
    )
    given = consolidation.Input(
        user_id=job.owner.user_id,
        new=state["new"],
        review=state["review"],
        on_conflict=services.settings.on_conflict,
    )
    _commit(services, given, state, changes)


def _readings(services: Services, state: ingestion.State) -> list[Reading]:
    """The notes from which `explain` tells what became of each message."""
    first, made_by = state["segment"][0], None
    if state["outcome"] != "small_talk":
        made_by = extraction.reader(services, first.scope).signature("extract")
    refusals: dict[str, list[Refusal]] = {turn.id: [] for turn in state["segment"]}
    for item in state["refused"]:
        refusals[item.message].append(Refusal(text=item.text, reason=item.reason))
    veiled = {turn.id for turn in state["segment"] if turn.veiled}
    return [
        Reading(id, first.number, "hidden" if id in veiled else state["outcome"], made_by, refused)
        for id, refused in refusals.items()
    ]


def _judge(services: Services, job: Job) -> None:
    """Consolidate the next of the memories that were stored while the model was failing."""
    with services.searcher.index(job.owner) as index:
        waiting = {
            number: record
            for number, record in index.shown().items()
            if number > job.cursor and UNJUDGED in record.details
        }
    if not waiting:
        services.storage.records.commit(job.owner, Changes(progress=Progress(job, job.cursor)))
        return
    number = min(waiting)
    record = waiting[number].model_copy(deep=True)
    policy = record.details.pop(UNJUDGED)
    changes = Changes(progress=Progress(job, number, done=len(waiting) == 1))
    consolidate(services, job.owner, [record], policy, changes)
