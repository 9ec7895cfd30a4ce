"""What a LangGraph run can tell memory about its thread, beyond the messages that it sends."""

from memgraph.core.payloads import Message
from memgraph.core.records import Record, given_id
from memgraph.langchain import checkpoints, origins
from memgraph.langchain.origins import Words
from memgraph.langchain.talk import RELAYED


class RunWitness:
    def __init__(self) -> None:
        self._run = origins.current()

    def left_behind(self, stored: list[Record]) -> list[Record]:
        return [own for own in checkpoints.left_behind(stored) if not self._is_of_this_run(own)]

    def still_has(self, stored: Record) -> bool:
        """Only a person edits, and so between runs. What a node leaves out, it has trimmed."""
        began_with = self._run.history.messages if self._run else {}
        return given_id(stored) in began_with or self._is_of_this_run(stored)

    def credited(self, new: list[Record], earlier: list[Record]) -> list[Record]:
        """Words that an earlier run left in the state may be a node's, and no person's."""
        if not (run := self._run):
            return new
        requests = [own for own in new if own.role == "user"]
        relayed = {own.text for own in earlier if Message(own).via == RELAYED}
        by_agents = {
            own.id for own in requests if own.text in relayed and own.id not in run.history.messages
        }
        if older := [own for own in requests if not run.has_brought(own.text, own.id)]:
            outside, by_nodes = map(Words, checkpoints.writes())
            by_agents |= {
                own.id
                for own in older
                # A worker signs its report.
                if (own.name or by_nodes.has(own.text))
                and not (outside.has(own.text) or outside.quoted_in(own.text))
            }
        return [_as_an_agents(own) if own.id in by_agents else own for own in new]

    def _is_of_this_run(self, stored: Record) -> bool:
        return self._run is not None and stored.recorded_at >= self._run.began


def _as_an_agents(message: Record) -> Record:
    relayed = message.model_copy(update={"role": "assistant"}, deep=True)
    Message(relayed).via = RELAYED
    return relayed
