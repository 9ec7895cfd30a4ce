"""The store against a few dicts, under any sequence of calls."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memgraph import Memory
from tests.helpers import said

OWNERS = st.tuples(st.sampled_from([0, 1]), st.sampled_from(["ana", "bram"]))
WORDS = st.sampled_from(["plover", "kiln", "oboe"])
CITIES = st.sampled_from(["Olinda", "Porto", "Chengdu"])
DAYS = st.integers(0, 9)
START = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.mark.conformance
def test_the_store_agrees_with_a_reference_model(store):
    numbers = count()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.tenants = [f"t{next(numbers)}" for _ in range(2)]
            self.writers, self.readers = ([self.open(n) for n in range(2)] for _ in range(2))
            self.messages = defaultdict(dict)  # id: (word, time)
            self.homes = defaultdict(dict)  # time: city
            self.erased = defaultdict(list)

        def open(self, tenant):
            return Memory(store, tenant=self.tenants[tenant], background=False)

        def teardown(self):
            for memory in self.writers + self.readers:
                memory.close()

        @rule(owner=OWNERS, word=WORDS, day=DAYS)
        def say(self, owner, word, day):
            id, when = f"m{next(numbers)}", START + timedelta(days=day)
            for _ in range(2):
                self.writers[owner[0]].add(said(f"{word} {id}", when, id=id), user_id=owner[1])
            self.messages[owner][id] = word, when

        @rule(owner=OWNERS, city=CITIES, day=DAYS)
        def move(self, owner, city, day):
            if (when := START + timedelta(days=day)) not in self.homes[owner]:
                triple = {"subject": "user", "predicate": "lives_in", "object": city}
                self.writers[owner[0]].remember(
                    f"Lives in {city}", user_id=owner[1], timestamp=when, **triple
                )
                self.homes[owner][when] = city

        @rule(owner=OWNERS, word=st.none() | WORDS)
        def forget(self, owner, word):
            ids = [id for id, (own, _) in self.messages[owner].items() if word in (None, own)]
            receipt = self.writers[owner[0]].forget(
                user_id=owner[1], ids=[*ids, "none"], everything=word is None
            )
            assert receipt.erased.get("message", 0) == len(ids)
            for id in ids:
                own, when = self.messages[owner].pop(id)
                self.erased[owner].append(said(f"{own} {id}", when, id=id))
            if word is None:
                self.homes[owner].clear()

        @rule(owner=OWNERS)
        def replay_what_was_erased(self, owner):
            assert self.writers[owner[0]].add(self.erased[owner], user_id=owner[1]) == []

        @rule(owner=OWNERS, word=WORDS)
        def a_cache_that_caught_up_equals_a_new_one(self, owner, word):
            options = {"user_id": owner[1], "as_of": "2020-02-01", "min_relevance": 0}
            warm = self.readers[owner[0]].recall(f"{word} in Porto", **options)
            with self.open(owner[0]) as fresh:
                assert fresh.recall(f"{word} in Porto", **options).hits == warm.hits

        @invariant()
        def each_owner_sees_their_own_as_of_any_day(self):
            for owner in {*self.messages, *self.homes}:
                memory, user = self.readers[owner[0]], owner[1]
                for moment in (START + timedelta(days=day, hours=1) for day in (2, 5, 9)):
                    found = memory.recall(
                        "plover kiln", user_id=user, mode="keyword", k=99, as_of=moment
                    )
                    assert {hit.id for hit in found.hits} == {
                        id
                        for id, (word, when) in self.messages[owner].items()
                        if word != "oboe" and when < moment
                    }
                    cities = [
                        city for when, city in sorted(self.homes[owner].items()) if when < moment
                    ]
                    edges = memory.graph(user_id=user, as_of=moment)
                    assert [edge.object for edge in edges] == cities[-1:]

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=30))
