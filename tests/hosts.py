"""What the tests of the hosts' plugins share."""

import os
import shutil
import socket
from contextlib import contextmanager

import pytest

from memgraph.apps.cli import app
from tests.conftest import ROOT
from tests.helpers import completion
from tests.protocols import OpenAI

NODE_EXAMPLE = ROOT / "examples/node"

needs_the_ai_sdk = pytest.mark.skipif(
    not (shutil.which("node") and (NODE_EXAMPLE / "node_modules").is_dir()),
    reason="No Vercel AI SDK: with node on PATH, run `npm install` in examples/node",
)
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="No Node: put node on PATH")


def run(*arguments):
    """A command, in this process."""
    app(list(map(str, arguments)), standalone_mode=False)


def install(host, served, home, *options):
    """As the account that runs the server, and with no word of its key."""
    run(host, "--user", served.user, "--url", served.url, *options)
    if not (own := home / ".memgraph").exists():
        own.symlink_to(served.home / ".memgraph")


def sealed(home):
    """All the environment that a real host gets: no key, no telemetry and no check for updates."""
    return {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": os.environ["PATH"],
        "DO_NOT_TRACK": "1",
        "OPENCLAW_NO_AUTO_UPDATE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


@contextmanager
def silent_server():
    """It takes connections, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        yield f"http://127.0.0.1:{silent.getsockname()[1]}"


def two_conversations(requests, tool, arguments):
    """A model that uses a tool of the host's when told of the cat, and memory's when asked."""

    def reply(request):
        requests.append(request)
        messages = request.get("messages", ())
        if not request.get("tools") or any(message["role"] == "tool" for message in messages):
            return completion("Noted.")
        if "What is my cat called?" in str(messages):
            return OpenAI().tool_call("memory_search", {"query": "my cat"})
        return OpenAI().tool_call(tool, arguments)

    return reply


def check_two_conversations(requests, memory, user, tool):
    """The first one's fact reached the second one's prompt, and both were stored as said."""
    asked, searched = [
        request["messages"]
        for request in requests
        if request.get("tools") and "What is my cat called?" in str(request["messages"])
    ]
    assert "Answer in bullet points." in str(asked[0])
    assert "user: My cat is called Miso." in str(asked).partition("<memory note")[2]
    (found,) = (message["content"] for message in searched if message["role"] == "tool")
    assert "My cat is called Miso." in str(found)

    stored = list(memory.list(user_id=user, kinds=["message"]))
    roles = ["user", "assistant", "tool", "assistant", "user", "assistant"]
    assert [message.role for message in stored] == roles
    assert (stored[0].text, stored[4].text) == ("My cat is called Miso.", "What is my cat called?")
    assert stored[1].text.startswith(f"{tool}(") and stored[2].name == tool
    assert stored[0].session_id != stored[4].session_id
    (case,) = memory.list(user_id=user, kinds=["case"])
    assert [step["tool"] for step in case.details["steps"]] == [tool]
