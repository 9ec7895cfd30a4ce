"""What `sync` makes of a note's name, front matter and dates."""

from datetime import UTC, datetime

import pytest

from memgraph.formats import sync
from tests.helpers import texts
from tests.scripted import Scripted

TODAY = str(datetime.now(UTC).date())


@pytest.fixture
def synced(tmp_path, memory):
    def synced_(files, into=memory):
        for name, text in files.items():
            (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        synced_.report = sync(into, tmp_path / "notes", user_id="ana")
        return list(into.list(user_id="ana", kinds=["note"]))

    return synced_


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize(
    ("name", "text", "query"),
    [
        ("Dentist.md", "Faria, on Rua Nova.", "Who is my dentist?"),
        ("retro-2026-02-03.md", "Too many meetings.", "retro"),
        ("a.md", "---\ntitle: Sourdough\n---\nFold four times.", "sourdough"),
        ("Bia.md", "---\nbirthday: 3 May\n---", "Bia's birthday"),
        ("Bia.md", "---\nphone: 555 0101\nlayout: card\n---\nRows.", "Bia's phone"),
    ],
)
def test_a_note_is_found_by_its_name_and_front_matter(synced, memory, name, text, query, mode):
    synced({"boat.md": "The hull needs paint.", "garden.md": "Plant leeks.", name: text})
    assert memory.recall(query, user_id="ana", mode=mode).hits[0].location.startswith(name)


def test_extraction_is_told_whom_a_note_is_about(synced, open_memory):
    memory = open_memory(model=(model := Scripted()))
    synced({"Bia.md": "Allergic to nuts.", "notes.md": "I row on Sundays."}, memory)
    memory.flush()
    senders = {message["from"] for data in model.asked("extract") for message in data["messages"]}
    assert senders == {"the user's notes on Bia", "the user's notes"}


def test_a_files_name_is_erased_with_its_notes(synced, memory, store):
    synced({"Quillon.md": "Rows on Sundays."})
    memory.forget(user_id="ana", matching="Quillon")
    assert not any(b"quillon" in own.read_bytes().lower() for own in store.parent.glob("*.db*"))


@pytest.mark.parametrize(
    ("name", "text", "days"),
    [
        ("retro-2026-02-03.md", "a", "2026-02-03"),
        ("20260203_retro.md", "a", "2026-02-03"),
        ("2026/02/03.md", "a", "2026-02-03"),
        ("Feb 3, 2026.md", "a", "2026-02-03"),
        ("a.md", "---\ndate: 2026-02-03\n---\na", "2026-02-03"),
        ("a.md", "## 2025-03-04\na\n### Lunch\nb\n## Plans\nc", f"2025-03-04 2025-03-04 {TODAY}"),
        ("2026-02-03.md", "a\n## 4 de março de 2025\nb", "2026-02-03 2025-03-04"),
        ("a.md", "--- \ndate: 2026-02-03 \n--- \na", "2026-02-03"),
        ("a.md", "## Due 2999-03-04\na", TODAY),
        ("invoice-20261399.md", "a", TODAY),
        (
            "a.txt",
            "[2025-03-04 10:00] Bo: a\n\nb\n[2025-03-05 10:00] Bo: c",
            "2025-03-04 " * 2 + "2025-03-05",
        ),
        ("a.txt", "4/3/25, 10:00 - Bo: a\n25/3/25, 10:00 - Bo: b", "2025-03-04 2025-03-25"),
    ],
)
def test_a_note_is_dated_by_what_it_says(synced, name, text, days):
    assert [str(note.timestamp.date()) for note in synced({name: text})] == days.split()


def test_a_diary_that_repeats_itself_keeps_each_day(synced):
    synced({"a.md": "## 2025-03-04\nRan."})
    notes = synced({"a.md": "## 2025-03-05\nRan.\n## 2025-03-04\nRan."})
    assert [(note.timestamp.day, note.details["line"]) for note in notes] == [(4, 4), (5, 2)]


@pytest.mark.parametrize(
    ("stamp", "meaning"),
    [("25/03/2025, 10:00 - ", " [yesterday = 2025-03-24]"), ("04/03/2025, 10:00 - ", ""), ("", "")],
)
def test_yesterday_in_a_chat_log_is_the_right_day_or_none(synced, memory, stamp, meaning):
    synced({"chat.txt": f"{stamp}Bo: I sold the kayak yesterday"})
    assert f"kayak yesterday{meaning}\n" in memory.recall("kayak", user_id="ana").context


def test_of_an_openclaw_workspace_only_its_memory_is_read(synced):
    own = ["MEMORY.md", "USER.md", "memory/2026-03-10.md"]
    others = ["AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "skills/memgraph/SKILL.md"]
    assert texts(synced({name: name for name in own + others})) == own
    assert sum(synced.report.skipped.values()) == len(others)


def test_what_is_passed_over_is_counted(synced):
    synced({"a.md": "---\nlayout: post\n---\na", "b.pdf": "", "c.png": "", ".git/d.md": ""})
    assert synced.report.skipped == {
        "hidden files and folders, and node_modules": 1,
        "files that are neither Markdown nor text": 2,
        "properties of layout in front matter": 1,
    }
