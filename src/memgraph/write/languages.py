"""Notices when people talk in a language that the store's embedder does not know."""

import math
import re

from memgraph.core.language import is_english
from memgraph.store.user import UserStore

SAMPLE = 100  # messages: the latest, shared between the users
MOST_USERS = 10
FEWEST = 3  # messages whose language is clear; fewer say too little
START = 300  # characters of a message, which are enough to tell

# Families that were trained on English alone. Of any other model, nothing is assumed.
_ENGLISH_ONLY = re.compile(r"(?i)\ball-(?:minilm|mpnet)|multi-qa-|(?<!multilingual-)\be5-|-en\b")

ADVICE = (
    "Most of this talk is not in English, and the embedder {model} knows only English, so search "
    "by meaning is weak. `memgraph reindex --embeddings multilingual` changes that."
)


def advice(users: list[UserStore]) -> list[str]:
    """A warning, if most of the latest talk is in a language that the embedder lacks."""
    model = users[0].vectorizer.embedder.name if users else None
    if not (model and _ENGLISH_ONLY.search(model)):
        return []
    verdicts = [is_english(text[:START]) for text in _sample(users)]
    english, foreign = verdicts.count(True), verdicts.count(False)  # the rest are unclear
    if foreign >= FEWEST and foreign > english:
        return [ADVICE.format(model=model)]
    return []


def _sample(users: list[UserStore]) -> list[str]:
    """What some of the users said last."""
    sampled = users[:: math.ceil(len(users) / MOST_USERS)]
    each = math.ceil(SAMPLE / len(sampled))
    texts = []
    for user in sampled:
        latest = user.storage.records.scan(user.owner, ["message"], after=None, limit=-each)
        texts += [message.text for _, message in latest if message.role == "user"]
    return texts
