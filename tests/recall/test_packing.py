"""Which hits go into a context, with no store behind them."""

from datetime import UTC, datetime

from hypothesis import given
from hypothesis import strategies as st

from memgraph.core.records import Hit
from memgraph.core.settings import estimate_tokens
from memgraph.recall import packing


def hit(text, score=1.0, day=1, part=slice(None), **fields):
    return Hit(
        **{"kind": "message", "role": "user", "user_id": "ana"} | fields,
        text=text,
        passage=text[part],
        offset=part.start or 0,
        timestamp=datetime(2026, 3, day, tzinfo=UTC),
        score=score,
        why={},
    )


def pack(hits, budget=1000, k=None, count=estimate_tokens, reserved=()):
    return packing.pack(hits, k, budget, count, reserved)


def room_for(*hits):
    """A budget with just enough for those, allowing for each line to be rounded up."""
    return estimate_tokens(pack(list(hits)).context) + len(hits) + 1


def test_the_context_is_in_order_of_time_and_the_hits_in_order_of_score():
    late, early = hit("I sold the hives", 2, day=9), hit("I bought hives", 1, day=2)
    packed = pack([late, early])
    assert packed.hits == [late, early]
    assert packed.context.splitlines()[1:-1] == [
        "# 2026-03-02",
        "user: I bought hives",
        "# 2026-03-09",
        "user: I sold the hives",
    ]


def test_the_same_words_are_shown_once_unless_two_people_said_them():
    hits = [hit("I row", name="Ana"), hit("i row!", name="Ana"), hit("I row", name="Bram")]
    assert pack(hits).hits == [hits[0], hits[2]]


def test_k_counts_records_and_not_passages():
    text = "The hive is full. Much else happened meanwhile. The queen has left."
    first, second = (hit(text, id="one", part=part) for part in (slice(0, 17), slice(48, None)))
    other = hit("Bees sting", 0.5)
    packed = pack([first, second, other, hit("Wasps too", 0.1)], k=2)
    assert packed.hits == [first, other]
    assert "queen" in packed.context and "Wasps" not in packed.context


def test_two_parts_that_touch_become_one_line():
    text = "The hive is full. The queen has left. Much else happened."
    parts = [hit(text, id="one", part=part) for part in (slice(18, 37), slice(0, 17))]
    assert "\nuser: The hive is full. The queen has left.…\n" in pack(parts).context


def test_short_lines_go_before_a_long_one_that_scores_a_little_more_unless_it_is_reserved():
    best, long = hit("I keep bees", 3, number=1), hit("Honey " * 40, 2, number=2)
    short = hit("I sold a dozen jars at the market", 1.9, number=3)
    budget = room_for(best, long)
    packed = pack([best, long, short], budget)
    assert (packed.hits, packed.left_out) == ([best, short], 1)
    assert pack([best, long, short], budget, reserved={packing.key(long)}).hits == [best, long]


def test_logs_leave_room_for_the_rest():
    logs = [hit(f"GET /hives/{n} 200 OK\n" * 15, 9, role="tool") for n in range(8)]
    remark = hit("The hives page is slow", 0)
    assert pack([*logs, remark], budget=400).hits == [logs[0], remark]


def test_when_nothing_fits_whole_the_best_hit_is_cut_short():
    context = pack([hit("The hive is full of honey. " * 20)], budget=40).context
    assert "user: The hive is full" in context and "…\n" in context
    assert estimate_tokens(context) <= 40


HITS = st.lists(
    st.builds(
        hit,
        st.text("ab é蜂\n", min_size=1, max_size=120),
        st.floats(-5, 5),
        st.integers(1, 4),
        role=st.sampled_from(["user", "assistant", "tool"]),
    ),
    max_size=12,
).map(lambda hits: sorted(hits, key=lambda own: -own.score))
# The last charges more for a whole text than for the sum of its lines.
COUNTERS = st.sampled_from([estimate_tokens, len, lambda text: len(text) ** 2 // 400])


@given(HITS, st.integers(0, 200), st.none() | st.integers(1, 4), COUNTERS)
def test_a_context_is_within_its_budget_and_has_every_line_that_it_reports(hits, budget, k, count):
    packed = pack(hits, budget, k, count)
    assert count(packed.context) <= budget
    assert all(text in packed.context for _, text in packed.lines)
    assert len({own.id for own, _ in packed.lines}) <= (k or len(hits))


@given(HITS.filter(bool), st.integers(0, 100))
def test_the_best_hit_is_shown_whenever_it_fits(hits, spare):
    assert hits[0] in pack(hits, room_for(hits[0]) + packing.SMALLEST_LINE + spare).hits
