"""The reader for a capable model: it is shown memory, and decides what was meant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from pydantic import BaseModel

from memgraph.core.kinds import Guards
from memgraph.core.results import Usage
from memgraph.core.settings import Settings
from memgraph.core.text.passages import PASSAGE
from memgraph.models.chat import Chat
from memgraph.models.windows import most_tokens
from memgraph.write.consolidation.judging import Judge
from memgraph.write.extraction import guidance
from memgraph.write.extraction.grounding import Grounding
from memgraph.write.extraction.segments import ATTEMPTS, BACKLOG_CHARS
from memgraph.write.proposals.replies import Extraction, ScopedExtraction
from memgraph.write.proposals.turns import Turn


@dataclass(frozen=True)
class CarefulReader:
    chat: Chat
    settings: Settings

    guards: ClassVar[Guards] = "structural"
    prompt: ClassVar[str] = "extract"
    sees_memory: ClassVar[bool] = True  # and so can say what has changed, or is to be forgotten
    grounding: ClassVar[type[Grounding]] = Grounding
    judge: ClassVar[Judge] = Judge()
    longest: ClassVar[int] = BACKLOG_CHARS  # characters in one call, however large the window
    widest: ClassVar[float] = math.inf  # the window that such a model can be counted on to have
    talk_share: ClassVar[float] = 1 / 3  # of a call's data; the rest is JSON and known memories

    def read(self, data: dict[str, object], turns: list[Turn], usage: Usage) -> Extraction:
        reply: type[BaseModel] = ScopedExtraction if turns[0].scope else Extraction
        if ATTEMPTS in data:
            reply = guidance.with_feedback(reply, bool(self.settings.shared_lessons))
        return self._ask(data, turns[0].scope, reply, usage, most={})

    def most_chars(self, turns: Sequence[Turn]) -> int:
        """Of that talk, in one call. A character of Chinese takes four times one of English."""
        room = self._guided(turns[0].scope).room(self.prompt, self.widest)
        text = " ".join(turn.text for turn in turns if turn.readable)[: self.longest]
        if not (room and text.strip()):
            return self.longest
        fitting = int(self.talk_share * room.data * len(text) / max(1, most_tokens(text)))
        return max(2 * PASSAGE, min(self.longest, fitting))

    def signature(self, scope: str | None) -> str:
        return self._guided(scope).signature(self.prompt)

    def may_retell(self, retelling: str, source: str) -> bool:
        return True

    def _ask(
        self,
        data: dict[str, object],
        scope: str | None,
        built_in: type[BaseModel],
        usage: Usage,
        most: dict[str, int],
    ) -> Extraction:
        schema = guidance.reply_type(built_in, self.settings)
        reply = self._guided(scope, ATTEMPTS in data).ask(self.prompt, data, schema, usage, most)
        # One type for all that follows, which still tells a null from a field that was left out.
        return Extraction.model_validate(reply.model_dump(exclude_unset=True, by_alias=True))

    def _guided(self, scope: str | None, after_a_task: bool = False) -> Chat:
        scoped = scope is not None and self.sees_memory
        return self.chat.guided(
            self.prompt, guidance.text(self.chat.prompts, self.settings, scoped, after_a_task)
        )
