"""What the graph takes to be one thing, and what it does not."""

import pytest

from tests.helpers import held, said
from tests.scripted import capable, item, sees

pytestmark = pytest.mark.conformance


@pytest.fixture
def state(memory):
    def state_(subject, predicate, object, scope=None, into=memory):
        triple = {"subject": subject, "predicate": predicate, "object": object}
        return into.remember(" ".join(triple.values()), user_id="ana", scope=scope, **triple)

    return state_


def edges(memory, **options):
    return {(edge.subject, edge.object) for edge in memory.graph(user_id="ana", **options)}


def reached(memory, name, **options):
    steps = (path.edges[-1] for path in memory.related(name, user_id="ana", depth=3, **options))
    return {edge.object for edge in steps if edge.predicate != "also_known_as"}


@pytest.mark.parametrize("predicate", ["has_email", "has_phone", "has_address"])
def test_a_second_contact_detail_holds_beside_the_first(memory, state, predicate):
    both = [state("Bo", predicate, value).text for value in ("Alpha", "Beta")]
    assert held(memory) == both


def test_an_application_can_allow_only_one(open_memory, state):
    memory = open_memory(single_valued=["has_email"])
    for value in ("Alpha", "Beta"):
        state("Bo", "has_email", value, into=memory)
    assert held(memory) == ["Bo has_email Beta"]


@pytest.mark.parametrize("nickname_first", [False, True])
@pytest.mark.parametrize("people", [("Samuel", "Samantha"), ("Sam Reis", "Sam Okoro")])
def test_two_people_with_one_nickname_stay_two(memory, state, people, nickname_first):
    for person, firm in zip(people, ["Acme", "Quoll"], strict=True):
        first, second = ("Sam", person) if nickname_first else (person, "Sam")
        state(first, "also_known_as", second)
        state(person, "works_at", firm)
    state("Sam", "likes", "tea")
    assert edges(memory) == {(people[0], "Acme"), (people[1], "Quoll"), ("Sam", "tea")}
    assert (reached(memory, people[0]), reached(memory, people[1])) == ({"Acme"}, {"Quoll"})
    assert reached(memory, "Sam") == {"Acme", "Quoll", "tea"}


def test_a_nickname_means_whom_its_own_talk_says(open_memory):
    for day, (person, firm) in enumerate([("Samuel", "Acme"), ("Samantha", "Quoll")], 1):
        words = f"{person}, or Sam, works at {firm}"
        fact = item(words, f"{words}.", triple=["Sam", "works_at", firm])
        entities = [{"name": person, "type": "person", "aliases": ["Sam"]}]
        memory = open_memory(model=capable(extract=sees(fact, entities=entities)))
        memory.add(said(words, f"2026-03-0{day}"), user_id="ana")
        assert memory.flush().reasons == []
    assert edges(memory) == {("Samuel", "Acme"), ("Samantha", "Quoll")}
    assert reached(memory, "Samuel") == {"Acme"}


@pytest.mark.parametrize("alias_first", [False, True])
def test_one_alias_for_two_things_in_two_scopes_stays_two(memory, state, alias_first):
    for scope, name, tool in [("blog", "Post Archive", "Hugo"), ("pay", "Pay Agent", "Stripe")]:
        first, second = ("PA", name) if alias_first else (name, "PA")
        state(first, "also_known_as", second, scope)
        state("PA", "uses", tool, scope)
        state(name, "has_plan", f"{scope} plan", scope)
    state("Pay Agent", "located_in", "Faro")
    assert edges(memory) == {
        ("Post Archive", "Hugo"),
        ("Post Archive", "blog plan"),
        ("Pay Agent", "Stripe"),
        ("Pay Agent", "pay plan"),
        ("Pay Agent", "Faro"),
    }
    assert reached(memory, "Post Archive") == {"Hugo", "blog plan"}
    assert reached(memory, "PA", scope="blog") == {"Hugo", "blog plan"}
    assert reached(memory, "PA", scope="pay") == {"Stripe", "pay plan", "Faro"}


def test_an_alias_does_not_reach_into_another_scope(memory, state):
    state("Hermes Cloud", "also_known_as", "Atlas", "pay")
    state("Hermes Cloud", "has_plan", "Enterprise", "blog")
    state("Atlas", "has_plan", "Free", "blog")
    assert edges(memory, scope="blog") == {("Hermes Cloud", "Enterprise"), ("Atlas", "Free")}
    assert reached(memory, "Atlas", scope="blog") == {"Free"}


def test_several_names_of_one_person_are_joined_in_every_scope(memory, state):
    for name, other in [("Robert Reis", "Bob"), ("Robert", "Bob"), ("Robert Reis", "Robert")]:
        state(name, "also_known_as", other)
    state("Robert", "also_known_as", "Berto", "blog")
    state("Bob", "likes", "tea")
    state("Berto", "uses", "Hugo", "blog")
    assert reached(memory, "Robert Reis") == reached(memory, "Berto") == {"tea", "Hugo"}


def test_a_nickname_is_plain_again_once_its_other_bearer_gives_it_up(memory, state):
    state("Samuel", "also_known_as", "Sam")
    state("Sam", "likes", "tea")
    other = state("Samantha", "also_known_as", "Sam")
    assert reached(memory, "Samuel") == set()
    memory.end(other.id, user_id="ana")
    assert reached(memory, "Samuel") == {"tea"}
