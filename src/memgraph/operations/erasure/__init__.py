"""Works out everything that must go with what a user asks to forget, and erases it."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator

from memgraph.kinds import KINDS
from memgraph.records import ERASED, Record
from memgraph.results import Receipt
from memgraph.services import Services
from memgraph.storage.protocol import Erasure, Owner
from memgraph.text.passages import CLAUSE_END, PASSAGE, SENTENCE_END, around
from memgraph.text.similarity import find_quote, substantial, support
from memgraph.text.terms import fold

RETELLINGS = ("case", "skill", "episode", "scene", "summary")  # each may retell those before it


def forget(
    services: Services,
    owner: Owner,
    ids: Collection[str],
    session_id: str | None,
    matching: str | None,
    everything: bool,
    dry_run: bool,
) -> Receipt:
    receipts = []

    def planned(records: list[Record]) -> Erasure:
        plan = _Plan(records)
        for record in records:
            if everything or record.id in ids or plan.began_in(record, session_id):
                plan.select(record, named=record.id in ids)
        if matching and not everything:
            plan.match(matching)
        plan.follow()
        receipts.append(plan.receipt(dry_run))
        return plan.erasure(everything)

    if dry_run:
        planned(list(services.records(owner)))
    else:
        try:
            services.storage.erase(owner, planned)
        finally:
            services.searcher.evict(owner)
    return receipts[0]


class _Plan:
    def __init__(self, records: list[Record]) -> None:
        self.records = {record.id: record for record in records}
        self._removed: set[str] = set()
        self._kept: dict[str, Record] = {}  # changed copies

    def began_in(self, record: Record, session_id: str | None) -> bool:
        """What was derived there may rest on other sessions too, so `follow` decides on that."""
        derived = any(id in self.records for id in record.sources)
        return session_id is not None and record.session_id == session_id and not derived

    def select(self, record: Record, named: bool) -> None:
        """A memory that is named takes the words that stated it, and its other wordings, along."""
        if record.id in self._removed:
            return
        self._removed.add(record.id)
        if not named or record.is_source:
            return
        if record.kind in RETELLINGS:  # all of their sources stated them
            for source in filter(None, map(self.records.get, record.sources)):
                self.select(source, named=True)
        else:
            self._unsay(record)
        for other in self.records.values():
            for old, new in ((other, record), (record, other)):
                if old.superseded_by == new.id and old.reason in (
                    "duplicate",
                    "corrected",
                    "revised",
                ):
                    self.select(other, named=True)

    def match(self, phrase: str) -> None:
        """Messages lose the sentences that hold the phrase, and memories that state it go."""
        wanted = _plain(phrase)

        def holds(*values: object) -> bool:
            return any(wanted in _plain(text) for text in _strings(values))

        for record in self.records.values():
            relation = (record.predicate or "").replace("_", " ")
            labels = record.name, record.subject, relation, record.object, record.metadata
            for key in filter(holds, record.metadata):
                del self._copy(record).metadata[key]
            if record.kind in ("episode", "scene", "summary"):
                if holds(record.text, record.details, *labels):
                    self._copy(record).details["stale"] = True
            elif record.is_source and not holds(*labels) and holds(record.text):
                self._cut(record, [s for s in _sentences(record.text) if holds(s)])
                if holds(self._now(record).text):  # it runs across sentences
                    self._removed.add(record.id)
            elif holds(record.text, record.details, *labels):
                self.select(record, named=record.kind not in ("case", "skill"))

    def follow(self) -> None:
        """Whatever was made from erased words goes too, or is rebuilt from what remains."""
        live = [record for record in self.records.values() if not record.is_source]
        for record in live:
            if KINDS[record.kind].merge != "never":
                self._recite(record)
        for kind in RETELLINGS:
            for record in (r for r in live if r.kind == kind and r.id not in self._removed):
                if self._now(record).details.get("stale") or any(
                    map(self._lost_words, record.sources)
                ):
                    self._rebuild(record)
        for record in live:
            if record.superseded_by in self._removed or self._removed.intersection(
                record.conflicts_with
            ):
                copy = self._copy(record)
                copy.conflicts_with = [
                    id for id in record.conflicts_with if id not in self._removed
                ]
                copy.superseded_by = (
                    None if record.superseded_by in self._removed else record.superseded_by
                )

    def erasure(self, everything: bool) -> Erasure:
        kept = [record for id, record in self._kept.items() if id not in self._removed]
        return Erasure(
            removed=[self.records[id] for id in self.records if self._lost_words(id)],
            rewritten=[record for record in kept if self._lost_words(record.id)],
            updated=[record for record in kept if not self._lost_words(record.id)],
            everything=everything,
            follow_up="learn"
            if any(self.records[id].kind == "skill" for id in self._removed)
            else None,
        )

    def receipt(self, dry_run: bool) -> Receipt:
        rewritten = [id for id in self._kept if id not in self._removed and self._lost_words(id)]
        return Receipt(
            erased=Counter(
                record.kind for id, record in self.records.items() if id in self._removed
            ),
            rewritten=Counter(self.records[id].kind for id in rewritten),
            erased_ids=[id for id in self.records if id in self._removed],
            rewritten_ids=rewritten,
            dry_run=dry_run,
        )

    def _unsay(self, memory: Record) -> None:
        """Cut its words from its messages, and any echo of them from the same sessions."""
        sessions = {self.records[id].session_id for id in memory.quotes if id in self.records}
        claim = re.sub(r"(?i)^(the user|o usuário|a usuária)(['’]s)? ", "", memory.text)
        for message in self.records.values():
            if not message.is_source or message.session_id not in sessions:
                continue
            if quote := find_quote(memory.quotes.get(message.id, ""), self._now(message).text):
                self._cut(message, [around(quote, self._now(message).text, CLAUSE_END)])
            echoes = [s for s in _sentences(self._now(message).text) if support(claim, s) > 0.7]
            self._cut(message, echoes)

    def _cut(self, message: Record, pieces: list[str]) -> None:
        for piece in pieces:
            copy = self._copy(message)
            copy.text = copy.text.replace(piece, ERASED)
            if not substantial(copy.text):
                self._removed.add(message.id)

    def _recite(self, memory: Record) -> None:
        """A claim stays only on the sources that still say it."""
        touched = [id for id in memory.sources if self._lost_words(id)]
        if memory.id in self._removed or not touched:
            return
        copy = self._copy(memory)
        for id in touched:
            rest = "" if id in self._removed else self._now(self.records[id]).text
            if copy.quotes.get(id, ERASED + "\0") in rest:
                continue
            copy.quotes.pop(id, None)
            # Its quote was wide enough to take in the erased words, but it needs none of them.
            if rest and support(memory.text, rest) >= support(memory.text, self.records[id].text):
                copy.quotes[id] = max(_sentences(rest), key=lambda s: support(memory.text, s))
            else:
                copy.sources.remove(id)
        copy.details.pop("entities", None)
        left = [self.records[id] for id in copy.sources if id in self.records]
        copy.session_id = left[0].session_id if left else None
        for key, value in (pair for id in touched for pair in self.records[id].metadata.items()):
            if copy.metadata.get(key) == value and all(r.metadata.get(key) != value for r in left):
                copy.metadata.pop(key, None)
        if not copy.sources:
            self._removed.add(memory.id)

    def _rebuild(self, record: Record) -> None:
        """A summary may say it in other words, so it is made again from its parts."""
        sources = [id for id in record.sources if id in self.records and id not in self._removed]
        for source in map(self.records.__getitem__, sources):
            if source.archived_at:  # it was archived because this record stood for it
                self._copy(source).archived_at = None
        if record.kind == "episode":
            parts = [
                self._now(other)
                for other in self.records.values()
                if KINDS[other.kind].merge != "never"
                and other.id not in self._removed
                and not {*self._now(other).sources}.isdisjoint(sources)
            ]
        else:
            parts = (
                [self._now(self.records[id]) for id in sources] if record.kind == "scene" else []
            )
        if not parts or record.valid_until:
            self._removed.add(record.id)
            return
        copy = self._copy(record)
        copy.text = (
            " ".join(dict.fromkeys(part.text for part in parts))[: 2 * PASSAGE] + f" {ERASED}"
        )
        copy.sources, copy.metadata = sources, {}
        copy.quotes = {
            id: quote for part in parts for id, quote in part.quotes.items() if id in sources
        }
        copy.details = {"when": record.details["when"]} if "when" in record.details else {}

    def _lost_words(self, id: str) -> bool:
        return id in self._removed or (
            id in self._kept and self._kept[id].text != self.records[id].text
        )

    def _now(self, record: Record) -> Record:
        return self._kept.get(record.id, record)

    def _copy(self, record: Record) -> Record:
        if record.id not in self._kept:
            self._kept[record.id] = record.model_copy(deep=True)
        return self._kept[record.id]


def _plain(text: str) -> str:
    """Alike however it was typed, or escaped in a tool's JSON."""
    text = re.sub(r"(?:\\u[0-9a-fA-F]{4})+", lambda match: json.loads(f'"{match[0]}"'), text)
    return " ".join(fold(text).translate(str.maketrans("‘’“”", "''\"\"")).split())


def _sentences(text: str) -> list[str]:
    ends = [match.end() for match in SENTENCE_END.finditer(text)]
    pieces = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True))
    return list(filter(None, pieces))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _strings(item)
    elif value is not None:
        yield str(value)
