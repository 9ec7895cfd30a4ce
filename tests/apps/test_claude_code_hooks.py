import json
import os
import re
import socket
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from memgraph.models.local import models_folder
from tests.apps.hub.stores import serving
from tests.commands import shell_words
from tests.conftest import ROOT
from tests.helpers import texts


def entry(uuid, role, content, **fields):
    message = {"role": role, "content": content}
    return {
        "type": role,
        "uuid": uuid,
        "timestamp": "2026-03-10T09:00:00.000Z",
        "message": message,
        **fields,
    }


ENTRIES = [
    {"type": "file-history-snapshot"},
    entry("1", "user", "We deploy with Fennel.<system-reminder>injected</system-reminder>"),
    entry("2", "user", "injected", isMeta=True),
    entry(
        "3",
        "assistant",
        [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Noted."}],
    ),
    entry("4", "user", [{"type": "tool_result", "content": "injected"}]),
    entry("5", "user", "injected", isSidechain=True),
]


@pytest.fixture
def host(tmp_path, cli):
    """Stands where Claude Code would, under a temporary home folder."""

    class Host:
        home = tmp_path / "a home"
        transcript = tmp_path / "session.jsonl"
        settings = home / ".claude" / "settings.json"

        def install(self, *options, **more):
            own = {
                "HOME": str(self.home),
                "CLAUDE_CONFIG_DIR": "",
                "MEMGRAPH_CACHE": models_folder(),
            }
            self.env = os.environ | own
            return cli("claude-code", *options, **own, **more)

        def fire(self, name, input=None, **fields):
            hook = json.loads(self.settings.read_text())["hooks"][name][-1]["hooks"][0]
            event = {
                "session_id": "s",
                "transcript_path": str(self.transcript),
                "hook_event_name": name,
                **fields,
            }
            done = subprocess.run(
                [hook["command"], *hook["args"]],
                input=json.dumps(event) if input is None else input,
                env=self.env,
                text=True,
                capture_output=True,
                timeout=60,
            )
            assert done.returncode == 0
            return (
                done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
            )

    Host.settings.parent.mkdir(parents=True)
    Host.transcript.write_text("".join(json.dumps(line) + "\n" for line in ENTRIES) + '{"cut')
    return Host()


def check_the_cycle(host, memory):
    memory.remember("The user prefers tabs.", user_id="ana")
    assert "prefers tabs" in host.fire("SessionStart", source="startup")
    assert host.fire("Stop", stop_hook_active=False) == ""
    assert texts(memory.list(user_id="ana", kinds=["message"])) == [
        "We deploy with Fennel.",
        "Noted.",
    ]
    prompt = "What do we deploy with?"
    assert "Fennel" in host.fire("UserPromptSubmit", prompt=prompt, transcript_path="new.jsonl")


@pytest.mark.slow
async def test_hooks_and_mcp_on_the_store(host, memory):
    theirs = {
        "model": "x",
        "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]},
    }
    host.settings.write_text(json.dumps(theirs))
    assert host.install().returncode == 0
    check_the_cycle(host, memory)

    server = json.loads((host.home / ".claude.json").read_text())["mcpServers"]["memgraph"]
    launch = StdioServerParameters(
        command=server["command"], args=server["args"], env=host.env | server["env"]
    )
    async with Client(launch) as client:
        assert "Fennel" in str(await client.call_tool("memory_search", {"query": "deploy"}))
    host.install("--remove")
    assert json.loads(host.settings.read_text()) == theirs


def test_hooks_through_a_server(host, memory, open_memory):
    with serving(open_memory()) as url:
        for _ in range(2):
            host.install("--url", url, MEMGRAPH_KEY=memory.keys.create(user_id="ana")[1])
        assert len(json.loads(host.settings.read_text())["hooks"]["Stop"]) == 1
        check_the_cycle(host, memory)
        assert "Fennel" not in host.fire("UserPromptSubmit", prompt="What do we deploy with?")

        later = [
            entry("6", "user", "#include <memory> Quoll"),
            entry("7", "user", "injected", isCompactSummary=True),
        ]
        with host.transcript.open("a") as file:
            file.write('"}\n' + "".join(json.dumps(line) + "\n" for line in later))
        host.fire("PreCompact", trigger="auto")
        assert texts(memory.list(user_id="ana", kinds=["message"]))[2:] == [
            "#include <memory> Quoll"
        ]
        assert "Fennel" in host.fire("UserPromptSubmit", prompt="What do we deploy with?")


def test_a_hook_never_blocks_or_breaks_its_host(host):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host.install("--url", f"http://127.0.0.1:{silent.getsockname()[1]}")
        config = host.settings.parent / "memgraph" / "config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | {"seconds": 0.5}))
        assert host.fire("UserPromptSubmit", prompt="hello") == host.fire("Stop") == ""
    assert [host.fire("Stop", input=bad) for bad in ("", "[]", "{}", "\0")] == [""] * 4
    config.unlink()
    assert host.fire("SessionStart") == ""


def test_broken_settings_are_left_alone(host):
    host.settings.write_text("{oops")
    assert "Nothing was changed" in host.install("--url", "http://127.0.0.1:1").stderr
    assert [path.name for path in host.home.rglob("*.json")] == ["settings.json"]


def test_the_commands_of_the_openclaw_skill_run(tmp_path, cli, monkeypatch):
    skill = (ROOT / "plugins/openclaw/memgraph/SKILL.md").read_text()
    (tmp_path / "MEMORY.md").write_text("- My sister lives in Recife")
    monkeypatch.chdir(tmp_path)
    printed = ""
    for line in "".join(re.findall(r"```sh\n(.*?)```", skill, re.DOTALL)).splitlines():
        program, *arguments = shell_words(line)
        done = cli(*arguments)
        assert (program, done.returncode) == ("memgraph", 0), done.stderr
        printed += done.stdout
    assert (
        "(MEMORY.md:1): My sister lives in Recife" in printed and "Would erase: 1 fact" in printed
    )
