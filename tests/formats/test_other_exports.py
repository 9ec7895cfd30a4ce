"""The exports of ChatGPT, Claude, mem0, ShareGPT and the MCP memory server."""

import json

import pytest

from memgraph.formats import ingest
from tests.files import json_lines, node, turns, zipped
from tests.helpers import texts

ROOT = "00000000-0000-4000-8000-000000000000"


def chatgpt(*messages):
    mapping = {}
    for number, (role, text, fields) in enumerate(messages):
        content = {"content_type": "text", "parts": [text]}
        mapping |= node(f"m{number}", f"m{number - 1}", role, content, **fields)
    return [{"id": "c", "create_time": 1773133200, "mapping": mapping}]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ('entity\ue202["city", "Olinda", "in Brazil"]', "Olinda"),
        ('product_entity\ue202["turn0product1","Kettle 2"]', "Kettle 2"),
        ("url\ue202the map\ue202https://example.org", "the map (https://example.org)"),
        ("url\ue202the map\ue202turn0search1", "the map"),
        ("cite\ue202turn0search0\ue202turn0search3", ""),
        ("image_group\ue202" + json.dumps({"query": ["harbour"] * 100}), ""),
        ("entity\ue202[", ""),
    ],
)
def test_chatgpt_markup_gives_the_words_that_were_shown(read, markup, shown):
    export = chatgpt(("assistant", f"\ue203Try \ue200{markup}\ue201.\ue204", {}))
    assert texts(read(export)) == [f"Try {shown}."]


def test_chatgpt_leaves_out_reasoning_and_what_was_said_to_tools(read):
    export = chatgpt(
        ("user", "Rain in Faro?", {"recipient": "all"}),
        ("tool", "Let me think.", {"metadata": {"finished_text": "Thought for 2 seconds"}}),
        ("assistant", '{"search_query": "Faro"}', {"recipient": "web.run"}),
        ("tool", "Faro: dry", {"recipient": "all"}),
        ("assistant", "No.", {"recipient": "all"}),
    )
    assert texts(read(export)) == ["Rain in Faro?", "Faro: dry", "No."]
    assert read.counts.skipped == {"steps of reasoning": 1, "tool calls and results": 1}


def test_chatgpt_without_a_current_node_in_any_order(read):
    (talk,) = chatgpt(("user", "Rain?", {}), ("assistant", "No.", {}))
    talk["mapping"] = dict(reversed(talk["mapping"].items()))
    assert texts(read([talk])) == ["Rain?", "No."]


def test_the_zip_of_the_privacy_portal(read):
    inner = {"conversations-000.json": chatgpt(("user", "I row.", {})), "a-WhatsApp.txt": "x"}
    portal = {
        "report.html": "",
        "User Online Activity/Conversations__1-chatgpt-0001.zip": zipped(**inner),
        "User Online Activity/Conversations__1-chatgpt-0002.zip": zipped(**{"a.png": ""}),
        "User Online Activity/Files__1-files-0001.zip": zipped(**{"b.png": ""}),
    }
    assert texts(read(zipped(**portal))) == ["I row."]
    assert read.counts.skipped == {"other files in the zip": 4}


def claude(*messages, **fields):
    said = [
        {"uuid": id, "parent_message_uuid": parent, "sender": "human", "text": id}
        for id, parent in messages
    ]
    return [{"uuid": "c", "chat_messages": said, **fields}]


EDITED = [("a", ROOT), ("old", "a"), ("reply", "old"), ("new", "a")]


@pytest.mark.parametrize(
    ("export", "shown"),
    [
        (claude(*EDITED), "a new"),
        (claude(*EDITED, current_leaf_message_uuid="reply"), "a old reply"),
        (claude(*EDITED, ("again", ROOT), ("z", "again")), "again z"),
        (claude(("a", None), ("b", None)), "a b"),
        (claude(("a", ROOT), ("b", "a"), ("c", "lost")), "a b c"),
        (claude(("a", "b"), ("b", "a")), "a b"),
    ],
)
def test_claude_gives_the_branch_that_was_last_shown(read, export, shown):
    assert texts(read(export)) == shown.split()
    assert read.counts.read + sum(read.counts.skipped.values()) == len(export[0]["chat_messages"])


MEMORIES = {
    "account_uuid": "u",
    "conversations_memory": "**Work context**\n\nAna is a nurse.\n\n*Earlier*\n\nShe taught.",
    "project_memories": {"p1": "The kiln is electric."},
    "memory_files": [{"path": "/people/bia.md", "content": "- rows", "updated_at": "2026-03-10"}],
}
REMEMBERED = [
    "Work context: Ana is a nurse.",
    "Work context / Earlier: She taught.",
    "The kiln is electric.",
    "bia: rows",
]


def test_claudes_memories_are_its_claims(read):
    members = {"conversations.json": claude(("a", ROOT)), "memories.json": [MEMORIES]}
    message, *facts = read(zipped(**members, **{"users.json": "[]"}))
    assert (message.text, texts(facts)) == ("a", REMEMBERED)
    assert {(fact.kind, fact.claimed_by) for fact in facts} == {("fact", "assistant")}


def test_claudes_split_zips_can_all_be_named(tmp_path, memory):
    parts = {
        "conversations-000.zip": zipped(**{"conversations.json": claude(("a", ROOT))}),
        "conversations-001.zip": zipped(**{"conversations.json": claude(("b", ROOT))}),
        "light_metadata-000.zip": zipped(**{"users.json": "[]", "login_history.json": "{}"}),
        "memories-000.zip": zipped(**{"memories/u.json": MEMORIES}),
        "projects-000.zip": zipped(**{"projects/p1.json": {"name": "Kiln"}}),
    }
    for name, content in parts.items():
        (tmp_path / name).write_bytes(content)
    counts = ingest(memory, sorted(tmp_path.glob("*.zip")), user_id="ana")
    assert texts(memory.list(user_id="ana")) == ["a", "b", *REMEMBERED]
    assert counts.skipped == {"other files in the zip": 3}


def mem0(id, text, user):
    return {"id": id, "memory": text, "user_id": user}


EDGE = {"source": "bo", "relationship": "works_at", "target": "acme"}


def test_a_mem0_export_of_several_users_goes_to_those_users(read, memory):
    results = [mem0("1", "Likes tea", "bo"), mem0("2", "Rows", "cy"), mem0("3", "Be kind", None)]
    assert texts(read({"results": results, "relations": [EDGE]})) == ["Be kind"]
    assert read.counts.users == {"bo": 1, "cy": 1, "ana": 1}
    assert texts(memory.list(user_id="bo")) == ["Likes tea"]
    assert texts(memory.list(user_id="cy")) == ["Rows"]
    assert read.counts.skipped == {"relations that could be any of several users'": 1}


@pytest.mark.parametrize("write", [json_lines, json.dumps])
def test_a_relation_goes_with_the_memories_beside_it(read, memory, write):
    first = {"results": [mem0("1", "Rows", "cy")], "relations": []}
    read(write([first, {"results": [mem0("2", "Likes tea", "bo")], "relations": [EDGE]}]))
    assert texts(memory.list(user_id="bo")) == ["Likes tea", "bo works at acme"]
    assert sorted(memory.users()) == ["bo", "cy"]


TURNS = [
    {"from": "system", "value": "Be brief."},
    {"from": "human", "value": "Rain?"},
    {"from": "function_call", "value": '{"name": "look"}'},
    {"from": "observation", "value": "dry"},
    {"from": "gpt", "value": "No."},
]


@pytest.mark.parametrize("write", [json_lines, json.dumps])
@pytest.mark.parametrize(
    "talk",
    [
        lambda id: {"id": id, "conversations": TURNS},
        lambda id: {"conversations": TURNS, "id": id},
        lambda id: {"conversations": TURNS},
        lambda id: {"id": id, "items": TURNS},
    ],
)
def test_sharegpt(read, write, talk):
    records = read(write([talk("a"), talk("b")]))
    roles = ["system", "user", "assistant", "tool", "assistant"]
    assert turns(records) == 2 * list(zip(roles, [turn["value"] for turn in TURNS], strict=True))
    first, second = ({own.session_id for own in half} for half in (records[:5], records[5:]))
    assert len(first) == len(second) == 1 and first != second
    assert "id" not in talk("a") or first == {"a"}


GRAPH = [
    {"type": "entity", "name": "default_user", "entityType": "person", "observations": ["Rows"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "relation", "from": "default_user", "to": "Acme", "relationType": "works at"},
]


@pytest.mark.parametrize(
    "content", [json_lines(GRAPH), {"entities": GRAPH[:2], "relations": GRAPH[2:]}]
)
def test_the_mcp_memory_servers_graph(read, memory, content):
    facts = ["user (person): Rows", "Acme (company)", "user works at Acme"]
    assert texts(read(content)) == facts
    assert list(map(str, memory.related("Acme", user_id="ana"))) == ["Acme ← works at ← user"]
    assert texts(read(json_lines([{"type": "marker"}, *reversed(GRAPH)]))) == facts
    assert sum(read.counts.skipped.values()) == 1
