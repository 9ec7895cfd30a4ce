"""Which messages are live, as a host edits, regenerates, goes back or only leaves some out."""

from itertools import count
from random import Random

import pytest

from tests.helpers import everything, held, texts
from tests.scripted import capable, item

OURS = {"user_id": "ana", "session_id": "s1"}


def user(text, id=None, **fields):
    return {"role": "user", "content": text, "id": id, **fields}


def reply(text="Noted.", id=None):
    return {"role": "assistant", "content": text, "id": id}


def live(memory, user_id="ana"):
    return texts(memory.list(user_id=user_id, kinds=["message"]))


def withdrawn(memory):
    return [own.text for own in everything(memory) if own.reason == "withdrawn"]


def words(thread):
    return [message["content"] for message in thread]


def turn(memory, thread, ours=OURS):
    """As a host does: it asks before the last message, which is the reply, and then stores all."""
    memory.for_turn(thread[:-1], **ours)
    memory.add(thread, **ours)


@pytest.fixture(params=["ids", "no ids"])
def exchange(request):
    ids = map("m{}".format, count()) if request.param == "ids" else iter(lambda: None, 0)
    return lambda text, answer="Noted.": [user(text, next(ids)), reply(answer, next(ids))]


@pytest.mark.conformance
def test_a_thread_goes_back_and_forth_between_nested_branches(memory, exchange):
    start, bees, hens = exchange("I row"), exchange("I keep bees"), exchange("I keep hens")
    honey, wax = exchange("I sell honey"), exchange("I sell wax")
    turn(memory, start)
    for rest in (
        bees,
        bees + honey,
        bees + wax,
        hens,
        bees + honey,
        hens,
        bees + wax,
        bees + honey,
    ):
        turn(memory, start + rest)
        assert live(memory) == words(start + rest)
    assert len(everything(memory)) == 10


def test_a_regenerated_reply_takes_the_place_of_the_first(memory, exchange):
    start, (question, first), (_, second) = (
        exchange("I row"),
        exchange("A dinner idea?", "Try risotto."),
        exchange("", "Try a curry."),
    )
    turn(memory, start)
    for answer in (first, second, first):
        turn(memory, [*start, question, answer])
        assert live(memory) == words([*start, question, answer])


def test_so_it_does_in_the_first_turn_where_ids_show_that_it_was_not_asked_twice(memory):
    question, first, second = (
        user("A dinner idea?", "q"),
        reply("Risotto.", "a"),
        reply("Curry.", "b"),
    )
    for answer in (first, second):
        turn(memory, [question, answer])
    assert live(memory) == ["A dinner idea?", "Curry."]


@pytest.mark.conformance
@pytest.mark.parametrize("session", ["s1", None])
def test_an_edit_under_the_same_id_and_back(memory, session):
    for text in ("I live in Porto", "I live in Olinda", "I live in Porto", "I live in Olinda"):
        memory.add(user(text, "m1"), user_id="ana", session_id=session)
        assert live(memory) == texts(memory.recall("Where do I live?", user_id="ana")) == [text]
    assert len(everything(memory)) == 2


def test_an_edit_that_only_takes_words_out(memory):
    turn(memory, [user("I'm pregnant. A dinner idea?", "u1"), reply("No sushi.", "a1")])
    turn(memory, [user("A dinner idea?", "u1"), reply("Sushi.", "a2")])
    assert live(memory) == ["A dinner idea?", "Sushi."]


def test_a_host_may_say_which_message_was_edited(memory):
    memory.add([user("I keep bees", "u1"), reply(id="a1"), user("And hens", "u2")], **OURS)
    memory.add(user("I keep goats", "u3", replaces="u1"), **OURS)
    assert live(memory) == ["I keep goats"]


def test_a_thread_goes_back_past_hundreds_of_messages(memory, exchange):
    thread = [message for n in range(150) for message in exchange(f"Fact number {n}")]
    memory.add(thread, **OURS)
    memory.add(edited := thread[:4] + exchange("I row"), **OURS)
    assert live(memory) == words(edited)
    memory.add(thread, **OURS)
    assert live(memory) == words(thread)


TRIMMERS = {
    "the newest turn": lambda thread: thread[-2:],
    "a window": lambda thread: thread[-4:],
    "a window that opens with a reply": lambda thread: thread[-5:],
    "both ends": lambda thread: thread[:2] + thread[2:][-4:],
    "the first request and the newest turn": lambda thread: thread[:1] + thread[1:][-2:],
    "no old replies": lambda thread: thread[:-2:2] + thread[-2:],
    "a summary": lambda thread: [{"role": "system", "content": "So far: facts."}, *thread[-4:]],
}


@pytest.mark.parametrize("trim", TRIMMERS.values(), ids=TRIMMERS)
def test_trimming_is_no_edit(memory, exchange, trim):
    thread = []
    for n in range(6):
        thread += exchange(f"Fact number {n} is new", f"I have noted number {n}.")
        turn(memory, trim(thread))
    assert withdrawn(memory) == []
    assert set(words(thread)) <= set(live(memory))


@pytest.mark.parametrize("ids", [(None, None), ("1", "2"), ("msg-1", "msg-2"), ("m0", "m1")])
def test_nor_is_a_turn_that_repeats_words_or_counts_its_ids_from_one(memory, ids):
    lines = ["I keep bees", "Yes", "I keep hens", "Yes", "Yes", "I row on Sundays"]
    for n, line in enumerate(lines):
        memory.add([user(line, ids[0]), reply(f"Reply {n}", ids[1])], **OURS)
    assert withdrawn(memory) == [] and set(lines) <= set(live(memory))


def test_nor_is_an_add_that_is_retried_or_late(memory, exchange):
    thread = [m for line in ("I row", "I keep bees", "I sell honey") for m in exchange(line)]
    for end in (2, 4, 4, 6, 4, 2, 3, 6):
        memory.add(thread[:end], **OURS)
    assert withdrawn(memory) == [] and live(memory)[:6] == words(thread)


class Tree:
    """A conversation with all its branches. Each request states a fact of its own."""

    def __init__(self, random, with_ids):
        self._random, self._with_ids, self._numbers = random, with_ids, count()
        self.thread, self._ends = [], []

    def step(self):
        """The thread as the host sends it next."""
        move = self._random.choice(["append", "append", "trim", "edit", "regenerate", "go back"])
        turns = len(self.thread) // 2
        if move == "edit" and turns > 1:
            self.thread = self.thread[: 2 * self._random.randrange(1, turns)] + self._exchange()
        elif move == "regenerate" and turns > 1:
            end = 2 * self._random.randrange(not self._with_ids, turns) + 1
            self.thread = [*self.thread[:end], reply(f"Take {next(self._numbers)}.", self._id())]
        elif move == "go back" and turns:
            self.thread = self._random.choice(self._ends) + self._exchange()
        else:
            self.thread = self.thread + self._exchange()
        self._ends.append(self.thread)
        return self.thread[-6:] if move == "trim" else self.thread

    def _exchange(self):
        return [user(f"I own the boat B{next(self._numbers)}x", self._id()), reply(id=self._id())]

    def _id(self):
        return f"id-{self._random.getrandbits(40):x}" if self._with_ids else None


BOATS = [item(f"the boat B{n}x", f"The user owns the boat B{n}x.") for n in range(30)]


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_on_any_walk_what_is_live_is_the_current_branch(open_memory, seed, with_ids):
    memory, random = open_memory(model=capable(*BOATS)), Random(seed)
    tree = Tree(random, with_ids)
    for _ in range(16):
        sent = tree.step()
        turn(memory, sent) if random.random() < 0.5 else memory.add(sent, **OURS)
        assert live(memory) == words(tree.thread)
        if random.random() < 0.3:
            memory.flush()
    memory.flush()
    facts = [f"{text.replace('I own', 'The user owns')}." for text in words(tree.thread[::2])]
    assert sorted(held(memory)) == sorted(facts)


def test_a_reply_that_grows_under_its_id_is_stored_once(memory):
    parts = ["Let me look.", "It will rain.", "Take a coat."]
    for length in (1, 2, 2, 3, 3):
        reply = {"id": "r", "role": "assistant", "content": "\n".join(parts[:length])}
        asked = {"id": "q", "role": "user", "content": "Weather?"}
        memory.add([asked, reply], user_id="ana", session_id="s")
    stored = memory.list(user_id="ana", include_ended=True)
    assert [(own.text, own.reason) for own in stored] == [(t, None) for t in ["Weather?", *parts]]
