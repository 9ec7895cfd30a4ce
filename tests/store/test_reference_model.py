"""The store against a few dicts, under any sequence of calls."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from memgraph import Memory
from memgraph.core.records import affirmed
from memgraph.langchain import MemoryStore
from tests.helpers import everything, said

OWNERS = st.tuples(st.sampled_from([0, 1]), st.sampled_from(["ana", "bram"]))
WORDS = st.sampled_from(["plover", "kiln", "oboe"])
TOOL_WORDS = st.sampled_from(["quince", "sextant"])
CITIES = st.sampled_from(["Olinda", "Porto", "Chengdu"])
DAYS = st.integers(0, 9)
START = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.mark.slow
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
            self.mistakes = defaultdict(dict)  # id: its city, and the times at which it was told
            self.cases = defaultdict(dict)  # a tool message's id: its word
            self.items = defaultdict(dict)  # key: word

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
            when = START + timedelta(days=day)
            # While a correction can be undone, a move is later than all others, and to a new place.
            if self.mistakes[owner]:
                when, city = max(self.homes[owner]) + timedelta(minutes=1), f"Town{next(numbers)}"
            if when not in self.homes[owner]:
                triple = {"subject": "user", "predicate": "lives_in", "object": city}
                self.writers[owner[0]].remember(
                    f"Lives in {city}", user_id=owner[1], timestamp=when, **triple
                )
                self.homes[owner][when] = city

        @rule(owner=OWNERS, city=CITIES, choice=DAYS)
        def correct(self, owner, city, choice):
            memory, homes = self.writers[owner[0]], self.homes[owner]
            facts = memory.list(user_id=owner[1], kinds=["fact"], include_ended=True)
            if facts := [f for f in facts if f.reason != "corrected" and f.object != city]:
                fact = facts[choice % len(facts)]
                told = [fact.timestamp, *affirmed(fact)]
                memory.correct(fact.id, f"Lives in {city}", user_id=owner[1])
                self.mistakes[owner][fact.id] = fact.object, told
                homes |= dict.fromkeys(told, city)

        @rule(owner=OWNERS, choice=DAYS)
        def undo(self, owner, choice):
            if mistakes := self.mistakes[owner]:
                id = list(mistakes)[choice % len(mistakes)]
                city, told = mistakes.pop(id)
                self.writers[owner[0]].undo(id, user_id=owner[1])
                self.homes[owner] |= dict.fromkeys(told, city)

        @rule(owner=OWNERS, word=TOOL_WORDS, length=st.sampled_from([1, 30]))
        def use_a_tool(self, owner, word, length):
            memory, id = self.writers[owner[0]], f"m{next(numbers)}"
            log = "Step passed.\n" * length + f"Found {word}."
            task = [said("Look it up", id=f"{id}q"), said(log, role="tool", id=id)]
            memory.add(task, user_id=owner[1])
            memory.add_case(task, user_id=owner[1], outcome="success")
            self.cases[owner][id] = word

        @rule(owner=OWNERS, key=st.sampled_from("ab"), word=TOOL_WORDS, as_key=st.booleans())
        def put(self, owner, key, word, as_key):
            value = {word: 1} if as_key else {"found": word}
            MemoryStore(self.writers[owner[0]], user_id=owner[1]).put(("n",), key, value)
            self.items[owner][key] = word

        @rule(owner=OWNERS, word=TOOL_WORDS, by_id=st.booleans())
        def forget_what_a_tool_found(self, owner, word, by_id):
            memory, cases = self.writers[owner[0]], self.cases[owner]
            ids = [id for id, own in cases.items() if own == word]
            selector = {"ids": [*ids, "none"]} if by_id else {"matching": word}
            memory.forget(user_id=owner[1], **selector)
            self.cases[owner] = {id: own for id, own in cases.items() if id not in ids}
            if not by_id:  # an item stays if only an earlier version of it had the word
                items = self.items[owner].items()
                self.items[owner] = {key: own for key, own in items if own != word}
                assert not any(word in r.model_dump_json() for r in everything(memory, owner[1]))

        @invariant()
        def cases_and_items_are_those_not_erased(self):
            for owner in {*self.cases, *self.items}:
                memory, user = self.readers[owner[0]], owner[1]
                cited = [case.sources[1] for case in memory.list(user_id=user, kinds=["case"])]
                assert cited == list(self.cases[owner])
                items = MemoryStore(memory, user_id=user).search(("n",))
                assert {item.key for item in items} == self.items[owner].keys()
                assert all(self.items[owner][own.key] in str(own.value) for own in items)

        @rule(owner=OWNERS, word=st.none() | WORDS)
        def forget(self, owner, word):
            ids = [id for id, (own, _) in self.messages[owner].items() if word in (None, own)]
            receipt = self.writers[owner[0]].forget(
                user_id=owner[1], ids=[*ids, "none"], everything=word is None
            )
            assert word is None or receipt.erased.get("message", 0) == len(ids)
            for id in ids:
                own, when = self.messages[owner].pop(id)
                self.erased[owner].append(said(f"{own} {id}", when, id=id))
            if word is None:
                assert everything(self.writers[owner[0]], owner[1]) == []
                for held in (self.homes, self.mistakes, self.cases, self.items):
                    held[owner].clear()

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

    run_state_machine_as_test(Machine, settings=settings(max_examples=8, stateful_step_count=50))
