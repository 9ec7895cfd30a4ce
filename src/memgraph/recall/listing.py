"""A user's records in order of arrival, all at once or a page at a time."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from memgraph.core import intake
from memgraph.core.intake import Time
from memgraph.core.records import Record
from memgraph.core.results import Page
from memgraph.store.tenant import TenantStore
from memgraph.store.user import PAGE


@dataclass(frozen=True)
class Listing:
    """The options are those of `Memory.list`."""

    store: TenantStore
    kinds: Iterable[str] | None
    as_of: Time | None
    filter: Mapping[str, Any] | None
    include_ended: bool
    latest_first: bool
    scope: str | None

    def of(
        self, user_id: str, cursor: int | None = None, step: int = PAGE
    ) -> Iterator[tuple[int, Record]]:
        """Each record with its place, which can serve as a `cursor` to go on from."""
        # This is no generator itself, so that a wrong argument is refused at the call.
        user = self.store.user(user_id)
        catalogue, zone = user.catalogue, user.zone()
        kinds = catalogue.kinds(self.kinds)
        moment = intake.up_to(self.as_of, zone, "as_of")
        where = catalogue.checked(intake.record_filter(self.filter, zone))
        scope = intake.optional_identifier(self.scope, "scope")

        def wanted(record: Record) -> bool:
            if moment is not None and record.timestamp > moment:
                return False
            if not (self.include_ended or record.is_current(moment)):
                return False
            return where.accepts(record) and record.applies_in(scope)

        found = user.scan(kinds, cursor, -step if self.latest_first else step)
        return ((place, record) for place, record in found if wanted(record))

    def page(self, user_id: str, cursor: int | None, limit: int) -> Page:
        # One more than is asked for tells whether there is another page.
        found = list(islice(self.of(user_id, cursor, limit + 1), limit + 1))
        following = found[limit - 1][0] if len(found) > limit else None
        return Page(records=[record for _, record in found[:limit]], next=following)
