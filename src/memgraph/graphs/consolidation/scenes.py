"""Scenes: themes that gather episodes under a running summary."""

from pydantic import BaseModel

from memgraph.errors import ModelError
from memgraph.graphs.consolidation.pairs import embed
from memgraph.records import Record, close
from memgraph.results import Usage
from memgraph.services import Services
from memgraph.storage.protocol import Owner
from memgraph.text.passages import PASSAGE
from memgraph.text.safety import one_line
from memgraph.text.similarity import support

SAME_THEME = 0.5  # closeness
MOST_EPISODES = 40  # then the theme goes on in a new scene


class Summary(BaseModel):
    """The reply that prompts/scene.md asks for."""

    title: str
    summary: str


def file_episode(
    services: Services, episode: Record, usage: Usage
) -> tuple[list[Record], list[Record]]:
    """The scene's new version, and the version that it closes."""
    scene = Record(
        kind="scene",
        text=episode.text[:PASSAGE],
        user_id=episode.user_id,
        timestamp=episode.timestamp,
        sources=[episode.id],
        made_by=episode.made_by,
    )
    if not (previous := _theme(services, episode)):
        return [scene], []
    scene.text = _summarise(services, previous, episode, usage)
    scene.made_by = services.chat.signature("scene") if services.chat else None
    scene.sources = [*previous.sources, episode.id]
    scene.timestamp = max(previous.timestamp, episode.timestamp)
    close(previous, scene.timestamp, scene, "revised")
    return [scene], [previous]


def _theme(services: Services, episode: Record) -> Record | None:
    owner = Owner(services.tenant, episode.user_id)
    vectors, closeness = embed(services, owner, [episode])
    if vectors is None:
        return None
    with services.searcher.index(owner) as index:
        for number, cosine in index.nearest(vectors[0], ["scene"], 5, current=True).items():
            scene = index.memories[number]
            if closeness(cosine) >= SAME_THEME and len(scene.sources) < MOST_EPISODES:
                return scene.model_copy(deep=True)
    return None


def _summarise(services: Services, scene: Record, episode: Record, usage: Usage) -> str:
    joined = f"{scene.text} {episode.text}"
    if services.chat:
        data = {
            name: {"date": str(record.timestamp.date()), "text": record.text}
            for name, record in (("summary", scene), ("episode", episode))
        }
        try:
            reply = services.chat.ask("scene", data, Summary, usage)
        except ModelError:
            pass  # both texts are kept, and the next episode's summary covers them
        else:
            if support(reply.summary, joined) >= 0.6:
                return one_line(f"{reply.title}: {reply.summary}")[:PASSAGE]
    return joined if len(joined) <= PASSAGE else "…" + joined[1 - PASSAGE :].partition(" ")[2]
