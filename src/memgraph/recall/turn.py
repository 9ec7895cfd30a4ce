"""One turn of any host agent: what to put before its model."""

from collections.abc import Callable, Sequence

from memgraph.core.intake import Said
from memgraph.core.language import ANY, fold, words
from memgraph.core.results import Recall, Turn, warn
from memgraph.core.text.cues import names
from memgraph.core.text.similarity import substantial
from memgraph.memory.services import Services
from memgraph.recall import briefing
from memgraph.recall.briefing import Present
from memgraph.recall.briefing.layout import Layout, TokenCounter
from memgraph.store.protocol import Owner

BRIEFING_SHARE = 0.5  # of the budget; only instructions and pins may take more
OPENING_SHARE = 0.4  # of what the briefing leaves, for the last conversation
FOLLOW_UP = 10  # words; a longer message names its own subject
GREETING = 4  # words; a thread in which the user has said no more than this has yet to begin

# What a follow-up takes from the exchange before it. More would drown its own few words.
BORROWED_NAMES = 3
BORROWED_CHARS = 300  # of the earlier question, if the exchange names nothing

# Characters. A message can be of any length, and these bound the work on one.
LONGEST_QUERY = 100_000
SEARCHED_FOR_NAMES = 2000
SEARCHED_FOR_GREETING = 1000

Recaller = Callable[[str, int, list[str]], Recall]  # takes the query, the budget, what to exclude


def for_turn(
    services: Services,
    owners: Sequence[Owner],
    thread: Sequence[Said],
    present: Present,
    budget: int,
    recall: Recaller,
) -> Turn:
    """Share the budget between the briefing, skills, the last conversation, and then recall."""
    count = services.settings.token_counter
    # Nothing of this thread may shape the briefing, or it would change from turn to turn.
    standing = briefing.standing(services, owners, Present(scope=present.scope))
    stable = standing.fit(int(budget * BRIEFING_SHARE), budget, count)
    room = _room_after(stable.text, budget, count)

    query = services.screen.redact(query_for(thread)[-LONGEST_QUERY:])
    resumes = ANY.asks_to_resume.search(fold(query))
    # "What did we discuss last time?" names no subject, and a search would only find noise.
    only_resumes = bool(resumes) and not substantial(ANY.resuming_words.sub(" ", fold(query)))
    if only_resumes:
        query = ""
    sections = [briefing.skills_for(services, owners, query, present.scope)]
    if thread and (resumes or _is_opening(thread)):
        share = 1 if only_resumes else OPENING_SHARE
        sections += briefing.opening(services, owners[0], present, share)
    extra = Layout(sections=sections).fit(room, room, count)
    room = _room_after(extra.text, room, count)

    shown = [*present.items, *stable.ids, *extra.ids]
    found = recall(query, room, shown)
    if stable.left_out:
        warn(
            found.trace,
            f"Instructions and pinned memories outgrow max_tokens: {stable.left_out} did not fit.",
        )
    context = "\n".join(filter(None, [extra.text, found.context]))
    return Turn(briefing=stable.text, context=context, hits=found.hits, trace=found.trace)


def _room_after(text: str, room: int, count: TokenCounter) -> int:
    return max(0, room - count(text + "\n")) if text else room


def query_for(thread: Sequence[Said]) -> str:
    """The user's last words. A follow-up ("and her sister?") brings along what it leans on."""
    asked = [position for position, said in enumerate(thread) if said.role == "user"]
    if not asked:
        return ""
    query = thread[asked[-1]].text
    if len(asked) > 1 and len(words(query)) <= FOLLOW_UP and ANY.leans_back.search(fold(query)):
        return f"{query} {_subject_of(thread[asked[-2] : asked[-1]])}"
    return query


def _subject_of(exchange: Sequence[Said]) -> str:
    """The first names in a question and its answer, or else the question's start."""
    # `names` passes over a first word, which has a capital anyway. The "0" takes that place.
    text = " ".join(f"0 {said.text[:SEARCHED_FOR_NAMES]}" for said in exchange)
    distinct = list(dict.fromkeys(names(text)))
    return " ".join(distinct[:BORROWED_NAMES]) or exchange[0].text[:BORROWED_CHARS]


def _is_opening(thread: Sequence[Said]) -> bool:
    before = [said.text for said in thread if said.role == "user"][:-1]
    return len(before) <= 1 and len(words(" ".join(before)[:SEARCHED_FOR_GREETING])) <= GREETING
