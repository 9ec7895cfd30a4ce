"""Memory as a LangGraph `BaseStore`."""

import asyncio
import copy
import json
import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any, Literal

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
)

from memgraph.core import conditions, intake
from memgraph.core.errors import InputError
from memgraph.core.forgetting.phrases import strings
from memgraph.core.payloads import StoreItem
from memgraph.core.records import Record
from memgraph.core.settings import MAX_TEXT
from memgraph.langchain.owners import Owners
from memgraph.memory import Memory
from memgraph.recall.options import MOST_HITS

logger = logging.getLogger("memgraph")

LARGEST_ITEM = 1_000_000  # characters of a value's JSON

Namespace = tuple[str, ...]


class MemoryStore(BaseStore):
    """Keeps items as notes. A user's `recall` finds those that they own, and `forget` erases them.

    Args:
        memory: Where the items are kept.
        user_id: The owner of every item that `owner` gives to nobody else.
        owner: Where to find each item's owner. Either the start of a namespace, such as
            `("memories", "{user_id}")`, in which `"*"` stands for any label; or `"run"`, for the
            `user_id` in the run's context or config, who then sees only their own items. Items
            that were put without a namespace's rule move to their owners at the store's first use.
        ttl: LangGraph's settings for expiry.
        exact: Keep values as they are given, secrets and all. With `False` they are redacted, with
            a warning. The text that is searched and shown to a model is redacted either way.

    Raises:
        InputError: `owner` is neither "run" nor a namespace that has "{user_id}" once.

    Example:
        >>> store = MemoryStore(memory, owner=("memories", "{user_id}"))
        >>> store.put(("memories", "ana"), "diet", {"text": "Ana is vegetarian."})
        >>> files = MemoryStore(memory, user_id="ana")
        >>> files.put(("files",), "app.py", {"content": source})
    """

    supports_ttl = True

    def __init__(
        self,
        memory: Memory,
        *,
        user_id: str = "langgraph-store",
        owner: Sequence[str] | Literal["run"] | None = None,
        ttl: TTLConfig | None = None,
        exact: bool = True,
    ) -> None:
        self._memory = memory
        self._owners = Owners(memory, user_id, owner)
        self._handed_over = False
        self._exact = exact
        self.ttl_config = ttl

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, a batch's reads see none of its writes."""
        if not self._handed_over:
            self._owners.hand_over()
            self._handed_over = True
        ops = list(ops)
        results = [self._read(op) for op in ops]
        deleted: defaultdict[str, list[str]] = defaultdict(list)  # ids, by their owner
        for op in ops:
            if isinstance(op, PutOp):
                owner = self._owners.of(op.namespace)
                if op.value is None:
                    deleted[owner] += self._memory.items(user_id=owner).versions(
                        _key(op.namespace, op.key)
                    )
                else:
                    self._save(owner, op, dict(op.value))
        for owner, ids in deleted.items():  # together, since an erasure rewrites the store
            self._memory.items(user_id=owner).erase(ids)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            note = self._get(op.namespace, op.key)
            return Item(**self._open(note, op.refresh_ttl)) if note else None
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        return None  # a put has no result

    def _get(self, namespace: Namespace, name: str) -> Record | None:
        return self._memory.items(user_id=self._owners.of(namespace)).get(_key(namespace, name))

    def _notes(self, prefix: Namespace) -> list[Record]:
        """Every item whose namespace starts so."""
        tag = _tag(prefix)
        notes: list[Record] = []
        for owner in self._owners.under(prefix):
            owned = self._memory.items(user_id=owner).notes()
            notes += [note for note in owned if tag.items() <= note.metadata.items()]
        return notes

    def _save(self, owner: str, op: PutOp, given: dict[str, Any]) -> None:
        value = intake.json_object(given, "The item", LARGEST_ITEM)
        # Before its text is drawn from it: a field's name may be all that marks a secret.
        redacted = self._memory.items(user_id=owner).redacted(value)
        place = {"namespace": op.namespace, "name": op.key, "ttl": op.ttl}
        item = StoreItem()
        vars(item).update(intake.json_object(place, "The item's namespace or key", LARGEST_ITEM))
        item.value = value if self._exact else redacted
        if old := self._get(op.namespace, op.key):
            item.created = StoreItem(old).created or old.timestamp.isoformat()
        # A tag for each prefix, so that a search is narrowed to its namespace before ranking.
        tags: dict[str, Any] = {}
        for length in range(len(op.namespace) + 1):
            tags |= _tag(op.namespace[:length])
        note = self._memory.items(user_id=owner).put(
            _key(op.namespace, op.key),
            _indexed_text(redacted, op.index),
            vars(item),
            tags,
            None if op.ttl is None else timedelta(minutes=op.ttl),
        )
        if item.value != value:
            logger.warning(
                "MemoryStore redacted the value of note %s. With exact=True it would not.", note.id
            )
        if value != json.loads(json.dumps(given)):  # a tuple is as good as a list
            logger.warning(
                "MemoryStore replaced a lone surrogate in the value of note %s.", note.id
            )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        wanted = op.filter or {}
        try:
            conditions.check(wanted)
        except ValueError as error:
            raise InputError(f"{error}.", "filter") from None
        within = self._notes(op.namespace_prefix)
        notes = [note for note in within if conditions.meets(StoreItem(note).value, wanted)]

        scores: dict[str, float] = {}
        if op.query and notes and op.limit > 0:
            filtered_out = {note.id for note in within} - {note.id for note in notes}
            scores = self._scores(op.query, op, notes, filtered_out)
            # What the recall did not find has no score, and comes last.
            notes.sort(key=lambda note: -scores.get(note.id, -math.inf))
        return [
            SearchItem(**self._open(note, op.refresh_ttl), score=scores.get(note.id))
            for note in notes[op.offset : op.offset + op.limit]
        ]

    def _scores(
        self, query: str, op: SearchOp, notes: list[Record], filtered_out: set[str]
    ) -> dict[str, float]:
        """The score of each of the best notes, by its id."""
        first, *others = dict.fromkeys(note.user_id for note in notes)
        found = self._memory.recall(
            query,
            user_id=first,
            also=others,
            k=min(MOST_HITS, op.offset + op.limit),
            max_tokens=0,  # only the hits are wanted, and no context
            filter={"metadata": _tag(op.namespace_prefix)},
            exclude=list(filtered_out),
            min_relevance=0,
        )
        by_text = {hit.text: hit.score for hit in found.hits}  # recall returns copies once
        return {note.id: by_text[note.text] for note in notes if note.text in by_text}

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        every = {tuple(StoreItem(note).namespace) for note in self._notes(())}
        chosen = set()
        for namespace in every:
            if all(_meets(namespace, condition) for condition in op.match_conditions or ()):
                chosen.add(namespace[: op.max_depth])
        return sorted(chosen)[op.offset : op.offset + op.limit]

    def _open(self, note: Record, refresh: bool) -> dict[str, Any]:
        """The fields of the note's item. With `refresh`, its time to live starts again."""
        item = StoreItem(note)
        if refresh and item.ttl:
            self._memory.items(user_id=note.user_id).prolong(note, timedelta(minutes=item.ttl))
        return {
            "namespace": tuple(item.namespace),
            "key": item.name,
            "value": copy.deepcopy(item.value),
            "created_at": item.created or note.timestamp,
            "updated_at": note.timestamp,
        }


def _key(namespace: Namespace, key: str) -> str:
    return json.dumps([*namespace, key])


def _tag(prefix: Namespace) -> dict[str, Any]:
    """The metadata of every note whose namespace starts so."""
    return {f"namespace{len(prefix)}": list(prefix)}


def _indexed_text(value: dict[str, Any], paths: Sequence[str] | Literal[False] | None) -> str:
    """What a search can find: by default all of the value, and with `False` nothing."""
    if paths is None:
        texts = list(strings(value))
    else:
        texts = [text for path in paths or () for text in get_text_at_path(value, path)]
    return "\n".join(texts)[:MAX_TEXT]


def _meets(namespace: Namespace, condition: MatchCondition) -> bool:
    size = len(condition.path)
    if size > len(namespace):
        return False
    start = 0 if condition.match_type == "prefix" else len(namespace) - size
    pairs = zip(condition.path, namespace[start : start + size], strict=True)
    return all(wanted in ("*", label) for wanted, label in pairs)
