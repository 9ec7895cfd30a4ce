"""The knowledge graph of the MCP reference memory server: its file, or what `read_graph` gives."""

from collections.abc import Iterator

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.formats.readers.common import Found, Item, Reading
from memgraph.formats.recognising import MCP_MEMORY

_ITS_USER = "default_user"  # as the server's suggested prompt names the user


def recognises(value: Item, reading: Reading) -> bool:
    if "content" in value or "memory" in value:
        return False
    is_whole_graph = value.keys() == {"entities", "relations"}
    is_other_line = reading.kind == MCP_MEMORY and "type" in value
    return is_whole_graph or is_other_line or "entityType" in value or "relationType" in value


def read(value: Item, reading: Reading) -> Iterator[Found]:
    if "entities" in value:
        for part in [*value["entities"], *value["relations"]]:
            yield from read(part, reading)
    elif value.get("type") == "relation" or "relationType" in value:
        source, target = _name(value["from"]), _name(value["to"])
        predicate = value["relationType"].replace("_", " ").split()
        triple = source, "_".join(predicate).lower(), target
        yield _fact(" ".join([source, *predicate, target]), triple)
    elif value.get("type") == "entity" or "entityType" in value:
        yield from _entity(value)
    else:
        reading.skip("lines that are neither an entity nor a relation")


def _entity(entity: Item) -> Iterator[Found]:
    name, observations = _name(entity["name"]), entity.get("observations") or []
    if not isinstance(observations, list):
        raise InputError("observations must be a list.")
    label = f"{name} ({entity['entityType']})" if entity.get("entityType") else name
    for observation in observations:
        yield _fact(f"{label}: {intake.text(observation, 'An observation')}", (name,))
    if not observations:
        yield _fact(label, (name,))


def _name(name: object) -> str:
    return "user" if name == _ITS_USER else intake.identifier(name, "A name")


def _fact(text: str, triple: tuple[str, ...]) -> Found:
    """Known by its words, since the server rewrites its file in another order."""
    return Found({"id": intake.stable_id(intake.storable(text)), "memory": text, "triple": triple})
