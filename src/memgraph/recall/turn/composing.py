"""The last step of a turn: its note, and the thread with every note in place."""

import time
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from memgraph.core.errors import StaleWriteError, StoreError
from memgraph.core.records import Hit
from memgraph.core.results import Trace, Turn, warn
from memgraph.core.threads import editing
from memgraph.core.threads.notes import MARKED_CHARS, Note, Start, request_mark
from memgraph.recall import rendering
from memgraph.recall.briefing.layout import ENDED, STANDS, Entry, part_mark
from memgraph.recall.turn import folding, history
from memgraph.recall.turn.state import Request, State
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore


def marks(shown: Iterable[Entry]) -> list[str]:
    """What always applies, is due or has ended has been told as an ordinary memory too."""
    return list(dict.fromkeys(own for entry in shown for own in (entry.mark, _ordinary(entry))))


def _ordinary(entry: Entry) -> str:
    return entry.mark.lstrip(f"!{ENDED}").partition(STANDS)[0]


def compose(state: State, users: Sequence[UserStore], store: TenantStore) -> Turn:
    request, start, notes = state["request"], state["start"], state["notes"]
    if found := state.get("found"):
        context = _lines(state["news"].text, state["opening"].text, found.context)
        hits, trace = found.hits, found.trace
        notes = [*notes, _note(state, context, users)]
        if request.place and not store.inspected:
            _save(state, notes[-1], users, trace)
    else:
        context, hits, trace = notes[-1].context or notes[-1].text, [], Trace(mode=request.mode)
    told = list(dict.fromkeys([*start.told, *notes[-1].told]))
    messages = _in_place(request, start, notes)
    return Turn(
        messages=messages,
        briefing=start.briefing,
        context=context,
        told=told,
        hits=hits,
        trace=trace,
    )


def _note(state: State, context: str, users: Sequence[UserStore]) -> Note:
    """The context, less what the prompt has from earlier turns."""
    told, notes, place = state["told"], state["notes"], state["request"].place
    layers = [state["news"].without(told), state["opening"].without(told)]
    lines = [(hit, line) for hit, line in state["found"]._lines if _mark(hit, line) not in told]
    text = _lines(*(layer.text for layer in layers), rendering.render(lines, state["found"]._note))
    shown = [entry for layer in layers for entry in layer.entries]

    cites = defaultdict[str, dict[str, None]](dict)
    for layer in (state.get("briefing"), state.get("account"), state["news"], state["opening"]):
        for entry in layer.entries if layer else ():
            cites[entry.record[0]] |= dict.fromkeys([entry.record[1], *entry.quoting])
    for hit, _ in state["found"]._lines:
        cites[hit.user_id][hit.id] = None

    asked = state["request"].thread[place.request].text if place else ""
    note = Note(
        key=place.key if place else "",
        request_id=place.request_id if place else "",
        request=request_mark(users[0].screen.redact(asked[:MARKED_CHARS])),
        place=place.request if place else -1,
        parent=next((note.id for note in reversed(notes) if not note.is_blank), None),
        at=time.time(),
        since=min((note.at for note in notes), default=0),
        start=None if notes else state["start"],
        text=text,
        context=None if context == text else context,
        told=[
            *(() if notes else state["start"].told),
            *marks(shown),
            *(_mark(hit, line) for hit, line in lines),
            *(ENDED + hit.id for hit, _ in lines if hit.ended),
        ],
        cites={user: list(ids) for user, ids in cites.items()},
    )
    note.veiled = history.veiled({user.id: user.veil() for user in users}, note)
    return history.named(note)


def _mark(hit: Hit, line: str) -> str:
    return hit.id if hit.passage == hit.text and not hit.marks else part_mark(hit, line)


def _save(state: State, note: Note, users: Sequence[UserStore], trace: Trace) -> None:
    user, place = users[0], state["request"].place
    assert place
    epochs = {own.owner: epoch for own, epoch in zip(users, state["epochs"], strict=True)}
    try:
        if note.start:
            user.storage.notes.prune(user.owner, time.time() - 2 * history.PAUSE_SECONDS)
        user.storage.notes.save(user.owner, place.thread, note, epochs, instead=place.under_way)
    except StaleWriteError:
        raise
    except StoreError as error:  # a store that can still be read goes on serving
        warn(trace, f"The next turn of this thread will start afresh. {error}")


def _in_place(request: Request, start: Start, notes: Sequence[Note]) -> list[Any]:
    messages, head = list(request.messages), list(request.head)
    added = {note.place: note.text for note in notes if note.text and note.place >= 0}
    opening = _lines(start.briefing, start.account)
    places = folding.kept(range(len(messages)), start.dropped)
    if head:
        head[0] = editing.extended(head[0], opening)
    elif places and opening:
        # Not every provider has a role for the system, and all take a longer first message.
        first = next((n for n in places if request.thread[n].role == "user"), places[0])
        added[first] = _lines(opening, added.get(first, ""))
    for place in places:
        said = request.thread[place]
        if place in added or (said.role == "user" and said.unpacked):
            messages[place] = editing.extended(messages[place], added.get(place, ""))
        elif said.role == "assistant" and said.unpacked and place < start.unbound:
            messages[place] = editing.without_thinking(messages[place])
    return head + folding.kept(messages, start.dropped)


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
