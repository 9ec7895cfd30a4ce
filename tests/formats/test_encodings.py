"""A file reads as it was written, or is refused with the remedy. It is never misread."""

import pytest

from memgraph import InputError
from memgraph.formats import sync
from tests.files import zipped
from tests.helpers import texts

QUESTION = "Não sei, você vem amanhã?"
FAR = " " * 300_000  # beyond any sample that a guess would rest on


@pytest.fixture
def synced(memory, tmp_path):
    """The notes after a sync of one file with those bytes, and the problems."""
    (folder := tmp_path / "notes").mkdir()

    def synced_(saved):
        (folder / "note.txt").write_bytes(saved)
        problems = sync(memory, folder, user_id="ana").problems
        return texts(memory.list(user_id="ana")), problems

    return synced_


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        pytest.param("£5", id="short"),
        pytest.param("5 € – “cheap” 👍, 很便宜", id="beyond Latin"),
        pytest.param("The log said \x1b[31mrouge\x1b[0m, déjà vu", id="a terminal's colours"),
        pytest.param(FAR + QUESTION, id="a late first accent"),
    ],
)
def test_unicode_reads_as_it_was_written(synced, text, encoding):
    assert synced(text.encode(encoding)) == ([text.strip()], [])


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param("£5".encode("cp1252"), id="short"),
        pytest.param("It’s “cheap”".encode("cp1252"), id="curly quotes"),
        pytest.param("Jutro idę do lekarza".encode("cp1250"), id="Polish"),
        pytest.param("我对花生过敏".encode("gbk"), id="Chinese"),
        pytest.param(QUESTION.encode() + QUESTION.encode("cp1252"), id="mixed"),
        pytest.param((FAR + QUESTION).encode("cp1252"), id="a late first accent"),
        pytest.param(QUESTION.encode("utf-16")[:-1], id="cut short"),
    ],
)
def test_anything_else_is_refused_and_keeps_its_notes(synced, saved):
    synced(b"As it was.")
    notes, (problem,) = synced(saved)
    assert notes == ["As it was."]
    assert problem.startswith("note.txt is not UTF-") and "Save it as UTF-8" in problem


@pytest.mark.parametrize("pack", [bytes, lambda saved: zipped(a=saved)], ids=["plain", "zipped"])
def test_a_transcript_with_one_such_byte_shows_where_and_stores_nothing(read, memory, pack):
    table = "role,text\n" + "user,So far all is plain.\n" * 5000 + "user,I met José today.\n"
    with pytest.raises(InputError, match=r"not UTF-8 text, near .*I met Jos\ufffd today.*Excel"):
        read(pack(table.encode("cp1252")))
    assert not list(memory.list(user_id="ana"))
