"""Chooses which hits fit the token budget."""

import math
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce
from typing import NamedTuple

from memgraph.core.kinds import KINDS
from memgraph.core.records import Hit
from memgraph.core.text.dates import find_dates
from memgraph.recall import rendering
from memgraph.recall.search.ranking import Depth

CHARS_TO_CHOOSE_FROM = 9  # for each token of the budget, which holds about four
SMALLEST_LINE = 6  # tokens
SPARE_PASSAGES, SPARE_CHARS = 10, 1000  # so that a tiny budget has a choice too
SHORTEST_CLIP, CLIP_STEP = 20, 8  # characters
EACH = 3  # passages of one record, when records are counted
LOG_SHARE = 0.25  # of the budget, for output that repeats itself, once one passage of it is in
REPETITIVE = 0.45  # what a passage of a log shrinks to at most; prose keeps about 0.6

Counter = Callable[[str], int]
Lines = list[tuple[Hit, str]]
Key = tuple[str, int, int]


class Packed(NamedTuple):
    context: str
    hits: list[Hit]  # the best `k`, or else the best line of each record that is shown
    lines: Lines  # all that are shown, best first
    left_out: int  # lines that did not fit
    note: str = ""  # ends the context


def key(hit: Hit) -> Key:
    return hit.user_id, hit.number, hit.offset


def depth(k: int | None, budget: int, at_least: int = 0) -> Depth:
    """About twice what will be used, which leaves a choice after repeats are dropped."""
    if k:
        return Depth(max(2 * k + SPARE_PASSAGES, at_least), each=EACH)
    passages = budget // SMALLEST_LINE + SPARE_PASSAGES
    if at_least:
        return Depth(max(passages, at_least))
    return Depth(passages, CHARS_TO_CHOOSE_FROM * budget + SPARE_CHARS)


def pack(
    hits: list[Hit], k: int | None, budget: int, count: Counter, reserved: Collection[Key] = ()
) -> Packed:
    """`hits` come best first. Those that are `reserved` go in before any other but the best."""
    lines = list(_distinct(hits))
    if k is not None:
        best = _best_of_each_record(hit for hit, _ in lines)[:k]
        kept = {(hit.user_id, hit.id) for hit in best}
        lines = [(hit, text) for hit, text in lines if (hit.user_id, hit.id) in kept]
    chosen, left_out = _choose(_by_worth(lines, reserved), budget, count)
    chosen = chosen or _clip(lines[:1], budget, count)
    # A tokenizer need not count a text as the sum of its lines.
    while (context := rendering.render(chosen)) and count(context) > budget:
        chosen.pop()
        left_out += 1
    chosen.sort(key=lambda pair: -pair[0].score)
    if k is None:
        best = _best_of_each_record(hit for hit, _ in chosen)
    return Packed(context, best, chosen, left_out)


def _distinct(hits: list[Hit]) -> Iterator[tuple[Hit, str]]:
    """Rendered lines, without repeats. Two people who say the same thing are not repeating."""
    speakers: dict[tuple[str | None, str], list[tuple[Hit, str | None]]] = {}
    for hit in hits:
        text, words = rendering.line(hit)
        alike = speakers.setdefault((hit.scope, words), [])
        said_by = {who for other, who in alike if not _is_another_occasion(hit, other)}
        speaker = hit.speaker if hit.kind == "message" else None
        if not said_by or (speaker and said_by.isdisjoint((speaker, None))):
            alike.append((hit, speaker))
            yield hit, text


def _is_another_occasion(hit: Hit, other: Hit) -> bool:
    """The words "I had a migraine today" say something new each day."""
    day = hit.timestamp.date()
    if day == other.timestamp.date():
        return False
    if not KINDS[hit.kind].verbatim:
        return KINDS[hit.kind].happens_once or KINDS[hit.kind].profile == "states"
    days = (find_dates(own.passage, own.timestamp.date()) for own in (hit, other))
    ours, theirs = ([mention.period for mention in found] for found in days)
    return ours != theirs


def _by_worth(lines: Lines, reserved: Collection[Key]) -> Lines:
    """A score is a log-odds, so less the log of its length it is the value of each token."""
    sure = lines[:1] + [pair for pair in lines[1:] if key(pair[0]) in reserved]
    rest = [pair for pair in lines[1:] if key(pair[0]) not in reserved]
    return sure + sorted(rest, key=lambda pair: math.log(len(pair[1])) - pair[0].score)


def _choose(lines: Lines, budget: int, count: Counter) -> tuple[Lines, int]:
    """Each in turn, if it fits; and how many did not."""
    chosen: Lines = []
    days: set[str] = set()
    room = budget - count(f"{rendering.OPEN}\n{rendering.CLOSE}")
    on_logs, left_out = 0, len(lines)
    for hit, text in lines:
        if room < SMALLEST_LINE:
            break
        touching = [pair for pair in chosen if _touch(pair[0], hit)] if _is_part(hit) else []
        if touching:
            hit = reduce(_joined, (other for other, _ in touching), hit)
            text = rendering.line(hit).text
        day = rendering.heading(hit)
        cost = count(text + "\n" if day in days else f"{day}\n{text}\n")
        cost -= sum(count(shown + "\n") for _, shown in touching)
        log = _is_log(hit)
        too_much_log = log and on_logs and on_logs + cost > LOG_SHARE * budget
        if cost > room or too_much_log:
            continue
        room -= cost
        if log:
            on_logs += cost
        days.add(day)
        for pair in touching:
            chosen.remove(pair)
        chosen.append((hit, text))
        left_out -= 1
    return chosen, left_out


def _is_part(hit: Hit) -> bool:
    return hit.role in ("user", "assistant") and len(hit.passage) < len(hit.text)


def _touch(first: Hit, second: Hit) -> bool:
    """Two parts of one record that overlap, or have only space between them."""
    if (first.id, first.user_id) != (second.id, second.user_id):
        return False
    gap = slice(min(_stop(first), _stop(second)), max(first.offset, second.offset))
    return not first.text[gap].strip()


def _joined(first: Hit, second: Hit) -> Hit:
    """One excerpt in place of two, with the score and the reasons of the better."""
    start, stop = min(first.offset, second.offset), max(_stop(first), _stop(second))
    marks = {
        hit.offset + place - start: warning
        for hit in (first, second)
        for place, warning in hit.marks.items()
    }
    better = max(first, second, key=lambda hit: hit.score)
    return better.model_copy(
        update={"passage": first.text[start:stop], "offset": start, "marks": marks}
    )


def _stop(hit: Hit) -> int:
    return hit.offset + len(hit.passage)


def _is_log(hit: Hit) -> bool:
    if hit.role != "tool" or hit.kind != "message":
        return False
    passage = hit.passage.encode()
    return len(zlib.compress(passage)) < REPETITIVE * len(passage)


def _clip(lines: Lines, budget: int, count: Counter) -> Lines:
    """When nothing fits whole, the start of the best hit is better than nothing."""
    for hit, text in lines:
        for length in range(len(text), SHORTEST_CLIP, -CLIP_STEP):
            clipped = [(hit, text[:length].rsplit(" ", 1)[0] + "…")]
            if count(rendering.render(clipped)) <= budget:
                return clipped
    return []


def _best_of_each_record(hits: Iterable[Hit]) -> list[Hit]:
    best: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        best.setdefault((hit.user_id, hit.id), hit)
    return list(best.values())
