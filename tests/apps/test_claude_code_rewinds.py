"""After a rewind, Claude Code goes on in the same file, from an earlier `parentUuid`."""

import pytest

from memgraph.apps.claude_code import hooks
from memgraph.formats.transcripts import ingest
from tests.files import json_lines
from tests.helpers import texts

SECRET = "I'm pregnant, tell no one. A dinner idea?"


def entry(uuid, parent, role, content, **more):
    own = {"type": role, "uuid": uuid, "parentUuid": parent, "sessionId": "s", "isSidechain": False}
    return own | {"message": {"content": content}, "timestamp": "2026-03-10T09:00:00Z"} | more


def turn(name, parent, prompt):
    """Its reply has the uuid `name`."""
    return [
        entry(f"{name}?", parent, "user", prompt),
        entry(name, f"{name}?", "assistant", f"Reply {name}."),
    ]


@pytest.fixture
def session(tmp_path, store, memory):
    class Session:
        path = tmp_path / "s.jsonl"

        def write(self, *entries):
            with self.path.open("a") as file:
                file.write(json_lines(entries) + "\n")

        def fire(self, name, **fields):
            event = {"hook_event_name": name, "session_id": "s", "transcript_path": str(self.path)}
            config = {"user": "ana", "memory": {"store": str(store)}}
            return str(hooks.handle(event | fields, config, tmp_path))

        def store(self, route):
            self.fire("Stop") if route == "hooks" else ingest(memory, self.path, user_id="ana")

        def live(self):
            return texts(memory.list(user_id="ana", filter={"session_id": "s"}))

    return Session()


@pytest.mark.parametrize("route", ["hooks", "ingest"])
@pytest.mark.parametrize("at_once", [False, True], ids=["turn by turn", "at once"])
@pytest.mark.parametrize("fork", ["a", None], ids=["a later prompt", "the first prompt"])
def test_a_rewound_prompt_is_withdrawn_until_the_session_goes_back(session, route, at_once, fork):
    start = ["Hello.", "Reply a."] if fork else []
    session.write(*(turn("a", None, "Hello.") if fork else ()), *turn("b", fork, SECRET))
    session.write(*turn("c", "b", "Something sweet?"))
    if not at_once:
        session.store(route)
    session.write(*turn("d", fork, "A dinner idea?"))
    session.store(route)
    assert session.live() == [*start, "A dinner idea?", "Reply d."]

    session.write(*turn("e", "b", "Something salty?"))
    for _ in range(2):
        session.store(route)
        assert session.live() == [*start, SECRET, "Reply b.", "Something salty?", "Reply e."]


@pytest.mark.parametrize("fork", ["a", None])
@pytest.mark.parametrize("shown_by", ["the prompt", "a mark"])
def test_the_new_prompt_is_told_nothing_of_what_was_rewound(session, fork, shown_by):
    session.write(*(turn("a", None, "Hello.") if fork else ()), *turn("b", fork, SECRET))
    session.fire("Stop")
    asked, reply = turn("c", fork, "A dinner idea?")
    mark = {"type": "last-prompt", "leafUuid": fork, "rewound": True}
    session.write(asked if shown_by == "the prompt" else mark)
    assert "pregnant" not in session.fire("UserPromptSubmit", prompt="A dinner idea?")
    assert SECRET not in session.live()

    session.write(*([reply] if shown_by == "the prompt" else [asked, reply]))
    session.fire("Stop")
    assert session.live()[2 if fork else 0 :] == ["A dinner idea?", "Reply c."]


def test_calls_side_by_side_a_subagent_and_a_compaction_are_no_rewinds(session):
    result = [{"type": "tool_result", "content": "ok"}]
    session.write(
        *turn("a", None, "Run both."),
        entry("call", "a", "assistant", "And the other."),
        entry("first", "a", "user", result),
        entry("agent", None, "user", "Search.", isSidechain=True),
        *turn("b", "first", "Thanks."),
        {"type": "system", "subtype": "compact_boundary", "uuid": "cut", "parentUuid": None},
        entry("summary", "cut", "user", "So far", isCompactSummary=True),
        *turn("c", "summary", "Go on."),
        *turn("d", "in another file", "And on."),
    )
    session.fire("Stop")
    assert len(session.live()) == 9


def test_a_session_is_told_a_thing_once_while_it_can_see_it(session, memory):
    memory.add("We deploy with Fennel.", user_id="ana", session_id="old", timestamp="2025-01-01")
    memory.add("I planted tomatoes in the garden.", user_id="ana", session_id="the last")
    told = []
    for entries in (
        [],
        turn("a", None, "What do we deploy with?"),
        [entry("summary", "a", "user", "So far", isCompactSummary=True)],
    ):
        session.write(*entries)
        told.append("Fennel" in session.fire("UserPromptSubmit", prompt="What do we deploy with?"))
    assert told == [True, False, True]
