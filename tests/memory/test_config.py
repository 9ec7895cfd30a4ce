"""One file, the environment and the flags, at every entry point."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from pydantic import BaseModel, TypeAdapter
from typer.testing import CliRunner

from memgraph import InputError, Memory
from memgraph.apps.claude_code import hooks
from memgraph.apps.cli import app
from memgraph.core.settings import Settings
from tests.conftest import ROOT
from tests.helpers import held, texts


class Order(BaseModel):
    """An order."""

    number: str


def words(text):
    return len(text.split())


@pytest.fixture(autouse=True)
def clean_environment(tmp_path, monkeypatch):
    kept = {k: v for k, v in os.environ.items() if k == "MEMGRAPH_CACHE" or "MEMGRAPH" not in k}
    monkeypatch.setattr(os, "environ", kept)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def file(tmp_path):
    """Writes a configuration in a folder that is not the current one."""

    def write(text, encoding="utf-8"):
        (path := tmp_path / "etc" / "memgraph.toml").parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


def unusual(name):
    """A value for a setting, other than its default: as a file has it, and as `Memory` does."""
    field = Settings.model_fields[name]
    default = field.get_default(call_default_factory=True)
    if "Callable[" in str(field.annotation):
        return f"{__name__}:words", words
    if "type[" in str(field.annotation):
        return [f"{__name__}:Order"], [Order]
    schema = TypeAdapter(field.annotation).json_schema()
    schema = schema.get("anyOf", [schema])[0]
    if schema["type"] == "boolean":
        value = not default
    elif schema["type"] in ("integer", "number"):
        value = default + 1
    elif schema["type"] == "array":
        value = schema["items"].get("enum", ["one", "two"])[-2:]
    elif schema["type"] == "object":
        value = {"recent": 0.5} if name == "weights" else {"export": {"basis": ["cash"]}}
    elif "enum" in schema:
        value = next(choice for choice in schema["enum"] if choice != default)
    else:
        value = {"zoneinfo": "Asia/Tokyo", "directory-path": str(ROOT / "prompts")}.get(
            schema.get("format"), "Some words, and more."
        )
    return value, value


class OpenedError(Exception):
    """Ends a command that would go on for ever, once it has opened its memory."""


@pytest.mark.parametrize("source", ["file", "environment"])
@pytest.mark.parametrize("name", ["serve", "worker", "mcp"])
def test_every_setting_reaches_the_commands_that_keep_going(name, source, file, monkeypatch):
    written = {setting: unusual(setting)[0] for setting in Settings.model_fields}
    expected = Settings(**{setting: unusual(setting)[1] for setting in Settings.model_fields})
    assert all(value != getattr(Settings(), setting) for setting, value in expected)
    if source == "file":
        lines = (
            f"{key} = {json.dumps(own)}".replace('": ', '" = ') for key, own in written.items()
        )
        os.environ["MEMGRAPH_CONFIG"] = str(file("\n".join(lines)))
    else:
        for key, own in written.items():
            os.environ[f"MEMGRAPH_{key.upper()}"] = own if isinstance(own, str) else json.dumps(own)

    def open_and_stop(memory, *arguments, real=Memory.__init__, **options):
        real(memory, *arguments, **options)
        memory.close()
        raise OpenedError(memory.settings)

    monkeypatch.setattr(Memory, "__init__", open_and_stop)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with pytest.raises(OpenedError) as opened:
        command(name, *(["--port", 0] if name == "serve" else []))
    # A worker works, even where the file that it shares tells the servers not to.
    assert dict(opened.value.args[0]) == dict(expected) | {"background": name == "worker"}


def test_flags_outrank_the_environment_which_outranks_the_file(file):
    path = file('store = "shared.db"\ntimezone = "Asia/Tokyo"\nredact = ["email"]')

    def offset(*flags):
        (added,) = json.loads(command("add", "a@b.org", "-u", "ana", "--json", *flags))
        assert "a@b.org" not in added["text"]
        return added["timestamp"][-6:]

    assert offset("--config", path) == "+09:00"
    os.environ.update(MEMGRAPH_CONFIG=str(path), MEMGRAPH_TIMEZONE="Asia/Kolkata")
    assert offset() == "+05:30"
    assert offset("--timezone", "UTC").endswith("Z")  # a flag counts even with its default value
    assert (path.parent / "shared.db").exists() and not Path("memory.db").exists()
    with Memory.from_config(background=False) as memory:
        assert memory.settings.timezone == ZoneInfo("Asia/Kolkata")
    with Memory.from_config(path, timezone="UTC", tenant="other", background=False) as memory:
        assert memory.settings.timezone == ZoneInfo("UTC") and memory.users() == []


def test_remember_follows_the_files_policy_unless_told_otherwise(file):
    os.environ["MEMGRAPH_CONFIG"] = str(file('on_conflict = "reject"\nbackground = false'))

    def move(city, *flags):
        triple = ["--subject", "Ana", "--predicate", "lives_in", "--object", city]
        command("remember", f"Ana lives in {city}.", "-u", "ana", *triple, *flags)
        with Memory.from_config() as memory:
            return held(memory)

    assert move("Faro") == move("Braga") == ["Ana lives in Faro."]
    assert move("Porto", "--on-conflict", "supersede") == ["Ana lives in Porto."]


def test_a_file_from_windows_names_code_and_prompts_beside_it(file):
    path = file("content_filter = 'house_rules:loud'\r\nprompts = 'own'\r\n", "utf-8-sig")
    (path.parent / "own").mkdir()
    (path.parent / "house_rules.py").write_text("def loud(text, user): return text.upper()")
    with Memory.from_config(path, background=False) as memory:
        assert texts(memory.add("hello", user_id="ana")) == ["HELLO"]
        assert memory.settings.prompts == path.parent / "own"


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("\ntimzone = 'UTC'", r"memgraph.toml, line 2: unknown key 'timzone'. Use: timezone\."),
        ("[memgraph]\nstore = 'a.db'", "line 1: unknown key 'memgraph'"),
        ("timeout = 5\n\nconcurrency = 0", "line 3: invalid concurrency.* greater than or equal"),
        ("timezone = 'Mars'", "line 1: invalid timezone"),
        ("store = 5", "line 1: invalid store"),
        ("\n[weights]\nloudness = 1", "line 2: invalid weights.*loudness"),
        ("token_counter = 'nowhere:count'", "line 1: invalid token_counter.*nowhere"),
        ("model = openai:x", "not valid TOML.*line 1"),
    ],
)
def test_a_wrong_key_or_value_names_its_place(file, text, told):
    with pytest.raises(InputError, match=told):
        Memory.from_config(file(text))
    assert not Path("memory.db").exists()


def test_other_faults_name_their_place_too(file):
    with pytest.raises(InputError, match=r"Cannot read the configuration nowhere\.toml"):
        Memory.from_config("nowhere.toml")
    with pytest.raises(InputError, match="not UTF-8"):
        Memory.from_config(file("timeout = 5", "utf-16"))
    os.environ["MEMGRAPH_TIMEOUT"] = "soon"
    with pytest.raises(InputError, match="MEMGRAPH_TIMEOUT: invalid timeout"):
        Memory.from_config(file("timeout = 5"))
    Memory.from_config(timeout=5, background=False).close()


def test_the_hooks_and_their_server_follow_later_changes_to_the_file(file, tmp_path):
    os.environ["CLAUDE_CONFIG_DIR"] = str(home := tmp_path / "claude")
    file("store = 'first.db'")
    command("claude-code", "--user", "ana", "--config", "etc/memgraph.toml", "--tenant", "acme")
    path = file("store = 'second.db'")
    with Memory.from_config(path, tenant="acme", background=False) as memory:
        memory.remember("The user keeps bees.", user_id="ana")
    os.chdir(home)
    config = json.loads((home / "memgraph" / "config.json").read_text())
    assert "keeps bees" in str(hooks.handle({"hook_event_name": "SessionStart"}, config, home))
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["memgraph"]
    assert server["env"] == {"MEMGRAPH_CONFIG": str(path), "MEMGRAPH_TENANT": "acme"}


def test_a_plain_command_does_not_build_the_configurations_model(memory, store):
    program = (
        "import sys; from memgraph.apps.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "from memgraph.memory import config; assert not config.Configuration.__pydantic_complete__"
    )
    command = [sys.executable, "-c", program, "recall", "bees", "-u", "ana", "--timezone", "UTC"]
    subprocess.run(command, check=True, env=os.environ | {"MEMGRAPH_STORE": str(store)})
