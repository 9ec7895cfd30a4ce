import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, messages_to_dict

from memgraph import InputError
from memgraph.core import intake
from memgraph.formats import batching, ingest, json_stream, transcripts
from tests.files import node, zipped
from tests.helpers import said, texts

MESSAGES = [said("Olá, João!"), said("ok", role="assistant"), said("ok", role="assistant")]
LINES = "\n".join(json.dumps(message, ensure_ascii=False) for message in MESSAGES)
TABLE = 'role,content,timestamp\nuser,"Olá, João!",2026-03-10T09:00\n' + (
    "assistant,ok,2026-03-10T09:00\n" * 2
)


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        LINES.encode("utf-16-le"),
        LINES.encode("utf-32"),
        "\n" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
        json.dumps(MESSAGES, indent=2),
        {"title": "x", "messages": MESSAGES},
        {"conversations": [{"messages": MESSAGES[:1]}, {"messages": MESSAGES[1:]}], "n": 2},
        LINES.replace('"role"', '"Role"').replace('"timestamp"', '"created_at"'),
        LINES.replace('"2026-03-10T09:00"', "1773133200000"),
        zipped(**{"chat.jsonl": LINES}),
        TABLE,
        TABLE.encode("utf-16"),
        ("My chat\r\n\r\n" + TABLE.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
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
        ('```json\n{\n"text": "hi"\n}\n```', "other text above its JSON"),
        ("Dear diary", "neither JSON nor CSV"),
        (TABLE + "user,one, two,2026-03-10\n", "line 5: broken CSV .more cells"),
        (TABLE + 'user,"never closed\nuser,hi\n', "line 5: broken CSV"),
        ("text,date\nhi,03/04/2026", "line 2: Ambiguous date '03/04/2026'.*--day-first"),
        ([{"chat_messages": [{"text": "who?"}]}], "only messages that could not be read"),
        ([said("a", user_id="x"), said("b", user_id="y")], "mixes the users"),
        ({"memgraph": 1}, "memgraph import"),
        (zipped(**{"conversations.json": " " * 20_000_000}), "unzips to 20,000,000 bytes"),
        (zipped(a="", b=""), "no conversations.json"),
        (zipped(a=LINES)[:60], "Cannot unzip .*cut short"),
        (zipped(**{"[Content_Types].xml": "", "xl/a.xml": ""}), "is an Office document"),
        (zipped(**{"a.zip": zipped(b=LINES)}), "is a zip inside a zip"),
        (zipped(**{"conversations-0.zip": zipped(**{"conversations.json": " " * 9**7})}), "unzips"),
        (gzip.compress(LINES.encode()), "is a gzip archive"),
        (b"%PDF-1.7\n\xe2\xe3\xcf\xd3", "is a PDF"),
        ("<!DOCTYPE html>\n<html>", "is a web page.*export again as JSON"),
        ('[{"title": "x", "mapping": {"a"', "read as ChatGPT's export, line 1: broken JSON"),
        ('[{"chat_messages": [{"text": "cu', "read as Claude's export, line 1: broken JSON"),
        ('{"messages": [\n{"from_id": "user1"}]}', "only messages without text"),
        ('{"type": "entity", "entityType": "x"}', "MCP memory server's file, line 1: .*'name'"),
        ('[{"from": "human", "value": "hi"},\n{"from": "gpt"}]', "ShareGPT, line 2: .*'value'"),
        ("30/01/2026, 9:00 siang - Ana: hi", "a WhatsApp chat, line 1: Unknown time of day"),
        ({"data_files": [{"export_url": "x"}]}, "only manifests .* link to the zips"),
        ([said("hi"), 7], "line 1: Expected a message"),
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


def test_what_is_passed_over_is_counted(read):
    picture = {"type": "image_url", "image_url": {"url": "x"}}
    read([said([picture]), said([picture, {"type": "text", "text": "Look"}]), said(" ")])
    assert read.counts.skipped == {"images and other media": 2, "messages without text": 2}
    read("My chat\n\n" + TABLE)
    assert read.counts.skipped == {"lines above the header": 1}


@pytest.mark.parametrize("wrap", [lambda turns: {"messages": turns}, lambda turns: turns])
def test_json_lines_with_a_conversation_on_each(read, wrap):
    talks = [[said("Be brief", None, "system"), said(text, None)] for text in ("one", "two")]
    sessions = [r.session_id for r in read("\n".join(json.dumps(wrap(own)) for own in talks))]
    assert sessions[0] == sessions[1] != sessions[2] == sessions[3] and all(sessions)
    assert [r.session_id for r in read(wrap(talks[0]), "bram")] == [None, None]


def test_the_ids_that_are_made_never_change(read):
    """Otherwise a file that is read again would be stored again, with what was erased from it."""
    lines = [{"messages": [said("one", None)]}, {"messages": [said("two")]}]
    assert [record.id for record in read("\n".join(map(json.dumps, lines)))] == [
        "dfa9f7e3fd1a9098",
        "51a626946b01c1a4",
    ]


def test_each_record_is_built_once_even_if_it_waits_on_disk(tmp_path, memory, monkeypatch):
    built, build = [], intake.message
    monkeypatch.setattr(transcripts, "HELD_IN_MEMORY", 1)
    for module in (intake, intake.shapes):
        monkeypatch.setattr(module, "message", lambda *a, **k: built.append(1) or build(*a, **k))
    (path := tmp_path / "chat.jsonl").write_text(LINES, encoding="utf-8")
    assert ingest(memory, [path, path], user_id="ana").added == 3
    assert len(built) == 6


def test_a_fault_in_the_last_file_keeps_out_the_first(tmp_path, memory):
    (good := tmp_path / "good.jsonl").write_text(LINES, encoding="utf-8")
    with pytest.raises(InputError, match="Cannot read"):
        ingest(memory, [good, tmp_path / "missing.jsonl"], user_id="ana")
    assert memory.users() == []


@pytest.mark.parametrize(
    "text",
    [
        "created_at,time,text\n2026-03-01,10:30,Hello there\n",
        "date,time,text\n2026-03-01,10:30,Hello there\n",
        "created_at,time,text\n2026-03-01T10:30,00:04,Hello there\n",
        '{"role": "user", "content": "Hello there", "created_at": "2026-03-01", "time": "10:30"}',
    ],
)
def test_a_day_and_its_time_may_stand_apart(memory, tmp_path, text):
    (path := tmp_path / "chat.txt").write_text(text, encoding="utf-8")
    ingest(memory, path, user_id="ana")
    (message,) = memory.list(user_id="ana")
    assert f"{message.timestamp:%Y-%m-%d %H:%M}" == "2026-03-01 10:30"
