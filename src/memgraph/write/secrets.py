"""Removes the secrets that the chat model has named from all that a user has stored.

Their marks are committed with the reading that named them, and so is the job that runs this. It
ends only once the file has been rewritten, so a crash at any point leaves it queued.
"""

from collections.abc import Collection

from memgraph.core.forgetting import requests
from memgraph.core.forgetting.selection import Selection, Span
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record
from memgraph.core.text.redaction.named import REDACTED, Named
from memgraph.recall import rendering
from memgraph.store.protocol import Erasure
from memgraph.store.user import UserStore

_INDEXED = ("text", "subject", "object")
_WORDED = (*_INDEXED, "predicate", "name", "metadata", "details")


def remove(user: UserStore) -> None:
    named = Named(user.storage.records.secret_marks(user.owner))
    try:
        user.erase(lambda records: _erasure(records, named))
    finally:
        user.evict()
        rendering.cached_line.cache_clear()


def _erasure(records: list[Record], named: Named) -> Erasure:
    cuts = {own.id: spans for own in records if (spans := named.spans(own.text))}
    texts = {own.id: own.text for own in records if own.id in cuts}
    removed, rewritten, updated = [], [], []
    for record in records:
        clean = _without(record, named, cuts.keys())
        for id, quote in record.quotes.items():
            clean.quotes[id] = _quoted(quote, named, texts.get(id, ""), cuts.get(id, []))
        if requests.is_request(clean):
            clean = _rebased(clean, cuts)
        if any(getattr(clean, name) != getattr(record, name) for name in _INDEXED):
            removed.append(record)
            rewritten.append(clean)
        elif clean != record:
            updated.append(clean)
    touched = {record.id for record in (*removed, *updated)}

    def is_upset_by(later: Record) -> bool:
        linked = [later.id, *later.sources, *requests.selection_of(later).ids]
        return not touched.isdisjoint(linked) or _without(later, named, ()) != later

    return Erasure(
        removed,
        rewritten,
        updated,
        everything=False,
        is_upset_by=is_upset_by,
        must_go=lambda text: bool(named.spans(text, announced=True)),
    )


def _without(record: Record, named: Named, telling: Collection[str]) -> Record:
    """What is drawn from a text that told a secret means that secret by the same word."""
    announced = any(id in telling for id in record.sources)
    # An item of `MemoryStore` is the application's own data, which is promised back as it was put.
    names = _INDEXED if StoreItem(record).key else _WORDED
    clean = {name: named.without(getattr(record, name), announced) for name in names}
    return record.model_copy(update=clean | {"quotes": dict(record.quotes)})


def _quoted(quote: str, named: Named, source: str, cuts: list[Span]) -> str:
    """The same stretch of what its source becomes, though it may end within the secret."""
    if (start := source.find(quote)) < 0:
        return str(named.without(quote, announced=bool(cuts)))
    return str(named.without(source)[slice(*_moved((start, start + len(quote)), cuts))])


def _rebased(request: Record, cuts: dict[str, list[Span]]) -> Record:
    """A request to forget goes on hiding the same words, wherever they now stand."""
    before = requests.selection_of(request)
    if cuts.keys().isdisjoint(before.spans):
        return request
    after = Selection(before.records, {}, before.stale)
    for id, spans in before.spans.items():
        after.cut(id, [_moved(span, cuts.get(id, [])) for span in spans])
    return requests.with_selection(request, after)


def _moved(span: Span, cuts: list[Span]) -> Span:
    """Once each cut is a label. It takes in the whole of one that it touches."""
    start, stop = span
    for first, last in cuts:
        start = first if first < start < last else start
        stop = last if first < stop < last else stop

    def place(old: int) -> int:
        return old + sum(len(REDACTED) - (last - first) for first, last in cuts if last <= old)

    return place(start), place(stop)
