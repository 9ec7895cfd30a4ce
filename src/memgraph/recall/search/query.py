"""Reads a query: its topic, whom it is about, which dates it names, and what it asks for."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import regex

from memgraph.core.language import ANY, fold, language_of, words
from memgraph.core.text.cues import names
from memgraph.core.text.dates import Mention, find_dates
from memgraph.core.text.terms import identifiers, query_terms
from memgraph.store.index.timeline import Speaker

LONGEST_QUERY = 2000  # of a longer one, the start and the end are read
# How surely a query is about a speaker.
SUBJECT, ALSO_NAMED, BY_DEFAULT = 1.0, 0.3, 0.5

_WORD = regex.compile(r"([\p{L}\p{M}\p{N}_]+)(['’]s\b)?")


@dataclass(frozen=True)
class Query:
    text: str
    topic: str  # what to embed: no dates, and speakers as they would name themselves
    terms: list[tuple[str, ...]]
    identifiers: list[str]
    names: list[str]  # of anything but the speakers
    people: list[str]  # the speakers that it names, in order
    speakers: dict[Speaker, float]  # how surely it is about each
    dates: list[Mention]
    personal: bool  # it asks about someone in memory
    about_past: bool  # what has since ended may be the answer
    request: bool  # for advice, which should suit the user
    wants_replies: bool  # it asks what the assistant said, or what the two did together
    asks_when: bool
    asks_name: bool


def read_query(text: str, today: date, speakers: Collection[Speaker], user_id: str) -> Query:
    if len(text) > LONGEST_QUERY:
        text = f"{text[: LONGEST_QUERY // 2]} {text[-LONGEST_QUERY // 2 :]}"
    dates = find_dates(text, today)
    undated = text
    for mention in dates:
        undated = undated.replace(mention.phrase, "")

    known = _by_name(speakers, user_id)
    people = [word for word in (_person(m, text, known) for m in _WORD.finditer(text)) if word]

    def replace_people(plain: str, possessive: str) -> str:
        return str(
            _WORD.sub(
                lambda m: (possessive if m[2] else plain) if _person(m, text, known) else m[0],
                undated,
            )
        )

    # Who said it and when are signals of their own. As words they would match every greeting.
    rest = replace_people("", "")
    terms = query_terms(rest)
    language = language_of(text)
    spoken = replace_people(*language.speaking_as) if language.speaking_as else rest
    for clumsy, natural in language.respoken.items() if people and language.speaking_as else ():
        spoken = regex.sub(rf"(?i)\b{clumsy}\b", natural, spoken)
    folded = fold(text)
    dated_past = any(mention.period.last < today for mention in dates)
    asks_assistant = bool(ANY.asks_assistant.search(folded))
    looks_back = asks_assistant or bool(people or ANY.asks_own_past.search(folded))
    return Query(
        text=text,
        topic=" ".join((spoken if terms else text).split()),
        terms=terms or query_terms(text),
        identifiers=[term for term in identifiers(rest) if not term.replace("-", "").isalpha()],
        # A capital at the very start counts as well, so the text is given something to follow.
        names=[name for name in names(f"0 {undated}") if fold(name.split()[0]) not in known],
        people=list(dict.fromkeys(people)),
        speakers=_about(folded, [known[word] for word in people], speakers, user_id),
        dates=dates,
        personal=asks_assistant or bool(people or ANY.asks_personal.search(folded)),
        about_past=dated_past or bool(ANY.asks_past.search(folded)),
        request=bool(ANY.asks_help.search(folded)) and not looks_back,
        wants_replies=asks_assistant or _is_of_both(folded),
        asks_when=bool(ANY.asks_when.search(folded)),
        asks_name=bool(ANY.asks_name.search(folded)),
    )


def _is_of_both(folded: str) -> bool:
    """It is about what the two did together, or about an earlier conversation."""
    return bool(ANY.asks_of_both.search(folded) or ANY.asks_to_resume.search(folded))


def _by_name(speakers: Collection[Speaker], user_id: str) -> dict[str, set[Speaker]]:
    """Speakers by the first word of their names. A nameless user goes by the user id."""
    known: dict[str, set[Speaker]] = {}
    for role, name in speakers:
        if role in ("user", "assistant") and (first := _WORD.search(name or "")):
            known.setdefault(fold(first[1]), set()).add((role, name))
    if ("user", None) in speakers:
        known.setdefault(fold(user_id), set()).add(("user", None))
    return known


def _person(match: regex.Match, text: str, known: Collection[str]) -> str | None:
    """The speaker's name that a word is. Where the writer uses capitals, "will" is not Will."""
    if (word := fold(match[1])) not in known:
        return None
    common = match[1].islower() and (not query_terms(word) or not text[1:].islower())
    return None if common else word


def _about(
    folded: str, named: list[set[Speaker]], speakers: Collection[Speaker], user_id: str
) -> dict[Speaker, float]:
    if named:  # the first is usually the subject
        others = {speaker: ALSO_NAMED for group in named[1:] for speaker in group}
        return others | dict.fromkeys(named[0], SUBJECT)
    if ANY.asks_assistant.search(folded):
        return {speaker: SUBJECT for speaker in speakers if speaker[0] == "assistant"}
    if _is_of_both(folded):
        return {speaker: SUBJECT for speaker in speakers if speaker[0] in ("user", "assistant")}
    users = [speaker for speaker in speakers if speaker[0] == "user"] or [("user", None)]
    owner = [speaker for speaker in users if fold(speaker[1] or user_id) == fold(user_id)]
    if not ANY.first_person.isdisjoint(words(folded)):
        return dict.fromkeys(owner or users, SUBJECT)
    # Beside an assistant, which writes at length, the user's own words matter most.
    return dict.fromkeys(users, BY_DEFAULT) if ("assistant", None) in speakers else {}
