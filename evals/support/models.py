"""Chat models for evaluations: repeatable, and never paid for twice."""

import hashlib
import json
import threading
from pathlib import Path

from langchain.chat_models import init_chat_model
from langchain_core.caches import BaseCache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import message_to_dict, messages_from_dict
from langchain_core.outputs import ChatGeneration

RESULTS = Path("results")


class ReplyCache(BaseCache):
    """A file for each reply, so an interrupted run resumes where it stopped."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def lookup(self, prompt: str, llm_string: str) -> list[ChatGeneration] | None:
        if not (path := self._path(prompt, llm_string)).exists():
            return None
        return [ChatGeneration(message=m) for m in messages_from_dict(json.loads(path.read_text()))]

    def update(self, prompt: str, llm_string: str, return_val: list[ChatGeneration]) -> None:
        draft = self._folder / f"{threading.get_ident()}.part"
        draft.write_text(json.dumps([message_to_dict(reply.message) for reply in return_val]))
        draft.replace(self._path(prompt, llm_string))

    def clear(self, **_: object) -> None:
        for path in self._folder.iterdir():
            path.unlink()

    def _path(self, prompt: str, llm_string: str) -> Path:
        return self._folder / hashlib.sha256(f"{llm_string}\0{prompt}".encode()).hexdigest()


def chat_model(name: str, cache: Path, reply_tokens: int) -> BaseChatModel:
    # A folder for each model, since not every LangChain class puts its name in the cache key.
    folder = cache / hashlib.sha256(f"{name} {reply_tokens}".encode()).hexdigest()[:12]
    limit = {"num_predict" if name.startswith("ollama:") else "max_tokens": reply_tokens}
    return init_chat_model(name, temperature=0, cache=ReplyCache(folder), **limit)
