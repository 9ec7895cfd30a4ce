"""A model that fails the probe is asked less, and believed only as far as the words go."""

import pytest

from tests.helpers import held, said
from tests.scripted import always, item, knows, weak
from tests.write.statements import in_turn

# ---- Extraction


def test_it_is_shown_no_memories_and_its_changes_and_days_are_not_taken(open_memory, talk):
    open_memory().remember("Ana keeps bees", user_id="ana", timestamp="2026-01-01")
    extra = {"changes": [{"id": 1, "how": "ends"}], "days": {"first": "2020-01-01"}}
    model = weak(item("I row", "The user rows.", **extra))
    memory = talk(said("I row"), model)
    assert held(memory, as_of="2026-02-01") == ["Ana keeps bees"]
    assert held(memory) == ["Ana keeps bees", "The user rows."]
    assert "bees" not in str(model.asked("extract"))


@pytest.mark.parametrize(
    ("message", "bad", "reason"),
    [
        ("ok, thanks, noted", item("ok", "The user works at Norvik."), "do not say it"),
        ("I work hard", item("I work", "The user works at Norvik."), "nobody named"),
        ("I ran far", item("I ran far", "The user ran 42 km far."), "nobody gave"),
        ("I don't eat fish", item("eat fish", "The user eats fish."), "negation"),
        ("Is Lisbon sunny?", item("Is Lisbon sunny?", "Lisbon is sunny."), "question"),
    ],
)
def test_what_strays_from_the_words_is_refused_visibly(talk, message, bad, reason):
    memory = talk(said(message), weak(bad))
    assert held(memory) == []
    assert reason in " ".join(memory.status().totals)


@pytest.mark.parametrize(
    ("message", "quote", "text", "kept"),
    [
        ("I'm allergic to nuts", "I'am allergic", "The user is allergic to nuts.", True),
        ("I'm allergic to nuts", "I'm alergic to nuts", "The user is allergic to nuts.", True),
        ("Sou alérgica a nozes", "Sou alergica a nozes", "A usuária é alérgica a nozes.", True),
        ("I'm allergic to cats", "I'm allergic to rats", "The user is allergic to rats.", False),
        ("I can't eat peanuts", "I can eat peanuts", "The user can eat peanuts.", False),
        ("I am unable to drive", "I am able to drive", "The user is able to drive.", False),
        ("I take 5 pills a day", "I take 6 pills a day", "The user takes 6 pills a day.", False),
        ("I'm allergic to nuts", "I'd be allergic", "The user is allergic to nuts.", False),
    ],
)
def test_a_miscopied_letter_is_forgiven_if_it_changes_nothing(talk, message, quote, text, kept):
    memory = talk(said(message), weak(extract={"memories": [item(quote, text)]}))
    assert held(memory) == [text] * kept
    for fact in memory.list(user_id="ana", kinds=["fact"]):
        assert fact.pinned and all(own in message for own in fact.quotes.values())


@pytest.mark.parametrize(
    ("message", "when", "is_dated"),
    [
        ("Eu fui para a festa de Marco com a minha irmã", None, False),
        ("Eu fui para a festa de Marco com a minha irmã", "de Marco", False),
        ("Eu fui para a festa de Marco com a minha irmã", "Marco", False),
        ("Eu não fui para a festa de marco com a minha irmã", None, False),
        ("Eu fui para o Rio de Janeiro com a minha irmã", None, False),
        ("Eu fui para a Rua 25 de Março com a minha irmã", None, False),
        ("Eu fui para a festa do Domingo com a minha irmã", "Domingo", False),
        ("I went to the party with April", "April", False),
        ("I went to June's party", "June", False),
        ("I adopted a cat named Wednesday", "Wednesday", False),
        ("Eu fui para a festa em março com a minha irmã", None, True),
        ("Eu fui para a festa de março com a minha irmã", None, True),
        ("Eu fui para a festa de Marco ontem com a minha irmã", "ontem", True),
        ("I went to the party with April in June", "June", True),
        ("I went to the party on 3 May", "3 May", True),
        ("I adopted a cat on Wednesday", "Wednesday", True),
    ],
)
def test_a_name_that_is_also_a_date_word_gives_no_date(talk, message, when, is_dated):
    memory = talk(said(message), weak(item(message, message, "event", when=when)))
    (event,) = memory.list(user_id="ana", kinds=["event"])
    assert ("when" in event.details) == is_dated


def test_memories_keep_their_language(talk):
    quote = "Minha irmã mora em Olinda"
    model = weak(
        extract=knows(
            item(quote, "A irmã do usuário mora em Olinda."),
            item(quote, "The user's sister lives in Olinda."),
        )
    )
    memory = talk(said(quote), model)
    assert held(memory) == ["A irmã do usuário mora em Olinda."]
    assert memory.recall("irma", user_id="ana", kinds=["fact"], mode="keyword").hits


@pytest.mark.parametrize(
    ("message", "text", "fields"),
    [
        ("Moro no Porto", "O usuário mora no Porto.", {"triple": ["user", "lives_in", "Porto"]}),
        (
            "I live in Lisbon, not Porto",
            "The user lives in Lisbon, not Porto.",
            {"triple": ["user", "lives_in", "Lisbon"]},
        ),
        ("I have twelve cousins", "The user has 12 cousins.", {}),
        ("My doctor says I have diabetes", "The user has diabetes.", {"reported": True}),
        ("Did I mention I keep bees?", "The user keeps bees.", {}),
        ("Ich wohne in Berlin", "Der Nutzer wohnt in Berlin.", {}),
        ("I write for USA Today", "The user writes for USA Today.", {}),
        ("My parser strips <think> and </think>", "The user's parser strips <think> tags.", {}),
    ],
)
def test_a_good_extraction_passes_the_guards_unchanged(talk, message, text, fields):
    memory = talk(said(message), weak(item(message, text, **fields)))
    (fact,) = memory.list(user_id="ana", kinds=["fact"])
    assert (fact.text, fact.predicate) == (text, fields.get("triple", [None] * 2)[1])
    assert fact.made_by.startswith("Scripted extract_plain@")


def test_an_episode_loses_the_tags_that_the_talk_lacks(talk):
    episode = {"title": "Holidays", "plot": "The user keeps bees.", "where": "Paris"}
    memory = talk(said("I keep bees"), weak(extract=knows(episode=episode)))
    (stored,) = memory.list(user_id="ana", kinds=["episode"])
    assert stored.text == "The user keeps bees." and "Paris" not in stored.model_dump_json()


# ---- Verdicts


@pytest.mark.parametrize("verdict", ["conflict", "same"])
@pytest.mark.parametrize(
    "pair",
    [
        ("Ines is a nurse at Larkfield", "Ines runs the choir at Larkfield"),
        ("Ana likes tea", "Ana likes hiking"),
        ("Ana likes tea", "Ana likes coffee"),
        ("Ana likes tea", "Bram does not like tea"),
        ("Ana likes tea", "Ana does not like hiking"),
        ("The user speaks Finnish", "The user speaks Greek"),
        ("Ana's sister lives in Porto", "Ana's brother lives in Leeds"),
    ],
)
def test_it_cannot_retire_an_unrelated_fact(open_memory, pair, verdict):
    memory = open_memory(model=weak(judge=always(verdict)))
    in_turn(memory, *pair)
    assert held(memory) == list(pair)


@pytest.mark.conformance
def test_an_overruled_verdict_can_be_seen_and_cleared(open_memory):
    memory = open_memory(model=weak(judge=always("conflict")))
    nurse, choir = in_turn(
        memory, "Ines is a nurse at Larkfield", "Ines runs the choir at Larkfield"
    )
    assert len(memory.recall("Ines", user_id="ana").hits) == 2
    assert choir.conflicts_with == [nurse.id] and len(memory.history(nurse.id, user_id="ana")) == 2
    assert memory.undo(choir.id, user_id="ana").conflicts_with == []
