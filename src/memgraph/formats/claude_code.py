"""Claude Code's transcript: JSON Lines, of which only what the two sides said is kept.

The client writes much in the user's name, and files some of the user's words under other names.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

AGENT = "claude-code"
LONGEST = 50_000  # characters; a longer turn is stored in parts
BATCH = 20  # messages in one call; with `LONGEST`, this bounds the size of a request

Json = dict[str, Any]

_ASIDES = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isApiErrorMessage",
    "isVisibleInTranscriptOnly",
)
# What the host, or a hook, puts in the user's turn. Storing it would feed memory back to itself.
# After a backtick, the person is talking about the tag.
_INSERTED = re.compile(
    r"(?<!`)<(system-reminder|(?:memory|user_instructions)(?= note=)|"
    r"(?:local-)?command-\w+|user-prompt-submit-hook|ide_\w+|new-diagnostics|"
    r"bash-(?:input|stdout|stderr)|task-notification|scheduled-task|"
    r"(?:teammate|agent|cross-session)-message)\b[^>]{0,1000}>(?P<inner>.*?)</\1>",
    re.DOTALL,
)
_NOTICE = re.compile(
    r"^\[Request interrupted by user[^\]\n]*\]|\[Image(?: #\d+|: [^\]\n]{1,500})\] ?|"
    r"\AAnother Claude session sent a message(?s:.*)",
    re.MULTILINE,
)
_PASTED = re.compile(r"<pasted_content\b[^>]{0,200}>(.*?)</pasted_content\b[^>]{0,200}>", re.DOTALL)
# What the person typed on refusing a tool's call comes back as that tool's error.
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\.[^\n]{0,300}the user said:\s*"
    r"(?!\s|The user wants to clarify)(.*?)(?:\n\nNote: The user's next message.*)?",
    re.DOTALL,
)


class Said(NamedTuple):
    suffix: str  # tells apart the ids of several messages in one entry
    role: str
    text: str


def entries(path: Path, start: int) -> Iterator[tuple[int, Json]]:
    """Each with the offset after it. A line that is broken, or still being written, is passed."""
    with path.open("rb") as file:
        file.seek(start)
        for line in iter(file.readline, b""):
            with suppress(ValueError, RecursionError):
                if isinstance(entry := json.loads(line), dict):
                    yield file.tell(), entry


class Branches:
    """Follows a transcript through its rewinds, after which it goes on in the same file.

    Each entry names its parent. Calls that run side by side branch too, so only turns are compared.
    """

    def __init__(self) -> None:
        self._turns: dict[str, _Turn | None] = {}  # by each entry's uuid
        self._latest: _Turn | None = None  # in which the last thing was said
        self._current: _Turn | None = None  # another, between a rewind and the next prompt

    def read(self, entry: Json) -> list[Json]:
        """The entry's messages. Where it leaves a branch, the first of them `replaces` that.

        Where it goes back to a branch, the last message of each turn on the way comes again first.
        """
        said = messages(entry)
        if entry.get("rewound") and (leaf := entry.get("leafUuid", "")) != "":
            self._current = self._turns.get(str(leaf), self._latest) if leaf else None
        if not isinstance(entry.get("uuid"), str) or entry.get("isSidechain"):
            return said
        turn = self._turn_of_parent(entry)
        if not said:
            self._turns[entry["uuid"]] = turn
            return said
        if turn is None and not _is_a_prompt(entry, said):
            turn = self._latest  # a reply to nothing shows no rewind
        left, again = _parting(self._latest, turn)
        found = [*(own.last for own in again), *said]
        if turn is None or _is_a_prompt(entry, said):
            turn = _Turn(turn, turn.depth + 1 if turn else 1, said[0]["id"], said[-1])
        turn.last = said[-1]
        self._turns[entry["uuid"]] = self._latest = self._current = turn
        return [found[0] | {"replaces": left[0].first}, *found[1:]] if left else found

    def live(self) -> set[str]:
        """The uuids of the entries on the branch that the session is on."""
        turns = set(_parting(self._current, None)[0])
        return {uuid for uuid, turn in self._turns.items() if turn in turns}

    def rewound(self) -> str | None:
        """The id of the first message left behind by a rewind that no prompt has followed yet."""
        left, _ = _parting(self._latest, self._current)
        return left[0].first if left else None

    def _turn_of_parent(self, entry: Json) -> "_Turn | None":
        """In doubt, the session goes on where it was. So it does after a compaction."""
        if "parentUuid" not in entry or entry.get("subtype") == "compact_boundary":
            return self._current
        if entry["parentUuid"] is None:
            return self._current if entry.get("isCompactSummary") else None
        return self._turns.get(str(entry["parentUuid"]), self._current)


@dataclass(eq=False)
class _Turn:
    """A prompt, and all that follows it up to the next."""

    before: "_Turn | None"
    depth: int
    first: str  # its first message's id
    last: Json  # its last message


def _parting(old: _Turn | None, new: _Turn | None) -> tuple[list[_Turn], list[_Turn]]:
    """The turns that lead to each of the two, from where their ways part."""
    left, entered = [], []
    while old is not new:
        if old and (not new or old.depth >= new.depth):
            left.append(old)
            old = old.before
        elif new:
            entered.append(new)
            new = new.before
    return left[::-1], entered[::-1]


def _is_a_prompt(entry: Json, said: list[Json]) -> bool:
    """As opposed to an answer or a refusal, which comes as a tool's result."""
    return entry.get("type") == "user" and said[0]["id"] == entry["uuid"]


def batches(path: Path, start: int, branches: Branches) -> Iterator[tuple[int, list[Json]]]:
    """The messages from `start` on. Each batch has the offset from which to go on after it.

    A batch keeps to one branch. What lies before `start` is read only to know the branches.
    """
    batch: list[Json] = []
    done = start  # all before it is in a batch
    for end, entry in entries(path, 0):
        said = branches.read(entry)
        if end <= start:
            continue
        for message in said:
            if batch and (len(batch) == BATCH or "replaces" in message):
                yield done, batch
                batch = []
            batch.append(message)
        done = end
    yield done, batch


def messages(entry: Json) -> list[Json]:
    """What the person or the assistant says in one entry, as `add` takes it."""
    if not entry.get("uuid") or _is_aside(entry):
        return []
    found = []
    for suffix, role, text in _said(entry):
        text = text.strip()
        for start in range(0, len(text), LONGEST):
            part = f":{start}" if start else ""
            found.append(
                {
                    "id": f"{entry['uuid']}{suffix}{part}",
                    "role": role,
                    "content": text[start : start + LONGEST],
                    "timestamp": entry.get("timestamp"),
                }
            )
    return found


def _is_aside(entry: Json) -> bool:
    """The client wrote it, or another agent did."""
    origin = _object(entry.get("origin")).get("kind", "human")
    return origin != "human" or any(map(entry.get, _ASIDES))


def _said(entry: Json) -> Iterator[Said]:
    message, attachment = _object(entry.get("message")), _object(entry.get("attachment"))
    if entry.get("type") == "assistant" and message.get("model") != "<synthetic>":
        yield Said("", "assistant", _text(message.get("content")))
    elif entry.get("type") == "user":
        yield from _answers(_object(entry.get("toolUseResult")))
        yield from _refusals(message.get("content"))
        yield Said("", "user", _own_words(_text(message.get("content"))))
    elif _is_typed_meanwhile(attachment):
        yield Said("", "user", _own_words(_text(attachment.get("prompt"))))


def _is_typed_meanwhile(attachment: Json) -> bool:
    """What arrives while the assistant is working is queued, whoever sends it."""
    is_prompt = attachment.get("commandMode", "prompt") == "prompt"
    return attachment.get("type") == "queued_command" and is_prompt and not _is_aside(attachment)


def _answers(result: Json) -> Iterator[Said]:
    """The assistant's multiple-choice questions, without which the answers would mean nothing."""
    annotations = _object(result.get("annotations"))
    for number, (question, answer) in enumerate(_object(result.get("answers")).items(), 1):
        chosen = ", ".join(map(str, answer)) if isinstance(answer, list) else _text(answer)
        remark = _text(_object(annotations.get(question)).get("notes"))
        yield Said(f":question{number}", "assistant", question)
        yield Said(f":answer{number}", "user", f"{chosen}\n{remark}")


def _refusals(content: object) -> Iterator[Said]:
    for number, block in enumerate(_blocks(content, "tool_result"), 1):
        if block.get("is_error") and (reason := _REFUSAL.fullmatch(_text(block.get("content")))):
            yield Said(f":refusal{number}", "user", _own_words(reason[1]))


def _own_words(text: str) -> str:
    text = _INSERTED.sub(_typed_within, text)
    text = _NOTICE.sub("", text.strip())
    return _PASTED.sub(_quoted, text)


def _typed_within(tag: re.Match[str]) -> str:
    """Of all that the client wraps in tags, only a command's arguments are the person's words."""
    return tag["inner"] if tag[1] == "command-args" else ""


def _quoted(pasted: re.Match[str]) -> str:
    """Extraction takes quoted lines for somebody else's words."""
    return "\n> " + pasted[1].strip("\n").replace("\n", "\n> ") + "\n"


def _text(content: object) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(str(block.get("text") or "") for block in _blocks(content, "text"))


def _blocks(content: object, kind: str) -> list[Json]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if _object(block).get("type") == kind]


def _object(value: object) -> Json:
    """The format is not documented, and an entry of an odd shape must not hold up the rest."""
    return value if isinstance(value, dict) else {}
