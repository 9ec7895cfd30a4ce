"""Packs what a briefing lacks: each thing once, and a whole list or a word that it is partial."""

from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold
from memgraph.core.payloads import Episode
from memgraph.core.records import Hit
from memgraph.core.text.similarity import support
from memgraph.recall import packing, rendering
from memgraph.recall.retrieval import merging
from memgraph.recall.retrieval.state import Request, State
from memgraph.store.tenant import TenantStore

WIDE = 200  # passages, for a question that gathers
SAID_AGAIN = 0.8  # the share of a message's words that makes a memory say all of it
PARTIAL = "(More bears on this than fits here, so a list or a sum may be partial.)"


def gathers(request: Request) -> bool:
    """It asks to summarise, order, count or add up."""
    return bool(request.beside_a_briefing and ANY.asks_to_gather.search(fold(request.query)))


def depth(request: Request) -> int:
    return WIDE if gathers(request) else 0


def pack(state: State, store: TenantStore) -> packing.Packed:
    request, count = state["request"], store.settings.token_counter
    told = set(request.reach.exclude)
    hits = [hit for hit in state["hits"] if not _is_briefed(hit, told, store)]
    # Memories are short, so a list fits. Anything else is better told in the very words.
    hits = _memories_first(hits) if gathers(request) else _words_first(hits)
    smaller = request.model_copy(
        update={"max_tokens": max(0, request.max_tokens - count(f"{PARTIAL}\n"))}
    )
    packed = merging.pack(state | {"hits": hits, "request": smaller}, count)
    if not (packed.left_out and packed.context and (gathers(request) or state.get("gathers"))):
        return packed
    return packed._replace(context=rendering.render(packed.lines, PARTIAL), note=PARTIAL)


def _is_briefed(hit: Hit, told: set[str], store: TenantStore) -> bool:
    """It only retells, or the prompt has memories that say all of it."""
    if KINDS[hit.kind].retells == "talk":
        return hit.kind == "scene" or (hit.kind == "episode" and _only_retells(hit))
    if hit.kind != "message":
        return False
    with store.user(hit.user_id).index(catch_up=False) as index:
        span = index.timeline.spans.get(hit.id)
        made = index.made_from(span.start) if span else []
    words = " ".join(f"{own.text} {own.quotes[hit.id]}" for own in made if own.id in told)
    return bool(words) and support(hit.passage, words) >= SAID_AGAIN


def _only_retells(episode: Hit) -> bool:
    """Memories were drawn from the same talk, whose quotes it has beside its own."""
    return len(episode.quotes) > 1 and "assistant" not in Episode(episode).who


def _words_first(hits: list[Hit]) -> list[Hit]:
    """Of a message and a memory made from it, the one that ranks better."""
    kept: list[Hit] = []
    messages: set[str] = set()
    quoted: dict[str, str] = {}
    for hit in hits:
        if hit.kind == "message":
            if hit.id in quoted and support(hit.passage, quoted[hit.id]) >= SAID_AGAIN:
                continue
            messages.add(hit.id)
        elif hit.sources and messages.issuperset(hit.sources) and not Episode(hit).advice:
            continue
        elif KINDS[hit.kind].is_statement:
            quoted |= {
                id: f"{quoted.get(id, '')} {hit.text} {quote}" for id, quote in hit.quotes.items()
            }
        kept.append(hit)
    return kept


def _memories_first(hits: list[Hit]) -> list[Hit]:
    """Without the messages for which a memory stands."""
    short = (hit for hit in hits if KINDS[hit.kind].is_statement or Episode(hit).advice)
    retold = {id for hit in short for id in hit.sources}
    return [hit for hit in hits if hit.id not in retold]
