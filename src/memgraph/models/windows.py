"""How much a chat model can read and write in one call, without its tokenizer."""

import math
import re
from typing import NamedTuple

from memgraph.models.prompts import Turns

OLLAMA_WINDOW = 4096  # its default
REPLY_SHARE = 0.25  # of a window, at most
TURN_TOKENS = 8  # that a chat template puts around each turn

# The tokens that each match may take. Open models' tokenizers give each digit its own.
_COSTS = {
    re.compile(r"[A-Z]?[a-z]{1,5}|[A-Z0-9\n\t]|[!-/:-@\[-`{-~]{1,2}| (?=\d)| {2,8}"): 1,
    re.compile(r"[\x80-\u07ff]"): 1,  # accents, Greek, Cyrillic, Hebrew, Arabic
    re.compile(r"[\u2000-\u206f\u3000-\ud7ff\uff00-\uffff]"): 1.5,  # Chinese, Japanese, Korean
    re.compile(r"[\u0800-\u1fff\u2070-\u2fff\ue000-\ufeff]"): 2,
    re.compile(r"[\U00010000-\U0010ffff]"): 3,
}


class Room(NamedTuple):
    """In tokens, beside a prompt's fixed part."""

    data: int
    reply: int


def most_tokens(text: str) -> int:
    """A cautious estimate. One by bytes is far too low for Chinese, for numbers and for JSON."""
    return math.ceil(sum(cost * len(pattern.findall(text)) for pattern, cost in _COSTS.items()))


def window_of(model: object) -> int | None:
    if hasattr(model, "num_ctx"):  # Ollama, whose default is far below what its models could read
        return model.num_ctx or OLLAMA_WINDOW
    window: int | None = (getattr(model, "profile", None) or {}).get("max_input_tokens")
    return window


def room(model: object, fixed: Turns, at_most: float = math.inf) -> Room | None:
    """`None` where the client does not know its window."""
    if not (window := window_of(model)):
        return None
    window = int(min(window, at_most))
    caps = (getattr(model, name, None) for name in ("num_predict", "max_tokens"))
    reply = min([int(REPLY_SHARE * window), *(cap for cap in caps if cap and cap > 0)])
    taken = sum(most_tokens(text) + TURN_TOKENS for _, text in fixed) + TURN_TOKENS
    return Room(window - reply - taken, reply)
