import json
import os
from pathlib import Path

import pytest

from evals.locomo import data, metric, retrieval
from evals.locomo.subject import Memgraph

DATA = os.environ.get("LOCOMO_DATA")


@pytest.fixture
def tiny(tmp_path):
    """An invented conversation in the benchmark's format."""
    talk = {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [
            {
                "speaker": "Ines",
                "dia_id": "D1:1",
                "text": "I took up the oboe.",
                "blip_caption": "an oboe",
            },
            {"speaker": "Bram", "dia_id": "D1:2", "text": "Lovely."},
        ],
        "session_2_date_time": "2:00 pm on 9 May, 2023",
    }
    qa = [
        {
            "question": "Who has an oboe?",
            "answer": "Ines",
            "evidence": ["D1:01; D:1:2", "D9:9"],
            "category": 1,
        },
        {"question": "Uncited?", "answer": 3, "evidence": [], "category": 3},
        {"question": "Where did Bram buy his oboe?", "evidence": ["D1:1"], "category": 5},
    ]
    (path := tmp_path / "tiny.json").write_text(
        json.dumps([{"sample_id": "c", "conversation": talk, "qa": qa}])
    )
    return path


def test_the_harness_scores_the_share_of_cited_turns(tiny, tmp_path):
    retrieval.main(
        [
            "keyword",
            "bm25",
            "langgraph",
            "--data",
            str(tiny),
            "--json",
            str(out := tmp_path / "out.json"),
        ]
    )
    recall = {
        name: figures["all (1)"]["1k"][0] for name, figures in json.loads(out.read_text()).items()
    }
    assert recall == {"keyword": 50, "bm25": 50, "langgraph": 100}


def test_a_download_with_the_wrong_hash_is_refused(tiny, tmp_path):
    with pytest.raises(SystemExit, match="SHA-256"):
        data.download(tiny.as_uri(), tmp_path / "cached.json")
    assert not (tmp_path / "cached.json").exists()


@pytest.mark.skipif(not DATA, reason="set LOCOMO_DATA to the path of locomo10.json")
def test_recall_on_the_held_out_conversations_keeps_its_floors(memory):
    conversations, system = data.load(Path(DATA))[data.FITTED :], Memgraph(memory)
    for conversation in conversations:
        system.ingest(conversation)
    results = metric.score(system, conversations)
    for position, floor in enumerate([82, 87, 91]):
        assert metric.interval([result.recall[position] for result in results])[0] >= floor
