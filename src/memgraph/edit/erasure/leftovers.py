"""What an erasure does not take, though the caller may want it gone too."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from memgraph.core.errors import ModelError, describe
from memgraph.core.forgetting.remaking import Draft
from memgraph.core.forgetting.stating import claim_of
from memgraph.core.payloads import StoreItem
from memgraph.core.records import ERASED, Record
from memgraph.core.results import Receipt
from memgraph.core.text.passages import whole_sentences
from memgraph.core.text.similarity import substantial, topic
from memgraph.models.closeness import Vectors
from memgraph.store.tenant import TenantStore
from memgraph.store.user import UserStore

SAME_MATTER = 0.4  # the closeness at which a sentence seems to tell what was erased
RARE = 5  # passages; a word that no more than these have points to one matter

# These bound the work, which is mostly embedding.
MOST_CLAIMS = 8
NEIGHBOURS = 10  # of each
MOST_SENTENCES = 100
MOST_LISTED = 20

Items = dict[str, list[str]]  # ids, by their owner


def still_telling(user: UserStore, draft: Draft, receipt: Receipt) -> list[str]:
    """The records that stay and seem to tell the erased matter, the likeliest first."""
    if not (claims := _claims(draft)):
        return []
    scores = dict.fromkeys([*_replies(draft), *_with_rare_words(user, draft)], SAME_MATTER)
    try:
        embedder = user.vectorizer.embedder
        user.catch_up_vectors()
        vectors, closeness = embedder.documents(claims), embedder.scale()
        said = _sentences(draft, _neighbours(user, vectors))
        cosines = (
            embedder.documents([text for _, text in said]) @ vectors.T if said else vectors[:0]
        )
    except ModelError as error:
        receipt.warnings.append(f"`may_still_tell` goes by words alone. {describe(error)}")
        return list(scores)[:MOST_LISTED]
    for (id, _), row in zip(said, cosines, strict=True):
        if (score := closeness(float(row.max()))) >= SAME_MATTER:
            scores[id] = max(score, scores.get(id, 0))
    return sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_LISTED]


def _claims(draft: Draft) -> list[str]:
    said = [cut.lost[0] for cut in draft.outcome.cuts.values()]
    said += [own.text for own in draft.links.held(sorted(draft.removed)) if own.role == "user"]
    texts = [*(record.text for record in draft.claims), *draft.phrases, *said]
    return list(dict.fromkeys(filter(substantial, texts)))[:MOST_CLAIMS]


def _replies(draft: Draft) -> list[str]:
    """The answers to erased words. A small embedder cannot tell a drug from "a blood thinner"."""
    touched, found = draft.removed | draft.outcome.cuts.keys(), []
    for session_id in {own.session_id for own in draft.links.held(touched) if own.is_source}:
        for message, reply in pairwise(draft.links.talk(session_id)):
            if message.id in touched and (message.role, reply.role) == ("user", "assistant"):
                found.append(reply.id)
    return [reply.id for reply in _remaining(draft, found) if substantial(reply.text)]


def _with_rare_words(user: UserStore, draft: Draft) -> list[str]:
    """Those that share a rare word with a statement that goes, such as the name of a drug."""
    found: dict[str, None] = {}
    with user.index() as index:
        ids = {span.start: id for id, span in index.timeline.spans.items()}
        for claim in draft.claims[:MOST_CLAIMS]:
            terms = topic(claim_of(claim))
            rare = [own for own in index.postings(terms).values() if len(own.numbers) <= RARE]
            shared = [n for own in rare for n in index.timeline["record"][own.numbers]]
            for record in _remaining(draft, [ids[number] for number in shared if number in ids]):
                if not terms.isdisjoint(topic(record.text)):
                    found[record.id] = None
    return list(found)


def _neighbours(user: UserStore, vectors: Vectors) -> list[str]:
    with user.index() as index:
        line = index.timeline
        ids = {span.start: id for id, span in line.spans.items()}
        everywhere = np.ones(line.size, bool)
        found = [index.vectors.nearest(own[None], everywhere, NEIGHBOURS)[0] for own in vectors]
        return [ids[line["record"][number]] for numbers in found for number in numbers]


def _remaining(draft: Draft, ids: list[str]) -> list[Record]:
    left = filter(None, map(draft.remains, draft.links.held(dict.fromkeys(ids))))
    return [record for record in left if record.kind != "forget_request"]


def _sentences(draft: Draft, ids: list[str]) -> list[tuple[str, str]]:
    """Each with its record's id: every record's first, then every record's second, and so on."""
    said = [
        (place, record.id, sentence)
        for record in _remaining(draft, ids)
        for place, sentence in enumerate(whole_sentences(record.text.replace(ERASED, "\n")))
        if place < MOST_SENTENCES and substantial(sentence)
    ]
    said.sort(key=lambda own: own[0])
    return [(id, sentence) for _, id, sentence in said[:MOST_SENTENCES]]


def items_naming(store: TenantStore, user: UserStore) -> tuple[Items, Items]:
    """Other owners' items whose namespace names this user: the user's alone, and then the rest.

    An item is also another user's if its owner has talk of their own, or its namespace names them.
    """
    naming = store.storage.records.items_naming(user.owner)
    notes = [n for n in naming if user.id in StoreItem(n).namespace]
    holders = {note.user_id for note in notes}
    talking = {own for own in holders if any(store.user(own).scan(["message"], step=1))}
    users = {own.id for own in store.users()} if notes else set()
    theirs, others = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for note in notes:
        also_named = users.intersection(StoreItem(note).namespace) - {user.id, note.user_id}
        (others if note.user_id in talking or also_named else theirs)[note.user_id].append(note.id)
    return theirs, dict(others)
