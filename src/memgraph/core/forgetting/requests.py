"""What a request to forget, made in conversation, selects. That is kept on the request."""

from collections.abc import Iterable
from itertools import takewhile

from memgraph.core.forgetting.copies import add_copies
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import Subject
from memgraph.core.forgetting.selecting import Selector
from memgraph.core.forgetting.selection import Selection
from memgraph.core.forgetting.stating import stating
from memgraph.core.payloads import ForgetRequest
from memgraph.core.records import Record


def is_request(record: Record) -> bool:
    return record.kind == "forget_request"


def is_open(record: Record) -> bool:
    return is_request(record) and not record.valid_until


def selection_of(request: Record) -> Selection:
    stored = ForgetRequest(request).hides
    return Selection.load(stored) if stored else Selection()


def with_selection(request: Record, selection: Selection) -> Record:
    copy = request.model_copy(deep=True)
    ForgetRequest(copy).hides = selection.dump()
    return copy


def settled(request: Record, links: Links, among: Iterable[Record]) -> Record:
    """A copy that also hides whatever it names `among` those records, all of which `links` has."""
    selector = Selector(links, _reach(request, links, among))
    for memory in links.held(ForgetRequest(request).memories):
        selector.name(memory)
    for phrase in ForgetRequest(request).phrases:
        selector.match(Subject(phrase, request.text))
    selection = selector.selection
    for message in links.held(request.quotes):
        selection.cut(message.id, stating(request, message, others=[]))
    add_copies(links, selection)
    selection.add(selection_of(request))
    return with_selection(request, selection)


def _reach(request: Record, links: Links, among: Iterable[Record]) -> list[Record]:
    """What its scope sees, up to the reply to it. What is said later is to be remembered."""
    talk = links.talk(request.session_id)
    asked = next((n for n, message in enumerate(talk) if message.id in request.sources), len(talk))
    reply = takewhile(lambda message: message.role != "user", talk[asked + 1 :])
    exchange = {*request.sources, *(message.id for message in reply)}
    after_it = {message.id for message in talk[asked:]} - exchange
    stored_at = talk[asked].recorded_at if asked < len(talk) else request.recorded_at

    def came_before(record: Record) -> bool:
        if record.is_source:
            earlier = (record.timestamp, record.recorded_at) <= (request.timestamp, stored_at)
            return record.id in exchange or (earlier and record.id not in after_it)
        if sources := links.held(record.sources):
            return any(map(came_before, sources))
        # A memory's own date tells when it became true, which may be long before it was told.
        told = min(record.timestamp, record.recorded_at)
        return record.recorded_at <= stored_at and told <= request.timestamp

    return [record for record in among if record.applies_in(request.scope) and came_before(record)]
