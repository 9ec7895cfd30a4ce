import os

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from memgraph import EmbedderMismatchError, Memory, ModelError
from memgraph.models.local import LocalEmbeddings
from tests.helpers import texts

needs_torch = pytest.mark.skipif(
    not os.environ.get("MEMGRAPH_TEST_TORCH"), reason="needs the huggingface extra"
)


class Wrapped(Embeddings):
    """The real embedder under no name. It can be turned into another model, or break down."""

    def __init__(self, backwards=False, calls=10**6):
        self.step, self.calls = -1 if backwards else 1, calls

    def embed_documents(self, texts):
        self.calls -= 1
        if self.calls < 0:
            raise ConnectionError("no route to the model")
        return [vector[:: self.step] for vector in LocalEmbeddings().embed_documents(texts)]

    def embed_query(self, text):
        return self.embed_documents([text])[0]


def best(memory, query="pet"):
    return texts(memory.recall(query, user_id="ana", mode="vector", k=1))


def fill(memory):
    memory.add(["I adopted a kitten", "The invoice is overdue"], user_id="ana")
    return memory.flush()


@pytest.mark.conformance
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (None, DeterministicFakeEmbedding(size=384)),
        (None, DeterministicFakeEmbedding(size=8)),
        (Wrapped(), Wrapped(backwards=True)),
        (Wrapped(), None),
    ],
)
def test_another_embedder_is_refused_before_any_write(open_memory, first, second):
    fill(open_memory(embeddings=first))
    with pytest.raises(EmbedderMismatchError, match="memgraph reindex"):
        open_memory(embeddings=second)
    assert best(open_memory(embeddings=first)) == ["I adopted a kitten"]


@pytest.mark.conformance
def test_a_multilingual_store_opens_without_naming_its_embedder(open_memory):
    open_memory(embeddings="multilingual").add("Adotei um gatinho", user_id="ana")
    assert texts(open_memory().list(user_id="ana")) == ["Adotei um gatinho"]
    with pytest.raises(EmbedderMismatchError, match="multilingual"):
        open_memory(embeddings="local")


@pytest.mark.conformance
def test_reindex_changes_model_even_under_an_open_memory(open_memory, store):
    fill(old := open_memory())
    assert Memory.reindex(store, Wrapped(backwards=True)) == 2
    assert best(open_memory(embeddings=Wrapped(backwards=True))) == ["I adopted a kitten"]
    with pytest.raises(EmbedderMismatchError):
        best(old)


@pytest.mark.conformance
def test_an_interrupted_reindex_leaves_the_old_model_and_resumes(open_memory, store):
    fill(memory := open_memory())
    memory.add("Bram's only message", user_id="bram")
    with pytest.raises(ModelError):
        Memory.reindex(store, Wrapped(backwards=True, calls=3))
    assert best(memory) == ["I adopted a kitten"]
    assert Memory.reindex(store, Wrapped(backwards=True)) == 1


@pytest.mark.conformance
def test_without_its_embedder_memory_writes_and_falls_back_to_keywords(open_memory, caplog):
    memory = open_memory(embeddings=(model := Wrapped(calls=0)))
    status = fill(memory)
    assert status.failed == 1 and "no route to the model" in " ".join(status.reasons)
    for mode in ("hybrid", "vector"):
        found = memory.recall("kitten", user_id="ana", mode=mode, k=1)
        assert texts(found) == ["I adopted a kitten"] and found.trace.degraded
    assert "Searching by keyword" in caplog.text

    model.calls = 100
    assert memory.flush().failed == 0
    assert best(memory) == ["I adopted a kitten"]


@pytest.mark.slow
def test_a_local_model_that_cannot_be_downloaded(cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "MEMGRAPH_CACHE": str(tmp_path / "empty")}
    assert cli("remember", "Ana keeps bees", new_process=True, **offline).returncode == 0
    found = cli("recall", "bees", new_process=True, **offline)
    assert "Ana keeps bees" in found.stdout and "Searching by keyword" in found.stderr


class Prefers:
    def __init__(self, word):
        self.word = word

    def score(self, pairs):
        return [float(self.word in passage) for _, passage in pairs]


def test_a_reranker_is_blended_with_the_score(open_memory):
    open_memory().add(["I own a red bike", "I own a blue bike", "Taxes are due"], user_id="ana")
    for word in ("red", "blue"):
        top = open_memory(reranker=Prefers(word)).recall("my bike", user_id="ana").hits[0]
        assert word in top.text and top.why["reranker"] > 0
    assert (
        "bike"
        in open_memory(reranker=Prefers("Taxes")).recall("my bike", user_id="ana").hits[0].text
    )


def test_a_failing_reranker_leaves_the_ranking(open_memory):
    fill(memory := open_memory(reranker=Prefers(None)))
    found = memory.recall("kitten", user_id="ana", k=1)
    assert texts(found) == ["I adopted a kitten"] and "reranker" in found.trace.warnings[0]


@needs_torch
def test_real_multilingual_embedder_and_cross_encoder(open_memory):
    memory = open_memory(
        embeddings="huggingface:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        reranker="huggingface:cross-encoder/ms-marco-MiniLM-L6-v2",
    )
    memory.add(["Adotei um gatinho", "A fatura está atrasada"], user_id="ana")
    found = memory.recall("Do I have a pet?", user_id="ana")
    assert found.hits[0].text == "Adotei um gatinho"
    assert not found.trace.degraded and "reranker" in found.hits[0].why
