"""The digest graph: choose a part of the story, have it condensed, and check the lines.

It writes nothing. It returns `added`, which its caller commits.
"""

import re

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel
from typing_extensions import TypedDict

from memgraph.core.errors import ModelError
from memgraph.core.payloads import Dates, Scene
from memgraph.core.records import Record
from memgraph.core.results import Usage
from memgraph.core.settings import BYTES_PER_TOKEN
from memgraph.core.text.passages import PASSAGE
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import support
from memgraph.models.chat import as_json
from memgraph.models.graph import Context, Graph, add_nodes
from memgraph.models.numbering import by_number
from memgraph.models.windows import Room, most_tokens
from memgraph.recall.briefing import digest
from memgraph.write.digest import choosing
from memgraph.write.digest.choosing import Item, Part
from memgraph.write.proposals.turns import shared_metadata
from memgraph.write.writer import Writer

WORDS_A_TOKEN = 0.55  # of clipped phrases, with the dates that code puts around each line
LONGEST = 2 * PASSAGE  # characters of a line
LEAST_SAVING = 0.2  # of a part's size; a reply that saves less has failed
LEAST_CITED = 0.8  # of a part's items, for the rest to count as left out for want of room
LEAST_OWN = 0.25  # of a line's words, that its items must have
# A reply is lazy if it uses less than this of its room, and keeps less than that of the words.
LEAST_USED, LEAST_KEPT = 0.25, 0.5
SHRINK = 0.75  # of a part that the model's window has no room for

_NUMBER = re.compile(r"\d+")


class Line(BaseModel):
    text: str
    of: list[int]


class Lines(BaseModel):
    """The reply that prompts/digest.md asks for."""

    lines: list[Line]


class Input(TypedDict, total=False):
    user_id: str


class Output(TypedDict, total=False):
    added: list[Record]
    usage: Usage


class State(Input, Output, total=False):
    items: list[Item]
    tokens: int  # that they are to take
    reply: Lines


def choose(state: State, writer: Writer) -> State:
    """While everything fits, nothing is chosen, and no model is called."""
    reader = writer.reader(writer.choice().guards or "strict")
    user = writer.store.user(state["user_id"])
    part = choosing.next_part(user, reader.longest // BYTES_PER_TOKEN)
    room = reader.chat.room("digest", reader.widest)
    while part and room and not _fits(part, room):
        size = int(SHRINK * sum(item.tokens for item in part.items))
        smaller = choosing.next_part(user, size)
        if not smaller or smaller == part:
            break
        part = smaller
    items, tokens = part or ([], 0)
    return {"items": items, "tokens": tokens, "added": [], "usage": Usage()}


def condense(state: State, writer: Writer) -> State:
    """The one call, for this part alone."""
    data = _for_prompt(Part(state["items"], state["tokens"]))
    reply = writer.reader(writer.choose()).chat.ask("digest", data, Lines, state["usage"])
    return {"reply": reply, "usage": state["usage"]}


def verify(state: State, writer: Writer) -> State:
    """Keep the lines that keep to their items. The items of any other stay as they are."""
    reader, items = writer.reader(writer.choose()), state["items"]
    lines = [(one_line(line.text), _cited(items, line)) for line in state["reply"].lines]
    cited = {item.record.id for _, own in lines for item in own}
    lines = [
        (text, own)
        for text, own in lines
        if own and _keeps_to(text, own) and reader.may_retell(text, _wording(own))
    ]
    if lines and len(cited) >= LEAST_CITED * len(items):
        for item in items:
            if item.record.id not in cited:
                min(lines, key=lambda line: _distance(item, line[1]))[1].append(item)

    made_by = reader.chat.signature("digest")
    added = [_scene(text, own, made_by) for text, own in lines]
    # Measured as the digest will have them, or copying the items would pass for a saving.
    count, total = writer.store.settings.token_counter, sum(item.tokens for item in items)
    with writer.store.user(state["user_id"]).index() as index:
        size = sum(count(f"- {digest.wording(index, line)}\n") for line in added)
    replaced = list({item.record.id: item for _, own in lines for item in own}.values())
    before = sum(item.tokens for item in replaced)
    if before - size < LEAST_SAVING * total:
        raise ModelError("The model's lines did not keep to the memories, or were no shorter.")
    is_short = size < LEAST_USED * state["tokens"] * before / total
    said = " ".join(item.text for item in replaced)
    if is_short and support(said, " ".join(line.text for line in added)) < LEAST_KEPT:
        raise ModelError("The model's lines left out most of the memories, with room to spare.")
    return {"added": added}


def _for_prompt(part: Part) -> dict[str, object]:
    shown = [
        {"n": n, "date": str(item.record.timestamp.date()), "text": item.text}
        for n, item in enumerate(part.items, 1)
    ]
    return {"words": int(part.tokens * WORDS_A_TOKEN), "items": shown}


def _fits(part: Part, room: Room) -> bool:
    request = most_tokens(as_json(_for_prompt(part)))
    reply = request * part.tokens / sum(item.tokens for item in part.items)
    return request <= room.data and reply <= room.reply


def _cited(items: list[Item], line: Line) -> list[Item]:
    return [item for n in sorted(set(line.of)) if (item := by_number(items, n))]


def _wording(items: list[Item]) -> str:
    return " ".join(f"{item.record.timestamp.date()} {item.text}" for item in items)


def _keeps_to(text: str, items: list[Item]) -> bool:
    """It tells of them, and has no number that they lack. One digit may have been a word."""
    if support(text, _wording(items)) < LEAST_OWN:
        return False
    given = {number.lstrip("0") for number in _NUMBER.findall(_wording(items))}
    given |= set(_NUMBER.findall(re.sub(r"(?<=\d)[.,](?=\d)", "", _wording(items))))
    numbers = (number.lstrip("0") for number in _NUMBER.findall(text))
    return 0 < len(text) <= LONGEST and all(len(own) < 2 or own in given for own in numbers)


def _distance(item: Item, others: list[Item]) -> float:
    return min(abs(item.record.timestamp - own.record.timestamp) for own in others).total_seconds()


def _scene(text: str, items: list[Item], made_by: str) -> Record:
    records = [item.record for item in items]
    first = min(records, key=lambda record: record.timestamp)
    ends = (
        Dates(own).when if own.kind == "scene" else str(own.timestamp.date()) for own in records
    )
    start, end = str(first.timestamp.date()), max(days.rpartition("..")[2] for days in ends)
    scene = Record(
        kind="scene",
        text=text,
        user_id=first.user_id,
        scope=first.scope,
        timestamp=first.timestamp,
        sources=[record.id for record in records],
        metadata=shared_metadata([record.metadata for record in records]),
        made_by=made_by,
    )
    own = Scene(scene)
    own.when = start if start == end else f"{start}..{end}"
    own.weight = sum(item.weight for item in items)
    own.closed = [item.record.id for item in items if item.closed]
    return scene


def build(writer: Writer) -> Graph:
    builder = StateGraph(State, Context, input_schema=Input, output_schema=Output)
    add_nodes(builder, writer, choose, condense, verify)
    builder.add_edge(START, "choose")
    builder.add_conditional_edges(
        "choose", lambda state: "condense" if state["items"] else END, ["condense", END]
    )
    builder.add_edge("condense", "verify").add_edge("verify", END)
    return builder.compile(name="digest")
