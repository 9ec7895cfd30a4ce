"""`memgraph serve` has a key from its first start, which its owner's programs find."""

import json
import subprocess

import httpx

from evals.support.server import serving
from memgraph.apps import local_key
from tests.hosts import run


def status(served, headers):
    return httpx.get(f"{served.url}/v1/users", headers=headers, timeout=60).status_code


def test_the_key_is_private_and_lasts_until_it_is_revoked(store, home, cli, memory):
    with serving(store, home=home) as served:
        first = served.headers
        assert (status(served, {}), status(served, first)) == (401, 200)
        assert local_key.headers(served.url) == first
        assert local_key.headers(served.url.replace("127.0.0.1", "memory.example")) == {}
        secret = cli("key", "show").stdout.strip()
        assert first == {"Authorization": f"Bearer {secret}"}
        assert secret not in served.log.read_text()
        kept = [path for path in (home / ".memgraph").rglob("*") if path.is_file()]
        assert [path.stat().st_mode & 0o077 for path in kept] == [0, 0]
        frame = httpx.get(f"{served.url}/views/frame", headers=first, timeout=60).json()
        assert str(store) in frame["flags"]
    assert local_key.headers(served.url) == {}  # another account may take the port now

    with serving(store, home=home) as served:
        assert served.headers == first
        (key,) = memory.keys.list()
        memory.keys.revoke(key.id)
        assert status(served, first) == 401
    assert cli("key", "show").stdout.strip() not in ("", secret)


def test_running_without_a_key_takes_a_flag_and_ends_with_the_first_that_is_made(
    store, home, cli, memory
):
    assert cli("key", "show").returncode == 0
    with serving(store, "--no-key", home=home) as served:
        assert status(served, {}) == 200
        memory.keys.create()
        assert status(served, {}) == 401
    for more in ([], ["--host", "0.0.0.0"]):
        refused = cli("serve", "--no-key", "--port", "0", *more, new_process=True)
        assert refused.returncode == 1 and "Leave out --no-key" in refused.stderr


def test_a_link_gives_the_key_once(served, shared_server, cli):
    printed = shared_server[0].log.read_text().partition("code=")[2].split()[0]
    asked = cli("key", "link", "--url", served.url, HOME=str(served.home)).stdout
    assert asked.startswith(f"{served.url}/#sign-in?code=")
    for code in (printed, asked.partition("code=")[2].strip()):
        first, again = (httpx.post(f"{served.url}/sign-in", json={"code": code}) for _ in range(2))
        assert served.headers == {"Authorization": f"Bearer {first.json()['secret']}"}
        assert again.status_code == 401
    assert httpx.post(f"{served.url}/link").status_code == 401


def test_claude_code_finds_the_key_of_a_server_that_starts_later(served, home, monkeypatch):
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    run("claude-code", "--user", served.user, "--url", served.url)
    (home / ".memgraph").symlink_to(served.home / ".memgraph")
    server = json.loads((home / ".claude.json").read_text())["mcpServers"]["memgraph"]
    given = subprocess.check_output(["sh", "-c", server["headersHelper"]])
    assert json.loads(given) == served.headers

    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    settings = json.loads((home / ".claude/settings.json").read_text())
    (hook,) = settings["hooks"]["SessionStart"][0]["hooks"]
    event = json.dumps({"hook_event_name": "SessionStart"})
    told = subprocess.check_output([hook["command"], *hook["args"]], input=event, text=True)
    assert "bullet points" in told
