"""Carries out a call to `forget`, or only previews it. Both go by the same plan."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from memgraph.core.forgetting import requests
from memgraph.core.forgetting.calls import Call, select
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import Phrase
from memgraph.core.forgetting.remaking import Draft
from memgraph.core.forgetting.selection import Selection
from memgraph.core.payloads import ForgetRequest
from memgraph.core.records import Record
from memgraph.core.results import Receipt
from memgraph.edit.erasure import leftovers
from memgraph.recall import rendering
from memgraph.store.protocol import Erasure
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore


class Plan(NamedTuple):
    call: Call
    selection: Selection
    draft: Draft


def forget(
    user: UserStore,
    call: Call,
    dry_run: bool,
    approve: Callable[[Plan], None] = lambda plan: None,
) -> Receipt:
    """`approve` sees the plan before anything is changed, and may raise."""
    plan, warnings = _run(user, call, dry_run, approve)
    receipt = _receipt(plan.draft, dry_run)
    if not call.whole_user:
        receipt.may_still_tell = leftovers.still_telling(user, plan.draft, receipt)
    receipt.warnings += warnings
    if not dry_run:
        _evict(user)
    return receipt


def forget_items(user: UserStore, ids: list[str]) -> None:
    """For a deletion that nobody reads a receipt of."""
    _run(user, Call(ids), dry_run=False)


def _run(
    user: UserStore,
    call: Call,
    dry_run: bool,
    approve: Callable[[Plan], None] = lambda plan: None,
) -> tuple[Plan, list[str]]:
    """The plan that held, and what the store says that it could not reclaim."""
    plans: list[Plan] = []  # the store asks again if what the plan touches changes meanwhile

    def planned(records: list[Record]) -> Erasure:
        links = Links(records)
        selection = select(links, call)
        draft = Draft(links, selection, call.matching, list(filter(call.reaches, links)))
        plans[:] = [plan := Plan(call, selection, draft)]
        approve(plan)
        return _erasure(plan)

    if dry_run:
        planned(list(user.records()))
        return plans[0], []
    try:
        warnings = user.erase(planned)
    finally:
        _evict(user)
    return plans[0], warnings


def _evict(user: UserStore) -> None:
    user.evict()
    rendering.cached_line.cache_clear()


def _erasure(plan: Plan) -> Erasure:
    draft, before = plan.draft, plan.draft.links.records
    rewritten = {id: own for id, own in draft.changed.items() if own.text != before[id].text}
    touched = draft.removed | draft.changed.keys()
    # A skill that was not itself named is learned again from the cases that remain.
    lost_skill = any(before[id].kind == "skill" for id in draft.outcome.stale)
    phrases = list(map(Phrase, draft.phrases))

    def is_upset_by(record: Record) -> bool:
        named = [record.id, record.superseded_by, *record.sources, *record.conflicts_with]
        return not touched.isdisjoint([*named, *requests.selection_of(record).ids])

    return Erasure(
        removed=[own for id, own in before.items() if id in draft.removed or id in rewritten],
        rewritten=[rewritten[id] for id in before if id in rewritten],
        updated=[own for id, own in draft.changed.items() if id not in rewritten],
        everything=plan.call.whole_user,
        is_upset_by=is_upset_by,
        must_go=lambda text: any(phrase.is_in(text) for phrase in phrases),
        follow_up="learn" if lost_skill else None,
    )


def _receipt(draft: Draft, dry_run: bool) -> Receipt:
    before = draft.links.records
    erased = [id for id in before if id in draft.removed]
    changed = [id for id in before if id in draft.changed]
    rewritten = {id: None for id in changed if _words(before[id]) != _words(draft.changed[id])}
    texts = {id: before[id].text for id in erased}
    for id in rewritten:
        if cut := draft.outcome.cuts.get(id):
            texts[id] = " ".join(cut.lost)
        elif before[id].text != draft.changed[id].text:
            texts[id] = before[id].text
    return Receipt(
        erased=Counter(before[id].kind for id in erased),
        rewritten=Counter(before[id].kind for id in rewritten),
        erased_ids=erased,
        rewritten_ids=list(rewritten),
        updated_ids=[id for id in changed if id not in rewritten],
        dry_run=dry_run,
        texts=texts if dry_run else {},
    )


def _words(record: Record) -> object:
    """All of it but its links to other records."""
    rest = ForgetRequest(record.model_copy(deep=True))
    del rest.hides, rest.memories
    return record.text, record.quotes, record.metadata, vars(rest)


def forget_items_naming(store: TenantStore, user: UserStore, receipt: Receipt) -> None:
    """A store with no `owner` rule files every user's items under one holder."""
    theirs, others = leftovers.items_naming(store, user)
    for holder, ids in theirs.items():
        plan, _ = _run(store.user(holder), Call(ids), receipt.dry_run)
        more = _receipt(plan.draft, receipt.dry_run)
        receipt.erased = dict(Counter(receipt.erased) + Counter(more.erased))
        receipt.erased_ids += more.erased_ids
        receipt.texts |= more.texts
    if count := sum(map(len, others.values())):
        receipt.left_behind = others
        receipt.warnings.append(
            f"MemoryStore items that name this user in their namespace remain: {count:,}, with "
            "earlier versions. They are also another user's, and `forget` can erase them by id."
        )
