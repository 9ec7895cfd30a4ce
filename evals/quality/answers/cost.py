"""What reading costs, for each token of talk. Tokens are estimated from bytes."""

from itertools import pairwise
from os.path import commonprefix
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.outputs import LLMResult
from pydantic import BaseModel

from evals.support.corpora.talk import Conversation

CACHED_PRICE = 0.1  # against new input
OUTPUT_PRICE = 4


class Reading(BaseModel):
    input: float
    new: float  # the input that does not repeat the start of an earlier request
    output: float

    @property
    def cost(self) -> float:
        return self.new + CACHED_PRICE * (self.input - self.new) + OUTPUT_PRICE * self.output


class Meter(BaseCallbackHandler):
    """Sees every call of a model, whatever its prompt, and those that a cache answers too."""

    def __init__(self) -> None:
        self._requests: list[bytes] = []
        self._replies: list[str] = []

    def on_chat_model_start(self, _: Any, messages: list[list[BaseMessage]], **__: Any) -> None:
        self._requests += ["".join(turn.text for turn in own).encode() for own in messages]

    def on_llm_end(self, response: LLMResult, **_: Any) -> None:
        self._replies += [own[0].text for own in response.generations]

    def reading(self, talk: Conversation) -> Reading:
        size = sum(len(turn.text.encode()) for turn in talk.turns)
        ordered = sorted(self._requests)  # so that each follows the one most like it
        sent = sum(map(len, ordered))
        repeated = sum(len(commonprefix(pair)) for pair in pairwise(ordered))  # noqa: RUF071
        output = sum(len(reply.encode()) for reply in self._replies)
        return Reading(input=sent / size, new=(sent - repeated) / size, output=output / size)
