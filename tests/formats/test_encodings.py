"""Files on which a guess at the encoding goes wrong. Each must go on reading as it does."""

import pytest

from memgraph.formats import sync
from tests.helpers import texts

QUESTION = "Não sei, você vem amanhã?"
LOG = "The log said \x1b[31mrouge\x1b[0m, déjà vu"


@pytest.mark.parametrize(
    ("saved", "text"),
    [
        pytest.param("£5".encode(), "£5", id="short"),
        pytest.param("£5".encode("cp1252"), "£5", id="short, from Windows"),
        pytest.param("£5".encode("utf-16-le"), "£5", id="short, with no byte order mark"),
        pytest.param("5 € – “cheap”".encode("cp1252"), "5 € – “cheap”", id="punctuation"),
        pytest.param(LOG.encode("cp1252"), LOG, id="a terminal's colours"),
        pytest.param(QUESTION.encode() + QUESTION.encode("cp1252"), QUESTION * 2, id="mixed"),
        pytest.param(
            b" " * 300_000 + QUESTION.encode("cp1252"), QUESTION, id="a late first accent"
        ),
    ],
)
def test_it_reads_as_it_was_written(memory, tmp_path, saved, text):
    (folder := tmp_path / "notes").mkdir()
    (folder / "note.txt").write_bytes(saved)
    assert sync(memory, folder, user_id="ana").problems == []
    assert texts(memory.list(user_id="ana")) == [text]
