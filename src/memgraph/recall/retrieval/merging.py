"""Shares the budget between the question and its sub-queries."""

from collections.abc import Iterator
from itertools import zip_longest

from memgraph.core.records import Hit
from memgraph.core.text.cues import names
from memgraph.core.text.similarity import topic
from memgraph.recall import packing, rendering
from memgraph.recall.packing import key
from memgraph.recall.retrieval.state import Found, State
from memgraph.recall.search import relevance
from memgraph.recall.search.layers import LAYERS

# Sub-queries that follow from the question or its evidence may take this share between them.
# Any others may be a good rewording or plain nonsense, and must cost little if they are nonsense.
GROUNDED_SHARE = 0.5
UNGROUNDED_SHARE = 0.1

# Only the best hits of a search are trusted: to take a share, or to lead to another search.
BEST_OF_SUB_QUERY = 3
BEST_OF_QUESTION = 6


def pack(state: State, count: packing.Counter) -> packing.Packed:
    """The context, from the question's own hits and the best of each sub-query's."""
    request, hits = state["request"], state["hits"]
    if picked := state.get("picked"):  # the model has chosen, so its lines are all that count
        return packing.pack(picked, request.k, request.max_tokens, count, set(map(key, picked)))
    if _drops_filler(state):
        hits = relevance.without_filler(hits)
    reserved = list(_reserved(state, count))
    if reserved:
        hits = _merged(hits, reserved)
    return packing.pack(hits, request.k, request.max_tokens, count, set(map(key, reserved)))


def _drops_filler(state: State) -> bool:
    request = state["request"]
    if request.k is not None or request.reach.min_relevance == 0:  # the caller wants weak hits too
        return False
    # Filler is known by its score, and scores run lower when a way of searching is missing.
    first_search = state["trace"].rounds[0].searches[0]
    return bool(first_search.candidates.get("vector")) and request.mode not in LAYERS


def _merged(hits: list[Hit], reserved: list[Hit]) -> list[Hit]:
    """Scores of different queries do not compare, so each takes its turn beside the question's.

    The first reserved hit gets the score of the question's second, and so on down the list.
    """
    own_scores = {key(hit): hit.score for hit in hits}
    turns = [hit.score for hit in hits[1:]]
    taken = set(map(key, reserved))
    merged = [hit for hit in hits if key(hit) not in taken]
    for position, hit in enumerate(reserved):
        score = turns[min(position, len(turns) - 1)] if turns else hit.score
        score = max(score, own_scores.get(key(hit), score))
        why = hit.why | {"sub_query": score - hit.score}
        merged.append(hit.model_copy(update={"score": score, "why": why}))
    return sorted(merged, key=lambda hit: -hit.score)


def _reserved(state: State, count: packing.Counter) -> Iterator[Hit]:
    """The sub-queries' hits that are sure of a place, while their group's share lasts."""
    grounded: list[Found] = []
    ungrounded: list[Found] = []
    for result in state.get("found", []):
        group = grounded if _is_grounded(state, result) else ungrounded
        group.append(result)

    seen = set()
    for group, share in ((grounded, GROUNDED_SHARE), (ungrounded, UNGROUNDED_SHARE)):
        room = share * state["request"].max_tokens
        for hit in _in_turn(group):
            if key(hit) in seen:
                continue
            cost = count(rendering.line(hit).text)
            if cost <= room:
                seen.add(key(hit))
                room -= cost
                yield hit


def _in_turn(results: list[Found]) -> Iterator[Hit]:
    """Each sub-query's best hit, then each one's second, and so on."""
    for same_rank in zip_longest(*(result.hits[:BEST_OF_SUB_QUERY] for result in results)):
        yield from filter(None, same_rank)


def _is_grounded(state: State, result: Found) -> bool:
    """The sub-query shares a word with the question, or a name with what earlier searches found."""
    evidence = state["hits"][:BEST_OF_QUESTION]
    for other in state["found"]:
        if other.round < result.round:
            evidence += other.hits[:BEST_OF_SUB_QUERY]

    leads = [state["request"].query]
    for hit in evidence:
        leads += [*names(hit.passage), hit.subject or "", hit.object or ""]
    # A speaker's name fits any query about their talk, so it shows nothing.
    speakers = topic(" ".join(hit.name or "" for hit in evidence))
    return bool((topic(result.search.query) - speakers) & topic(" ".join(leads)))
