"""Models that run in this process, through fastembed and ONNX Runtime."""

import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.embeddings import Embeddings

if TYPE_CHECKING:
    from fastembed import TextEmbedding

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
RERANKER = "Xenova/ms-marco-MiniLM-L-6-v2"

# Read when those libraries are imported; a memory library should report to nobody.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

_loading = threading.Lock()


def models_folder() -> str:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return os.environ.get("MEMGRAPH_CACHE") or str(caches / "memgraph" / "models")


class LocalEmbeddings(Embeddings):
    """Any model that fastembed lists, or the default. It is downloaded on first use."""

    def __init__(self, model: str = DEFAULT) -> None:
        self.model = model
        self._folder = models_folder()

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # Texts of like length share a batch, which spares most of the padding.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        vectors = self._loaded(threads=None).passage_embed([texts[i] for i in order], batch_size=32)
        placed = dict(zip(order, vectors, strict=True))
        return [placed[i].tolist() for i in range(len(texts))]

    def embed_query(self, text: str) -> list[float]:
        # A session of its own: spare threads would spin on after so small a job, and slow the rest.
        (vector,) = self._loaded(threads=1).query_embed(text)
        return list(vector.tolist())

    def _loaded(self, threads: int | None) -> "TextEmbedding":
        with _loading:
            return _load(self.model, self._folder, threads)


@cache
def _load(model: str, folder: str, threads: int | None) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(listed["model"] != DEFAULT for listed in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=DEFAULT)
        TextEmbedding.add_custom_model(
            DEFAULT, PoolingType.MEAN, True, source, dim=384, model_file="onnx/model_quantized.onnx"
        )
    return TextEmbedding(model, cache_dir=folder, threads=threads)


def cross_encoder(model: str) -> Callable[[list[tuple[str, str]]], list[float]]:
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    encoder = TextCrossEncoder(model, cache_dir=models_folder())
    return lambda pairs: list(encoder.rerank_pairs(pairs))
