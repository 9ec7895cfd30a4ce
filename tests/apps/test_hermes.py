"""The memory provider, loaded by the real Hermes Agent in an environment of its own."""

import json
import os
import subprocess
from textwrap import dedent

import pytest

from tests.conftest import ROOT
from tests.helpers import loopback, texts
from tests.hosts import check_two_conversations, install, sealed, silent_server, two_conversations

PYTHON = os.environ.get("HERMES_PYTHON")

pytestmark = pytest.mark.skipif(
    not PYTHON, reason="No Hermes Agent: name a Python that has it in HERMES_PYTHON"
)


@pytest.fixture
def hermes(served, home):
    (config := home / ".hermes/plugins/memgraph/config.json").parent.mkdir(parents=True)
    config.write_text('{"seconds": 60}')  # the machine may be busy
    install("hermes", served, home)

    def execute(program):
        done = subprocess.run(
            [PYTHON, "-I", ROOT / "tests/hermes_host.py"],
            input=dedent(program),
            env=sealed(home),
            cwd=home,
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert done.returncode == 0, done.stderr
        return done

    return execute


def stored(served, sender=""):
    return list(served.memory.list(user_id=served.user + sender, kinds=["message"]))


def test_a_turn_is_stored_with_its_tool_calls_and_recalled_in_another_session(hermes, served):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    hermes("""
        import json

        def used(name, output):
            call = {"id": name, "function": {"name": name, "arguments": "{}"}}
            return [
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": name, "content": output},
            ]

        history = [
            {"role": "user", "content": "An earlier turn."},
            *used("earlier", "earlier"),
            {"role": "user", "content": "My cat is called Miso."},
            *used("memory_search", "recalled"),
            *used("todo", "purr " * 100_000),
            {"role": "user", "content": "A nudge from Hermes."},
            {"role": "assistant", "content": "Noted."},
        ]
        memory = manager("a")
        assert "bullet points" in memory.build_system_prompt()
        memory.sync_all("My cat is called Miso.", "Noted.", session_id="a", messages=history)
        memory.flush_pending()
        assert "user: My cat" not in memory.prefetch_all("What is my cat called?")  # it is in view

        memory.on_session_switch("b", reset=True)
        told = memory.build_system_prompt() + memory.prefetch_all("What is my cat called?")
        assert told.count("user: My cat is called Miso.") == told.count("bullet points") == 1
        hit = json.loads(memory.handle_tool_call("memory_search", {"query": "cat"}))["hits"][0]
        assert "Miso" in memory.handle_tool_call("memory_get", {"id": hit["id"]})
        assert "no memory with that id" in memory.handle_tool_call("memory_get", {"id": "none"})

        group = manager("c", chat_type="group")
        assert group.build_system_prompt() == group.prefetch_all("My cat?") == ""
        assert "Miso" not in group.handle_tool_call("memory_search", {"query": "cat"})
        for other in (group, manager("d", agent_context="cron")):
            other.sync_all("I keep bees.", "Nice.")
            other.flush_pending()
    """)
    asked, call, result, reply = stored(served)
    assert texts([asked, call, reply]) == ["My cat is called Miso.", "todo({})", "Noted."]
    assert (result.role, result.name, result.session_id) == ("tool", "todo", "a")
    assert len(list(served.memory.list(user_id=served.user, kinds=["case"]))) == 1


def test_what_hermes_says_in_the_users_role_is_not_the_users(hermes, served):
    for session, line in enumerate(["My cat is called Miso.", "I planted tomatoes in the garden."]):
        served.memory.add(line, user_id=served.user, session_id=str(session))
    hermes("""
        from tools.process_registry import format_process_notification as notice

        memory = manager("a")
        assert "Miso" in memory.prefetch_all("What is my cat called?")
        assert "Miso" not in memory.prefetch_all("What is my cat called?")  # Hermes resends it
        memory.on_pre_compress([])
        assert "Miso" in memory.prefetch_all("What is my cat called?")

        for event in (
            dict(type="completion", session_id="p", command="cat a", output="I am vegan."),
            dict(type="watch_match", session_id="p", pattern="I", output="I am vegan."),
            dict(type="async_delegation", delegation_id="d", summary="I am vegan."),
        ):
            memory.sync_all(notice(event), "Seen.")
        call = {"id": "1", "function": {"name": "memory_usage", "arguments": "{}"}}
        asked = "[System note: A new message has arrived.]\\n\\nIs it full?"
        history = [
            {"role": "user", "content": asked},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "3 GB"},
        ]
        memory.sync_all(asked, "No.", messages=history)
        memory.flush_pending()
    """)
    said = stored(served)[2:]
    assert [own.role for own in said if "vegan" in own.text] == ["tool"] * 3
    assert texts(said[-4:]) == ["Is it full?", "memory_usage({})", "3 GB", "No."]
    assert len(list(served.memory.list(user_id=served.user, kinds=["case"]))) == 1


def test_the_agent_goes_on_without_its_server_and_then_catches_up(hermes, served):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    with silent_server() as url:
        done = hermes(f"""
            memory = manager("a")
            server = memory.providers[0]._server
            server.url, server.seconds = {url!r}, 0.05
            assert memory.build_system_prompt() == memory.prefetch_all("Hello") == ""
            assert "No answer" in memory.handle_tool_call("memory_search", dict(query="cat"))
            memory.sync_all("I row.", "Good.")
            memory.flush_pending()

            server.url, server.seconds = {served.url!r}, 60
            assert "bullet points" in memory.prefetch_all("I sail.")  # the system prompt has none
            memory.sync_all("I sail.", "Good.")
            memory.flush_pending()
        """)
    assert "could not recall" in done.stderr and "could not store" in done.stderr
    assert texts(stored(served)) == ["I row.", "Good.", "I sail.", "Good."]


def test_writes_outlast_the_host(hermes, served):
    hermes("""
        memory = manager("a", platform="telegram", user_id="8")
        memory.providers[0]._server.key = "revoked"
        for n in range(205):
            memory.sync_all(f"Pot {n}", "Good.")
        memory.flush_pending()
    """)
    assert stored(served, "/telegram:8") == []
    hermes("""
        import pathlib, time

        manager("b")
        while any(pathlib.Path(".hermes/plugins/memgraph/unsent").iterdir()):
            time.sleep(0.1)
    """)
    assert texts(stored(served, "/telegram:8"))[::2] == [f"Pot {n}" for n in range(205)]


def test_each_sender_has_their_own_memory_and_the_owner_keeps_theirs(hermes, served, home):
    served.memory.remember("The user has gout.", user_id=served.user, pinned=True)
    hermes("""
        import os

        def knows(sender, platform="telegram"):
            memory = manager(sender, platform=platform, user_id=sender)
            told = memory.build_system_prompt() + memory.prefetch_all("What ails me?")
            return "gout" in told + memory.handle_tool_call("memory_search", {"query": "gout"})

        assert not knows("8")  # writing first makes nobody the owner
        os.environ["TELEGRAM_ALLOWED_USERS"] = "7"
        assert knows("7")
        os.environ["TELEGRAM_ALLOWED_USERS"] = "8,7"
        assert knows("7") and not knows("8") and not knows("7", "discord")
    """)
    install("hermes", served, home, "--owner", "discord:9", "--scope", "garden")
    hermes("""
        for platform, sender in (("discord", "9"), ("telegram", "8")):
            memory = manager(sender, platform=platform, user_id=sender)
            memory.sync_all(f"I keep {sender} hives.", "Nice.")
            memory.flush_pending()
            assert "hives" in memory.handle_tool_call("memory_search", {"query": "hives"})
    """)
    for sender, hives in (("", 9), ("/telegram:8", 8)):
        said, _ = stored(served, sender)
        assert (said.text, said.scope) == (f"I keep {hives} hives.", "garden")


@pytest.mark.slow
def test_in_the_real_agent(hermes, served, home):
    served.memory.remember("Answer in bullet points.", user_id=served.user, kind="instruction")
    requests = []
    with loopback(two_conversations(requests, "todo", {})) as url:
        hermes(f"""
            from run_agent import AIAgent

            for line in ("My cat is called Miso.", "What is my cat called?"):
                agent = AIAgent(
                    base_url={url!r}, api_key="x", model="m", enabled_toolsets=["todo", "memory"]
                )
                agent.run_conversation(line)
                agent.shutdown_memory_provider()
        """)
    (home / "requests.json").write_text(json.dumps(requests, indent=1))  # to read after a failure
    check_two_conversations(requests, served.memory, served.user, "todo")
