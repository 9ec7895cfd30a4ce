"""Invented files in the formats of Codex, OpenClaw, Gemini, Open WebUI and Hermes."""

import json
import sqlite3
from contextlib import closing

import pytest
import zstandard

from memgraph import InputError
from memgraph.formats import sync
from tests.files import json_lines, node, turns, zipped
from tests.helpers import texts

AT = "2026-03-10T09:00:00Z"
TALK = [("user", "I moved to Faro."), ("assistant", "Noted: Faro.")]
UNREADABLE = "messages that could not be read"


def codex(type, **payload):
    kind = "response_item" if type in ("message", "reasoning") else "event_msg"
    return {"timestamp": AT, "type": kind, "payload": {"type": type, **payload}}


def codex_item(role, *parts):
    return codex("message", role=role, content=[{"type": "input_text", "text": p} for p in parts])


def test_codex(read):
    asked = "# Context from my IDE setup:\n\n## My request for Codex:\nI moved to Faro.\n"
    entries = [
        {"timestamp": AT, "type": "session_meta", "payload": {"id": "s1", "source": "cli"}},
        codex_item("developer", "Be careful."),
        codex_item(
            "user", "# AGENTS.md instructions", "<environment_context>\n</environment_context>"
        ),
        codex_item("user", asked),
        codex("user_message", message=asked),
        codex("reasoning", content=None),
        codex("agent_message", message="Noted: Faro."),
        codex_item("assistant", "Noted: Faro."),
        codex_item("user", "No, to Olinda."),
        codex_item("assistant", "Noted: Olinda."),
        codex("thread_rolled_back", num_turns=1),
        codex("message", role="user"),
    ]
    records = read(json_lines(entries) + '{"timestamp": "cut')
    assert turns(records) == TALK and read.counts.skipped[UNREADABLE] == 1
    assert {(r.session_id, r.agent_id, f"{r.timestamp:%F}") for r in records} == {
        ("s1", "codex", "2026-03-10")
    }


def test_codex_before_its_entries_had_a_wrapper(read):
    entries = [{"id": "s1", "timestamp": AT, "instructions": None}, {"record_type": "state"}]
    assert turns(read(json_lines(entries + [codex_item(*own)["payload"] for own in TALK]))) == TALK


def openclaw(*said):
    entries = [{"type": "session", "version": 3, "id": "s1", "timestamp": AT, "cwd": "/w"}]
    for id, parent, role, text in said:
        content = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": text}]
        message = {"role": role, "content": content}
        entries.append(
            {"type": "message", "id": id, "parentId": parent, "timestamp": AT, "message": message}
        )
    return json_lines(entries)


@pytest.mark.parametrize("mark", [" (untrusted metadata):", ": ⟦openclaw:ctx⟧"])
def test_openclaw(read, mark):
    about = f'Conversation info{mark}\n```json\n{{"sender_id": "7"}}\n```\n\n'
    session = openclaw(
        ("a", None, "user", f"{about}[Tue 2026-03-10 09:00 UTC] I moved to Faro."),
        ("b", "a", "assistant", "A reply that was tried again"),
        ("c", "a", "toolResult", "ok"),
        ("d", "c", "assistant", "[[reply_to_current]] Noted: Faro."),
        ("e", "d", "user", "Read HEARTBEAT.md if it exists."),
        ("f", "e", "assistant", "HEARTBEAT_OK"),
    )
    assert turns(records := read(session)) == TALK and records[0].session_id == "s1"


def test_the_database_of_openclaw(read, tmp_path):
    header, asked, reply = openclaw(("a", None, *TALK[0]), ("b", "a", *TALK[1])).splitlines()
    rows = [(header, None), (asked, None), (None, zstandard.compress(reply.encode())), (None, b"?")]
    with closing(sqlite3.connect(tmp_path / "agent.sqlite")) as database, database:
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for seq, row in enumerate(rows):
            database.execute("INSERT INTO transcript_events VALUES ('s1', ?, ?, ?)", (seq, *row))
    assert turns(read((tmp_path / "agent.sqlite").read_bytes())) == TALK
    assert read.counts.skipped[UNREADABLE] == 1


def test_in_an_openclaw_group_not_everybody_is_the_user(read):
    def by(name):
        about = json.dumps({"sender": name, "is_group_chat": True})
        return f"Conversation info (untrusted metadata):\n```json\n{about}\n```\nI am {name}"

    session = openclaw(("a", None, "user", by("Ana")), ("b", "a", "user", by("Bram")))
    with pytest.raises(InputError, match="--speaker"):
        read(session)
    assert turns(read(session, speaker="Ana")) == [("user", "I am Ana"), ("assistant", "I am Bram")]


ACTIVITY = [
    (
        "Prompted\xa0And now?",
        "Mar 10, 2026, 5:05:00\u202fAM EDT",
        "<ul>\n<li>Rest &amp; eat</li></ul>",
    ),
    ("Used an extension", "Mar 10, 2026, 9:01:00 AM UTC", ""),
    ("Prompted I moved to Faro.", "10 Mar 2026, 10:00:00 GMT+01:00", "<p>Noted: <b>Faro</b>.</p>"),
]
TAKEOUT_JSON = [
    {"header": "Gemini Apps", "title": title, "time": f"2026-03-10T09:0{minute}:00.000Z"}
    | ({"safeHtmlItem": [{"html": html}]} if html else {})
    for (title, _, html), minute in zip(ACTIVITY, (5, 1, 0), strict=True)
]
TAKEOUT_PAGE = "<html><head><title>My Activity</title></head><body>" + "".join(
    f'<div class="outer-cell"><p>Gemini Apps</p><div class="content-cell a">{title}<br>{time}<br>'
    f'{html}</div><div class="content-cell b"></div><div class="content-cell c">Why?</div></div>'
    for title, time, html in ACTIVITY
)


@pytest.mark.parametrize(
    "content",
    [
        TAKEOUT_JSON,
        TAKEOUT_PAGE,
        zipped(**{"Takeout/My Activity/Gemini Apps/MyActivity.json": TAKEOUT_JSON, "a.html": ""}),
    ],
    ids=["json", "page", "zip"],
)
def test_gemini(read, content):
    records = read(content)
    assert turns(records) == [*TALK, ("user", "And now?"), ("assistant", "- Rest & eat")]
    minutes = [(r.timestamp.timestamp() - records[0].timestamp.timestamp()) / 60 for r in records]
    assert minutes == [0, 0, 5, 5] and read.counts.skipped["notices of the app"] == 1


@pytest.mark.parametrize("wrapped", [True, False])
def test_open_webui(read, wrapped):
    thought = '<details type="reasoning" done="true">\n> Hm\n</details>\nNoted: Faro.'
    said = [("a", None, *TALK[0]), ("b", "a", "assistant", thought), ("c", "a", "assistant", "No")]
    messages = {
        id: {"id": id, "parentId": parent, "role": role, "content": text, "timestamp": 1773133200}
        for id, parent, role, text in said
    }
    chat = {"title": "Moving", "history": {"currentId": "b", "messages": messages}}
    records = read([{"id": "s1", "user_id": "u", "chat": chat} if wrapped else chat])
    assert turns(records) == TALK and records[0].metadata == {"title": "Moving"}
    assert f"{records[0].timestamp:%F}" == "2026-03-10"


def test_a_session_of_hermes_is_dated_by_its_start(read):
    messages = [{"role": role, "content": text} for role, text in TALK]
    records = read(
        {"session_id": "s1", "session_start": "2026-03-10T09:00:00.5", "messages": messages}
    )
    assert turns(records) == TALK and {f"{r.timestamp:%F}" for r in records} == {"2026-03-10"}


def test_each_entry_of_the_memory_of_hermes_is_a_note(memory, tmp_path):
    entries = [f"Ana has {count} cats.\nThey are well." for count in range(11)]
    (folder := tmp_path / "memories").mkdir()
    (folder / "MEMORY.md").write_text("\n§\n".join(entries), encoding="utf-8")
    sync(memory, folder, user_id="ana")
    assert texts(memory.list(user_id="ana")) == entries


def test_a_telegram_message_with_no_text_is_passed_over_and_counted(read):
    sent = {"type": "message", "date_unixtime": "1773133200", "from": "Ana", "from_id": "user1"}
    messages = [
        {"id": 1, "type": "unsupported"},
        sent | {"id": 2, "rich_message": {}},
        sent | {"id": 3, "text": [{"type": "new"}]},
        sent | {"id": 4, "text": "Undated", "date_unixtime": "never"},
        sent | {"id": 5, "text": "Hello"},
    ]
    assert texts(read({"id": 9, "messages": messages}, speaker="Ana")) == ["Hello"]
    assert read.counts.skipped == {"messages without text": 2, UNREADABLE: 2}


def test_one_odd_message_of_an_export_does_not_fail_the_file(read):
    mapping = node("a", None, "oracle", {"parts": ["?"]}) | node(
        "b", "a", "user", {"parts": ["Hi"]}
    )
    odd = {"uuid": "s", "chat_messages": [{"text": "?"}, {"sender": "human", "text": "Bye"}]}
    assert texts(read([{"mapping": mapping}, odd])) == ["Hi", "Bye"]
    assert read.counts.skipped == {UNREADABLE: 2}


@pytest.mark.parametrize(
    "lines",
    [
        ["<Medien ausgeschlossen>", "Diese Nachricht wurde gelöscht.", "Verpasster Sprachanruf"],
        ["IMG-1.jpg (Datei angehängt)", "Du hast diese Nachricht gelöscht"],
        ["<Multimedia omitido>", "Se eliminó este mensaje.", "IMG-1.jpg (archivo adjunto)"],
    ],
)
@pytest.mark.parametrize(
    "edited", ["<Diese Nachricht wurde bearbeitet.>", "<Se editó este mensaje.>"]
)
def test_whatsapp_in_german_and_spanish(read, lines, edited):
    said = [*lines, f"Faro {edited}", "\u200eOlinda"]
    chat = "".join(f"25.03.26, 9:00 p. m. - Ana: {text}\n" for text in said)
    assert texts(read(chat, speaker="Ana")) == ["Faro", "Olinda"]
