"""Reads a query: its topic, whom it is about, which dates it names, and what it asks for."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import regex

from memgraph.search.timeline import Speaker
from memgraph.text.cues import names
from memgraph.text.dates import Mention, find_dates
from memgraph.text.lexicon import FIRST_PERSON
from memgraph.text.terms import fold, identifiers, portuguese_lead, query_terms, words

LONGEST_QUERY = 2000  # of a longer one, the start and the end are read

_WORD = regex.compile(r"([\p{L}\p{M}\p{N}_]+)(['’]s\b)?")
_ASKS_WHEN = re.compile(
    r"^\W*(when|quando)\b|\bhow long\b|\bquanto tempo\b|"
    r"\b(what|which|que|qual) (year|month|date|day|ano|mes|data|dia)\b"
)
_ASKS_NAME = re.compile(r"\b(where|who|which|names?|called|onde|quem|qual|quais|nomes?|chama)\b")
_ASKS_ASSISTANT = re.compile(
    r"\b((did|had) you|you (\w+ed|said|told|gave|wrote|made|sent|taught|found)|"
    r"your (advice|answer|suggestions?|recommendations?|explanation)|the assistant|"
    r"(voce|vc) (me )?(\w+[oei]u|disse|fez)|o assistente)\b"
)
_PERSONAL = re.compile(
    r"\b(my|our|mine|about me|(did|have|had|am|was|were) (i|we)|"
    r"(what|where|who|when|which \w+) do (i|we)|what happened|aconteceu|"
    r"remember|remind|we \w+ed|meus?|minhas?|noss[oa]s?|sobre mim|eu|lembra)\b"
)
_FORMERLY = re.compile(
    r"\b(before|previous(ly)?|formerly|former|used? to|earlier|originally|ever|in the past|"
    r"back then|antes|antigamente|anterior|antig[oa]|costumava|no passado|"
    r"(mor|trabalh|gost|us)ava)\b|"
    r"^\W*(where|who|what|which \w+) did \w+ (live|work)\b"
)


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
    spoken = replace_people("I", "my") if portuguese_lead(words(text)) < 0 else rest
    folded = fold(text)
    dated_past = any(mention.period.last < today for mention in dates)
    return Query(
        text=text,
        topic=" ".join((spoken if terms else text).split()),
        terms=terms or query_terms(text),
        identifiers=[term for term in identifiers(rest) if not term.replace("-", "").isalpha()],
        names=[name for name in names(f"0 {undated}") if fold(name.split()[0]) not in known],
        people=list(dict.fromkeys(people)),
        speakers=_about(folded, [known[word] for word in people], speakers, user_id),
        dates=dates,
        personal=bool(people or _PERSONAL.search(folded) or _ASKS_ASSISTANT.search(folded)),
        about_past=dated_past or bool(_FORMERLY.search(folded)),
        asks_when=bool(_ASKS_WHEN.search(folded)),
        asks_name=bool(_ASKS_NAME.search(folded)),
    )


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
        return {speaker: 0.3 for group in named[1:] for speaker in group} | dict.fromkeys(
            named[0], 1
        )
    if _ASKS_ASSISTANT.search(folded):
        return {speaker: 1 for speaker in speakers if speaker[0] == "assistant"}
    users = [speaker for speaker in speakers if speaker[0] == "user"] or [("user", None)]
    owner = [speaker for speaker in users if fold(speaker[1] or user_id) == fold(user_id)]
    if not FIRST_PERSON.isdisjoint(words(folded)):
        return dict.fromkeys(owner or users, 1)
    # Beside an assistant, which writes at length, the user's own words matter most.
    return dict.fromkeys(users, 0.5) if ("assistant", None) in speakers else {}
