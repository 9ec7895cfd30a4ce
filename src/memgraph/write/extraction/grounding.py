"""Makes records of what the messages support, credited to whoever really said it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel

from memgraph.core import commitments, fields, payloads
from memgraph.core.kinds import KINDS
from memgraph.core.language import ANY, fold, words
from memgraph.core.payloads import NamedEntity, Statement
from memgraph.core.records import Record
from memgraph.core.schemas import Schema, key_fields
from memgraph.core.text.dates import Period
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import find_quote, overlap, support
from memgraph.models.numbering import by_number
from memgraph.models.replies import Evidence
from memgraph.store.index.entities import USER, entity_key
from memgraph.write.extraction import filling, scoping, tasks, timing
from memgraph.write.guards import structural
from memgraph.write.guards.lexical.items import Talk
from memgraph.write.guards.structural import FAITHFUL, LONGEST_MEMORY, Backing, UnsupportedError
from memgraph.write.proposals.pairs import Link, Review, predicate_key
from memgraph.write.proposals.replies import (
    Advice,
    Entity,
    Entry,
    Episode,
    Extraction,
    Forget,
    Item,
)
from memgraph.write.proposals.turns import Turn, shared_metadata
from memgraph.write.proposals.versions import Versions

CONFIDENCE = 0.9  # when the model states none
CLAIM_CONFIDENCE = 0.5  # at most, for what does not rest on the user's own word
LONGEST_PLOT = 3 * LONGEST_MEMORY  # an episode tells of a whole segment
LONGEST_TAG = 80  # characters of a name, a title, a place or the like
MOST_PHRASES = 10  # in one request to forget


class Refused(BaseModel):
    """An item that the guards turned away, as `explain` will show it."""

    message: str  # the id of the one that it cites
    text: str
    reason: str


class Triple(NamedTuple):
    subject: str | None = None
    predicate: str | None = None
    object: str | None = None


@dataclass
class Grounding:
    """One reply, held against the messages and the memories that the model was shown.

    `take` fills `memories`, `review` and `refused`. Each `_take_` method handles one part of the
    reply, and raises `UnsupportedError` to refuse that part alone.
    """

    user_id: str
    earlier: list[Turn]  # shown as context; nothing may rest on them
    messages: list[Turn]
    known: list[Record]
    settled: list[Record]  # made from these messages before, and put right by the user
    schemas: Mapping[str, Schema]  # by kind
    versions: Versions  # what is stored of those kinds; only a working copy is changed
    memories: list[Record] = field(default_factory=list)
    review: Review = field(default_factory=Review)
    refused: list[Refused] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._talk = Talk(self.earlier + self.messages)
        self.review.shown = [record.id for record in self.known]

    def take(self, reply: Extraction) -> None:
        entities = [self._entity(own) for own in reply.entities or () if self._was_said(own.name)]
        for item in reply.memories:
            with self._refusing(item.text, item.evidence):
                self._take_item(item, entities)
        for kind, schema in self.schemas.items():
            for entry in reply.entries_of(kind):
                with self._refusing(f"{kind}: {entry.fields}", entry.evidence):
                    self._take_entry(kind, schema, entry)
        for request in reply.forget or ():
            with self._refusing("A request to forget", request.evidence):
                self._take_request(request)
        for advice in reply.advice or ():
            with self._refusing(advice.text, [Evidence(n=advice.n, quote="")]):
                self._take_advice(advice)
        if reply.episode and not self.messages[0].document:  # an edit would outdate it
            with self._refusing(reply.episode.plot, []):
                self._take_episode(reply.episode, entities)
        self._expire_with_the_messages()

    @contextmanager
    def _refusing(self, text: str, evidence: list[Evidence]) -> Iterator[None]:
        try:
            yield
        except UnsupportedError as error:
            cited = by_number(self.messages, evidence[0].n) if evidence else None
            message = cited or self.messages[0]
            self.refused.append(
                Refused(message=message.id, text=text[:LONGEST_MEMORY], reason=str(error))
            )

    def _expire_with_the_messages(self) -> None:
        """No memory outlives a message behind it, except a request to forget."""
        expiries = {turn.id: turn.expires_at for turn in self.messages}
        for memory in self.memories:
            if memory.kind != "forget_request":
                limits = [memory.expires_at, *(expiries.get(id) for id in memory.sources)]
                memory.expires_at = min(filter(None, limits), default=None)

    # ---- Statements

    def _take_item(self, item: Item, entities: list[NamedEntity]) -> None:
        text = one_line(item.text)
        promises = tasks.tells_of_a_promise(item, self.known)
        backing = structural.back(item, text, self.messages, self.user_id, promises)
        self._check_item(text, backing)

        turn = backing.main.turn
        triple = self._triple(item, text, turn)
        text, period = self._dated(item, text, backing)
        kind = self._kind(item, triple, period, turn)
        memory = Record(
            kind=kind,
            text=text,
            category=(item.category or "knowledge") if kind == "fact" else None,
            confidence=_confidence(item, backing),
            claimed_by=backing.claimed_by,
            pinned=self._must_not_be_missed(item, text) and not backing.claimed_by,
            **self._credit(backing),
            **triple._asdict(),
            **timing.times(kind, period, turn.timestamp, item.repeats),
        )
        wording = fold(f"{text} {backing.main.words}")
        if named := [entity for entity in entities if fold(entity["name"]) in wording]:
            Statement(memory).entities = named
        if debtor := tasks.owed_by(item, text):
            Statement(memory).owed_by = debtor
        if item.importance:
            Statement(memory).importance = item.importance
        if memory.scope and scoping.stays_with_the_person(memory, item, self.known):
            memory.scope = None
        self.memories.append(memory)
        if item.was_compared:
            self._link(item, memory, backing)

    def _check_item(self, text: str, backing: Backing) -> None:
        self._check_not_settled(backing)

    def _must_not_be_missed(self, item: Item, text: str) -> bool:
        return bool(item.pinned)

    def _triple(self, item: Item, text: str, turn: Turn) -> Triple:
        if not (item.triple and all(words(part) for part in item.triple)):
            return Triple()
        subject, predicate, value = (one_line(part)[:LONGEST_TAG] for part in item.triple)
        predicate = predicate_key(predicate)
        if entity_key(subject) == USER and turn.role == "user":
            subject = turn.name or USER
        return Triple(subject, predicate, value)

    def _dated(self, item: Item, text: str, backing: Backing) -> tuple[str, Period | None]:
        """Its text and its days: the model's if it has worked them out, or else code's."""
        today = backing.main.turn.timestamp.date()
        if item.was_dated:
            return text, timing.from_days(item.days, today)
        if not (found := timing.from_words(item, backing.main)):
            return text, None
        period, phrase = found
        return timing.with_the_date(text, period, phrase, today), period

    def _kind(self, item: Item, triple: Triple, period: Period | None, turn: Turn) -> str:
        if period and period.last >= turn.timestamp.date() and tasks.moves_a_task(item, self.known):
            return "task"
        return timing.settled_kind(item, period, turn.timestamp.date())

    def _link(self, item: Item, memory: Record, backing: Backing) -> None:
        """Note what the model said that the memory does to those that it was shown."""
        self.review.compared.append(memory.id)
        for change in item.changes or ():
            old = by_number(self.known, change.id)
            if not (old and (how := tasks.bearing(change.how, memory, old))):
                continue
            link = Link(new=memory.id, old=old.id, how=how)
            if link.how == "refines" and not self._may_refine(memory, backing, old):
                continue
            if link.how != "repeats" and not structural.may_close(backing, old):
                link.how = "doubts"
            link.still_true = self._remainder(change.still_true, old)
            self.review.links.append(link)

    def _may_refine(self, memory: Record, backing: Backing, old: Record) -> bool:
        """If not, both stand: a detail is no conflict."""
        is_its_like = (memory.kind, memory.scope) == (old.kind, old.scope)
        is_a_claim = old.claimed_by and not commitments.is_promise(old)
        return is_its_like and not is_a_claim and structural.may_close(backing, old)

    def _remainder(self, still_true: str | None, old: Record) -> str | None:
        """What remains of an order will be obeyed, so no model may add to it."""
        remainder = one_line(still_true or "")[:LONGEST_MEMORY]
        if KINDS[old.kind].order and support(remainder, old.text) < FAITHFUL:
            return None
        return remainder or None

    # ---- Records of a schema, and requests to forget

    def _take_entry(self, kind: str, schema: Schema, entry: Entry) -> None:
        stated = filling.stated(schema, entry.fields)
        backing = structural.back_fields(entry, fields.plain(stated), self.messages)
        self._check_not_settled(backing)
        record = Record(
            kind=kind,
            text="",
            timestamp=backing.main.turn.timestamp,
            claimed_by=backing.claimed_by,
            **self._credit(backing),
        )
        record.quotes = filling.spanning(backing.quotes)
        filling.fill(record, schema, stated, said=stated)  # enough to find it by its key
        base = self.versions.base(record)
        if not base:
            self._check_key([str(stated[name]) for name in key_fields(schema)])
        filling.fill(record, schema, filling.validated(schema, stated, base), said=stated)
        self.versions.place(record)  # a later entry of this reply may update it
        self.memories.append(record)

    def _check_key(self, values: list[str]) -> None:
        """Those of a new record. A capable model may spell a key otherwise than the talk does."""

    def _take_request(self, request: Forget) -> None:
        quotes = structural.locate(request.evidence, self.messages)
        asking = quotes[0]
        backing = Backing(quotes, asking, asking.claimant)
        structural.check_order(asking.words, backing, self.messages)
        self._check_not_settled(backing)

        numbers = dict.fromkeys(request.ids or ())
        named = [record for n in numbers if (record := by_number(self.known, n))]
        at_hand = "\n".join([self._talk.text, *(record.text for record in named)])
        phrases = [
            one_line(phrase)[:LONGEST_TAG]
            for phrase in (request.words or ())[:MOST_PHRASES]
            # "The user" is in most memories, and would hide them all.
            if find_quote(phrase, at_hand) and entity_key(phrase) != USER
        ]
        if not (named or phrases):
            raise UnsupportedError("it names nothing that memory holds")
        self.memories.append(
            Record(
                kind="forget_request",
                text=asking.words[:LONGEST_MEMORY],
                timestamp=asking.turn.timestamp,
                details={"memories": [record.id for record in named], "phrases": phrases},
                **self._credit(backing),
            )
        )

    # ---- The episode

    def _take_episode(self, episode: Episode, entities: list[NamedEntity]) -> None:
        plot = one_line(episode.plot)
        structural.check_size(plot, LONGEST_PLOT)
        tags = self._tags(episode, plot, entities)
        closest = max(self.messages, key=lambda turn: support(plot, turn.text))
        quotes = {closest.id: closest.text[:LONGEST_MEMORY]}
        for memory in self.memories:
            quotes |= memory.quotes
        self.memories.append(
            Record(
                kind="episode",
                text=f"{tags['title']}: {plot}" if "title" in tags else plot,
                timestamp=self.messages[0].timestamp,
                sources=[turn.id for turn in self.messages],
                quotes=quotes,
                details=tags,
                **self._origin(self.messages),
            )
        )

    def _take_advice(self, advice: Advice) -> None:
        """An episode of one exchange, so that it goes if either of the two loses any words."""
        reply = by_number(self.messages, advice.n)
        if not reply or reply.role != "assistant":
            raise UnsupportedError("it cites no reply of the assistant's")
        text = one_line(advice.text)
        structural.check_size(text)
        asked = [own for own in self.messages if own.role == "user" and own.number < reply.number]
        turns = [*asked[-1:], reply]
        record = Record(
            kind="episode",
            text=text,
            timestamp=reply.timestamp,
            sources=[turn.id for turn in turns],
            **self._origin(turns),
        )
        payloads.Episode(record).advice = True
        self.memories.append(record)

    def _tags(self, episode: Episode, plot: str, entities: list[NamedEntity]) -> dict[str, Any]:
        title, where = one_line(episode.title), episode.where or ""
        left_open = one_line(episode.open or "")[:LONGEST_MEMORY]
        people = [t.name or t.role for t in self.messages if t.role in ("user", "assistant")]
        people += [entity["name"] for entity in entities if entity["type"] == "person"]
        tags = {
            "title": title[:LONGEST_TAG],
            "when": str(self.messages[0].timestamp.date()),
            "where": one_line(where)[:LONGEST_TAG],
            "who": list(dict.fromkeys(people)),
            "credibility": episode.credibility,
            "emotion": one_line(episode.emotion or "")[:LONGEST_TAG],
            "open": left_open,
        }
        return {tag: value for tag, value in tags.items() if value}

    # ---- For all of those

    def _check_not_settled(self, backing: Backing) -> None:
        for turn, quote in backing.quotes:
            for record in self.settled:
                if overlap(quote, record.quotes.get(turn.id, ""), turn.text):
                    raise UnsupportedError("the user has already settled what these words say")

    def _entity(self, entity: Entity) -> NamedEntity:
        aliases = [a for a in entity.aliases or () if self._was_said(a) and _is_proper_name(a)]
        return {"name": entity.name, "type": entity.type or "other", "aliases": aliases}

    def _was_said(self, name: str) -> bool:
        return len(name) <= LONGEST_TAG and find_quote(name, self._talk.text) is not None

    def _credit(self, backing: Backing) -> dict[str, Any]:
        """The fields of a record that say on whose word it rests."""
        turn = backing.main.turn
        # One quote is kept for each message, and the main one goes last so as to be that one.
        quotes = {quote.turn.id: quote.words for quote in [*backing.quotes, backing.main]}
        credit = {"sources": list(quotes), "quotes": quotes, "role": turn.role, "name": turn.name}
        return credit | self._origin([turn])

    def _origin(self, turns: list[Turn]) -> dict[str, Any]:
        """The fields by which a memory answers to the same filters as its messages."""
        first = turns[0]
        return {
            "user_id": self.user_id,
            "session_id": first.session_id,
            "agent_id": first.agent_id,
            "scope": first.scope,
            "metadata": shared_metadata([turn.metadata for turn in turns]),
        }


def _confidence(item: Item, backing: Backing) -> float:
    stated = CONFIDENCE if item.confidence is None else item.confidence
    return min(stated, CLAIM_CONFIDENCE) if backing.claimed_by else stated


def _is_proper_name(alias: str) -> bool:
    """An alias has to be one, since "my sister" may be someone else next time."""
    return not alias[0].islower() and ANY.first_person.isdisjoint(words(alias))
