"""The records that an erasure leaves."""

from memgraph.core.forgetting import requests
from memgraph.core.forgetting.following import follow
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import Phrase, holds, without_keys
from memgraph.core.forgetting.retelling import retold
from memgraph.core.forgetting.selection import Selection
from memgraph.core.forgetting.stating import claim_of
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import ForgetRequest, Statement, StoreItem
from memgraph.core.records import ERASED, Record
from memgraph.core.text.similarity import topic


class Draft:
    """`links` has the records as they were, `removed` those that go, and `changed` new copies.

    Args:
        phrase: What `matching` named. It also leaves the labels of the records in `labelled`.
    """

    def __init__(
        self, links: Links, selection: Selection, phrase: str | None, labelled: list[Record]
    ) -> None:
        self.links = links
        self.outcome = outcome = follow(links, selection)
        self.removed = set(outcome.removed)
        changing = links.held([*outcome.cuts, *outcome.trimmed])
        self.changed = {record.id: outcome.rest_of(record) for record in changing}
        self.phrases = [phrase] if phrase else []
        for request in filter(requests.is_open, links.held(self.removed)):
            self.phrases += ForgetRequest(request).phrases

        self._retell()
        if phrase:
            self._drop_labels(Phrase(phrase), labelled)
        for request in filter(requests.is_request, links):
            self._rebase(request)
        self._mend_links()

    def remains(self, record: Record) -> Record | None:
        return None if record.id in self.removed else self.changed.get(record.id, record)

    @property
    def claims(self) -> list[Record]:
        """The statements that go."""
        gone = (record for record in self.links if record.id in self.removed)
        return [record for record in gone if KINDS[record.kind].is_statement]

    def _edit(self, record: Record, **values: object) -> None:
        if (left := self.remains(record)) and (new := left.model_copy(update=values)) != left:
            self.changed[record.id] = new

    def _retell(self) -> None:
        stale = self.links.held(sorted(self.outcome.stale))
        matter = topic(" ".join(self.phrases)).union(*map(_telling_words, self.claims))
        for record in sorted(stale, key=lambda own: list(KINDS).index(own.kind)):  # sources first
            if again := retold(self.links, record, self.remains, matter):
                self.changed[record.id] = again
            else:
                self.removed.add(record.id)

    def _drop_labels(self, phrase: Phrase, records: list[Record]) -> None:
        """A key in the metadata goes with its value, and a name with its entity."""
        for record in filter(None, map(self.remains, records)):
            # A store item's metadata only repeats its namespace, under keys of memory's own.
            if StoreItem(record).key or not (record.metadata or record.details):
                continue
            own = Statement(record.model_copy(update={"details": dict(record.details)}))
            if repeats := own.repeated_under:
                own.repeated_under = {id: without_keys(phrase, repeats[id]) for id in repeats}
            if own.entities:
                own.entities = [
                    one
                    for one in own.entities
                    if not holds(phrase, one["name"], one.get("aliases"))
                ]
            self._edit(record, metadata=without_keys(phrase, record.metadata), details=vars(own))

    def _rebase(self, request: Record) -> None:
        """A request that stays goes on hiding the same words, wherever they now stand."""
        if not (left := self.remains(request)):
            return
        before, after = requests.selection_of(request), Selection()
        after.records = before.records - self.removed
        after.stale = before.stale - self.removed - self.outcome.stale
        for id in before.spans.keys() - self.removed:
            cut = self.outcome.cuts.get(id)
            after.cut(
                id, filter(None, map(cut.moved, before.spans[id])) if cut else before.spans[id]
            )
        own = ForgetRequest(requests.with_selection(left, after))
        own.memories = [id for id in own.memories if id not in self.removed]
        if left.quotes == request.quotes:
            self._edit(request, details=vars(own))
        elif after.ids and requests.is_open(request):  # its own words are among those that go
            own.phrases = []
            self._edit(request, text=ERASED, details=vars(own))
        else:
            self.removed.add(request.id)

    def _mend_links(self) -> None:
        for source in self.links.held(self.outcome.unarchived):
            self._edit(source, archived_at=None)
        for id in self.removed:
            for record in filter(None, map(self.remains, self.links.pointing_to(id))):
                successor = None if record.superseded_by in self.removed else record.superseded_by
                rivals = [other for other in record.conflicts_with if other not in self.removed]
                self._edit(record, superseded_by=successor, conflicts_with=rivals)
        for id in self.removed:
            self.changed.pop(id, None)


def _telling_words(memory: Record) -> frozenset[str]:
    """Whom it is about gives nothing away."""
    return topic(claim_of(memory)) - topic(f"{memory.subject or ''} {memory.name or ''}")
