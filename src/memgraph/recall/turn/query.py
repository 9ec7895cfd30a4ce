"""What a turn searches for, and whether it opens a conversation."""

from collections.abc import Sequence

from memgraph.core.language import ANY, fold, words
from memgraph.core.text.cues import names
from memgraph.core.threads.reading import Said

FOLLOW_UP = 10  # words; a longer message names its own subject
GREETING = 4  # words; a thread in which the user has said no more than this has yet to begin

# What a follow-up takes from the exchange before it. More would drown its own few words.
BORROWED_NAMES = 3
BORROWED_CHARS = 300  # of the earlier question, if the exchange names nothing

# Characters. A message can be of any length, and these bound the work on one.
LONGEST_QUERY = 100_000
SEARCHED_FOR_NAMES = 2000
SEARCHED_FOR_GREETING = 1000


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


def is_opening(thread: Sequence[Said]) -> bool:
    before = [said.text for said in thread if said.role == "user"][:-1]
    return len(before) <= 1 and len(words(" ".join(before)[:SEARCHED_FOR_GREETING])) <= GREETING
