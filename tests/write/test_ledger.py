"""The ledger alone: given verdicts, what holds when."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memgraph.core.records import Record, affirmed, new_id
from memgraph.write.consolidation.evidence import MOST_EVIDENCE
from memgraph.write.consolidation.ledger import MOST_CLOSED, Ledger
from memgraph.write.proposals.pairs import Pair


def day(number):
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)


def fact(text, on, **fields):
    fields = {"kind": "fact", "sources": [new_id()]} | fields
    return Record(text=text, user_id="ana", timestamp=day(on), **fields)


def pair(new, old, verdict="conflict", **fields):
    usual = {"closeness": 0.5, "same_subject": True, "same_object": False, "decided_by": "model"}
    return Pair(new=new, old=old, verdict=verdict, **usual | fields)


def place(new, pairs, on_conflict="supersede"):
    """The record that stands for the new one, and all that changed, by its text."""
    ledger = Ledger(on_conflict)
    (result,) = ledger.place_all([new], pairs, stored=False)
    return result, {record.text: record for record in ledger.added + ledger.updated}


def test_a_later_value_closes_the_earlier_and_leaves_what_it_was_given_alone():
    old, new = fact("Porto", 1, pinned=True), fact("Faro", 5)
    result, changed = place(new, [pair(new, old, how="replaces")])
    closed = changed["Porto"]
    assert (closed.valid_until, closed.superseded_by, closed.reason) == (day(5), new.id, "replaced")
    assert result.pinned and result.is_current()
    assert old.valid_until is None and not new.pinned


def test_a_value_that_arrives_late_is_closed_by_the_one_after_it():
    known, late = fact("Faro", 5), fact("Porto", 1)
    result, changed = place(late, [pair(late, known)])
    assert (result.valid_until, result.superseded_by) == (day(5), known.id)
    assert "Faro" not in changed


def test_what_was_said_last_wins_even_if_it_is_dated_earlier():
    old = fact("Porto", 5)
    new = fact("Faro", 1, details={"affirmed": [day(9).isoformat()]})
    result, changed = place(new, [pair(new, old)])
    assert result.is_current() and changed["Porto"].valid_until == day(5)


def test_what_was_said_again_after_a_contradiction_holds_once_more():
    old = fact("Porto", 1, details={"affirmed": [day(9).isoformat()]})
    new, ledger = fact("Faro", 5), Ledger("supersede")
    ledger.place_all([new], [pair(new, old)], stored=False)
    spans = {(own.text, own.timestamp, own.valid_until) for own in ledger.added + ledger.updated}
    assert spans == {("Porto", day(1), day(5)), ("Faro", day(5), day(9)), ("Porto", day(9), None)}


@pytest.mark.parametrize(("decided_by", "kept"), [("words", False), ("model", True)])
def test_a_repeat_becomes_evidence_and_keeps_its_wording_if_a_model_decided(decided_by, kept):
    old, new = fact("Ana rows", 1), fact("Ana is a rower", 5)
    result, changed = place(new, [pair(new, old, "same", decided_by=decided_by)])
    assert (result.id, result.sources) == (old.id, old.sources + new.sources)
    assert affirmed(result) == [day(5)]
    assert ("Ana is a rower" in changed) == kept
    assert [own.id for own in changed.values() if own.is_current()] == [old.id]


def test_only_the_latest_evidence_is_kept():
    old, new = fact("a", 1, sources=[str(n) for n in range(MOST_EVIDENCE)]), fact("a", 5)
    result, _ = place(new, [pair(new, old, "same")])
    assert result.sources == old.sources[1:] + new.sources


def test_an_echo_is_no_evidence_and_the_users_word_makes_a_claim_theirs():
    own, claim = fact("Ana rows", 1), fact("Ana rows", 5, claimed_by="assistant")
    assert place(claim, [pair(claim, own, "same")]) == (own, {})
    result, _ = place(own, [pair(own, claim, "same")])
    assert (result.id, result.claimed_by, result.timestamp) == (claim.id, None, day(1))


@pytest.mark.parametrize(
    ("of_old", "of_new", "verdict", "on_conflict"),
    [
        ({}, {}, "doubt", "supersede"),
        ({}, {}, "conflict", "keep_both"),
        ({}, {"claimed_by": "document"}, "conflict", "supersede"),
        ({"pinned": True}, {"role": "tool"}, "conflict", "supersede"),
    ],
)
def test_a_lesser_conflict_is_only_noted(of_old, of_new, verdict, on_conflict):
    old, new = fact("Porto", 1, **of_old), fact("Faro", 5, **of_new)
    result, changed = place(new, [pair(new, old, verdict)], on_conflict)
    assert result.conflicts_with == [old.id] and list(changed) == ["Faro"]


def test_a_tool_updates_its_own_key():
    old, new = fact("packed", 1, claimed_by="tool"), fact("sent", 5, claimed_by="tool")
    _, changed = place(new, [pair(new, old, keyed=True, decided_by="key")])
    assert changed["packed"].reason == "replaced"


def test_reject_keeps_the_old_and_stores_the_new_closed():
    old, new = fact("Porto", 1), fact("Faro", 5)
    result, changed = place(new, [pair(new, old)], "reject")
    assert (result.reason, result.superseded_by, list(changed)) == ("rejected", old.id, ["Faro"])


def test_a_model_closes_only_the_closest_few():
    olds = [fact(f"stamp {n}", 1) for n in range(MOST_CLOSED + 2)]
    new = fact("no stamps", 5)
    result, changed = place(new, [pair(new, old, closeness=n / 10) for n, old in enumerate(olds)])
    assert set(result.conflicts_with) == {old.id for old in olds[:2]}
    assert changed.keys() - {"no stamps"} == {old.text for old in olds[2:]}


def test_the_part_that_still_holds_becomes_a_memory_of_its_own():
    old = fact("Ana has Tico and Rex", 1, subject="Ana", details={"importance": 3, "entities": []})
    new = fact("Tico died", 5)
    _, changed = place(new, [pair(new, old, how="ends", still_true="Ana has Rex")])
    rest = changed["Ana has Rex"]
    assert (rest.timestamp, rest.sources, rest.details) == (day(5), old.sources, {"importance": 3})
    assert rest.is_current() and rest.subject is None and rest.id != old.id


def told(statements):
    """The store after each (day, town) has arrived in turn, with the verdicts that code gives."""
    store = {}
    for on, town in statements:
        new, ledger = fact(town, on, sources=[str(on)]), Ledger("supersede")
        pairs = [
            pair(new, old, "same", decided_by="words")
            if old.text == town
            else pair(new, old, keyed=True, decided_by="key")
            for old in store.values()
        ]
        ledger.place_all([new], pairs, stored=False)
        store |= {record.id: record for record in ledger.added + ledger.updated}
    return list(store.values())


MOVES = st.lists(
    st.tuples(st.integers(0, 30), st.sampled_from(["Porto", "Faro", "Braga"])),
    min_size=1,
    max_size=8,
    unique_by=lambda move: move[0],
)


@settings(max_examples=100)
@given(MOVES)
def test_in_any_order_of_arrival_each_day_has_just_the_value_last_stated(moves):
    store = told(moves)
    for today in range(32):
        so_far = sorted(move for move in moves if move[0] <= today)
        expected = [town for _, town in so_far[-1:]]
        assert [own.text for own in store if own.is_current(day(today))] == expected


@given(MOVES)
def test_in_any_order_of_arrival_no_source_is_lost(moves):
    cited = set()
    for record in told(moves):
        cited.update((int(source), record.text) for source in record.sources)
    assert cited == set(moves)
