"""Messages as extraction reads them."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import BaseModel

from memgraph.core.forgetting.veil import Veil
from memgraph.core.language import ANY, words
from memgraph.core.records import Record, Role, file_subject
from memgraph.core.text import pasted
from memgraph.core.text.dates import with_weekday
from memgraph.core.text.passages import PASSAGE
from memgraph.core.text.similarity import substantial
from memgraph.store.protocol import Passage


class _Ends(NamedTuple):
    """In characters. A passage is read whole if any of it is within either."""

    start: int
    end: int


# What is read of a long message: its two ends, where its result and its error are. The middle
# stays searchable word for word. The user's words and a trusted tool's result are read whole.
_READ = {
    "assistant": _Ends(start=3 * PASSAGE, end=PASSAGE // 2),
    "tool": _Ends(start=1, end=PASSAGE // 2),
    "system": _Ends(start=0, end=0),
}
GAP = "\n[…]\n"  # stands for a middle that is not read
OPENING_WORDS = 3  # of a reply, within which its yes or no must come


class Turn(BaseModel):
    """A passage of a message, or several of them joined, with its speaker."""

    number: int  # of the passage, or of the last of those joined
    id: str  # of the message
    role: Role
    name: str | None
    text: str
    own_words: str  # the same, with blanks for what was certainly pasted
    direct_words: str  # and for what may have been
    readable: bool  # the model is shown it
    veiled: bool = False  # some of its message is hidden
    trusted: bool = False  # the result of one of the `trusted_tools`
    document: bool  # a passage of a synced file
    about: str = ""  # that file's subject
    expires_at: datetime | None
    timestamp: datetime
    recorded_at: datetime
    session_id: str | None
    agent_id: str | None
    scope: str | None = None
    metadata: dict[str, object]

    def for_prompt(self) -> dict[str, str]:
        return {
            "from": self._speaker(),
            "date": with_weekday(self.timestamp.date()),
            "text": self.text,
        }

    def _speaker(self) -> str:
        if self.document:
            return f"the user's notes on {self.about}" if self.about else "the user's notes"
        role = "trusted tool" if self.trusted else self.role
        return f"{self.name} ({role})" if self.name else role


def turns(passages: Sequence[Passage], trusted_tools: Collection[str], veil: Veil) -> list[Turn]:
    """A turn for each passage. One that is hidden whole keeps its place, and has no words."""
    found: list[Turn] = []
    for _, of_one_message in groupby(passages, lambda passage: passage.record.id):
        stored = list(of_one_message)
        record = veil.show(stored[0].record) or stored[0].record.model_copy(update={"text": ""})
        shown = [own.behind(veil) or own._replace(record=record, stop=own.start) for own in stored]
        found += _turns_of_message(shown, trusted_tools, veil.touches(stored[0].record))
    return found


def messages(passages: Sequence[Turn]) -> list[Turn]:
    """What is read of each message, in one piece, so that a quote can cross a passage's end."""
    joined: list[Turn] = []
    for turn in passages:
        if not turn.readable:
            continue
        if not joined or joined[-1].id != turn.id:
            joined.append(turn.model_copy())
            continue
        message = joined[-1]
        gap = "" if message.number + 1 == turn.number else GAP
        message.text += gap + turn.text
        message.own_words += turn.own_words
        message.direct_words += turn.direct_words
        message.number = turn.number
    return joined


def answers(question: Turn, reply: Turn) -> bool:
    """The reply is a yes or a no to a real question."""
    asked = "?" in question.text and question.role != reply.role and substantial(question.text)
    return asked and not ANY.yes_or_no.isdisjoint(words(reply.text)[:OPENING_WORDS])


def shared_metadata(of_sources: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """What all of its sources have, and so what a memory that is made from them has."""
    first, *others = of_sources
    return {
        key: value
        for key, value in first.items()
        if all(other.get(key) == value for other in others)
    }


def _turns_of_message(
    passages: list[Passage], trusted_tools: Collection[str], veiled: bool
) -> list[Turn]:
    record = passages[0].record
    trusted = record.role == "tool" and record.name in trusted_tools
    own = direct = ""
    if record.role == "user" and not record.from_file:
        # Found in the whole message, since a pasted text may cross a passage's end.
        own, direct = pasted.without_pasted(record.text), pasted.without_likely_pasted(record.text)
    return [
        Turn(
            number=passage.number,
            id=record.id,
            role=record.role or "user",
            name=record.name,
            text=passage.text,
            own_words=own[passage.start : passage.stop],
            direct_words=direct[passage.start : passage.stop],
            readable=bool(passage.text) and _is_read(record, passage.start, passage.stop, trusted),
            veiled=veiled,
            trusted=trusted,
            document=record.from_file,
            about=file_subject(record),
            expires_at=record.expires_at,
            timestamp=record.timestamp,
            recorded_at=record.recorded_at,
            session_id=record.session_id,
            agent_id=record.agent_id,
            scope=record.scope,
            metadata=record.metadata,
        )
        for passage in passages
    ]


def _is_read(record: Record, start: int, stop: int, trusted: bool) -> bool:
    if record.valid_until:
        return False
    if trusted or record.role not in _READ:
        return True
    ends = _READ[record.role]
    return start < ends.start or stop > len(record.text) - ends.end
