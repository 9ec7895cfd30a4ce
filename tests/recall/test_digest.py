"""What an agent's model is sent of the user's history, with no option set."""

import re
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from tests.helpers import eventually, held, said, texts
from tests.scripted import capable, change, item, sees

ANA = {"user_id": "ana"}
ROLES = "user", "assistant"
PARTIAL = "may be partial"


def sent(memory, question="Hello there", **options):
    """All that memory adds to a thread that opens with the question."""
    (message,) = memory.for_turn([{"role": "user", "content": question}], **ANA, **options).messages
    return message["content"].removeprefix(question)


def day(number):
    return (datetime(2026, 1, 1, 9, tzinfo=UTC) + timedelta(days=number)).isoformat()


def daily(*lines):
    return [said(line, day(7 * n)) for n, line in enumerate(lines)]


def tokens(text):
    return len(text.encode()) / 4


def in_order(text, parts):
    places = [text.index(part) for part in parts]
    return places == sorted(places)


AMOUNTS = [str(1130 + 217 * n) for n in range(7)]
CLIENTS = ["Norvik", "Quoll", "Ostra", "Belmar", "Tessel", "Dunlin", "Pavo"]
INVOICES = [f"I billed {who} {sum} euros" for who, sum in zip(CLIENTS, AMOUNTS, strict=True)]


@pytest.mark.parametrize("reads", [True, False])
def test_a_sum_is_given_all_of_its_parts(open_memory, reads):
    model = capable(*(item(line, line.replace("I", "The user"), "event") for line in INVOICES))
    memory = open_memory(model=model if reads else None)
    memory.add(daily(*INVOICES), **ANA)
    memory.flush()
    told = sent(memory, "How much did I bill in all?")
    assert [told.count(amount) for amount in AMOUNTS] == [1] * 7
    assert PARTIAL not in told and not model.asked("digest")


@pytest.mark.parametrize(
    "question",
    [
        "How much did I bill in all?",
        "How many invoices did I bill?",
        "List the invoices that I billed, in order",
        "Summarise what I billed",
        "Add up the invoices that I billed",
    ],
)
def test_a_set_that_does_not_fit_says_that_it_is_partial(memory, question):
    lines = [
        f"I billed client {n} an invoice of {9000 + n} euros for the design" for n in range(400)
    ]
    memory.add([said(line, day(n / 2)) for n, line in enumerate(lines)], **ANA)
    turn = memory.for_turn(question, **ANA)
    assert PARTIAL in turn.briefing and PARTIAL in turn.context
    assert tokens(turn.briefing) <= 5000 and 700 < tokens(turn.context) <= 1000


def test_a_summary_is_given_the_story_in_order(talk):
    steps = [f"step {n + 100}" for n in range(62)]

    def extract(data):
        step = re.search(r"step \d+", data["messages"][0]["text"])[0]
        return {"memories": [], "episode": {"title": "Kiln", "plot": f"The kiln got to {step}."}}

    lines = [said(f"Help me with {step} of the kiln", day(n)) for n, step in enumerate(steps)]
    memory = talk(lines, model := capable(extract=extract))
    assert in_order(sent(memory, "Summarise the project from the start"), steps)
    assert not model.asked("digest") and not list(memory.list(**ANA, kinds=["scene"]))


def test_a_goodbye_costs_no_call(talk):
    model = capable()
    talk([said("Thanks, bye!"), said("Goodbye!", role="assistant")], model)
    assert model.calls == []


@pytest.fixture
def oboe(talk):
    episode = {"title": "An oboe", "plot": "The user talked of buying an oboe."}
    bought = item("I bought an oboe in Tartu", "The user bought an oboe in Tartu.", "event")
    ending = "That is all for tonight, I am off to bed", "Sleep well, and see you soon"
    between = ["Does the tram run late?", "Until midnight.", "And on Sundays?", "Until ten."]
    talked = zip(["I bought an oboe in Tartu", "Enjoy it.", *between, *ending], cycle(ROLES))
    lines = [said(words, role=role) for words, role in talked]
    return talk(lines, capable(extract=sees(bought, episode=episode)))


def test_each_thing_is_told_once_and_the_last_conversation_in_a_line(oboe):
    assert sent(oboe, "Where did I buy my oboe?").count("Tartu") == 1
    told = sent(oboe, "What is the boiling point of ethanol?")
    assert told.count("talked of buying an oboe") == 1
    assert "off to bed" not in told and "Sleep well" not in told


def test_the_last_conversation_is_told_in_full_when_asked_for(oboe):
    assert "off to bed" in sent(oboe, "Where did we leave off last time?")


MIGRAINE = "I had a migraine today"
DAYS = [day(7 * n)[:10] for n in range(3)]


@pytest.mark.parametrize("kind", [None, "event", "state"])
def test_the_same_words_on_three_days_are_three_occasions(open_memory, kind):
    def extract(data):
        days = {"first": data["messages"][0]["date"][:10]}
        return sees(item(MIGRAINE, "The user had a migraine.", kind, days=days))(data)

    memory = open_memory(model=capable(extract=extract) if kind else None)
    memory.add(daily(*[MIGRAINE] * 3), **ANA)
    memory.flush()
    question = "How often did I have a migraine?"
    for told in sent(memory, question), memory.recall(question, **ANA).context:
        assert all(own in told for own in DAYS)


def test_the_same_words_that_tell_of_no_day_are_told_once(memory):
    memory.add(daily(*["I am a vegetarian"] * 3), **ANA)
    assert memory.briefing(**ANA).count("vegetarian") == 1
    assert memory.recall("vegetarian", **ANA).context.count("vegetarian") == 1


@pytest.mark.parametrize(
    ("closed", "other"),
    [("R$ 4.200", "R$ 4.500"), ("$4,200.50", "$4,500.50"), ("lot 4-B", "lot 4-C")],
)
def test_no_mark_stands_inside_a_number_or_a_word(talk, closed, other):
    plot = f"The user is owed {closed} by Norvik and {other} by Quoll."
    owed = item(f"Norvik owes me {closed}", f"Norvik owes the user {closed}.")
    paid = item("Norvik paid", "Norvik has paid.", changes=change("ends", "Norvik owes"))
    episode = {"title": "Invoices", "plot": plot}
    model = capable(extract=sees(owed, paid, episode=episode))
    memory = talk(daily(f"Norvik owes me {closed} and Quoll {other}", "Norvik paid"), model)
    for kind in ("episode", "message"):
        told = memory.recall("What does Norvik owe?", kinds=[kind], **ANA).context
        assert "[since changed]" in told and closed in told and other in told
        assert f"{other} [since" not in told and not re.search(r"changed\]\S", told)


def test_a_quote_that_stops_inside_a_word_is_marked_after_it(talk):
    model = capable(
        item("I live in Clermont", "The user lives in Clermont."),
        item("moved to Narva", "The user lives in Narva.", changes=change("replaces", "Clermont")),
    )
    memory = talk(daily("I live in Clermont-sur-Oise", "I moved to Narva"), model)
    told = memory.recall("Clermont", kinds=["message"], **ANA).context
    assert "Clermont-sur-Oise [since changed]" in told


MOVE = (
    item("I live in Tartu", "The user lives in Tartu."),
    item("I moved to Narva", "The user lives in Narva.", changes=change("replaces", "Tartu")),
)


def moved(talk, words, when):
    exchange = [said("Tell me about myself", day(when)), said(words, day(when), role="assistant")]
    lines = [said("I live in Tartu", day(0)), said("I moved to Narva", day(20)), *exchange]
    return talk(sorted(lines, key=lambda line: line["timestamp"]), capable(*MOVE))


@pytest.mark.parametrize("when", [10, 30])
def test_an_echo_of_an_old_home_is_marked_wherever_it_stands(talk, when):
    memory = moved(talk, "You live in Tartu. You row.", when)
    question = "Do I live in Tartu?"
    assert "You live in Tartu. [since changed]" in memory.recall(question, **ANA).context
    assert not re.search(r"You live in Tartu\.(?! \[since)", sent(memory, question))


@pytest.mark.parametrize("words", ["Tartu has a fine museum.", "You lived in Tartu, now in Narva."])
def test_what_only_names_the_old_home_is_not_marked(talk, words):
    told = moved(talk, words, 30).recall(words, **ANA).context
    assert words in told and f"{words} [" not in told


def test_a_pasted_letter_with_the_old_rent_is_marked(talk):
    model = capable(
        item("My rent is 640 euros", "The user's rent is 640 euros."),
        item("rent is now 700", "The user's rent is 700 euros.", changes=change("replaces", "640")),
    )
    letter = (
        "Please translate:\n> Dear tenant, the monthly rent is EUR 640.\n> Bins go out on Friday."
    )
    memory = talk(daily("My rent is 640 euros", letter, "My rent is now 700"), model)
    question = "What is the monthly rent?"
    assert "EUR 640. [since changed]" in memory.recall(question, **ANA).context
    assert not re.search(r"EUR 640\.(?! \[since)", sent(memory, question))


def citing(text, kind, *quotes, **fields):
    evidence = [{"n": n, "quote": quote} for n, quote in enumerate(quotes, 1)]
    return item("", text, kind, **fields) | {"evidence": evidence}


def test_what_the_user_confirms_of_a_pasted_letter_is_theirs(talk):
    quotes = "the rent rises to 700 euros", "I agreed to the 700"
    model = capable(citing("The user's rent is 700 euros.", "fact", *quotes))
    memory = talk([said(f"> From May, {quotes[0]}."), said(quotes[1])], model)
    assert "- The user's rent is 700 euros.\n" in sent(memory)


@pytest.mark.parametrize(("answer", "stands"), [("brief", True), ("whatever suits", False)])
def test_an_offer_that_the_user_takes_up_is_their_instruction(talk, answer, stands):
    offer = "Shall I keep my answers detailed or brief?"
    model = capable(citing("Keep answers brief.", "instruction", offer, answer))
    memory = talk([said(offer, role="assistant"), said(answer)], model)
    assert ("- Keep answers brief.\n</user_instructions>" in sent(memory)) == stands


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The user is allergic to shrimp.", "The user is allergic to shrimp, which gives a rash."),
        ("The user has solved 10 problems in Rust.", "The user has solved 15 problems in Rust."),
    ],
)
def test_a_refined_memory_is_one_with_all_that_holds(talk, old, new):
    model = capable(
        item("my diary", old, pinned=True), item("an update", new, changes=change("refines", old))
    )
    memory = talk(daily("Here is my diary", "I have an update"), model)
    told = sent(memory)
    assert held(memory) == [new] and f"# Never miss\n- {new}" in told
    assert old not in told and "since changed" not in told


def test_a_doubt_is_told_with_both_sides_to_the_agent_and_the_reader(talk):
    sides = "The user has written Flask routes.", "The user has never used Flask."
    model = capable(
        item("I wrote Flask routes", sides[0]),
        item("never used Flask", sides[1], changes=change("doubts", "routes")),
    )
    memory = talk(daily("I wrote Flask routes", "I never used Flask", "I keep bees"), model)
    assert all(f"{side} [disputed]" in sent(memory) for side in sides)
    assert [own.get("doubted") for own in model.asked("extract")[-1]["known"]] == [True, True]


def test_a_state_starts_on_its_day_and_an_undated_event_says_when_it_was_told(talk):
    model = capable(
        item(
            "twisted my ankle",
            "The user has a twisted ankle.",
            "state",
            days={"first": "2026-03-07"},
        ),
        item("once met a bear", "The user met a bear.", "event"),
    )
    words = "I twisted my ankle on Saturday. I once met a bear."
    told = sent(talk(said(words, "2026-03-09T09:00"), model))
    assert "## 2026-03-07\n- The user has a twisted ankle." in told
    assert "## 2026-03-09\n- The user met a bear. [told on this day]" in told


@pytest.mark.parametrize("count", [30, 300])
def test_no_pin_or_instruction_is_cut_by_default(memory, count):
    for n in range(count):
        kind, pinned = (("fact", True), ("instruction", False))[n % 10 == 9]
        text = f"Batch {n + 1000} of the glaze must never be fired above cone six, in any kiln."
        memory.remember(text, kind=kind, pinned=pinned, **ANA)
    memory.add(said("I bought an oboe"), **ANA)
    told = sent(memory, "What about my oboe?")
    assert told.count("never be fired") == count and "I bought an oboe" in told


@pytest.fixture
def chatty(memory):
    filler = [f"What is the boiling point of compound {n} at a high altitude?" for n in range(400)]
    memory.add([said("I am a vegetarian, and I always cycle to work", day(0))], **ANA)
    memory.add([said(line, day(1 + n / 2)) for n, line in enumerate(filler)], **ANA)
    return memory


def test_with_no_chat_model_it_is_the_users_most_lasting_words(chatty):
    chatty.add(said("You surely love the opera", day(300), role="assistant"), **ANA)
    briefing = chatty.for_turn("Hello", **ANA).briefing
    assert "I am a vegetarian" in briefing and "opera" not in briefing and PARTIAL in briefing


def test_it_takes_6000_tokens_at_most_and_less_of_a_small_window(chatty):
    question = "What is the boiling point of a compound?"
    assert 5000 < tokens(sent(chatty, question)) <= 6000
    small = sent(chatty, question, max_thread_tokens=4000)
    assert tokens(small) <= 1340 and "I am a vegetarian" in small


def test_a_long_note_leaves_room_for_the_rest_and_is_still_recalled(memory):
    lines = [f"Shelf {n} holds the jars of quince." for n in range(500)]
    lines[250] = "The samovar is in the attic."
    memory.remember(" ".join(lines), kind="note", **ANA)
    turn = memory.for_turn("Where is the samovar?", **ANA)
    assert tokens(turn.briefing) < 300 and "in the attic" in turn.briefing + turn.context


def test_what_runs_out_leaves_with_no_write(memory):
    memory.remember("The gate code is plover.", ttl=1, **ANA)
    memory.remember("The user rows.", **ANA)
    memory.briefing(**ANA)
    eventually(lambda: "plover" not in memory.briefing(**ANA))
    assert texts(memory.profile(**ANA).traits) == ["The user rows."]
