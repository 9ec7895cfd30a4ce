"""A scope reaches every record that comes from a file, and every export keeps it."""

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import HumanMessage

from memgraph import InputError
from memgraph.formats import export, import_, ingest, sync
from tests.files import as_bytes, json_lines, node, zipped
from tests.helpers import everything, said, texts

KILN = {"type": "entity", "name": "kiln", "entityType": "tool", "observations": ["Is electric"]}
OWNS = {"type": "relation", "from": "Ana", "to": "kiln", "relationType": "owns"}
CHATGPT = [
    {"id": "c", "mapping": node("a", None, "user", {"content_type": "text", "parts": ["Hi"]})}
]
CLAUDE = {
    "uuid": "m",
    "sender": "human",
    "text": "Read this",
    "attachments": [{"file_name": "a.txt", "extracted_content": "A glaze"}],
}
TELEGRAM = {"id": 1, "date": "2026-03-10T09:00", "from": "Ana", "from_id": "user1", "text": "Hi"}
CLAUDE_CODE = {"type": "user", "uuid": "u", "isSidechain": False, "message": {"content": "Hi"}}
MEM0 = {
    "results": [{"id": "1", "memory": "Likes tea", "user_id": "ana"}],
    "relations": [{"source": "ana", "relationship": "likes", "target": "tea"}],
}

# Each file, and how many records it gives.
FILES = {
    "lines": (json_lines([said("Hi"), said("Hello", role="assistant", scope="other")]), 2),
    "request to forget": (json_lines([said("Forget that I own a yacht")]), 2),
    "conversations": (json_lines([{"messages": [said("Hi")]}, {"messages": [said("Ho")]}]), 2),
    "table": ("role,text\nuser,Hi\n", 1),
    "langchain": ([dumpd(HumanMessage("Hi"))], 1),
    "whatsapp": ("25/03/2026, 09:00 - Ana: Hi\n25/03/2026, 09:01 - Bo: Ho\n", 2),
    "telegram": ({"id": 7, "messages": [TELEGRAM]}, 1),
    "chatgpt": (zipped(**{"conversations.json": CHATGPT}), 1),
    "claude": ([{"uuid": "c", "chat_messages": [CLAUDE]}], 2),
    "claude's memories": ([{"conversations_memory": "Ana throws pots."}], 1),
    "claude code": (json_lines([CLAUDE_CODE]), 1),
    "sharegpt": ([{"id": "c", "conversations": [{"from": "human", "value": "Hi"}]}], 1),
    "mcp memory": (json_lines([KILN, OWNS]), 2),
    "mem0": (MEM0, 2),
}


@pytest.fixture
def take(memory, tmp_path):
    def take_(content, scope):
        (path := tmp_path / "chat").write_bytes(as_bytes(content))
        return ingest(memory, path, user_id="ana", speaker="Ana", scope=scope)

    return take_


@pytest.mark.parametrize("kind", FILES)
def test_every_reader_gives_every_record_the_scope(memory, take, kind):
    content, count = FILES[kind]
    take(content, "pottery")
    assert [record.scope for record in everything(memory)] == ["pottery"] * count
    assert not list(memory.list(user_id="ana", scope="blog"))


def test_the_scope_reaches_each_user_of_a_mem0_export(memory, take):
    take([{"memory": f"Is {user}", "user_id": user} for user in ("ana", "bram")], "pottery")
    assert [memory.scopes(user_id=user) for user in ("ana", "bram")] == [["pottery"]] * 2


def test_two_projects_can_know_the_same_fact_but_not_an_erased_one(memory, take):
    assert [take([KILN], scope).added for scope in ("pottery", "bakery", "bakery")] == [1, 1, 0]
    (fact,) = memory.list(user_id="ana", scope="bakery")
    assert fact.text == "kiln (tool): Is electric"

    memory.forget(user_id="ana", ids=[fact.id])
    assert [take([KILN], scope).withheld for scope in ("bakery", "school")] == [1, 1]


def test_a_message_is_stored_once_whatever_the_scope(memory, take):
    assert [take([said("Hi")], scope).added for scope in ("pottery", "bakery")] == [1, 0]
    assert memory.scopes(user_id="ana") == ["pottery"]


def test_every_note_has_the_scope_through_an_edit(memory, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "only-properties.md").write_text("---\nborn: 1990\n---\n")
    (folder / "log.txt").write_text("[2026-03-10 09:00] Bo: hi\n[2026-03-11 09:00] Bo: ho\n")
    for cone in (6, 9):
        (folder / "glaze.md").write_text(f"---\nmaker: Ines\n---\n# Glaze\n\nFire to cone {cone}.")
        sync(memory, folder, user_id="ana", scope="pottery")
    assert [record.scope for record in everything(memory)] == ["pottery"] * 6


def test_exports_keep_the_scope(memory, open_memory, take, tmp_path):
    take(json_lines([KILN, OWNS]), "pottery")
    take([said("Hi")], "blog")
    take([said("Ho")], None)
    export(memory, tmp_path / "all.jsonl")
    import_(other := open_memory(tmp_path / "other.db"), tmp_path / "all.jsonl")
    assert [record.scope for record in everything(other)] == ["pottery", "pottery", "blog", None]
    assert texts(other.list(user_id="ana", scope="blog")) == ["Hi", "Ho"]

    export(memory, tmp_path / "pages", user_id="ana", format="markdown")
    assert "Ana owns kiln (in pottery)" in (tmp_path / "pages/MEMORY.md").read_text()
    assert "Hi (in blog)" in (tmp_path / "pages/memory/2026-03-10.md").read_text()


def test_an_import_under_an_empty_name_is_refused(memory, take, tmp_path):
    take([said("Hi")], None)
    export(memory, tmp_path / "all.jsonl")
    with pytest.raises(InputError, match="user_id is empty"):
        import_(memory, tmp_path / "all.jsonl", user_id="")
