import json
import os
from pathlib import Path

import pytest

from evals.quality.retrieval import __main__ as retrieval
from evals.quality.retrieval import metric
from evals.quality.retrieval.subject import Memgraph, as_messages
from evals.support import corpora
from evals.support.corpora import locomo

DATA = os.environ.get("LOCOMO_DATA")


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
        locomo.download(tiny.as_uri(), tmp_path / "cached.json")
    assert not (tmp_path / "cached.json").exists()


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def test_longmemeval_is_read_without_its_labels_and_in_time_order(tmp_path):
    told = {"role": "user", "content": "Hello there. My oboe is from Graz.", "has_answer": True}
    item = {
        "question_id": "q",
        "question_type": "single-session-user",
        "question": "Where is my oboe from?",
        "answer": "Graz",
        "question_date": "2023/03/02 (Thu) 10:00",
        "haystack_dates": ["2023/03/05 (Sun) 10:00", "2023/03/01 (Wed) 10:00"],
        "haystack_session_ids": ["answer_1", "other"],
        "haystack_sessions": [[told], [{"role": "assistant", "content": "Good morning."}]],
        "answer_session_ids": ["answer_1"],
    }
    written(tmp_path / "longmemeval_oracle.json", [item, item | {"question_id": "q_abs"}])
    (talk,) = corpora.load("longmemeval", tmp_path)
    (question,) = talk.scored
    assert [turn.role for turn in talk.turns] == ["assistant", "user"]
    assert "answer" not in str(as_messages(talk)) and question.as_of.day == 5
    assert [part.text for part in question.evidence] == ["My oboe is from Graz."]


def test_beam_is_read_from_a_folder_for_each_chat(tmp_path):
    turns = [
        {"role": "user", "id": 0, "time_anchor": "March-15-2024", "content": "I use Vim. ->-> 1,2"},
        {"role": "assistant", "id": 1, "content": "Vim " * 90_000},
    ]
    asked = {"question": "Which editor?", "answer": "Vim", "source_chat_ids": {"a": [0], "b": [1]}}
    written(tmp_path / "1" / "chat.json", [{"batch_number": 1, "turns": [turns]}])
    questions = {"knowledge_update": [asked], "summarization": [asked]}
    written(tmp_path / "1" / "probing_questions" / "probing_questions.json", questions)
    (talk,) = corpora.load("beam", tmp_path)
    assert [[part.text for part in q.evidence] for q in talk.scored] == [["I use Vim."]]
    assert talk.turns[1].timestamp.day == 15 and len(talk.turns[1].text) == 200_000


def test_prefeval_makes_a_user_of_each_topics_nth_item(tmp_path):
    item = {
        "preference": "I dislike boats.",
        "question": "How do I reach Capri?",
        "conversation": {"0": {"user": "Hi. Boats I dislike.", "assistant": "I dislike boats."}},
    }
    for topic in ("travel", "pets"):
        written(tmp_path / f"{topic}.json", [item] * 3)
    talks = corpora.load("prefeval", tmp_path)
    assert [len(talk.scored) for talk in talks] == [2, 2, 2]
    assert talks[0].scored[0].evidence[0].text == "Boats I dislike."


@pytest.mark.slow
@pytest.mark.skipif(not DATA, reason="set LOCOMO_DATA to the path of locomo10.json")
def test_recall_on_the_held_out_conversations_keeps_its_floors(memory):
    conversations, system = locomo.load(Path(DATA))[locomo.FITTED :], Memgraph(memory)
    for conversation in conversations:
        system.ingest(conversation)
    floors = {"@10": 81, "300": 75, "1k": 87}
    results = metric.score(system, conversations, measures=list(floors))
    for measure, floor in floors.items():
        assert metric.interval([result.recall[measure] for result in results])[0] >= floor
