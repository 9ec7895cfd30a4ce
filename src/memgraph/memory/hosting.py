"""The parts on which adapters are built: for an agent's tools, a store, files and a server."""

from memgraph.core import intake
from memgraph.edit.agent_view import AgentView
from memgraph.edit.folder_sync import FolderSync
from memgraph.edit.keyed_notes import KeyedNotes
from memgraph.edit.transfer import Transfer
from memgraph.memory.base import Base
from memgraph.memory.conversation import Conversation
from memgraph.memory.views import Views


class Hosting(Base):
    def for_agent(self, *, user_id: str, scope: str | None = None) -> AgentView:
        """Reach one user's memory as an agent may.

        Args:
            user_id: Whose memory.
            scope: The agent's project.

        Returns:
            A view without the other scopes, and without what the user asked to be forgotten.
        """
        return AgentView(self._store.user(user_id), self._scope(scope), self._chat is not None)

    def conversation(
        self, *, user_id: str, session_id: str | None = None, scope: str | None = None
    ) -> Conversation:
        """Follow one thread, as the middleware does.

        Args:
            user_id: Whose memory.
            session_id: The thread's id.
            scope: The project that it belongs to.

        Returns:
            The thread, to store what it `hear`s, and to put together each `turn`.
        """
        user, session_id = (
            self._store.user(user_id),
            intake.optional_identifier(session_id, "session_id"),
        )
        return Conversation(user, self._recaller, self._progress, session_id, self._scope(scope))

    def items(self, *, user_id: str) -> KeyedNotes:
        """Reach a user's notes by exact keys, as `MemoryStore` does.

        Args:
            user_id: Whose notes.

        Returns:
            Those notes, to put, get and erase.
        """
        return KeyedNotes(self._store.user(user_id))

    def folder(self, name: str, *, user_id: str, scope: str | None = None) -> FolderSync:
        """Reach the notes of one synced folder, as `formats.sync` does.

        Args:
            name: The name that the folder is known by.
            user_id: Whose notes.
            scope: The project that they belong to.

        Returns:
            Those notes, to keep in step with the files.
        """
        return FolderSync(self._store.user(user_id), name, self._scope(scope))

    def transfer(self, *, new: bool = False) -> Transfer:
        """Move whole records in and out, as the readers and writers of `formats` do.

        Args:
            new: They are new input, which no store has screened or held to its limits before.

        Returns:
            The way in and out for this tenant.
        """
        screen = self._store.screen
        return Transfer(self._store, screen.records if new else screen.stored)

    @property
    def views(self) -> Views:
        """What the hub's pages show."""
        return Views(self._store, self._chat is not None)

    def serve_all_tenants(self) -> None:
        """Run the queued work of every tenant that the store has or will have."""
        self._worker.serve(None)
