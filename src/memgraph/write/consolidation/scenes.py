"""Scenes: themes that gather episodes under a running summary."""

from pydantic import BaseModel

from memgraph.core.errors import ModelError
from memgraph.core.payloads import Details
from memgraph.core.records import Record, close
from memgraph.core.results import Usage
from memgraph.core.text.passages import PASSAGE
from memgraph.core.text.safety import one_line
from memgraph.store.user import UserStore
from memgraph.write.consolidation.matching import embed
from memgraph.write.extraction.recollection import has_room
from memgraph.write.proposals.pairs import Theme
from memgraph.write.readers.careful import CarefulReader

SAME_THEME = 0.5  # the closeness at which an episode continues a scene
CANDIDATES = 5  # the very closest may be full, or hidden
LONGEST = 2 * PASSAGE  # characters of a summary that came with the extraction call


class Summary(BaseModel):
    """The reply that prompts/scene.md asks for."""

    title: str
    summary: str


def file_episode(
    user: UserStore,
    reader: CarefulReader | None,
    episode: Record,
    theme: Theme | None,
    usage: Usage,
) -> tuple[list[Record], list[Record]]:
    """The scene's new version, and the version that it closes.

    `theme` is the extraction call's choice. Without one, the closest scene is rewritten by a call.
    """
    scene = Record(
        kind="scene",
        text=episode.text[:PASSAGE],
        user_id=episode.user_id,
        scope=episode.scope,
        timestamp=episode.timestamp,
        sources=[episode.id],
        made_by=episode.made_by,
    )
    previous = _named(user, theme) if theme else _closest(user, episode)
    if not previous:
        return [scene], []
    if theme and theme.summary:
        scene.text = one_line(theme.summary)[:LONGEST]
    else:
        scene.text = _summarise(reader, previous, episode, usage)
        scene.made_by = reader.chat.signature("scene") if reader else None
    scene.sources = [*previous.sources, episode.id]
    scene.timestamp = max(previous.timestamp, episode.timestamp)
    close(previous, scene.timestamp, scene, "revised")
    return [scene], [previous]


def _named(user: UserStore, theme: Theme) -> Record | None:
    found = user.get([theme.scene]) if theme.scene else []
    return next(filter(has_room, found), None)


def _closest(user: UserStore, episode: Record) -> Record | None:
    if not (embedded := embed(user, [episode])):
        return None
    with user.index() as index:
        scenes = index.peers(episode, ["scene"])
        nearest = index.nearest(embedded.vectors[0], scenes, CANDIDATES, current=True)
        for number, cosine in nearest.items():
            scene = index.memories[number]
            on_its_way_out = Details(scene).outdated_reading or index.is_hidden(scene)
            if has_room(scene) and not on_its_way_out and embedded.closeness(cosine) >= SAME_THEME:
                return scene.model_copy(deep=True)
    return None


def _summarise(reader: CarefulReader | None, scene: Record, episode: Record, usage: Usage) -> str:
    """The model's summary of the two, or else both texts, which the next summary will cover."""
    joined = f"{scene.text} {episode.text}"
    if not reader:
        return _ending(joined)
    data = {"summary": _for_prompt(scene), "episode": _for_prompt(episode)}
    try:
        reply = reader.chat.ask("scene", data, Summary, usage)
    except ModelError:
        return _ending(joined)
    if reply.summary.strip() and reader.may_retell(reply.summary, joined):
        return one_line(f"{reply.title}: {reply.summary}")[:PASSAGE]
    return _ending(joined)


def _for_prompt(record: Record) -> dict[str, str]:
    return {"date": str(record.timestamp.date()), "text": record.text}


def _ending(text: str) -> str:
    """As many of its last words as fit in a passage."""
    if len(text) <= PASSAGE:
        return text
    _cut_word, _, rest = text[-(PASSAGE - 1) :].partition(" ")
    return f"…{rest}"
