import os
import runpy
import subprocess
import sys
from functools import partial
from importlib import import_module

import pytest

from examples import replay
from memgraph import Memory
from tests.conftest import ROOT
from tests.hosts import NODE_EXAMPLE, needs_the_ai_sdk

TWO_THREADS = "I know of no cat.\nI remember Miso.\nI remember Miso.\n"
EXPECTED = {
    "quickstart": "Chengdu last week. [last week = 2026-03-02..03-08]",
    "changing_facts": "now: Ana works at Quoll\n2026-03-01: Ana works at Brindle",
    "knowledge_graph": "peanuts ← is allergic to ← Lia ← has sister ← Ana",
    "agent": "I know of no cat.\nI remember Miso.",
    "openai_loop": TWO_THREADS,
    "with_openai_agents": TWO_THREADS,
    "with_pydantic_ai": TWO_THREADS,
    "skills": "1. Call find_contact(name). 2. Call send_email(to).",
}
RECORDED = {folder.name for folder in replay.REPLIES.iterdir()}  # each has its own test
ELSEWHERE = RECORDED | {"own_graph"}  # it extracts, so tests/memory/test_graphs.py runs it


@pytest.mark.parametrize(
    "path",
    [path for path in sorted((ROOT / "examples").glob("*.py")) if path.stem not in ELSEWHERE],
    ids=lambda path: path.stem,
)
def test_an_example_runs(hosted, path, capsys):
    runpy.run_path(str(path))
    assert EXPECTED[path.stem] in capsys.readouterr().out


@needs_the_ai_sdk
def test_the_node_example_runs(served, hosted):
    environment = os.environ | {"MEMGRAPH_URL": served.url, "HOME": str(served.home)}
    printed = subprocess.check_output(
        ["node", NODE_EXAMPLE / "chat.js"], env=environment, text=True
    )
    assert printed == TWO_THREADS


@pytest.fixture
def replayed(capsys):
    """What an example prints on its recording, of which it must use every reply."""

    def replayed_(name):
        model = replay.recording(name)
        import_module(f"examples.{name}").main(model)
        assert not model.unused
        return capsys.readouterr().out

    return replayed_


@pytest.mark.slow
def test_the_support_bot_keeps_two_shops_apart_and_follows_an_order(replayed):
    _, coffee, books = replayed("support_bot").split("== ")
    waiting, shipped = coffee.splitlines()[1:3]
    assert "situacao: aguardando" in waiting and "situacao: enviado" in shipped
    assert "cafeteira" in shipped.lower() and "valor: 189.9" in shipped
    wishes, _, known = coffee.partition("</user_instructions>")
    profile = known.partition("# Profile")[2].partition("\n# ")[0]
    assert "Premium" in profile and "Básico" not in profile
    assert "reembolso" in wishes and "desconto" not in wishes
    assert "WhatsApp" in coffee and "enxaqueca" not in coffee
    assert "situacao: cancelado" in books and "frete grátis" in books
    assert not any(word in books for word in ("cafeteira", "Premium", "reembolso"))


@pytest.mark.slow
def test_each_repository_has_its_own_rules_and_both_know_the_person(replayed):
    _, blog, payments = replayed("coding_agent").split("== ")
    assert "hugo" in blog and "Priya" not in blog and "make check" not in blog
    assert "make check" in payments and "hugo" not in payments and "Netlify" not in payments
    assert all("colour-blind" in text and "Porto" in text for text in (blog, payments))
    # The two rules contradict each other, and neither has closed the other.
    assert "straight to main, with no pull request. [in blog]" in blog
    assert "[in payments] Never push to main" in payments.partition("</user_instructions>")[0]


@pytest.mark.slow
def test_the_tour_shows_each_part_of_the_product(replayed):
    parts = replayed("tour").split("== ")
    _, drawn, briefing, change, explained, portuguese, forgetting, tasks = parts
    assert "+ fact, pinned: The user is allergic to peanuts." in drawn
    assert "under three sentences" in briefing.partition("</user_instructions>")[0]
    assert "# Never miss\n- The user is allergic to peanuts." in briefing
    assert "Quoll" in briefing and "Brindle. [until 2026-05-25; since changed]" in briefing
    assert "as of 2026-03-01: The user works at Brindle." in change
    assert "Brindle today [since changed]" in change
    assert "extracted: " in explained and "replaced: " in explained
    assert "(fact): Célia, avó do usuário, mora em Olinda." in portuguese
    before, after = forgetting.split("Please forget")
    assert "900 euros" in before and "900" not in after
    assert "Records that still mention the debt: 0" in after
    assert "# Overdue\n" in tasks and "slides. [overdue" in tasks


@pytest.mark.slow
def test_the_tour_is_the_same_with_reworded_prompts(replayed, tmp_path, monkeypatch):
    usual = replayed("tour")
    for name in ("extract", "probe"):
        prompt = (ROOT / "prompts" / f"{name}.md").read_text(encoding="utf-8")
        (tmp_path / f"{name}.md").write_text(f"Take care. {prompt}", encoding="utf-8")
    monkeypatch.setattr("examples.tour.Memory", partial(Memory, prompts=tmp_path))
    assert replayed("tour") == usual


@pytest.mark.slow
def test_the_demo_needs_no_key_and_says_that_it_is_a_recording():
    # Elsewhere on the globe, since nothing in it may depend on the machine's time zone.
    keyless = {name: value for name, value in os.environ.items() if not name.endswith("_API_KEY")}
    venv = sys.prefix
    printed = subprocess.check_output(
        ["make", "demo", f"VENV={venv}", f"--old-file={venv}/installed"],
        cwd=ROOT,
        env=keyless | {"TZ": "Pacific/Kiritimati"},
        encoding="utf-8",
    )
    assert "recorded replies of a capable model" in printed
    assert "Records that still mention the debt: 0" in printed


def test_the_chat_command_remembers_across_runs(hosted, cli):
    assert cli("chat", input="My cat is called Miso\n").stdout == "I know of no cat.\n"
    assert cli("chat", input="\nWhat is my cat called?\n").stdout == "I remember Miso.\n"
