import runpy

import pytest

from tests.conftest import ROOT

EXPECTED = {
    "quickstart": "Chengdu last week. [last week = 2026-03-02..03-08]",
    "changing_facts": "now: Ana works at Quoll\n2026-03-01: Ana works at Brindle",
    "knowledge_graph": "peanuts ← is allergic to ← Lia ← has sister ← Ana",
    "agent": "I know of no cat.\nI remember Miso.",
    "skills": "1. Call find_contact(name). 2. Call send_email(to).",
}


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_an_example_runs(hosted, path, capsys):
    runpy.run_path(str(path))
    assert EXPECTED[path.stem] in capsys.readouterr().out


def test_the_chat_command_remembers_across_runs(hosted, cli):
    assert cli("chat", input="My cat is called Miso\n").stdout == "I know of no cat.\n"
    assert cli("chat", input="\nWhat is my cat called?\n").stdout == "I remember Miso.\n"
