"""Records as they will be once the open requests to forget are carried out.

Nothing is changed in the store, so undoing a request brings everything back.
"""

from collections.abc import Collection, Iterable

from memgraph.core.forgetting import requests, stating
from memgraph.core.forgetting.following import follow
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.selection import Selection, apart
from memgraph.core.records import Record


class Veil:
    def __init__(self, links: Links, selection: Selection) -> None:
        self._outcome = outcome = follow(links, selection)
        # Only an erasure makes a retelling again. Until then, its sources speak for themselves.
        self.hidden = outcome.removed | outcome.stale
        self.cuts = outcome.cuts
        self.unarchived = outcome.unarchived
        self._reach = selection.ids | self.hidden | outcome.trimmed.keys()

    def is_changed_by(self, record: Record) -> bool:
        """Whether it has to be drawn again, now that the record is new or has changed."""
        return requests.is_request(record) or self.reaches([record.id, *record.sources])

    def reaches(self, ids: Iterable[str]) -> bool:
        return not self._reach.isdisjoint(ids)

    def hides(self, record: Record) -> bool:
        """Whether all of it is hidden. A request is, since it tells what was to be forgotten."""
        return record.id in self.hidden or requests.is_request(record)

    def touches(self, record: Record) -> bool:
        return self.hides(record) or record.id in self.cuts

    def show(self, record: Record) -> Record | None:
        """What an agent or a model may see of it. That must never be written back."""
        return None if self.hides(record) else self._outcome.rest_of(record)


def selected_by(open_requests: Collection[Record]) -> Selection:
    selection = Selection()
    for request in open_requests:
        selection.add(requests.selection_of(request))
    return selection


def without_the_asking(selection: Selection, unread: Collection[Record], links: Links) -> Selection:
    """Less the very words of those requests, which a model has yet to read."""
    spans = dict(selection.spans)
    for request in unread:
        for message in links.held(request.quotes):
            if (quote := stating.quoted(request, message)) and message.id in spans:
                spans[message.id] = [span for span in spans[message.id] if apart(span, quote)]
    return Selection(selection.records, {k: v for k, v in spans.items() if v}, selection.stale)
