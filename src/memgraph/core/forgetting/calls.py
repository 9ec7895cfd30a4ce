"""What a call to `forget` selects."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Self

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.forgetting import requests
from memgraph.core.forgetting.copies import add_copies
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import Phrase
from memgraph.core.forgetting.selecting import Selector
from memgraph.core.forgetting.selection import Selection
from memgraph.core.records import Record


@dataclass(frozen=True)
class Call:
    ids: Collection[str] = ()
    session_id: str | None = None
    matching: str | None = None
    everything: bool = False
    scope: str | None = None  # the selectors pick only what has this very scope
    with_sources: bool = False  # of a retelling that is named
    # For an agent: the session in which the user is asking it for this, as a list of one, and the
    # ids that it may name although they have no scope.
    asked_in: Collection[str | None] = ()
    unscoped_ids: Collection[str] = ()

    @classmethod
    def checked(
        cls,
        ids: Iterable[str] | None,
        session_id: str | None = None,
        matching: str | None = None,
        everything: bool = False,
    ) -> Self:
        call = cls(
            set() if ids is None else intake.ids(ids),
            intake.optional_identifier(session_id, "session_id"),
            intake.optional_identifier(matching, "matching"),
            everything is True,  # a stray value such as "false" must not erase a user
        )
        if not (call.ids or call.session_id or call.matching or call.everything):
            raise InputError("Say what to forget: ids, session_id, matching or everything=True.")
        return call

    @property
    def whole_user(self) -> bool:
        return self.everything and self.scope is None

    def reaches(self, record: Record) -> bool:
        return self.scope in (None, record.scope) or record.id in self.unscoped_ids


def select(links: Links, call: Call) -> Selection:
    if call.whole_user:
        return Selection(set(links.records))
    reach = list(filter(call.reaches, links))
    selector = Selector(links, reach)
    selection = selector.selection
    named = [record for record in reach if record.id in call.ids]
    for record in named:
        selector.name(record, call.with_sources)
    for record in reach:
        if call.everything or _began_in(links, record, call.session_id):
            selection.records.add(record.id)
    if call.matching:
        selector.match(phrase := Phrase(call.matching))
        selector.match_labels(phrase)
        asking = filter(requests.is_request, reach)
        selection.records.update(own.id for own in asking if phrase.is_in(own.text))
    for session_id in call.asked_in if selection.ids else ():
        selector.take_the_asking(session_id, named)
    _carry_out_requests(links, selection)
    add_copies(links, selection)
    return selection


def _began_in(links: Links, record: Record, session_id: str | None) -> bool:
    """What was derived there may rest on other sessions too, so `follow` decides on that."""
    is_there = session_id is not None and record.session_id == session_id
    return is_there and not links.held(record.sources)


def _carry_out_requests(links: Links, selection: Selection) -> None:
    """A request cannot just go, or what it hides would be recalled again."""
    named = set(selection.records)
    for request in filter(requests.is_request, links):
        if request.id in named or not named.isdisjoint(request.sources):
            selection.records.add(request.id)
            if requests.is_open(request):
                selection.add(requests.selection_of(request))
