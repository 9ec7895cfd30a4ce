"""The picture is true, and a typed name leads to the entity that was meant."""

import random
from itertools import combinations, pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.apps.hub.stores import drawn, fact

pytestmark = pytest.mark.slow

DAY = "2026-01-01"


def small_groups():
    """300 edges: chains, stars and triangles."""
    shapes = [[(0, 1), (1, 2), (2, 3)], [(0, 1), (0, 2), (0, 3)], [(0, 1), (1, 2), (2, 0)]]
    for group in range(100):
        names = [f"{name} {group}" for name in ("Rui", "Norvik Shipping", "Olinda", "Bo")]
        for start, end in shapes[group % 3]:
            yield names[start], "knows", names[end]


def a_tangle():
    """One group, with cycles, several edges between one pair, and an edge to itself."""
    chance = random.Random(1)
    names = [f"{'Long ' * (n % 4)}name {n}" for n in range(30)]
    for number in range(50):
        start, end = chance.sample(names, 2)
        yield start, f"link_{number}", end
    for predicate in ("likes", "met", "owes_money_to", "trusts"):
        yield names[0], predicate, names[1]
    yield names[1], "admires", names[0]
    yield names[2], "employs", names[2]


def overlap(first, second):
    return all(first[n] < second[n + 2] and second[n] < first[n + 2] for n in (0, 1))


def crossed(line, boxes):
    """The names of the boxes that the line enters."""
    points = np.concatenate([np.linspace(*ends, 100) for ends in pairwise(line)])[:, None]
    corners = np.array(list(boxes.values()))
    inside = ((points > corners[:, :2]) & (points < corners[:, 2:])).all(axis=2).any(axis=0)
    return {name for name, is_hit in zip(boxes, inside, strict=True) if is_hit}


@pytest.mark.parametrize("triples", [small_groups, a_tangle])
def test_no_edge_passes_through_another_entity_or_label(page, fresh, triples):
    for triple in triples():
        fact(fresh.memory, "ana", DAY, *triple)
    page.goto(fresh.at("graph", user="ana"))
    drawn(page)
    page.get_by_role("button", name="Fit all").click()
    nodes, edges = drawn(page).values()

    assert sorted(own["ends"] for own in edges) == sorted([s, o] for s, _, o in triples())
    labels = {place: edge["box"] for place, edge in enumerate(edges)}
    for place, edge in enumerate(edges):
        assert crossed(edge["line"], nodes | labels) <= {place, *edge["ends"]}, edge
    assert not any(overlap(*pair) for pair in combinations((nodes | labels).values(), 2))
    frame = page.get_by_role("img", name="Knowledge graph").bounding_box()
    for left, top, right, bottom in nodes.values():
        assert frame["x"] + 8 < left and right < frame["x"] + frame["width"] - 8
        assert frame["y"] + 8 < top and bottom < frame["y"] + frame["height"] - 8


def click(page, box):
    page.mouse.click((box[0] + box[2]) / 2, (box[1] + box[3]) / 2)


def test_both_sides_of_a_dispute_are_marked_in_either_theme(page, small, user):
    fact(small.memory, user, DAY, "Ana", "likes", "tea")
    fact(small.memory, user, DAY, "Ana", "lives_in", "Olinda")
    fact(small.memory, user, "2026-02-01", "Ana", "lives_in", "Recife", on_conflict="keep_both")
    page.goto(small.at("graph", user=user))
    edges = {own["ends"][1]: own for own in drawn(page)["edges"]}
    assert edges["Olinda"]["label"] == edges["Recife"]["label"] == "lives in (disputed)"
    assert edges["tea"]["label"] == "likes" and edges["tea"]["colour"] != edges["Recife"]["colour"]
    expect(page.get_by_label("Edges").get_by_text("disputed")).to_have_count(2)

    page.get_by_role("button", name="Light or dark").click()
    light = {own["colour"] for own in edges.values()}
    assert light.isdisjoint(own["colour"] for own in drawn(page)["edges"])
    click(page, edges["Recife"]["box"])
    expect(page.locator(".statement")).to_have_text("Ana lives in Recife.")


def test_another_centre_leaves_what_was_expanded_behind(page, small, user):
    for triple in [
        ("Ana", "knows", "Ruiz Gomez"),
        ("Ana", "knows", "Rui Costa"),
        ("Ruiz Gomez", "likes", "tea"),
        ("Ruiz Gomez", "lives_in", "Berlin"),
    ]:
        fact(small.memory, user, DAY, *triple)
    page.goto(small.at("graph", user=user))
    heading, around = page.locator(".edges h2"), page.get_by_label("Around")
    click(page, drawn(page)["nodes"]["Ana"])
    expect(heading).to_have_text("2 edges around Ana")
    click(page, drawn(page)["nodes"]["Ruiz Gomez"])
    expect(heading).to_have_text("4 edges around Ana and Ruiz Gomez")
    page.get_by_label("Include ended").check()
    assert "expand" in page.url

    for typed, told in [("Berlin", "Berlin"), ("Rui", "Rui Costa")]:
        around.fill(typed)
        around.press("Enter")
        expect(heading).to_have_text(f"1 edge around {told}")
    expect(page.get_by_text("Or did you mean:").get_by_role("link")).to_have_text(["Ruiz Gomez"])
    page.goto(small.at("graph", user=user, around="Berlin", expand="Ana"))
    expect(heading).to_have_text("1 edge around Berlin")


def test_me_is_the_user_when_the_facts_use_their_name(page, small, user):
    small.memory.add([{"role": "user", "name": "Ana", "content": "Hello."}], user_id=user)
    fact(small.memory, user, DAY, "Ana Souza", "lives_in", "Mexico")
    page.goto(small.at("graph", user=user, around="me"))
    expect(page.locator(".edges h2")).to_have_text("1 edge around Ana Souza")
    expect(page.get_by_role("status")).to_have_count(0)
