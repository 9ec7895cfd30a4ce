import json

import pytest

from evals.quality.answers import grading
from evals.quality.answers.__main__ import main
from evals.support.corpora.talk import Question
from tests.helpers import completion, loopback


@pytest.mark.parametrize(
    ("category", "reference", "answer", "f1"),
    [
        ("single-hop", "The red kites", "a kite, red!", 1),
        ("temporal", "7 May 2023", "May", 0.5),
        ("multi-hop", "oboe, drums", "drums", 0.5),
        ("open-domain", "No; she is shy", "no", 1),
    ],
)
def test_token_f1(category, reference, answer, f1):
    assert grading.token_f1(Question("?", reference, category, ()), answer) == f1


def test_a_run_estimates_first_then_reports_and_resumes_from_its_cache(
    tiny, tmp_path, monkeypatch, capsys
):
    requests = []

    def reply(request):
        requests.append(request)
        system, asked = request["messages"][0]["content"], request["messages"][-1]["content"]
        if system.startswith("Answer"):
            return completion("Ines" if "oboe." in asked and "Who has" in asked else "I don't know")
        return completion("yes" if "grade" in system else '{"searches": [], "enough": true}')

    arguments = [
        "--model",
        "openai:m",
        "--data",
        str(tiny),
        "--out",
        str(tmp_path),
        "--price",
        "1",
        "2",
    ]
    with loopback(reply) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "x")
        with pytest.raises(SystemExit, match="Nothing was spent"):
            main(arguments)
        assert not requests and "costing" in capsys.readouterr().out
        main([*arguments, "--yes"])
        spent = len(requests)
        main([*arguments, "--yes"])
    assert len(requests) == spent

    trials = json.loads((tmp_path / "results.json").read_text())["trials"]
    strict = {t["system"]: t["scores"]["strict"] for t in trials if t["category"] == "multi-hop"}
    assert strict == {"none": False, "full": True, "hybrid": True, "agentic": True}
    assert all(t["scores"] == {"abstained": True} for t in trials if t["category"] == "adversarial")
    assert "| agentic | multi-hop | 1 |" in (tmp_path / "report.md").read_text()
    assert (tmp_path / "recall.png").read_bytes().startswith(b"\x89PNG")
