"""Makes an episode or a scene again from what remains. It needs no model."""

from collections.abc import Callable, Iterable

from memgraph.core.forgetting.following import drop_inherited
from memgraph.core.forgetting.links import Links
from memgraph.core.payloads import Dates, Episode, Scene
from memgraph.core.records import ERASED, Record
from memgraph.core.text.passages import PASSAGE, whole_sentences
from memgraph.core.text.similarity import substantial, topic

LONGEST = 2 * PASSAGE  # characters; joined statements may run on far longer than a summary

Remains = Callable[[Record], Record | None]  # a record as the erasure leaves it


def retold(links: Links, record: Record, remains: Remains, matter: frozenset[str]) -> Record | None:
    """`None` if nothing is left to make it from. No part with a word of the `matter` is used.

    A summary is not made here, but by the next `maintain`, and a skill by the next learning.
    """
    if record.valid_until or record.kind not in ("episode", "scene"):
        return None
    if Scene(record).weight or Episode(record).advice:  # its sources speak for themselves
        return None
    before = links.held(record.sources)
    sources = list(filter(None, map(remains, before)))
    parts = sources if record.kind == "scene" else _statements(links, sources, remains)
    text = _joined((part.text for part in parts), matter)
    if not text and record.kind == "episode":
        text = _joined((own.text for own in sources if own.role == "user"), matter)
    if not text:
        return None

    again = record.model_copy(deep=True)
    again.text, again.made_by, again.quotes = f"{text} {ERASED}", None, {}
    again.sources = [source.id for source in sources]
    again.details = {}
    if when := Dates(record).when:
        Dates(again).when = when
    drop_inherited(again, [own for own in before if own.id not in again.sources], sources)
    return again


def _statements(links: Links, messages: list[Record], remains: Remains) -> list[Record]:
    """What still rests on those messages, each in its latest wording."""
    found = []
    for message in messages:
        for memory in links.statements_from(message.id):
            while memory.reason == "corrected" and memory.superseded_by in links.records:
                memory = links.records[memory.superseded_by]
            never_held = memory.reason in ("corrected", "duplicate", "rejected", "revised")
            if not never_held and (left := remains(memory)):
                found.append(left)
    return found


def _joined(texts: Iterable[str], matter: frozenset[str]) -> str:
    """As many of their whole sentences as fit."""
    kept, room = [], LONGEST
    for sentence in dict.fromkeys(whole_sentences("\n".join(texts).replace(ERASED, "\n"))):
        if len(sentence) < room and substantial(sentence) and matter.isdisjoint(topic(sentence)):
            kept.append(sentence)
            room -= len(sentence) + 1
    return " ".join(kept)
