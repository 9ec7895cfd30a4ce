"""For a question whose answer is spread over many talks: sweep wide, and let the model pick."""

from collections import defaultdict
from typing import Annotated, Any

from pydantic import BaseModel

from memgraph.core.records import Hit
from memgraph.models.numbering import by_number
from memgraph.models.replies import Lenient
from memgraph.recall import packing, rendering
from memgraph.recall.retrieval import agent
from memgraph.recall.retrieval.retriever import Retriever
from memgraph.recall.retrieval.state import State

SWEEP_TOKENS = 8000  # of lines in one call; twice as many add little of the evidence
RANK_OFFSET = 10  # in reciprocal rank fusion; the higher, the less a first place stands out


class Picks(BaseModel):
    """The reply that prompts/pick.md asks for."""

    lines: list[int]
    enough: Annotated[bool | None, Lenient] = None
    known: Annotated[str | None, Lenient] = None
    missing: Annotated[str | None, Lenient] = None


def sweep(retriever: Retriever, state: State) -> list[Hit]:
    """The best lines of this round's searches that the model has yet to see, oldest first."""
    seen = set(map(packing.key, state.get("swept", [])))
    hits: dict[packing.Key, Hit] = {}
    worth: dict[packing.Key, float] = defaultdict(float)
    for result in agent.found_this_round(state):
        for rank, hit in enumerate(result.hits):
            if (key := packing.key(hit)) not in seen:
                hits.setdefault(key, hit)
                worth[key] += 1 / (RANK_OFFSET + rank)
    chosen, room = [], SWEEP_TOKENS
    for key in sorted(worth, key=worth.__getitem__, reverse=True):
        room -= retriever.settings.token_counter(rendering.line(hits[key]).text)
        if room < 0:
            break
        chosen.append(hits[key])
    return sorted(chosen, key=rendering.in_time_order)


def pick(retriever: Retriever, state: State, swept: list[Hit]) -> list[Hit]:
    """The lines that belong, those that matter most first. The verdict goes into the trace."""
    current = state["trace"].rounds[-1]
    data: dict[str, Any] = {"question": state["request"].query, **agent.last_verdict(state)}
    data["memories"] = rendering.numbered(swept)
    with agent.timed(current):
        reply = retriever.model.ask("pick", data, Picks, current.usage)
    enough = reply.enough is not False  # only a plain no is worth another round
    agent.note_verdict(current, enough, reply.known, reply.missing)
    return [hit for n in dict.fromkeys(reply.lines) if (hit := by_number(swept, n))]
