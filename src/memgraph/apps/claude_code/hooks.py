"""What each event does. With a server, this imports only the standard library, to start at once."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from memgraph.apps import client
from memgraph.apps.claude_code import project
from memgraph.core.errors import MemgraphError
from memgraph.formats import claude_code as transcript

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
MAX_TOKENS = 2400  # within the 10,000 characters that a hook may inject
RECENT_BYTES = 1 << 20  # of the transcript: about as much as the model still has in view
LAST_TURNS = 2  # of the user's, which a follow-up may lean on
NAME_THE_SCOPE = "In this project, pass scope={} to memgraph's tools."

Json = dict[str, Any]
Call = Callable[..., Any]


def handle(event: Json, config: Json, folder: Path) -> Json | None:
    """The hook's reply, if it has any. `folder` keeps how far each transcript has been read."""
    name = event["hook_event_name"]
    if name not in EVENTS:
        return None
    path = Path(event.get("transcript_path") or "").expanduser()
    scope = project.scope_of(event.get("cwd"))
    context = ""
    with _memory(config) as call_in_any_scope:
        call = partial(call_in_any_scope, scope=scope)
        if name == "SessionStart":
            context = _tell(call, _file(folder, "told", path), {}, _size(path), messages=[])
            if scope and config.get("url"):  # a server cannot see which folder its client is in
                context = f"{context}\n{NAME_THE_SCOPE.format(json.dumps(scope))}".strip()
        elif name == "UserPromptSubmit":
            context = _recall(call, path, event, folder)
        elif path.is_file():
            _capture(call, path, event["session_id"], folder, transcript.Branches())
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _recall(call: Call, path: Path, event: Json, folder: Path) -> str:
    seen: list[Json] = []
    since, size, branches = 0, 0, transcript.Branches()
    if path.is_file():
        # First, so that what a rewind has left behind is withdrawn by the time of the recall.
        with suppress(MemgraphError):  # the next hook that stores reports it
            _capture(call, path, event["session_id"], folder, branches)
        size = path.stat().st_size
        since, seen = _in_view(path, max(0, size - RECENT_BYTES), branches.live())
    thread = [message for message in seen if message["role"] == "user"][-LAST_TURNS:]
    prompt = event["prompt"][-transcript.LONGEST :]
    if not (seen and seen[-1]["role"] == "user" and seen[-1]["content"] == prompt.strip()):
        thread.append({"role": "user", "content": prompt, "replaces": branches.rewound()})

    # The transcript keeps what earlier prompts were told, so that need not be told again.
    log = _file(folder, "told", path)
    told: dict[str, int] = {}  # for each mark, how long the transcript then was
    with suppress(OSError, ValueError):
        told = {id: at for id, at in json.loads(log.read_text()).items() if since <= at <= size}
    if not event.get("transcript_path"):  # then nothing shows which session the log is of
        told = {}
    ids = [message["id"] for message in seen]
    return _tell(call, log, told, size, ids, messages=thread, session_id=event.get("session_id"))


def _tell(
    call: Call, log: Path, told: dict[str, int], size: int, seen: Sequence[str] = (), **thread: Any
) -> str:
    """All that the model has yet to be told: the briefing, and later what is new in it."""
    turn = call("for_turn", max_tokens=MAX_TOKENS, exclude=[*seen, *told], **thread)
    with suppress(OSError):
        log.write_text(json.dumps(dict.fromkeys(turn["told"], size) | told))
    return "\n".join(filter(None, [turn["briefing"], turn["context"]]))


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _in_view(path: Path, start: int, live: set[str]) -> tuple[int, list[Json]]:
    """What the model can still see: the latest turns of its branch, back to a compaction.

    With the offset from which it sees everything.
    """
    seen: list[Json] = []
    since = start
    for end, entry in transcript.entries(path, start):
        said = transcript.messages(entry)
        if entry.get("isCompactSummary"):
            since, seen = end, []
        elif said and str(entry["uuid"]) in live:
            seen += said
        elif said:
            since = end + 1  # what this prompt was told has gone with it
    return since, seen


def _capture(
    call: Call, path: Path, session_id: str, folder: Path, branches: transcript.Branches
) -> None:
    """From where the last capture ended, so that one that failed is made up for by the next."""
    mark, start = _file(folder, "read", path), 0
    with suppress(OSError, ValueError):
        start = int(mark.read_text())
    if start > path.stat().st_size:  # the transcript was written anew
        start = 0
    for end, messages in transcript.batches(path, start, branches):
        if messages:
            call("add", messages=messages, session_id=session_id, agent_id=transcript.AGENT)
        mark.write_text(str(end))


def _file(folder: Path, purpose: str, path: Path) -> Path:
    """Where the hooks keep something about that transcript."""
    (folder / purpose).mkdir(exist_ok=True)
    return folder / purpose / hashlib.sha256(str(path).encode()).hexdigest()[:16]


@contextmanager
def _memory(config: Json) -> Iterator[Call]:
    """Calls by name, each giving its result as JSON would."""
    if config.get("url"):
        yield partial(_request, config)
        return
    from memgraph import Memory

    os.environ.update(config.get("environment", {}))  # as the MCP server gets it
    with Memory.from_config(**config["memory"], background=False) as memory:

        def call(name: str, **arguments: Any) -> Any:
            result = getattr(memory, name)(user_id=config["user"], **arguments)
            return result if isinstance(result, list) else result.model_dump()

        yield call


def _request(config: Json, name: str, **arguments: Any) -> Any:
    route = f"/v1/{name}?{urlencode({'user_id': config['user']})}"
    return client.post(config["url"], route, config.get("key"), arguments)
