"""The hooks and `ingest` keep all of the person's words, and none of the client's."""

import pytest

from memgraph.apps.claude_code import hooks
from tests.files import json_lines, turns

REFUSED = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected. "
    "To tell you how to proceed, the user said:\n"
)


def user(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}, **fields}


def queued(prompt, **fields):
    return {
        "type": "attachment",
        "attachment": {"type": "queued_command", "prompt": prompt} | fields,
    }


def result(content, **fields):
    return [{"type": "tool_result", "tool_use_id": "t", "content": content, **fields}]


def text(*texts):
    return [{"type": "text", "text": own} for own in texts]


KEPT = [
    (queued("Use tabs.", commandMode="prompt", origin={"kind": "human"}), "Use tabs."),
    (queued(text("Use pnpm.")), "Use pnpm."),
    (
        user("<command-name>/plan</command-name>\n<command-args>Drop Node 18</command-args>"),
        "Drop Node 18",
    ),
    (user(text("<ide_opened_file>a.py</ide_opened_file>", "Rename it.")), "Rename it."),
    (user("<ide_selection>x = 1\ny = 2</ide_selection>Why?"), "Why?"),
    (user(text("[Request interrupted by user]", "Not that one.")), "Not that one."),
    (user("[Image #1] Too blue."), "Too blue."),
    (user("Strip `<ide_selection>x</ide_selection>`"), "Strip `<ide_selection>x</ide_selection>`"),
    (user('See:<pasted_content id="a">\nI quit\n</pasted_content id="a">'), "See:\n> I quit"),
    (
        user(result(f"{REFUSED}Never push.\n\nNote: The user's next message may", is_error=True)),
        "Never push.",
    ),
]
LEFT_OUT = [
    user("<command-name>/clear</command-name><command-args></command-args>"),
    user("<local-command-stdout>Set model</local-command-stdout>"),
    user('<teammate-message teammate_id="a" color="red">I am done</teammate-message>'),
    user(text("[Request interrupted by user for tool use]")),
    user("Review this.", origin={"kind": "peer"}),
    user(result(f"{REFUSED}a file that quotes a refusal")),
    user(result(f"{REFUSED}The user wants to clarify these questions.", is_error=True)),
    user([7, None], toolUseResult="Error"),
    queued("Build finished", commandMode="task-notification"),
    queued("Review this.", commandMode="prompt", origin={"kind": "peer"}),
    {"type": "user", "message": "odd"},
    {"type": "assistant", "message": {"model": "<synthetic>", "content": text("No response.")}},
    {"type": "queue-operation", "operation": "enqueue", "content": "Use tabs."},
    {"type": "system", "subtype": "informational", "content": "Compacted"},
]
ANSWERED = user(
    result("User has answered your questions"),
    toolUseResult={
        "answers": {"Which store?": "SQLite"},
        "annotations": {"Which store?": {"notes": "No servers here."}},
    },
)
ENTRIES = [*(entry for entry, _ in KEPT), *LEFT_OUT, ANSWERED]
SESSION = '{"type":"summary","summary":"Tabs","leafUuid":"0"}\n{"type":"user","mess\n' + json_lines(
    entry | {"uuid": str(n), "sessionId": "s", "timestamp": "2026-03-10T09:00:00.000Z"}
    for n, entry in enumerate(ENTRIES)
)
SAID = [
    *(("user", words) for _, words in KEPT),
    ("assistant", "Which store?"),
    ("user", "SQLite\nNo servers here."),
]


@pytest.fixture
def capture(tmp_path, store):
    def capture_():
        (path := tmp_path / "s.jsonl").write_text(SESSION)
        event = {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(path)}
        hooks.handle(event, {"user": "ana", "memory": {"store": str(store)}}, tmp_path)

    return capture_


def test_the_hook(capture, memory):
    capture()
    assert turns(memory.list(user_id="ana")) == SAID


def test_ingest(read):
    records = read(SESSION + '{"type":"assistant","message":{"content":"cut')
    assert turns(records) == SAID
    assert {(record.session_id, record.agent_id) for record in records} == {("s", "claude-code")}
    assert read.counts.skipped == {
        "entries of tools, of other agents or of the client": len(LEFT_OUT) + 1,
        "broken lines": 2,
    }


def test_ingest_does_not_repeat_what_the_hook_stored(capture, read):
    capture()
    assert turns(read(SESSION)) == SAID and read.counts.added == 0
