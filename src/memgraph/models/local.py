"""Models that run in this process, through fastembed and ONNX Runtime."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from filelock import FileLock

from memgraph.core import forks

if TYPE_CHECKING:
    from fastembed import TextEmbedding
    from fastembed.rerank.cross_encoder import TextCrossEncoder

T = TypeVar("T")

DEFAULT = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_BUILT = "multilingual-MiniLM-L12-v2-int8"  # its folder and its name, once it is converted
RERANKER = "Xenova/ms-marco-MiniLM-L-6-v2"
BATCH = 32  # texts in one run of the model

# Read when those libraries are imported; a memory library should report to nobody.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class _Sessions:
    """The models that this process has loaded, which every `Memory` shares."""

    def __init__(self) -> None:
        self._lock = forks.Lock()
        self._loaded: dict[tuple[str, str, int | None], Any] = {}
        forks.prepare_with(self, _Sessions._drop_threaded)

    @contextmanager
    def use(
        self,
        load: Callable[[str, str, int | None], T],
        model: str,
        folder: str,
        threads: int | None,
    ) -> Iterator[T]:
        key = model, folder, threads
        with forks.delayed():
            if key not in self._loaded:  # one that is loaded never waits for one that is loading
                with self._lock:
                    if key not in self._loaded:
                        self._loaded[key] = load(*key)
            yield self._loaded[key]

    def _drop_threaded(self) -> None:
        """A child would wait for ever for a session's threads, which a fork does not copy."""
        self._loaded = {key: model for key, model in self._loaded.items() if key[-1] == 1}


_sessions = _Sessions()


def models_folder() -> str:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return os.environ.get("MEMGRAPH_CACHE") or str(caches / "memgraph" / "models")


class LocalEmbeddings:
    """Any model that fastembed lists, or the default. It is downloaded on first use.

    It has the methods of LangChain's `Embeddings` and not the base class, which is slow to import.
    """

    def __init__(self, model: str = DEFAULT) -> None:
        self.model = model
        self._folder = models_folder()

    def _session(self, threads: int | None) -> AbstractContextManager["TextEmbedding"]:
        model = _multilingual(Path(self._folder)) if self.model == MULTILINGUAL else self.model
        return _sessions.use(_load_embedder, model, self._folder, threads)

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        # Texts of like length share a batch, which spares most of the padding.
        order = sorted(range(len(texts)), key=lambda i: len(texts[i]))
        # A few texts share the queries' session, so a short program loads the model only once.
        threads = 1 if len(texts) <= BATCH else None
        with self._session(threads) as model:
            vectors = model.passage_embed([texts[i] for i in order], batch_size=BATCH)
            placed = dict(zip(order, vectors, strict=True))
        return [placed[i].tolist() for i in range(len(texts))]

    def embed_query(self, text: str) -> list[float]:
        # A session of its own: spare threads would spin on after so small a job, and slow the rest.
        with self._session(threads=1) as model:
            (vector,) = model.query_embed(text)
        return list(vector.tolist())


def _multilingual(folder: Path) -> str:
    """The name under which it runs. The first time, its makers' weights are fetched and shrunk."""
    if (built := folder / _BUILT).exists():
        return _BUILT
    if any(folder.glob("*paraphrase-multilingual-MiniLM-L12-v2-onnx*/**/*.onnx")):
        return MULTILINGUAL  # fastembed's build of it, which an older release downloaded
    from huggingface_hub import snapshot_download

    from memgraph.models import conversion

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / f"{_BUILT}.lock"):
        if not built.exists():
            source, draft = folder / f"{_BUILT}.source", folder / f"{_BUILT}.part"
            files = [conversion.WEIGHTS_FILE, *conversion.TEXT_FILES]
            snapshot_download(MULTILINGUAL, local_dir=source, allow_patterns=files)
            draft.mkdir(exist_ok=True)
            conversion.convert(source, draft)
            draft.rename(built)  # so that it appears whole or not at all
            shutil.rmtree(source)
    return _BUILT


def _load_embedder(model: str, folder: str, threads: int | None) -> "TextEmbedding":
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    if all(listed["model"] != DEFAULT for listed in TextEmbedding.list_supported_models()):
        source = ModelSource(hf=DEFAULT)
        TextEmbedding.add_custom_model(
            DEFAULT, PoolingType.MEAN, True, source, dim=384, model_file="onnx/model_quantized.onnx"
        )
        source = ModelSource(hf=MULTILINGUAL)
        TextEmbedding.add_custom_model(
            _BUILT, PoolingType.MEAN, True, source, dim=384, model_file="model.onnx"
        )
    path = str(Path(folder, _BUILT)) if model == _BUILT else None
    return TextEmbedding(model, cache_dir=folder, threads=threads, specific_model_path=path)


def _load_cross_encoder(model: str, folder: str, threads: int | None) -> "TextCrossEncoder":
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    return TextCrossEncoder(model, cache_dir=folder, threads=threads)


def cross_encoder(model: str) -> Callable[[list[tuple[str, str]]], list[float]]:
    folder = models_folder()

    def score(pairs: list[tuple[str, str]]) -> list[float]:
        with _sessions.use(_load_cross_encoder, model, folder, threads=None) as encoder:
            return list(encoder.rerank_pairs(pairs))

    return score
