"""A turn in the ShareGPT format: who it is `from`, and its `value`."""

from memgraph.core import intake
from memgraph.formats.readers.common import Item, Reading
from memgraph.formats.recognising import SHAREGPT

_ROLES = {
    **intake.ROLES,
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "bot", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "function_response"), "tool"),
}


def recognises(fields: Item, reading: Reading) -> bool:
    is_turn = {"from", "value"} <= fields.keys() or reading.kind == SHAREGPT
    return is_turn and not {"content", "role"} & fields.keys()


def message(fields: Item, reading: Reading) -> Item:
    sender = intake.text(fields["from"], "from").strip()
    turn = fields | {"content": fields["value"]}
    if role := _ROLES.get(sender.lower().replace("-", "_")):
        return turn | {"role": role}
    return turn | {"role": reading.speakers.role(sender), "name": sender}
