"""Ids of the greatest length, in characters that no index can compress."""

import random

import psycopg
import pytest

from memgraph.store.postgres import schema
from tests.scripted import capable, item


def longest(seed):
    return "".join(map(chr, random.Random(seed).choices(range(0x20000, 0x2A6D0), k=256)))


@pytest.mark.conformance
def test_every_id_may_be_as_long_as_is_allowed(open_memory, caplog):
    memory = open_memory(tenant=longest(0), model=capable(item("bees", "The user keeps bees.")))
    user, twin = longest(1), longest(1)[:-1] + "\\"
    where = {"user_id": user, "session_id": longest(2), "scope": longest(3)}
    message = {"role": "user", "content": f"I keep bees {longest(4)}", "id": longest(5)}
    memory.add(message, agent_id=longest(6), **where)
    assert memory.flush().reasons == []
    turn = memory.for_turn([message | {"id": longest(7)}], **where)
    assert "keeps bees" in turn.briefing and not turn.trace.warnings and not caplog.text
    memory.add("I keep goats", user_id=twin)
    assert [own.text for own in memory.list(user_id=twin)] == ["I keep goats"]


def test_an_earlier_stores_long_owner_keeps_their_records(postgres, open_memory, monkeypatch):
    url, user = postgres.empty_store(), longest(1)
    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "_shorten_owners", lambda raw: None)
        with open_memory(url) as memory:
            memory.add("I keep bees", user_id=user)
    with psycopg.connect(url) as raw:
        schema.use_schema(raw)
        schema._shorten_owners(raw)
    memory = open_memory(url)
    memory.add("I keep goats", user_id=user)
    assert memory.flush().failed == 0 and len(list(memory.list(user_id=user))) == 2
    assert "bees" in memory.recall("bees", user_id=user, mode="keyword").context
