"""One user's passages as columns of numbers, linked as the conversation ran."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memgraph.core.kinds import KINDS
from memgraph.core.records import Filter, now
from memgraph.core.text.cues import Cue
from memgraph.store.protocol import Entry, Numbers

PAUSE_SECONDS = 3 * 3600  # a longer silence starts a new sitting

KIND_CODES = {kind: code for code, kind in enumerate(KINDS)}
MESSAGE = KIND_CODES["message"]

Mask = NDArray[np.bool_]
Speaker = tuple[str | None, str | None]  # role and name

_COLUMNS = {
    "at": np.float64,
    "ends": np.float64,
    "archived": np.bool_,
    "half_life": np.float32,
    "day": np.int32,
    "kind": np.int16,
    "speaker": np.int32,
    "labels": np.int32,  # one code for each combination of session, agent and metadata
    "chars": np.int32,
    "terms": np.int32,
    "cues": np.int8,
    "digest": np.int64,
    "scope": np.int32,
    "record": np.int32,  # the first passage of its record
    "sitting": np.int32,  # the first passage of its sitting
    "position": np.int32,  # how many passages of the sitting came before it
    "before": np.int32,
    "prompt": np.int32,  # what another speaker said last
    "after": np.int32,
    "unarchived": np.bool_,  # what stood for it in the archive is hidden
    "once_true": np.bool_,  # a memory that holds, or held for a time
    "assisted": np.bool_,  # for a sitting's first passage: an assistant takes part
}


class Timeline:
    """Indexed by passage number. Row 0 is nobody: it is never visible, and links end there."""

    def __init__(self) -> None:
        self.size = 1
        self.count = 0  # of passages; an erased one leaves an empty row
        self.speakers: dict[Speaker, int] = {(None, None): 0}
        self.spans: dict[str, range] = {}  # a record's passages, by its id
        self._labels: dict[tuple[str | None, str | None, str], int] = {(None, None, "{}"): 0}
        self._kinds = dict(KIND_CODES)  # an application's own join as they come
        self.scopes: dict[str | None, int] = {None: 0}  # a code for each
        # The latest passage of each session, within each scope.
        self._last: dict[tuple[str | None, str | None], int] = {}
        self._columns: dict[str, NDArray[Any]] = {
            name: np.zeros(1, dtype) for name, dtype in _COLUMNS.items()
        }

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column][: self.size]

    def extend(self, entries: Sequence[Entry]) -> None:
        """Take in new passages, and changes to known ones, in order of number."""
        known = self.size
        self._grow(entries[-1].number + 1)
        own = np.array([entry.number for entry in entries])
        rows = map(self._describe, entries)
        for name, values in zip(_COLUMNS, zip(*rows, strict=True), strict=False):
            self[name][own] = values
        for entry in entries:
            if entry.number >= known:
                self.count += 1
                self._link(entry)
                if entry.role == "assistant":
                    self["assisted"][self["sitting"][entry.number]] = True

    def visible(self, as_of: datetime | None, where: Filter, ended: bool = False) -> Mask:
        """What passes the filter and held at that time; with `ended`, whatever ever held."""
        mask: Mask = self["ends"] > (self["at"] if ended else (as_of or now()).timestamp())
        mask &= self["chars"] > 0
        if not where.include_archived:
            mask &= ~self["archived"] | self["unarchived"]
        for latest in filter(None, (as_of, where.until)):
            mask &= self["at"] <= latest.timestamp()
        if where.since:
            mask &= self["at"] >= where.since.timestamp()
        if where.session_id is not None or where.agent_id is not None or where.metadata:
            covered = [
                where.covers(session_id, agent_id, json.loads(metadata) if where.metadata else {})
                for session_id, agent_id, metadata in self._labels
            ]
            mask &= np.array(covered)[self["labels"]]
        if where.role is not None:
            covered = [where.covers_role(role) for role, _ in self.speakers]
            mask &= np.array(covered)[self["speaker"]]
        return mask

    def after(self, cursors: Mapping[str | None, int]) -> Mask:
        """The passages of those sessions that come after each one's number."""
        by_label = [cursors.get(session_id, self.size) for session_id, _, _ in self._labels]
        mask: Mask = np.arange(self.size) > np.array(by_label)[self["labels"]]
        return mask

    def of_kinds(self, kinds: Collection[str]) -> Mask:
        return np.isin(self["kind"], [self._kinds[kind] for kind in kinds if kind in self._kinds])

    def of_records(self, ids: Iterable[str]) -> Mask:
        mask = np.zeros(self.size, bool)
        for span in filter(None, map(self.spans.get, ids)):
            mask[span.start : span.stop] = True
        return mask

    def said_by(self, roles: Collection[str], rows: Numbers | slice) -> Mask:
        said: Mask = np.array([role in roles for role, _ in self.speakers])[self["speaker"][rows]]
        return said

    def lasting(self, rows: Numbers | slice, cues: Numbers | None = None) -> Mask:
        """What tells of a taste, a habit or a constraint. `cues` are those of single sentences."""
        cued = (self["cues"][rows] if cues is None else cues) & Cue.LASTING.value > 0
        own = cued & self.said_by(["user"], rows)
        return np.where(self["kind"][rows] == MESSAGE, own, np.isinf(self["half_life"][rows]))

    def filed_in(self, scope: str | None) -> Mask:
        """What has that very scope, or with `None` has none."""
        mask: Mask = self["scope"] == self.scopes.get(scope, -1)
        return mask

    def applying_in(self, scope: str | None) -> Mask:
        """`Record.applies_in`, for every passage."""
        if scope is None:
            return np.ones(self.size, bool)
        return self.filed_in(scope) | self.filed_in(None)

    def _describe(self, entry: Entry) -> tuple[float, ...]:
        """Its values for the first of `_COLUMNS`. `_link` fills in the rest."""
        labels = (entry.session_id, entry.agent_id, entry.metadata)
        return (
            entry.at,
            np.inf if entry.ends is None else entry.ends,
            entry.archived,
            KINDS[entry.kind].half_life,
            entry.day,
            self._kinds.setdefault(entry.kind, len(self._kinds)),
            self.speakers.setdefault((entry.role, entry.name), len(self.speakers)),
            self._labels.setdefault(labels, len(self._labels)),
            entry.chars,
            entry.terms,
            entry.cues,
            entry.digest,
            self.scopes.setdefault(entry.scope, len(self.scopes)),
        )

    def _link(self, entry: Entry) -> None:
        column, number = self._columns, entry.number
        first = self.spans[entry.record_id].start if entry.record_id in self.spans else number
        self.spans[entry.record_id] = range(first, number + 1)
        column["record"][number] = first
        if entry.kind == "message":
            thread = entry.session_id, entry.scope
            before, self._last[thread] = self._last.get(thread, 0), number
        else:
            before = number - 1 if number > first else 0
        if not before or abs(entry.at - column["at"][before]) > PAUSE_SECONDS:
            column["sitting"][number] = number
            return
        column["before"][number], column["after"][before] = before, number
        column["sitting"][number] = column["sitting"][before]
        column["position"][number] = column["position"][before] + 1
        same_speaker = column["speaker"][before] == column["speaker"][number]
        column["prompt"][number] = column["prompt"][before] if same_speaker else before

    def _grow(self, size: int) -> None:
        self.size = max(self.size, size)
        if (room := len(self._columns["at"])) < self.size:
            extra = max(self.size - room, room // 2)
            self._columns = {name: np.pad(old, (0, extra)) for name, old in self._columns.items()}
