"""What the graphs that write are bound to: a tenant's store, and the model that reads for it."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

from memgraph.core import forks
from memgraph.core.kinds import Guards
from memgraph.models.chat import Chat, require
from memgraph.store.tenant import TenantStore
from memgraph.write.readers import probe

if TYPE_CHECKING:
    from memgraph.write.readers.careful import CarefulReader


@dataclass(frozen=True)
class Writer:
    store: TenantStore
    chat: Chat | None
    guards: Guards | Literal["auto"]

    def varied(self, guards: Guards | None, prompts: dict[str, str]) -> Self:
        chat = self.chat and self.chat.with_prompts(prompts)
        return replace(self, chat=chat, guards=guards or self.guards)

    def choice(self) -> probe.Choice:
        """The guards that apply, as far as that can be said without a call."""
        if self.chat is None:
            return probe.Choice(None, "")
        if self.guards != "auto":
            return probe.Choice(self.guards, "the `guards` setting says so")
        return probe.known_choice(self.chat, self.store.storage.properties)

    def choose(self) -> Guards:
        """The same, after the probe if the model has yet to take it."""
        if not self.choice().guards:
            probe.take(require(self.chat, "Reading talk"), self.store.storage.properties)
        return self.choice().guards or "strict"

    def reader(self, guards: Guards) -> "CarefulReader":
        with forks.delayed():  # imported only now: most processes only add and recall
            from memgraph.write.readers.careful import CarefulReader
            from memgraph.write.readers.plain import PlainReader

        reader = CarefulReader if guards == CarefulReader.guards else PlainReader
        return reader(require(self.chat, "Reading talk"), self.store.settings)
