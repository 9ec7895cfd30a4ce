import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, messages_to_dict

from memgraph import InputError
from memgraph.formats import batching, ingest, json_stream
from tests.helpers import said, texts

MESSAGES = [said("Olá, João!"), said("ok", role="assistant"), said("ok", role="assistant")]
LINES = "\n".join(json.dumps(message, ensure_ascii=False) for message in MESSAGES)
TABLE = 'role,content,timestamp\nuser,"Olá, João!",2026-03-10T09:00\n' + (
    "assistant,ok,2026-03-10T09:00\n" * 2
)


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def read(tmp_path, memory):
    def read_(content, user_id="ana", **options):
        content = content if isinstance(content, bytes | str) else json.dumps(content)
        (path := tmp_path / "chat").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        ingest(memory, path, user_id=user_id, **options)
        assert ingest(memory, path, user_id=user_id, **options).added == 0
        return list(memory.list(user_id=user_id))

    return read_


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("cp1252"),
        "\n" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
        json.dumps(MESSAGES, indent=2),
        {"title": "x", "messages": MESSAGES},
        {"conversations": [{"messages": MESSAGES[:1]}, {"messages": MESSAGES[1:]}], "n": 2},
        LINES.replace('"role"', '"Role"').replace('"timestamp"', '"created_at"'),
        LINES.replace('"2026-03-10T09:00"', "1773133200000"),
        zipped(**{"chat.jsonl": LINES}),
        TABLE,
        TABLE.encode("utf-16"),
        ("My chat\r\n\r\n" + TABLE.replace("\n", "\r\n\r\n")).encode("cp1252"),
        "Papel;Mensagem;Data;Hora\nuser;Olá, João!;10 de março de 2026;09:00\n"
        + "assistant;ok;10 March 2026;9:00 AM\n" * 2,
    ],
    ids=lambda content: "",
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    def essence(records):
        return [(r.id, r.role, r.text, r.timestamp) for r in records]

    clean = essence(read(LINES, "bram"))
    assert essence(read(content)) == clean and len(clean) == 3


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (LINES + '\n{"role": "user", "content": "cut', "line 4: broken JSON"),
        ('{"role": "user", "content": "cut"\n' + LINES, "line 1: broken JSON"),
        (json.dumps(MESSAGES)[:-1], "line 1: broken JSON"),
        (LINES + "\n\n" + json.dumps(said("x", "someday")), "line 5: Unreadable timestamp"),
        (
            json.dumps({"a": [1], "messages": [said("x"), said("y", role="elf")]}, indent=1),
            "line 11: Unknown role",
        ),
        ("role,text\nuser,Привет, мир".encode("cp1251"), "Save it as UTF-8"),
        ("[" * 100_000, "too deep"),
        ('{"a":' * 100_000, "too deep"),
        ("", "holds no messages"),
        ("Dear diary", "neither JSON nor CSV"),
        (TABLE + "user,one, two,2026-03-10\n", "line 5: broken CSV .more cells"),
        (TABLE + 'user,"never closed\nuser,hi\n', "line 5: broken CSV"),
        ("text,date\nhi,03/04/2026", "line 2: Ambiguous date '03/04/2026'.*--day-first"),
        ([{"chat_messages": [{"text": "who?"}]}], "line 1: a field is missing.*sender"),
        ([said("a", user_id="x"), said("b", user_id="y")], "mixes the users"),
        ({"memgraph": 1}, "memgraph import"),
        (zipped(**{"conversations.json": " " * 20_000_000}), "unzips to 20,000,000 bytes"),
        (zipped(a="", b=""), "no conversations.json"),
        (zipped(a=LINES)[:60], "Cannot unzip"),
    ],
    ids=lambda value: "",
)
def test_a_fault_is_named_and_nothing_is_stored(read, memory, content, error):
    with pytest.raises(InputError, match=error):
        read(content)
    assert memory.users() == []


def test_day_or_month_first_is_proved_by_another_row_or_is_said(read):
    table = "speaker,text,date,mood\nInes,hi,03/04/2026,glad\n"
    first, _ = read(table + "Bram,ho,25/04/2026")
    assert (first.name, first.timestamp.month, first.metadata) == ("Ines", 4, {"mood": "glad"})
    assert read(table, "bram", day_first=False)[0].timestamp.month == 3


def node(id, parent, role, content, **fields):
    message = {"id": id, "author": {"role": role}, "create_time": None, "content": content}
    return {id: {"id": id, "parent": parent, "message": message | fields}}


def test_chatgpt_gives_the_branch_that_was_shown(read):
    def text(*parts):
        return {"content_type": "multimodal_text", "parts": list(parts)}

    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {"root": {"id": "root", "parent": None, "message": None}}
    mapping |= node("s", "root", "system", text("be brief"), metadata=hidden)
    mapping |= node("q", "s", "user", text({"asset_pointer": "x"}, "What bird?"))
    mapping |= node("t", "q", "assistant", {"content_type": "thoughts", "thoughts": []})
    mapping |= node("b", "t", "assistant", text("A plover."), create_time=1773133260.5)
    mapping |= node("a", "q", "assistant", text("A duck."))
    talk = {"title": "Birds", "create_time": 1773133200, "id": "c", "current_node": "b"}
    export = {"conversations.json": json.dumps([talk | {"mapping": mapping}]), "chat.html": ""}
    assert [
        (r.role, r.text, r.session_id, f"{r.timestamp:%F %R}") for r in read(zipped(**export))
    ] == [
        ("user", "What bird?", "c", "2026-03-10 09:00"),
        ("assistant", "A plover.", "c", "2026-03-10 09:01"),
    ]


def test_claude_keeps_an_attachment_apart_and_splits_a_long_paste(read):
    asked = {
        "uuid": "1",
        "sender": "human",
        "text": "Read this",
        "created_at": "2026-03-10T09:00:00.000000Z",
        "attachments": [{"file_name": "cv.txt", "extracted_content": "I fly. " * 30_000}],
    }
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "Done."}]
    reply = {"uuid": "2", "sender": "assistant", "text": "hm Done.", "content": blocks}
    records = read([{"uuid": "c", "name": "CV", "chat_messages": [asked, reply]}])
    assert [(r.role, len(r.text)) for r in records] == [
        ("tool", 200_000),
        ("tool", 10_000),
        ("user", 9),
        ("assistant", 5),
    ]


@pytest.mark.parametrize(
    "dump", [dumpd, messages_to_dict, lambda all: [message.model_dump() for message in all]]
)
def test_langchain_messages(read, dump):
    call = {"name": "look", "args": {"at": "sky"}, "id": "1"}
    records = read(dump([HumanMessage("Rain?", name="Ana"), AIMessage("", tool_calls=[call])]))
    assert [(r.speaker, r.text) for r in records] == [
        ("Ana", "Rain?"),
        ("assistant", 'look({"at": "sky"})'),
    ]


def test_mem0_memories_become_facts(read, memory):
    fact = {"id": "7", "memory": "Likes tea", "user_id": "a", "created_at": "2025-01-02T03:04:05Z"}
    edge = {"source": "ana", "relationship": "works_at", "target": "acme"}
    tea, _ = read({"results": [fact | {"metadata": None, "run_id": "r"}], "relations": [edge]})
    assert (tea.kind, tea.text, tea.timestamp.year, tea.session_id) == (
        "fact",
        "Likes tea",
        2025,
        "r",
    )
    assert list(map(str, memory.related("acme", user_id="ana"))) == ["acme ← works at ← ana"]


def test_an_interrupted_run_resumes(tmp_path, memory):
    lines = [f"line {n % 7}" for n in range(batching.BATCH + 20)]
    (path := tmp_path / "chat.csv").write_text("\n".join(["text", *lines]))

    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(memory, path, user_id="ana", progress=interrupt)
    assert ingest(memory, path, user_id="ana").added == 20
    assert texts(memory.list(user_id="ana")) == lines


@given(
    st.lists(st.dictionaries(st.text(max_size=3), st.text() | st.floats(0, 1e9) | st.booleans())),
    st.integers(1, 200),
    st.sampled_from([None, 1]),
)
def test_where_the_chunks_fall_makes_no_difference(monkeypatch, values, chunk, indent):
    monkeypatch.setattr(json_stream, "CHUNK", chunk)
    text = json.dumps({"results": values}, indent=indent)
    found = list(json_stream.JsonStream(io.StringIO(text), "x"))
    assert [value.data for value in found] == values
    assert all("{" in text.split("\n")[value.line() - 1] for value in found)


def test_a_later_mem0_export_replaces_what_it_rewrote(read):
    for year, city in ((2023, "Lisbon"), (2025, "Braga"), (2024, "Porto")):
        current = read([{"id": "7", "memory": city, "updated_at": f"{year}-01-01"}])
    assert texts(current) == ["Braga"]


def test_the_same_undated_reply_in_two_files_is_kept_twice(read):
    read("type,text\nai,Took the pills?\nhuman,yes")
    records = read("type,text\nai,Sold the car?\nhuman,yes")
    assert [record.role for record in records] == ["assistant", "user"] * 2


def test_other_names_of_fields(read):
    turn = {
        "role": "user",
        "content": "hi",
        "speaker": "Ines",
        "createdAt": "2024-05-01",
        "results": [],
    }
    (record,) = read([{"id": "c1", "messages": [turn]}])
    assert (record.name, record.timestamp.year, record.session_id) == ("Ines", 2024, "c1")
