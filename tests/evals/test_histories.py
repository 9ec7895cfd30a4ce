"""Months of talk in five languages, with the recorded replies of a capable model."""

import shutil

import pytest

from evals.quality import histories
from evals.quality.histories.__main__ import main
from evals.quality.histories.scoring import Scorer
from evals.support.recording import Recorded
from memgraph.core.kinds import KINDS
from tests.conftest import ROOT
from tests.scripted import capable


def share(outcomes, measure):
    asked = [outcome.right for outcome in outcomes if outcome.measure == measure]
    return sum(asked) / len(asked)


@pytest.mark.slow
def test_memory_stays_true_in_every_language(capsys):
    results = main([])
    everything = results["all"]
    assert sum(outcome.measure == "changes" for outcome in everything) >= 80
    for measure in ("changes", "dates"):
        assert min(share(results[half], measure) for half in histories.HALVES) >= 0.9
        assert (
            min(share(own, measure) for own in results.values()) >= share(everything, measure) - 0.1
        )
    lost = [own for own in everything if own.measure in ("kept", "refused") and not own.right]
    assert len(lost) <= 0.02 * sum(outcome.measure == "stored" for outcome in everything)
    assert share(everything, "traps") == 1
    # Advice and plans that only mention an old value go unmarked, and count against these.
    assert share(everything, "marked") >= 0.85
    assert share(everything, "digest") >= 0.75
    assert "Guards: structural" in capsys.readouterr().out


def test_a_changed_prompt_gets_no_figures_until_it_is_recorded_again(tmp_path):
    shutil.copy(ROOT / "prompts" / "extract.md", tmp_path)
    with (tmp_path / "extract.md").open("a", encoding="utf-8") as prompt:
        prompt.write(" Changed.")
    with pytest.raises(SystemExit, match=r"stale: the prompt has changed since .*extract-01"):
        main(["--half", "tuning", "--prompts", str(tmp_path), "--requests", str(tmp_path / "new")])
    assert len(list((tmp_path / "new").glob("*-tuning/extract-01.md"))) == 5


def test_a_model_that_stores_nothing_gets_no_change_right(open_memory):
    memory, history = open_memory(model=capable()), histories.load("tuning")[0]
    assert history.live(memory)
    outcomes = list(Scorer(memory, history).outcomes())
    assert share(outcomes, "changes") == share(outcomes, "stored") == 0


@pytest.mark.slow
def test_forgetting_any_current_memory_takes_no_other(open_memory):
    memory = open_memory(model=Recorded(folder=histories.FOLDER / "replies"))
    tried = 0
    for history in histories.load():
        assert history.live(memory)
        held = memory.list(user_id=history.name)
        current = {record.id for record in held if KINDS[record.kind].is_statement}
        for id in current:
            going = memory.forget(user_id=history.name, ids=[id], dry_run=True).erased_ids
            assert current.intersection(going) == {id}
        tried += len(current)
    assert tried >= 99
