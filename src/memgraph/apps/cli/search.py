"""Commands that put a query to memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from memgraph.apps.cli.common import Setup, complain, summary
from memgraph.apps.cli.flags import Searching, User

if TYPE_CHECKING:
    from memgraph import Hit, Recall, Round

# What --explain shows.
BEST_OF_A_SEARCH = 3  # ids
LINE_LENGTH = 110  # characters of a hit
NEGLIGIBLE = 0.05  # a signal that moves the score by no more than this is left out


def recall(
    setup: Setup,
    query: Annotated[str, Argument(help="A question or a statement.")],
    user: User,
    search: Searching,
    explain: Annotated[bool, Option("--explain", help="Show why each hit ranked.")] = False,
) -> None:
    """Print what memory holds about a query, ready for a prompt."""
    found = setup.memory.recall(query, user_id=user, **search.options())
    if not found.context and not setup.json:
        complain("Nothing recalled.")
    lines = [found.context] if found.context else []
    if explain:
        lines += _explanation(found)
    setup.show(found, lines)


def ask(
    setup: Setup,
    question: Annotated[str, Argument(help="What to answer from memory.")],
    user: User,
    search: Searching,
) -> None:
    """Answer a question from memory, with citations."""
    answer = setup.memory.ask(question, user_id=user, **search.options())
    lines = [answer.text]
    if answer.inferred:
        lines.append("  (inferred)")
    if answer.partial:
        lines.append("  (partial)")
    for cited in answer.citations:
        lines.append(f'  {cited.id} {cited.timestamp:%Y-%m-%d} "{cited.quote}"')
    setup.show(answer, lines)


def _explanation(found: "Recall") -> Iterator[str]:
    for number, done in enumerate(found.trace.rounds, 1):
        yield from _round(number, done)
    if found.trace.stopped:
        yield f"Stopped: {found.trace.stopped}."
    if found.trace.misses:
        yield "Nothing was relevant enough. These came nearest:"
    for hit in found.hits or found.trace.misses:
        yield f"{hit.score:6.2f}  {summary(hit)[:LINE_LENGTH]}"
        yield f"        {_signals(hit)}"


def _round(number: int, done: "Round") -> Iterator[str]:
    usage = done.usage
    cost = f"{usage.calls} calls, {usage.input_tokens} tokens in, {usage.output_tokens} out"
    yield f"\nRound {number}: {done.ms:.0f} ms, {cost}"
    for search in done.searches:
        layers = ", ".join(f"{name} {count}" for name, count in search.candidates.items())
        yield f"  {search.query!r}: relevance {search.relevance}; {layers}"
        yield f"    best: {' '.join(search.hits[:BEST_OF_A_SEARCH]) or 'nothing'}"
    if done.enough is not None:
        yield "  Enough." if done.enough else f"  Missing: {done.missing}"


def _signals(hit: "Hit") -> str:
    """What moved its score, the strongest first."""
    parts = sorted(hit.why.items(), key=lambda pair: -abs(pair[1]))
    return "  ".join(f"{name} {part:+.2f}" for name, part in parts if abs(part) > NEGLIGIBLE)
