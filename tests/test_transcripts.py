import json

import pytest

from memgraph import InputError
from memgraph.formats.transcripts import read_transcript
from tests.helpers import said

MESSAGES = [said("Olá, João\u2028!"), said("ok", role="assistant"), said("ok", role="assistant")]
LINES = "\n".join(json.dumps(message, ensure_ascii=False) for message in MESSAGES)


@pytest.fixture
def read(tmp_path):
    def read_(content):
        (path := tmp_path / "chat").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return read_transcript(path)

    return read_


@pytest.mark.parametrize(
    "content",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        "\n" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
        json.dumps(MESSAGES, indent=2),
        json.dumps({"title": "x", "messages": MESSAGES}),
        json.dumps([{"messages": MESSAGES[:1]}, {"messages": MESSAGES[1:]}]),
        LINES.replace('"role"', '"Role"').replace('"timestamp"', '"created_at"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(read, content):
    def essence(messages):
        return [(m["id"], m["role"], m["content"], m["timestamp"]) for m in messages]

    assert essence(read(content)) == essence(read(LINES))
    assert len({message["id"] for message in read(content)}) == 3


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (LINES + '\n{"role": "user", "content": "cut', "line 4: broken JSON"),
        ('{"role": "user", "content": "cut"\n' + LINES, "line 1: broken JSON"),
        (LINES + "\n\n" + json.dumps(said("x", "someday")), "line 5: Unreadable timestamp"),
        (
            json.dumps({"a": [1], "messages": [said("x"), said("y", role="elf")]}, indent=1),
            "line 11: Unknown role",
        ),
        (LINES.replace("\u2028", "").encode("cp1252"), "line 1: this is not UTF-8"),
        ("[" * 100_000, "too deep"),
        ("", "holds no messages"),
    ],
)
def test_a_fault_is_named_with_its_line(read, content, error):
    with pytest.raises(InputError, match=error):
        read(content)
