"""Forgetting on purpose: old talk is summarised, and then leaves default recall."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from memgraph.core import intake
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Details, Summary
from memgraph.core.records import Record, now
from memgraph.core.results import Upkeep, Usage
from memgraph.models.chat import Chat
from memgraph.store.protocol import Changes
from memgraph.store.user import UserStore
from memgraph.write import summarising

Period = Literal["day", "month", "year"]

BATCH = 500  # records in one commit, so that other writers get their turn
LONGEST_AGE = 36_500  # days; a century, which keeps the arithmetic on dates in range

_LABELS = {"day": "%Y-%m-%d", "month": "%Y-%m", "year": "%Y"}
# The period whose summary takes in a record: by the record's kind or, for a summary, its period.
_ROLLS_UP_INTO: dict[str, Period] = {
    "message": "day",
    "episode": "month",
    "day": "month",
    "month": "year",
}


class Policy(BaseModel):
    summarise_after_days: float = Field(ge=0, le=LONGEST_AGE)
    archive_after_days: float = Field(ge=0, le=LONGEST_AGE)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.archive_after_days < self.summarise_after_days:
            raise ValueError("archive_after_days must not be less than summarise_after_days")
        return self

    def due(self) -> dict[Period, datetime]:
        """A period is summarised once it has ended before this time."""
        archiving = now() - timedelta(days=self.archive_after_days)
        return {
            "day": now() - timedelta(days=self.summarise_after_days),
            "month": archiving,
            "year": archiving - timedelta(days=365),
        }


def maintain(user: UserStore, chat: Chat | None, policy: Policy, done: Upkeep) -> None:
    """Summarise and archive what is old enough, counting in `done`."""
    # What is hidden reaches no model, and a summary that is hidden stands for nothing.
    veil, deadlines = user.veil(), policy.due()
    records = [record for record in user.records() if not veil.touches(record)]
    for period, due in deadlines.items():  # days first, so that months can take them in
        retold = _retold(records)
        waiting = [own for own in records if _next_period(own) == period and own.id not in retold]
        for label, group in _groups(waiting, period, due):
            summary = summarising.blank(group, {"period": period, "when": label})
            if done.dry_run or _store(user, chat, summary, group):
                records.append(summary)
                done.summaries += 1

    routine = _routine(records, before=deadlines["month"])
    done.archived += len(routine)
    if not done.dry_run:
        _mark(user, routine, archived=True)


def _routine(records: list[Record], before: datetime) -> list[str]:
    """The ids of old records that a summary stands for, and that no lasting memory rests on."""
    spare = _retold(records)
    for record in records:
        if KINDS[record.kind].merge in ("claim", "fields") and record.is_current():
            spare.difference_update(record.sources)
    return [
        record.id
        for record in records
        if record.id in spare
        and _next_period(record)
        and record.timestamp < before
        and not (record.archived_at or Details(record).restored)
    ]


def restore(user: UserStore, ids: Collection[str] | None, session_id: str | None) -> int:
    """Bring archived records back for good, and count them."""
    chosen = [
        record.id
        for record in user.records()
        if record.archived_at
        and (ids is None or record.id in ids)
        and session_id in (None, record.session_id)
    ]
    _mark(user, chosen, archived=False)
    return len(chosen)


def _next_period(record: Record) -> Period | None:
    """What it rolls up into. What expires by itself must not live on in a summary."""
    if record.ends_at or record.category or record.role == "system":
        return None
    return _ROLLS_UP_INTO.get(Summary(record).period if record.kind == "summary" else record.kind)


def _retold(records: Iterable[Record]) -> set[str]:
    """The ids of what has a summary. An episode is its messages' summary already."""
    ids = set()
    for record in records:
        if record.kind in ("episode", "summary") and not record.ends_at:
            ids.update(record.sources)
    return ids


def _groups(
    records: list[Record], period: Period, due: datetime
) -> Iterator[tuple[str, list[Record]]]:
    """The records of each summary that is due, with its period as text, such as "2026-03"."""
    groups = defaultdict(list)
    for record in sorted(records, key=lambda record: record.timestamp):
        label = record.timestamp.strftime(_LABELS[period])
        if label < due.strftime(_LABELS[period]):
            session = record.session_id if period == "day" else None
            groups[label, record.agent_id, record.scope, session].append(record)
    for (label, *_), group in groups.items():
        yield from ((label, part) for part in summarising.portions(group))


def _store(user: UserStore, chat: Chat | None, summary: Record, group: list[Record]) -> bool:
    """Unless some of its words were erased meanwhile, or another run has stored the same."""
    texts = {record.id: record.text for record in group}
    summary.id = intake.stable_id(repr(texts))
    usage = Usage()
    summarising.write(chat, summary, group, usage)

    def plan() -> Changes:
        held = {record.id: record.text for record in user.get([*texts, summary.id])}
        nothing_changed = held == texts
        return Changes(added=[summary] if nothing_changed else [], tally=dict(usage))

    _, stored = user.change(plan)
    return bool(stored)


def _mark(user: UserStore, ids: list[str], archived: bool) -> None:
    def plan(batch: list[str]) -> Changes:
        records = user.get(batch)
        for record in records:
            if archived:
                record.archived_at = now()
            else:
                record.archived_at = None
                Details(record).restored = True
        return Changes(updated=records)

    for start in range(0, len(ids), BATCH):
        user.change(partial(plan, ids[start : start + BATCH]))
