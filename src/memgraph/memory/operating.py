"""The calls that run the queue, and look after the store as a whole."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memgraph.core import files, intake
from memgraph.core.errors import MemgraphError, NotFoundError
from memgraph.core.results import Report, Status
from memgraph.core.settings import Settings
from memgraph.memory.base import Base, in_thread
from memgraph.models.chat import apart, require
from memgraph.models.embedder import Embedder
from memgraph.models.reranker import Reranker
from memgraph.store import open_storage
from memgraph.store.index.vectorizer import Vectorizer
from memgraph.store.keyring import Keys
from memgraph.store.protocol import Stretch
from memgraph.write import languages, reextraction

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings


class Operating(Base):
    def flush(
        self, *, user_id: str | None = None, progress: Report | None = None, dry_run: bool = False
    ) -> Status:
        """Run the queued work now, failed jobs included, and wait for it.

        Talk is normally read once its conversation has paused. This reads it at once.

        Args:
            user_id: Only this user's work. By default, that of every user of the tenant.
            progress: Called with how much is done, and of how much.
            dry_run: Call no chat model, and give in `estimate` what the queued talk would cost.

        Returns:
            What remains queued. A job that fails raises nothing here, so look at `failed`.

        Example:
            >>> status = memory.flush()
            >>> assert not status.failed, status.reasons
        """
        tenant, user = self._store.tenant, self._user_id(user_id)
        if dry_run:
            return self._estimated(user, self._store.storage.jobs.unread(tenant, user))
        # A model that has failed is left alone for a while, but this caller wants it tried now.
        self._store.vectorizer.embedder.retry_now()
        if self._chat:
            self._chat.rest.end()
        if self._store.vectorizer.may_move():
            languages.survey(self._users(user))
        self._worker.flush(tenant, user, progress)
        return self.status(user_id=user)

    def reextract(
        self,
        *,
        user_id: str,
        session_id: str | None = None,
        dry_run: bool = False,
        progress: Report | None = None,
    ) -> Status:
        """Read stored talk again, with today's model and prompts.

        The new memories take the place of those that the same messages gave before, which stay as
        history. What the user has corrected, reopened, pinned or erased stays as they left it.

        Args:
            user_id: Whose talk.
            session_id: Only this session. By default, all of them, oldest first.
            dry_run: Change nothing, and give in `estimate` what it would cost.
            progress: Called with how much is done, and of how much.

        Returns:
            What remains queued. After a failure or an interruption, `flush` goes on from there.

        Raises:
            ModelError: There is no chat model.
            NotFoundError: The user has no messages there.
            MemgraphError: The tenant's talk is read with a schema that this process lacks.
        """
        user = self._store.user(user_id)
        session_id = intake.optional_identifier(session_id, "session_id")
        stored = reextraction.stretches(user, session_id)
        if not stored:
            where = f" in the session {session_id!r}" if session_id else ""
            raise NotFoundError(f"This user has no messages{where}.", "session_id")
        if dry_run:
            return self._estimated(user_id, stored)
        require(self._chat, "reextract")
        if lack := self._store.catalogue.lack():
            raise lack
        reextraction.queue(user, session_id)
        return self.flush(user_id=user_id, progress=progress)

    def status(self, *, user_id: str | None = None) -> Status:
        """Say what is queued, what has failed and why, and which guards apply. No model is called.

        Args:
            user_id: Only this user's work. By default, that of every user of the tenant.

        Returns:
            The counts of jobs with their reasons, what finished work has cost, and any warnings.
        """
        tenant, user = self._store.tenant, self._user_id(user_id)
        status = self._worker.status(tenant, user)
        status.guards, status.guards_reason = self._writer.choice()
        status.awaiting_erasure = self._store.storage.records.open_requests(tenant, user)
        status.warnings = languages.warnings(self._store)
        status.warnings += self._chat.warnings if self._chat else []
        return status

    def _estimated(self, user_id: str | None, unread: Sequence[Stretch]) -> Status:
        status = self.status(user_id=user_id)
        status.estimate = reextraction.estimate(self._store, unread)
        return status

    def check(self) -> dict[str, str | None]:
        """Try the store and each model, with a small real request.

        Returns:
            For "store", "embeddings" and, if they are set, "reranker" and "model": `None` if it
            works, or else what is wrong. A part that fails raises nothing.
        """
        embedder, reranker, chat = self._store.vectorizer.embedder, self._reranker, self._chat
        embedder.retry_now()
        faults = {
            "store": _fault(self._store.storage.check),
            "embeddings": _fault(lambda: embedder.query("ready?")),
        }
        if isinstance(reranker, Reranker):
            faults["reranker"] = _fault(lambda: reranker.score("ready?", ["yes"]))
        if chat:
            faults["model"] = apart(_fault, chat.check) or apart(_fault, self._writer.choose)
        return faults

    @staticmethod
    def reindex(
        store: str | os.PathLike[str],
        embeddings: "Embeddings | str",
        *,
        progress: Report | None = None,
    ) -> int:
        """Move a whole store, with every tenant, to another embedding model.

        The old vectors serve until the new ones are complete, and an interrupted run resumes.

        Args:
            store: The store's path or URL.
            embeddings: The new embedder, as `Memory` takes it.
            progress: Called with how much is done, and of how much.

        Returns:
            How many passages were embedded.

        Raises:
            ModelError: The new embedder failed.

        Example:
            >>> Memory.reindex("memory.db", "multilingual")
        """
        embedder = Embedder(embeddings, Settings().timeout)
        storage = open_storage(store)
        try:
            return Vectorizer(storage, embedder).reindex(progress)
        finally:
            storage.close()

    def backup(self, target: str | os.PathLike[str]) -> None:
        """Copy the whole store, with every tenant, to a new file. Others may go on writing.

        Args:
            target: The file to create. It appears whole or not at all.

        Raises:
            InputError: The file exists or cannot be written, or the store is in PostgreSQL.
        """
        with files.creating(Path(target)) as draft:
            self._store.storage.backup(draft)

    @property
    def keys(self) -> Keys:
        """This tenant's keys to the server, with the calls `create`, `list` and `revoke`."""
        return Keys(self._store.storage.keys, self._store.tenant)

    aflush = in_thread(flush)
    areextract = in_thread(reextract)
    astatus = in_thread(status)
    acheck = in_thread(check)
    areindex = staticmethod(in_thread(reindex))
    abackup = in_thread(backup)


def _fault(attempt: Callable[[], object]) -> str | None:
    try:
        attempt()
    except MemgraphError as error:
        return str(error)
    return None
