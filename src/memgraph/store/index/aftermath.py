"""What the user said just after a task. It is looked up, so it needs no write and no model."""

from functools import cached_property

import numpy as np

from memgraph.core.payloads import Case
from memgraph.core.records import Record, now
from memgraph.core.text.hashes import digest
from memgraph.store.index.timeline import MESSAGE
from memgraph.store.index.user_index import UserIndex
from memgraph.store.protocol import Numbers

NEXT_TURNS = 3  # of the user's, in which feedback is looked for
IN_A_SESSION = 3 * 24 * 3600  # seconds; Friday's report may be opened on Monday
OUTSIDE_ONE = 30 * 60  # where only time tells one conversation from the next


class Aftermath:
    """It holds for as long as the index is locked."""

    def __init__(self, index: UserIndex) -> None:
        self._index = index
        self._asked: dict[tuple[str | None, str | None], Numbers] = {}

    def of(self, case: Record) -> list[int]:
        """The first passage of each of the user's next messages."""
        asked, at = self._users_turns(case), self._index.timeline["at"]
        start = np.searchsorted(asked, self._end_of(case, asked), side="right")
        limit = IN_A_SESSION if case.session_id else OUTSIDE_ONE
        return [
            number
            for number in asked[start : start + NEXT_TURNS].tolist()
            if abs(at[number] - case.timestamp.timestamp()) <= limit
        ]

    def _end_of(self, case: Record, asked: Numbers) -> int:
        """Messages that came with no ids cannot be cited, and are found by the request's words."""
        line = self._index.timeline
        own = [id for id in case.sources if id in line.spans and id not in case.quotes]
        if own:
            return max(line.spans[id].start for id in own)
        same = asked[line["digest"][asked] == digest(Case(case).intent)]
        if len(same):
            return int(same[np.argmin(abs(line["at"][same] - case.timestamp.timestamp()))])
        return self._arrivals[Case(case).task]

    @cached_property
    def _arrivals(self) -> dict[str, int]:
        """Where the first version of each task's case stands."""
        known = reversed(self._index.memories.items())
        return {Case(own).task: number for number, own in known if own.kind == "case"}

    def _users_turns(self, case: Record) -> Numbers:
        """In the case's session and scope, less those that were withdrawn or have expired."""
        line, thread = self._index.timeline, (case.session_id, case.scope)
        if thread not in self._asked:
            mask = line.after({case.session_id: 0}) & line.filed_in(case.scope)
            mask &= (line["kind"] == MESSAGE) & (line["record"] == np.arange(line.size))
            mask &= line.said_by(["user"], slice(None)) & (line["ends"] > now().timestamp())
            self._asked[thread] = np.flatnonzero(mask)
        return self._asked[thread]
