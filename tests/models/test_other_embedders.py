"""Embedders other than the default: their servers' limits, their prefixes and their cosines."""

import pytest
from langchain_core.embeddings import Embeddings
from langchain_openai import OpenAIEmbeddings

from evals import EXAMPLE_CHAT
from evals.quality import noise
from memgraph import Memory
from memgraph.formats import ingest
from memgraph.models import batches
from memgraph.models.local import LocalEmbeddings
from tests.helpers import everything, loopback
from tests.models.test_embedders import best, fill, needs_torch

INSTRUCTED = "Instruct: Find what was said earlier that bears on this message\nQuery: "


class Server:
    """The real embedder behind OpenAI's and Ollama's protocols. `refuse` may give a status."""

    def __init__(self):
        self.requests, self.refuse = [], lambda texts: None

    def __call__(self, request):
        self.requests.append(request["input"])
        if status := self.refuse(request["input"]):
            return status, {"error": {"message": "not this batch"}}
        vectors = LocalEmbeddings().embed_documents(request["input"])
        data = [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return 200, {"model": request["model"], "data": data, "embeddings": vectors}

    def last_with(self, words):
        return [text for request in self.requests for text in request if words in text][-1]


@pytest.fixture
def server(monkeypatch):
    with loopback(server := Server()) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "x")
        monkeypatch.setenv("OLLAMA_HOST", url)
        yield server


def fill_many(memory):
    memory.add([f"Invoice {n} is due" for n in range(38)], user_id="ana")
    return fill(memory)


@pytest.mark.parametrize(
    ("provider", "status"), [("openai", 400), ("openai", 413), ("ollama", 422)]
)
def test_batches_shrink_to_what_the_server_takes(open_memory, server, provider, status):
    server.refuse = lambda texts: status if len(texts) > 10 else None
    memory = open_memory(embeddings=f"{provider}:tiny:v1")
    assert fill_many(memory).failed == 0
    assert best(memory) == ["I adopted a kitten"]
    assert [len(request) for request in server.requests if len(request) > 10] == [40, 20]


def test_batches_grow_again_after_a_stray_refusal(open_memory, server, monkeypatch):
    monkeypatch.setattr(batches, "LIMIT_SECONDS", 0)
    server.refuse = lambda texts: 400 if len(server.requests) == 1 else None
    fill(memory := open_memory(embeddings="openai:tiny"))
    memory.add(["One", "Two", "Three"], user_id="ana")
    memory.flush()
    assert list(map(len, server.requests)) == [2, 1, 1, 3]


@pytest.mark.parametrize(
    ("status", "sizes"), [(401, {40}), (429, {40}), (503, {40}), (400, {40, 20, 10, 5, 2, 1})]
)
def test_a_failure_of_another_kind_is_reported_and_leaves_the_size(
    open_memory, server, status, sizes
):
    server.refuse = lambda texts: status
    memory = open_memory(embeddings="openai:tiny")
    assert "not this batch" in " ".join(fill_many(memory).reasons)
    assert set(map(len, server.requests)) == sizes
    server.refuse, server.requests = lambda texts: None, []
    assert memory.flush().failed == 0 and len(server.requests) == 1


def sent(memory, server):
    """How a document and a query reach the server."""
    memory.add(f"Kitten number {len(everything(memory))}", user_id="ana")
    best(memory, "pet")
    document, query = server.last_with("Kitten number"), server.last_with("pet")
    return document.partition("Kitten")[0], query.removesuffix("pet")


@pytest.mark.parametrize(
    ("name", "document", "query"),
    [
        ("openai:intfloat/multilingual-e5-large", "passage: ", "query: "),
        ("ollama:nomic-embed-text:latest", "search_document: ", "search_query: "),
        ("ollama:embeddinggemma", "title: none | text: ", "task: search result | query: "),
        ("openai:Qwen/Qwen3-Embedding-0.6B", "", INSTRUCTED),
        ("openai:intfloat/multilingual-e5-large-instruct", "", INSTRUCTED),
        ("openai:text-embedding-3-small", "", ""),
    ],
)
def test_models_get_the_prefixes_that_they_want(open_memory, server, name, document, query):
    for _ in ("new", "reopened"):
        assert sent(open_memory(embeddings=name), server) == (document, query)


@pytest.mark.conformance
def test_a_store_built_without_prefixes_gets_them_only_by_a_reindex(open_memory, store, server):
    class Own(OpenAIEmbeddings):
        """A user's class may add its own prefixes, so it gets none, as no model once did."""

    own = Own(model="e5-small-v2", check_embedding_ctx_length=False)
    assert sent(open_memory(embeddings=own), server) == ("", "")
    memory = open_memory(embeddings="openai:e5-small-v2")
    assert sent(memory, server) == ("", "")
    assert Memory.reindex(store, "openai:e5-small-v2") == 2
    for opened in (memory, open_memory(embeddings=own)):
        assert sent(opened, server) == ("passage: ", "query: ")


class Lopsided(Embeddings):
    """The real embedder, changed so that any query is closer to a document than another is."""

    def embed_documents(self, texts):
        return [[*vector, 1] for vector in LocalEmbeddings().embed_documents(texts)]

    def embed_query(self, text):
        return [*LocalEmbeddings().embed_query(text), 3]


@pytest.mark.parametrize(
    "embeddings", [Lopsided(), pytest.param("huggingface:intfloat/e5-small-v2", marks=needs_torch)]
)
def test_the_floor_holds_for_other_embedders(open_memory, embeddings):
    ingest(memory := open_memory(embeddings=embeddings), EXAMPLE_CHAT, user_id="ana")
    assert noise.silent(memory, ["ana"], noise.MESSAGES["off_topic"]) >= 85
    assert noise.silent(memory, ["ana"], noise.MESSAGES["on_topic"]) <= 10
