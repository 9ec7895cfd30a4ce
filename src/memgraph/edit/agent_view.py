"""One user's memory as an agent may reach it: within its scope, and without what is hidden."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from memgraph.core.errors import InputError, NotFoundError
from memgraph.core.forgetting.calls import Call
from memgraph.core.forgetting.phrases import Phrase
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record
from memgraph.core.results import Explanation, Receipt
from memgraph.core.text.passages import condense
from memgraph.edit import erasure
from memgraph.recall import explaining
from memgraph.store.user import UserStore

# A preview must be short enough to show to the user.
PREVIEWED = 20  # texts
PREVIEW_CHARS = 200  # of each


@dataclass(frozen=True)
class AgentView:
    user: UserStore
    scope: str | None
    has_model: bool

    def show(self, records: Iterable[Record]) -> list[Record]:
        with self.user.index() as index:
            shown = (index.veil.show(own) for own in records if own.reason != "withdrawn")
            return [record for record in shown if record and record.applies_in(self.scope)]

    def get(self, id: str) -> Record:
        if not (found := self.show(self.user.get([id]))):
            raise NotFoundError("There is no memory with that id. Search first.")
        return self.seen(found[0])

    def seen(self, record: Record) -> Record:
        """A record that a call has returned, less any quote from another scope."""
        (shown,) = self.show([record])
        sources = self.show(self.user.get(shown.quotes))
        quotes = {source.id: shown.quotes[source.id] for source in sources}
        # An item of a store is kept exactly, and only its text has been redacted.
        exact = {"details": shown.details, "metadata": shown.metadata}
        redacted = self.user.screen.of_user(exact, self.user.id) if StoreItem(shown).key else {}
        return shown.model_copy(deep=True, update={"quotes": quotes, **redacted})

    def explain(self, id: str) -> Explanation:
        self.get(id)
        told = explaining.explain(
            self.user, id, self.has_model, lambda found: list(map(self.seen, self.show(found)))
        )
        if self.user.has_open_requests():
            for refusal in told.refused:  # it may retell any message that was read with this one
                refusal.text = None
        return told

    def forget(self, call: Call, *, dry_run: bool, confirmed: bool) -> Receipt:
        """A model cannot foresee what goes with a memory, so it is shown that first."""
        named = self.user.get(call.ids)
        everywhere = [record.id for record in named if record.scope is None]
        call = replace(call, scope=self.scope, unscoped_ids=everywhere)
        seen: dict[str, Record] = {}

        def approve(plan: erasure.Plan) -> None:
            if not (plan.draft.removed or plan.draft.changed):
                raise NotFoundError(
                    "There is no memory with any of those ids or words. Search first."
                )
            seen.update((record.id, record) for record in self.show(plan.draft.links))
            if not (dry_run or confirmed) and (others := self._beyond(plan)):
                raise InputError(
                    f"Nothing was erased yet, since these would go too:\n{_listed(others, seen)}\n"
                    "If the user wants that, call again with confirm=true. If not, name less."
                )

        receipt = erasure.forget(self.user, call, dry_run, approve)
        receipt.may_still_tell = [id for id in receipt.may_still_tell if id in seen]
        # Words are previewed only where the agent could have read them anyway.
        receipt.texts = {
            id: text for id, text in receipt.texts.items() if id in seen and text in seen[id].text
        } | {id: seen[id].text for id in receipt.erased_ids if dry_run and id in seen}
        return receipt

    def _beyond(self, plan: erasure.Plan) -> list[Record]:
        """What the agent has not asked for in so many words, and the user may want to keep."""
        draft, phrase = plan.draft, Phrase(plan.call.matching or "")

        def is_unasked(record: Record) -> bool:
            if self.scope not in (None, record.scope):
                return True
            if record.id in plan.call.ids or phrase.is_in(record.text) or record.valid_until:
                return False
            kind = KINDS[record.kind]
            return kind.is_statement or (kind.verbatim and record.id in plan.selection.records)

        losing = draft.outcome.removed | draft.outcome.cuts.keys()
        return [record for record in draft.links if record.id in losing and is_unasked(record)]


def _listed(records: list[Record], seen: dict[str, Record]) -> str:
    shown = [seen[record.id] for record in records if record.id in seen][:PREVIEWED]
    lines = [f"- ({own.kind}) {condense(own.text, PREVIEW_CHARS)}" for own in shown]
    if more := len(records) - len(shown):
        lines.append(f"- {more} more, not shown here")
    return "\n".join(lines)
