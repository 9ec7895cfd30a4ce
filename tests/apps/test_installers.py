"""Installing into OpenClaw and Hermes, and removing again, keeps whatever else the user has set."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters
from ruamel.yaml import YAML

from memgraph import InputError
from tests.conftest import ROOT
from tests.docs.test_pages import blocks
from tests.hosts import run

SETTINGS = {"openclaw": ".openclaw/openclaw.json", "hermes": ".hermes/config.yaml"}
BOTH = pytest.mark.parametrize("host", SETTINGS)


def write(home, host, text):
    (path := home / SETTINGS[host]).parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "theirs",
    [
        {"agents": {"name": "Zé 🦞"}},
        {"session": {"dmScope": "per-peer"}},
        {
            "plugins": {
                "allow": ["memory-lancedb"],
                "load": {"paths": ["/plugins/mine"]},
                "slots": {"memory": "memory-lancedb"},
                "entries": {"memory-lancedb": {"enabled": True}},
            }
        },
    ],
)
def test_openclaw_gets_its_slot_back(home, theirs, monkeypatch):
    path = write(home, "openclaw", json.dumps(theirs))
    monkeypatch.setenv("MEMGRAPH_KEY", "secret")
    run("openclaw", "--user", "ana", "--owner", "telegram:7")
    monkeypatch.delenv("MEMGRAPH_KEY")
    run("openclaw", "--user", "bo", "--url", "https://memory.example/")

    plugins, folder = json.loads(path.read_bytes())["plugins"], home / ".openclaw/memgraph"
    assert plugins["slots"]["memory"] == "memgraph" and (folder / "index.js").is_file()
    assert plugins["entries"]["memgraph"]["config"] == {
        "url": "https://memory.example",
        "user": "bo",
        "owners": ["telegram:7"],
        "folder": str(folder),
    }
    session = json.loads(path.read_bytes())["session"]
    assert session == theirs.get("session", {"dmScope": "per-channel-peer"})
    assert plugins["load"]["paths"].count(str(folder)) == 1
    assert plugins.get("allow", ["memgraph"]).count("memgraph") == 1
    run("openclaw", "--remove")
    assert json.loads(path.read_bytes()) == theirs and list(files(home)) == [path]


def test_openclaws_settings_may_be_json5(home):
    text = "\ufeff// mine\r\n{gateway: {port: 1,},}\r\n"
    path = write(home, "openclaw", text)
    run("openclaw", "--user", "ana")
    assert json.loads(path.read_bytes())["gateway"] == {"port": 1}
    assert "// mine" in (path.parent / "openclaw.json.before-memgraph").read_text()


def test_hermes_keeps_its_comments_and_gets_its_provider_back(home):
    theirs = 'mode: "off"  # mine\nquiet: off\nmemory:\n  provider: mem0\n  name: Zé\n'
    path = write(home, "hermes", theirs)
    for _ in range(2):
        run("hermes", "--user", "ana")
    assert path.read_text("utf-8") == theirs.replace("mem0", "memgraph")
    run("hermes", "--remove")
    assert files(home) == {path: theirs.encode()}


@BOTH
def test_a_key_is_readable_by_its_owner_alone(home, host, monkeypatch):
    monkeypatch.setenv("MEMGRAPH_KEY", "a-secret")
    run(host, "--user", "ana")
    (path,) = (path for path, content in files(home).items() if b"a-secret" in content)
    assert path.stat().st_mode & 0o077 == 0


@BOTH
def test_settings_that_are_a_link_stay_one(home, host):
    (real := home / "dotfile").write_text("{}")
    (link := home / SETTINGS[host]).parent.mkdir()
    link.symlink_to(real)
    run(host, "--user", "ana")
    assert link.is_symlink() and "memgraph" in str(YAML().load(real))


@pytest.mark.parametrize(
    ("host", "variable", "value", "settings"),
    [
        ("openclaw", "OPENCLAW_HOME", "~/other", "other/.openclaw/openclaw.json"),
        ("openclaw", "OPENCLAW_PROFILE", "work", ".openclaw-work/openclaw.json"),
        ("openclaw", "OPENCLAW_STATE_DIR", "~/state", "state/openclaw.json"),
        ("openclaw", "OPENCLAW_CONFIG_PATH", "~/own.json", "own.json"),
        ("hermes", "HERMES_HOME", "~/other", "other/config.yaml"),
    ],
)
def test_a_host_is_found_where_it_was_moved(home, monkeypatch, host, variable, value, settings):
    monkeypatch.setenv(variable, value)
    run(host, "--user", "ana")
    assert "memgraph" in (home / settings).read_text()


def test_hermess_chosen_profile_is_the_one_installed_into(home):
    (home / ".hermes").mkdir()
    (home / ".hermes/active_profile").write_text("work\n")
    run("hermes", "--user", "ana")
    assert "memgraph" in (home / ".hermes/profiles/work/config.yaml").read_text()


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("openclaw", "{oops", "Cannot read"),
        ("openclaw", b"\xff\xfe{\x00", "Cannot read"),
        ("openclaw", "[]", "settings by name"),
        ("openclaw", '{"plugins": []}', "malformed"),
        ("openclaw", '{"plugins": {"load": {"paths": "/a"}}}', "malformed"),
        ("openclaw", '{"plugins": {"$include": "more.json"}}', "another file"),
        ("openclaw", '{"$include": "more.json"}', "another file"),
        ("openclaw", '{"plugins": {"enabled": false}}', "plugins off"),
        ("openclaw", '{"plugins": {"deny": ["memgraph"]}}', "plugins.deny"),
        ("hermes", "a: [", "Cannot read"),
        ("hermes", "memory: 7", "malformed"),
    ],
)
def test_settings_that_cannot_take_the_plugin_are_left_alone(home, host, text, cause):
    write(home, host, text)
    before = files(home)
    with pytest.raises(InputError, match=f"(?s){cause}.*Nothing was changed"):
        run(host, "--user", "ana")
    assert files(home) == before


@BOTH
def test_bad_options_and_a_needless_removal_write_nothing(home, host, capsys):
    with pytest.raises(InputError, match="--user"):
        run(host)
    with pytest.raises(InputError, match="--url"):
        run(host, "--user", "ana", "--url", "localhost")
    with pytest.raises(InputError, match="--owner"):
        run(host, "--user", "ana", "--owner", "7")
    run(host, "--remove")
    assert capsys.readouterr().out == "It was not installed.\n" and files(home) == {}


@pytest.mark.slow
async def test_the_documented_settings_of_codex_and_cursor_start_the_server(home):
    page = ROOT / "docs/hosts.md"
    codex = tomllib.loads(blocks(page, "toml"))["mcp_servers"]["memgraph"]
    cursor = json.loads(blocks(page, "json"))["mcpServers"]["memgraph"]
    assert cursor.items() <= codex.items()
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    async with Client(StdioServerParameters(**cursor, env=os.environ | {"PATH": path})) as client:
        await client.call_tool("memory_add_fact", {"text": "The user keeps bees."})
        assert "keeps bees" in str(await client.call_tool("memory_search", {"query": "bees"}))
    assert (home / ".memgraph/memory.db").is_file()
