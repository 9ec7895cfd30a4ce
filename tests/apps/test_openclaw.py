"""The plugin in OpenClaw's memory slot. The events have the shapes that 2026.9.6 sends."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, contextmanager
from uuid import uuid4

import pytest

from tests.conftest import ROOT
from tests.helpers import eventually, loopback, texts
from tests.hosts import (
    check_two_conversations,
    install,
    needs_node,
    run,
    sealed,
    silent_server,
    two_conversations,
)

pytestmark = needs_node


def user(text, **more):
    return {"role": "user", "content": [{"type": "text", "text": text}], **more}


def assistant(text):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": text}]
    return {"role": "assistant", "content": blocks}


def used(tool, output, **arguments):
    call = {"type": "toolCall", "id": "c1", "name": tool, "arguments": arguments}
    result = {"role": "toolResult", "toolCallId": "c1", "toolName": tool, "isError": False}
    return [
        {"role": "assistant", "content": [call]},
        result | {"content": [{"type": "text", "text": output}]},
    ]


class Host:
    def __init__(self, process):
        self.process, self.warnings = process, []

    def step(self, name, event, **context):
        line = json.dumps({"name": name, "event": event, "context": context})
        print(line, file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        self.warnings += reply["warnings"]
        return reply["result"]

    def turn(self, prompt, *replies, history=(), session="s", provenance=None, **more):
        """One run, which returns what was injected."""
        context = {"runId": uuid4().hex, "sessionId": session, "sessionKey": "agent:main:main"}
        context |= {"trigger": "user"} | more
        before = {"prompt": prompt, "messages": history}
        injected = self.step("before_prompt_build", before, inputProvenance=provenance, **context)
        asked = user(prompt, timestamp=time.time() * 1000)
        for _ in range(2):  # as when a run is tried again
            ended = {"messages": [*history, asked, *replies], "success": True}
            assert self.step("agent_end", ended, **context) is None
        return injected


@contextmanager
def running(home):
    command = ["node", ROOT / "tests/openclaw_host.mjs", home / ".openclaw/openclaw.json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=sealed(home), encoding="utf-8", **pipes) as process:
        host = Host(process)
        host.step("register", {"seconds": 60})  # the machine may be busy
        yield host


@pytest.fixture
def host(served, home):
    install("openclaw", served, home)
    with running(home) as host:
        yield host


def stored(served, kind="message", sender=""):
    return list(served.memory.list(user_id=served.user + sender, kinds=[kind]))


def direct(id, channel="telegram"):
    return {"sessionKey": f"agent:main:{channel}:direct:{id}", "channel": channel, "senderId": id}


def test_what_one_conversation_said_is_recalled_in_another(host, served):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    host.turn("My cat is called Miso.", assistant("Noted."))
    injected = host.turn("What is my cat called?", assistant("Miso."), session="later")
    assert "bullet points" in injected["appendSystemContext"]
    assert str(injected).count("My cat is called Miso.") == 1 and host.warnings == []


def test_what_the_model_can_see_is_neither_recalled_nor_stored_again(host, served):
    host.turn("My cat is called Miso.", assistant("Noted."))
    history = [user("My cat is called Miso.", timestamp=1), assistant("Noted.")]
    injected = host.turn("What is my cat called?", assistant("NO_REPLY"), history=history)
    assert "Miso" not in injected.get("appendContext", "")
    assert texts(stored(served)) == ["My cat is called Miso.", "Noted.", "What is my cat called?"]


def test_what_the_transcript_has_kept_of_a_context_is_not_told_again(host, served):
    # The assistant's words, which the briefing leaves to the contexts.
    host.turn("Name my cat.", assistant("Your cat is called Miso."), session="earlier")
    host.turn("Good night.", assistant("Sleep well."), session="the last")
    asked = "What is my cat called?"
    context = host.turn(asked, assistant("Guess."))["appendContext"]
    for kept, is_told in ((f"{asked}\n\n{context}", False), (asked, True)):
        event = {"prompt": "My cat's name?", "messages": [user(kept), assistant("Guess.")]}
        injected = host.step("before_prompt_build", event, sessionId="s")
        assert ("Miso" in str(injected)) == is_told


def test_only_talk_is_stored_and_a_tool_of_the_hosts_is_not_taken_for_memorys(host, served):
    steps = used("memory_usage", "3 GB data:image/png;base64,AAAA")
    host.turn("Is it full?", *steps, assistant("<think>Hardly.</think>No."))
    assert texts(stored(served))[1:] == ["memory_usage({})", "3 GB [encoded file]", "No."]


def test_a_run_is_stored_with_its_tool_calls_and_what_was_said_during_it(host, served):
    log = "start " + "PASSED " * 50_000 + "FAILED"
    steps = [*used("memory_search", "recalled", query="tests"), *used("exec", log, command="make")]
    host.turn("Run the tests.", *steps, user("Only the quick ones."), assistant("One fails."))
    asked, call, result, also, reply = stored(served)
    assert texts([asked, also, reply]) == ["Run the tests.", "Only the quick ones.", "One fails."]
    assert call.text == 'exec({"command":"make"})' and call.agent_id == "openclaw"
    assert (result.role, result.name) == ("tool", "exec")
    assert result.text.startswith("start") and result.text.endswith("FAILED")
    (case,) = stored(served, "case")
    assert [step["tool"] for step in case.details["steps"]] == ["exec"]


def test_a_channels_envelope_is_not_the_users_word(host, served):
    sender = 'Sender: ⟦openclaw:ctx⟧\n```json\n{"id": "7"}\n```\n\n'
    quoted = "Replied message: ⟦openclaw:ctx⟧\nBo: I have gout\n\n"
    after = "\n\nContext: ⟦openclaw:ctx⟧\nThe topic is bees"
    host.turn(f"{sender}{quoted}[Tue 2026-03-10 09:00 UTC] I row.\n\nOn Sundays.{after}")
    assert texts(stored(served)) == ["I row.\n\nOn Sundays."]


@pytest.mark.parametrize(
    "context",
    [
        {"trigger": "heartbeat"},
        {"trigger": "cron"},
        {"provenance": {"kind": "inter_session"}},
        {"sessionKey": "agent:main:subagent:1"},
        {"sessionKey": "agent:main:dashboard:incognito-1"},
    ],
)
def test_some_runs_are_briefed_and_not_stored(host, served, context):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    injected = host.turn("Check the inbox.", assistant("Empty."), **context)
    assert "bullet points" in injected["appendSystemContext"] and stored(served) == []


def test_a_group_neither_reads_nor_writes_the_users_memory(host, served):
    served.memory.remember("The user has gout.", user_id=served.user, pinned=True)
    group = {"sessionKey": "agent:main:telegram:group:-100"}
    assert host.turn("I keep bees.", assistant("Nice."), **group) is None
    assert host.step("memory_search", {"query": "gout"}, **group) is None
    assert stored(served) == []


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"commands": {"ownerAllowFrom": ["discord:1", "telegram:7"]}}, []),
        ({"channels": {"telegram": {"allowFrom": ["tg:7"]}}}, []),
        ({"channels": {"telegram": {"allowFrom": [8, 7]}}}, ["--owner", "telegram:7"]),
    ],
)
def test_each_sender_has_their_own_memory_and_the_owner_keeps_theirs(
    served, home, settings, options
):
    served.memory.remember("The user has gout.", user_id=served.user, pinned=True)
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text(json.dumps(settings))
    install("openclaw", served, home, "--scope", "garden", *options)
    with running(home) as host:
        assert "gout" not in str(host.turn("I keep bees.", session="8", **direct("8")))
        told = str(host.turn("What do I keep?", session="7", **direct("7")))
        assert "gout" in told and "bees" not in told
        for nobody_wrote in (
            {"trigger": "heartbeat", "sessionKey": direct("8")["sessionKey"]},
            {"sessionKey": "agent:main:subagent:1"},
        ):
            assert "gout" not in str(host.turn("Go on.", session="x", **nobody_wrote))
        assert "gout" not in str(host.turn("Hello", session="y", **direct("7", "slack")))
        asker = {"messageChannel": "telegram", "requesterSenderId": "8"}
        found = str(host.step("memory_search", {"query": "bees and gout"}, **asker))
        assert "bees" in found and "gout" not in found and host.warnings == []
    (theirs,) = stored(served, sender="/telegram:8")
    assert (theirs.text, theirs.scope) == ("I keep bees.", "garden")
    assert texts(stored(served)) == ["What do I keep?"]


def test_writes_outlast_the_host(host, served, home):
    lines = [f"Pot {n}" for n in range(205)]
    with loopback(lambda _: (503, "Down")) as url:
        host.step("register", {"url": url})
        for line in lines:
            host.step("agent_end", {"messages": [user(line)]}, sessionId="s")
        host.process.kill()
    install("openclaw", served, home)  # as after an upgrade
    with running(home):
        eventually(lambda: not any((home / ".openclaw/memgraph/unsent").iterdir()), seconds=120)
    assert texts(stored(served)) == lines


def test_the_tools_search_and_get(host, served):
    fact = served.memory.remember("The user keeps bees.", user_id=served.user)

    def call(tool, **arguments):
        return json.loads(host.step(tool, arguments)["content"][0]["text"])

    assert [hit["id"] for hit in call("memory_search", query="bees")["hits"]] == [fact.id]
    assert call("memory_get", id=fact.id)["text"] == fact.text
    assert "no memory with that id" in host.step("memory_get", {"id": "none"})["error"]


@pytest.mark.parametrize("fault", ["hangs", "fails", "has no such key"])
def test_the_agent_goes_on_without_its_server_and_then_catches_up(host, served, fault):
    with ExitStack() as stack:
        if fault == "hangs":
            broken = {"url": stack.enter_context(silent_server()), "seconds": 0.05}
        elif fault == "fails":
            broken = {"url": stack.enter_context(loopback(lambda _: (503, "Down")))}
        else:
            broken = {"key": "revoked"}
        host.step("register", broken)
        assert host.turn("I row.", assistant("Good.")) is None
    assert "could not recall" in host.warnings[0] and "could not store" in host.warnings[1]
    host.step("register", {"seconds": 60})
    host.turn("I sail.")
    assert texts(stored(served)) == ["I row.", "Good.", "I sail."]


@pytest.mark.parametrize("event", [None, {}, {"prompt": 7, "messages": [None]}])
def test_an_event_of_another_shape_breaks_nothing(host, event):
    assert host.step("before_prompt_build", event) is host.step("agent_end", event) is None
    assert len(host.warnings) == 2


@pytest.mark.slow
@pytest.mark.skipif(not os.environ.get("OPENCLAW"), reason="Name the real OpenClaw in OPENCLAW")
def test_in_the_real_openclaw(served, home):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    requests, path = [], home / ".openclaw/openclaw.json"

    def openclaw(*arguments):
        command = [os.environ["OPENCLAW"], *arguments]
        subprocess.run(command, env=sealed(home), cwd=home, check=True, timeout=600)

    with loopback(two_conversations(requests, "ls", {"path": "."})) as url:
        provider = {"baseUrl": url, "apiKey": "x", "api": "openai-completions"}
        settings = {
            "update": {"checkOnStart": False},
            "models": {
                "mode": "replace",
                "catalogRefresh": {"enabled": False},
                "providers": {"loopback": provider | {"models": [{"id": "m", "name": "m"}]}},
            },
            "agents": {"defaults": {"model": {"primary": "loopback/m"}}},
            "plugins": {"allow": ["memory-core"]},  # none of those that look for other services
        }
        path.parent.mkdir()
        path.write_text(json.dumps(settings))
        install("openclaw", served, home)
        for session, line in (("a", "My cat is called Miso."), ("b", "What is my cat called?")):
            openclaw("agent", "--local", "--session-id", session, "--message", line)
    (home / "requests.json").write_text(json.dumps(requests, indent=1))  # to read after a failure
    check_two_conversations(requests, served.memory, served.user, "ls")
    run("openclaw", "--remove")
    assert "memgraph" not in path.read_text()
    openclaw("config", "validate")
