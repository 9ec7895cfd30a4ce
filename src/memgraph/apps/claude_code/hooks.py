"""What each event does. With a server, this imports only the standard library, to start at once."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

from memgraph.apps.claude_code import project
from memgraph.core.errors import MemgraphError
from memgraph.formats import claude_code as transcript

EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "PreCompact", "SessionEnd")
MAX_TOKENS = 1000  # well within the 10,000 characters that a hook may inject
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
            context = call("for_turn", messages=[], max_tokens=MAX_TOKENS)["briefing"]
            if scope and config.get("url"):  # a server cannot see which folder its client is in
                context = f"{context}\n{NAME_THE_SCOPE.format(json.dumps(scope))}".strip()
        elif name == "UserPromptSubmit":
            context = _recall(call, path, event)
        elif path.is_file():
            _capture(call, path, event["session_id"], folder)
    if not context:
        return None
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _recall(call: Call, path: Path, event: Json) -> str:
    seen = _in_view(path)
    earlier = [message for message in seen if message["role"] == "user"][-LAST_TURNS:]
    prompt = {"role": "user", "content": event["prompt"][-transcript.LONGEST :]}
    turn = call(
        "for_turn",
        messages=[*earlier, prompt],
        session_id=event.get("session_id"),
        max_tokens=MAX_TOKENS,
        exclude=[message["id"] for message in seen],
    )
    return str(turn["context"])


def _in_view(path: Path) -> list[Json]:
    """What the model can still see: the latest turns, back to a compaction."""
    seen: list[Json] = []
    with suppress(OSError):
        for _, entry in transcript.entries(path, max(0, path.stat().st_size - RECENT_BYTES)):
            if entry.get("isCompactSummary"):
                seen.clear()
            seen += transcript.messages(entry)
    return seen


def _capture(call: Call, path: Path, session_id: str, folder: Path) -> None:
    """From where the last capture ended, so that one that failed is made up for by the next."""
    mark = folder / "read" / hashlib.sha256(str(path).encode()).hexdigest()[:16]
    mark.parent.mkdir(exist_ok=True)
    start = 0
    with suppress(OSError, ValueError):
        start = int(mark.read_text())
    if start > path.stat().st_size:  # the transcript was written anew
        start = 0
    for end, messages in transcript.batches(path, start):
        if messages:
            call("add", messages=messages, session_id=session_id, agent_id=transcript.AGENT)
        mark.write_text(str(end))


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
            return result if isinstance(result, list) else dict(result)

        yield call


def _request(config: Json, name: str, **arguments: Any) -> Any:
    url = urlsplit(config["url"])
    server = HTTPSConnection(url.netloc) if url.scheme == "https" else HTTPConnection(url.netloc)
    headers = {"Content-Type": "application/json"}
    if config.get("key"):
        headers["Authorization"] = f"Bearer {config['key']}"
    route = f"{url.path}/v1/{name}?{urlencode({'user_id': config['user']})}"
    server.request("POST", route, json.dumps(arguments), headers)
    reply = server.getresponse()
    body = json.load(reply)
    if reply.status != 200:
        raise MemgraphError(body["message"])
    return body
