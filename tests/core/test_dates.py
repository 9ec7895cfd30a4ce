from datetime import date

import pytest

from memgraph.core.text.date_notes import date_notes
from tests.helpers import said


@pytest.mark.parametrize(
    ("phrase", "meaning"),
    [
        ("yesterday", "2021-03-09"),
        ("the day before yesterday", "2021-03-08"),
        ("last Friday", "2021-03-05"),
        ("last Wednesday", "2021-03-03"),
        ("next Monday", "2021-03-15"),
        ("last week", "2021-03-01..03-07"),
        ("last weekend", "2021-03-06..03-07"),
        ("three days ago", "2021-03-07"),
        ("a couple of months ago", "2021-01"),
        ("in 2 weeks", "2021-03-22..03-28"),
        ("last year", "2020"),
        ("ontem", "2021-03-09"),
        ("amanhã", "2021-03-11"),
        ("semana passada", "2021-03-01..03-07"),
        ("sexta-feira passada", "2021-03-05"),
        ("mês que vem", "2021-04"),
        ("há dois anos", "2019"),
    ],
)
def test_a_relative_date_is_resolved_against_its_message(memory, phrase, meaning):
    memory.add(said(f"Miso {phrase}.", "2021-03-10T12:00"), user_id="ana")  # a Wednesday
    assert f" = {meaning}]" in memory.recall("Miso", user_id="ana", mode="keyword").context


@pytest.mark.parametrize(
    "text", ["Miso may march", "Miso ate the last day's food", "Miso v1.2.2020"]
)
def test_other_words_are_no_dates(memory, text):
    memory.add(said(text), user_id="ana")
    assert " = " not in memory.recall("Miso", user_id="ana", mode="keyword").context


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("What did I cook last week?", "2026-06-10"),
        ("What did I cook in March?", "2026-03-04"),
        ("What did I cook in March 2025?", "2025-03-20"),
        ("What did I cook on April 3rd?", "2026-04-03"),
        ("What did I cook on 2026-04-03?", "2026-04-03"),
        ("What did I cook on 3/20/2025?", "2025-03-20"),
        ("O que eu cozinhei na semana passada?", "2026-06-10"),
        ("O que eu cozinhei em 03/04/2026?", "2026-04-03"),
        ("O que eu cozinhei em 4 de março?", "2026-03-04"),
    ],
)
def test_a_date_in_the_query_steers_the_ranking(memory, query, day):
    meals = {
        "2025-03-20": "soup",
        "2026-03-04": "curry",
        "2026-04-03": "pasta",
        "2026-06-10": "stew",
        "2026-06-16": "rice",
    }
    memory.add([said(f"I cooked {meal}.", when) for when, meal in meals.items()], user_id="ana")
    assert (
        memory.recall(query, user_id="ana", as_of="2026-06-17").hits[0].text
        == f"I cooked {meals[day]}."
    )


def test_a_birthday_is_no_time_ago(memory):
    memory.add([said("Ela faz 90 anos em junho"), said("Ela mudou faz 2 anos")], user_id="ana")
    context = memory.recall("anos", user_id="ana", mode="keyword").context
    assert "90 anos =" not in context and "[faz 2 anos = 2024]" in context


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Miso fell ill a few days ago.", "a few days ago (roughly) = 2021-03-04..03-08"),
        ("Miso came several weeks ago.", "several weeks ago (roughly) = 2021-01-04..02-21"),
        ("Miso came about three days ago.", "three days ago (roughly) = 2021-03-07"),
        ("O Miso chegou há uns dias.", "há uns dias (roughly) = 2021-03-04..03-08"),
        ("I took Miso to the vet this Tuesday.", "this tuesday = 2021-03-09"),
        ("I will take Miso this Tuesday.", "this tuesday = 2021-03-16"),
        ("Miso, this Tuesday.", None),
        ("We bathed Miso this weekend.", "this weekend = 2021-03-06..03-07"),
        ("Miso arrives next Friday.", "next friday = 2021-03-12 or 2021-03-19"),
        ("I weighed Miso on Friday.", "on friday = 2021-03-05"),
        ("I'm taking Miso in on Friday.", "on friday = 2021-03-12"),
        ("Eu levei o Miso na sexta-feira.", "na sexta-feira = 2021-03-05"),
        ("Eu vou levar o Miso no sábado.", "no sabado = 2021-03-13"),
        ("Eu votei no Miso na segunda rodada.", None),
        ("I brush Miso on Friday.", None),
        ("I booked Miso's check-up on Friday.", None),
        ("I saw Miso on Friday, 8 January 2021.", None),
        ("Miso has slept a lot over the past month.", "past month = 2021-02-10..03-10"),
        ("It feels like yesterday that Miso came.", None),
        ("Miso eats like there's no tomorrow.", None),
        ("Miso wasn't born yesterday.", None),
        ("Miso can empty the bag in a week.", None),
        ("I trained Miso in two days.", None),
    ],
)
def test_a_note_is_right_vague_or_absent(text, note):
    assert date_notes(text, date(2021, 3, 10)) == ([note] if note else [])  # a Wednesday
