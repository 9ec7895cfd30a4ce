"""Makes records of what the messages support, credited to whoever really said it."""

from typing import Any

from memgraph.graphs.extraction import timing, triples
from memgraph.graphs.extraction.evidence import LONGEST_MEMORY, Source, UnsupportedError
from memgraph.graphs.extraction.segments import Turn
from memgraph.graphs.extraction.unit import Episode, Item, Unit
from memgraph.records import Record
from memgraph.text.passages import CLAUSE_END, around
from memgraph.text.safety import one_line
from memgraph.text.similarity import support
from memgraph.text.terms import fold

CONFIDENCE = 0.9  # when the model states none
CLAIM_CONFIDENCE = 0.5


def ground(
    unit: Unit, earlier: list[Turn], segment: list[Turn], user_id: str
) -> tuple[list[Record], list[str]]:
    """The unit's records, and a reason for each item that was refused."""
    source = Source(earlier, segment, user_id)
    entities = list(source.entities(unit.entities or []))
    memories, refused = [], []
    for item in unit.memories:
        try:
            memories.append(_memory(source, item, entities))
        except UnsupportedError as error:
            refused.append(str(error))
    if unit.episode and not segment[0].document:  # an edit would outdate it
        try:
            memories.append(_episode(source, unit.episode, memories, entities))
        except UnsupportedError as error:
            refused.append(str(error))
    ends = {turn.id: turn.expires_at for turn in segment}
    for memory in memories:  # none outlives a message behind it
        limits = (memory.expires_at, *map(ends.get, memory.sources))
        memory.expires_at = min(filter(None, limits), default=None)
    return memories, refused


def _memory(source: Source, item: Item, entities: list[dict[str, Any]]) -> Record:
    text = one_line(item.text)
    cited, turn, quote, claimed_by = source.back(item, text)
    clause = around(quote, turn.text, CLAUSE_END)
    kind, triple = item.kind or "fact", triples.checked(source, item, text, turn)
    if kind == "event" and timing.lies_ahead(item.when, clause, turn.text, turn.timestamp):
        kind = "foresight"
    elif kind == "state" and triple.get("predicate") in triples.BORNE_OUT_BY and not item.when:
        kind = "fact"
    times = timing.times(kind, item.when, clause, turn.text, turn.timestamp)
    if mentioned := [
        entity for entity in entities if fold(entity["name"]) in fold(f"{text} {quote}")
    ]:
        times["details"]["entities"] = mentioned
    confidence = CONFIDENCE if item.confidence is None else item.confidence
    return Record(
        kind=kind,
        text=timing.absolute(text, turn.timestamp.date()),
        category=(item.category or "knowledge") if kind == "fact" else None,
        confidence=min(confidence, CLAIM_CONFIDENCE) if claimed_by else confidence,
        claimed_by=claimed_by,
        sources=list(dict.fromkeys(turn.id for turn, _ in cited)),
        quotes={turn.id: quote for turn, quote in cited},
        role=turn.role,
        name=turn.name,
        **triple,
        **_scope(source, [turn]),
        **times,
    )


def _episode(
    source: Source, episode: Episode, memories: list[Record], entities: list[dict[str, Any]]
) -> Record:
    first, plot = source.segment[0], one_line(episode.plot)
    source.check(plot, source.text, limit=3 * LONGEST_MEMORY)
    closest = max(
        (t for t in source.segment if t.readable), key=lambda turn: support(plot, turn.text)
    )
    title = one_line(episode.title)[:80] if support(episode.title, f"{plot} {source.text}") else ""
    people = [
        turn.name or turn.role for turn in source.segment if turn.role in ("user", "assistant")
    ]
    tags = {
        "title": title,
        "when": str(first.timestamp.date()),
        "where": episode.where if episode.where and support(episode.where, source.text) else None,
        "who": list(dict.fromkeys(people + [e["name"] for e in entities if e["type"] == "person"])),
        "credibility": episode.credibility,
        "emotion": one_line(episode.emotion or "")[:40],
    }
    return Record(
        kind="episode",
        text=timing.absolute(f"{title}: {plot}" if title else plot, first.timestamp.date()),
        timestamp=first.timestamp,
        sources=list(dict.fromkeys(turn.id for turn in source.segment)),
        quotes={closest.id: closest.text}
        | {id: q for memory in memories for id, q in memory.quotes.items()},
        details={tag: value for tag, value in tags.items() if value},
        **_scope(source, source.segment),
    )


def _scope(source: Source, turns: list[Turn]) -> dict[str, Any]:
    """A memory answers to the same filters as its messages."""
    first = turns[0]
    shared = {k: v for k, v in first.metadata.items() if all(t.metadata.get(k) == v for t in turns)}
    return {
        "user_id": source.user_id,
        "session_id": first.session_id,
        "agent_id": first.agent_id,
        "metadata": shared,
    }
