import json
import re

import pytest
from langchain_core.language_models import FakeListChatModel

from evals.quality.answers.__main__ import main
from evals.quality.answers.cost import Meter
from evals.quality.answers.sheets import Item, Trial
from evals.quality.answers.systems import Given
from evals.quality.retrieval.subject import Memgraph
from evals.support import corpora
from evals.support.corpora.talk import Question
from memgraph import Memory
from tests.helpers import completion, loopback
from tests.scripted import capable


def marks_for(text):
    return {
        letter: [int(answer == "Ines")] for letter, answer in re.findall(r"Answer (.)\n(.*)", text)
    }


def test_sheets_are_answered_and_marked_through_files(tiny, tmp_path, capsys):
    (talk,) = corpora.load("locomo", tiny)
    with Memory(tmp_path / f"{talk.id}.db", model=capable(), background=False) as memory:
        Memgraph(memory).ingest(talk)
    arguments = ["--data", str(tiny), "--out", str(tmp_path), "--stores", str(tmp_path)]
    arguments += ["--without", "unanswerable", "open-domain"]
    with pytest.raises(SystemExit, match=r"sheets.*waits"):
        main(arguments)
    for sheet in (tmp_path / "locomo" / "sheets").glob("*.txt"):
        text = sheet.read_text()
        assert "Who has an oboe?" in text and "Uncited" not in text
        answer = "Ines" if "SHARED MEMORY\n# 2023" in text else "Bram"
        sheet.with_suffix(".json").write_text(json.dumps({"1": answer}))
    with pytest.raises(SystemExit, match=r"marking.*waits"):
        main(arguments)
    (sheet,) = (tmp_path / "locomo" / "marking").glob("*.txt")
    sheet.with_suffix(".json").write_text('{"1": {"A": [1]}}')
    with pytest.raises(SystemExit, match="question 1: answer B needs"):
        main(arguments)
    sheet.with_suffix(".json").write_text(json.dumps({"1": marks_for(sheet.read_text())}))
    main(arguments)
    assert "| multi-hop | 1 | 0.0 | 0.0 | 0.0 | 0.0 | 100.0 |" in capsys.readouterr().out


def test_a_model_is_asked_only_with_consent_and_only_once(tiny, tmp_path, monkeypatch, capsys):
    requests = []

    def reply(request):
        requests.append(request)
        system, asked = request["messages"][0]["content"], request["messages"][-1]["content"]
        if system.startswith("You are an assistant, with"):
            return completion("Ines" if "oboe." in asked and "Who has" in asked else "Unknown")
        if system.startswith("Mark"):
            return completion(json.dumps({"1": marks_for(asked)}))
        return completion('{"memories": [], "answers": []}')

    arguments = ["--model", "openai:m", "--data", str(tiny), "--out", str(tmp_path)]
    with loopback(reply) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "x")
        with pytest.raises(SystemExit, match="Nothing was spent"):
            main(arguments)
        assert not requests
        main([*arguments, "--yes"])
        spent = len(requests)
        main([*arguments, "--yes"])
    assert len(requests) == spent
    printed = capsys.readouterr().out
    assert "| multi-hop | 1 |" + " 100.0 |" * 5 in printed
    assert float(printed.split("|")[-2]) > 0  # the cost of reading


def test_a_mark_is_the_share_of_the_rubric_that_is_met():
    question = Question("?", "", "summarization", (), rubric=("a", "b", "c", "d"))
    trial = Trial("chat", "turn", question, Given("", "", []), "a")
    Item([trial]).take({"A": [1, 0, 0, 0]})
    assert trial.mark == 0.25


def test_a_repeated_start_costs_a_tenth_and_output_four_times(tiny):
    (talk,), meter = corpora.load("locomo", tiny), Meter()
    model = FakeListChatModel(responses=["ok"], callbacks=[meter])
    for request in ("0123456789a", "other", "0123456789b"):
        model.invoke(request)
    size = sum(len(turn.text) for turn in talk.turns)
    assert meter.reading(talk).cost * size == pytest.approx(17 + 1 + 4 * 6)
