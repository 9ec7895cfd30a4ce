import pytest

from tests.helpers import texts

pytestmark = pytest.mark.conformance


@pytest.fixture
def company(memory):
    for subject, predicate, value in [
        ("Ana", "works_at", "Acme"),
        ("ACME", "uses", "Hermes"),
        ("Hermes", "has_plan", "Enterprise"),
        ("Bram", "likes", "tea"),
    ]:
        text = f"{subject} {predicate.replace('_', ' ')} {value}"
        memory.remember(
            text,
            user_id="u1",
            subject=subject,
            predicate=predicate,
            object=value,
            timestamp="2026-01-01",
        )
    return memory


def test_related_explains_each_step(company):
    assert list(map(str, company.related("ana", user_id="u1", depth=3))) == [
        "Ana → works at → Acme",
        "Ana → works at → Acme → uses → Hermes",
        "Ana → works at → Acme → uses → Hermes → has plan → Enterprise",
    ]


def test_related_walks_backwards_and_stops_at_its_depth(company):
    assert (
        str(company.related("Enterprise", user_id="u1")[-1])
        == "Enterprise ← has plan ← Hermes ← uses ← ACME"
    )


def test_related_knows_no_strangers_and_no_future(company):
    assert company.related("Zed", user_id="u1") == []
    assert company.related("Ana", user_id="u1", as_of="2025-01-01") == []


def test_graph_mode_reaches_facts_and_messages_that_share_no_word_with_the_query(company):
    company.add(["hermes was down all morning", "I had toast"], user_id="u1")
    assert set(texts(company.recall("Tell me about Ana's job", user_id="u1", mode="graph"))) == {
        "Ana works at Acme",
        "ACME uses Hermes",
        "Hermes has plan Enterprise",
        "hermes was down all morning",
    }


def test_graph_mode_finds_names_before_any_fact_exists(chat):
    found = chat.recall("Who is Tomasz?", user_id="ana", mode="graph")
    assert len(found.hits) == 2
    assert all("Tomasz" in hit.text for hit in found.hits)
