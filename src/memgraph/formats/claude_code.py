"""Claude Code's transcript: JSON Lines, of which only what the two sides said is kept.

The client writes much in the user's name, and files some of the user's words under other names.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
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


def batches(path: Path, start: int) -> Iterator[tuple[int, list[Json]]]:
    """The messages from `start` on. Each batch has the offset from which to go on after it."""
    batch: list[Json] = []
    end = start
    for end, entry in entries(path, start):
        batch += messages(entry)
        while len(batch) >= BATCH:
            full, batch = batch[:BATCH], batch[BATCH:]
            # While other parts of this entry remain, the offset must not move past it.
            yield (start if batch else end), full
    yield end, batch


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
