import os
import subprocess
import sys

import pytest

from memgraph import InputError
from memgraph.formats import sync
from tests.core.test_redaction import PEM
from tests.helpers import eventually, held, texts
from tests.scripted import Scripted, item, knows

NOTES = "---\ntags: x\n---\n# Memory\n\n## Family\n\n- Bia lives in Olinda\n- Tom plays oboe\n"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "workspace" / "memory").mkdir(parents=True)
    (folder / "2026-03-10-harbour.md").write_bytes("Comprei pão\r\nno cais.\r\n".encode("utf-16"))
    (folder.parent / "MEMORY.md").write_text(NOTES)
    return folder.parent


@pytest.mark.conformance
def test_hits_cite_file_and_line_and_logs_are_dated_by_name(memory, folder):
    assert dict(sync(memory, folder, user_id="ana")) == {
        "files": 2,
        "added": 3,
        "retired": 0,
        "withheld": 0,
        "problems": [],
        "skipped": {},
    }
    found = memory.recall("Who plays oboe?", user_id="ana", k=1)
    assert "(MEMORY.md:9): Memory / Family: Tom plays oboe" in found.context
    (bread,) = memory.recall("pao", user_id="ana", mode="keyword").hits
    assert (bread.text, str(bread.timestamp.date())) == ("Comprei pão\nno cais.", "2026-03-10")


@pytest.mark.conformance
def test_only_changed_passages_are_read_again_and_their_memories_retire(open_memory, folder):
    model = Scripted(
        extract=knows(
            item("Bia lives in Olinda", "Bia lives in Olinda."),
            item("Tom plays oboe", "Tom plays oboe."),
        )
    )
    memory = open_memory(model=model)
    sync(memory, folder, user_id="ana")
    assert memory.flush().reasons == [] and len(held(memory)) == 2

    model.calls.clear()
    (folder / "MEMORY.md").write_text(
        "Noor rows\n\n" + NOTES[16:].replace("- Bia lives in Olinda\n", "")
    )
    (folder / "memory" / "2026-03-10-harbour.md").unlink()
    done = sync(memory, folder, user_id="ana")
    memory.flush()
    assert (done.added, done.retired) == (1, 2)
    assert [m["text"] for data in model.asked("extract") for m in data["messages"]] == ["Noor rows"]
    assert held(memory) == ["Tom plays oboe."]
    assert "Olinda" not in memory.recall("Bia Olinda", user_id="ana", min_relevance=0).context
    assert memory.recall("oboe", user_id="ana", kinds=["note"]).hits[0].location == "MEMORY.md:7"


def test_links_are_not_followed_and_a_bad_file_keeps_its_notes(memory, folder, tmp_path):
    (tmp_path / "outside.md").write_text("private")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    (folder / "up").symlink_to(tmp_path)
    sync(memory, folder, user_id="ana")
    (folder / "MEMORY.md").write_bytes(b"x" * (11 << 20))
    assert sync(memory, folder, user_id="ana").problems == [
        "MEMORY.md is larger than the limit of 10 MiB."
    ]
    with pytest.raises(InputError, match="not a folder"):
        sync(memory, folder / "unmounted", user_id="ana")
    assert len(notes := texts(memory.list(user_id="ana"))) == 3 and "private" not in notes


@pytest.mark.conformance
def test_what_was_erased_does_not_come_back_with_the_file(memory, folder):
    sync(memory, folder, user_id="ana")
    memory.forget(user_id="ana", matching="oboe")
    (folder / "MEMORY.md").write_text(NOTES + "- Noor rows\n")
    done = sync(memory, folder, user_id="ana")
    assert (done.added, done.withheld) == (1, 1)
    assert "oboe" not in str(texts(memory.list(user_id="ana")))


def test_watching(memory, store, folder):
    command = [sys.executable, "-m", "memgraph", "sync", folder, "--watch", "-u", "ana"]
    with subprocess.Popen(command, env=os.environ | {"MEMGRAPH_STORE": str(store)}) as watcher:
        try:
            eventually(lambda: memory.users(), 90)
            for name in ("one", "two"):
                (folder / f"{name}.txt").write_text(name)
                eventually(lambda name=name: name in texts(memory.list(user_id="ana")))
        finally:
            watcher.terminate()


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("Monday\nCarla moves.\n---\nTuesday", ["Monday\nCarla moves.", "Tuesday"]),
        ("---\nNote: call.\n\nNo nuts.\n\n---\nEnd", ["Note: call.", "No nuts.", "End"]),
        ("# 2026-03-10\n## 1984\n- read\n## Bought a Mac", ["1984: read", "Bought a Mac"]),
        (PEM.replace("KEY-----\n", "KEY-----\nProc-Type: 4\n\n"), ["[redacted private key]"]),
    ],
)
def test_no_words_are_dropped_and_no_key_is_split(memory, tmp_path, text, notes):
    (tmp_path / "note.md").write_text(text)
    sync(memory, tmp_path, user_id="ana")
    assert texts(memory.list(user_id="ana")) == notes
