"""What a language tells the rest of memgraph. Whatever it leaves out matches nothing.

Words and patterns are in folded form, with no case and no accents, unless they say otherwise.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

Words = frozenset[str]
Pattern = re.Pattern[str]
# How a date is counted. Rules of an earlier form claim their words first.
DateForm = Literal["calendar", "named_day", "counted", "weekday", "stepped"]

NOTHING = re.compile("(?!)")


def word_set(text: str) -> Words:
    return frozenset(text.split())


def numbered(names: str, start: int = 1) -> dict[str, int]:
    """`numbered("one two/couple")` is `{"one": 1, "two": 2, "couple": 2}`."""
    return {
        name: number
        for number, group in enumerate(names.split(), start)
        for name in group.split("/")
    }


@dataclass(frozen=True)
class Calendar:
    """The words for dates, and the ways in which they combine.

    In a rule, `<day>` and `<year>` stand for numbers, and `<month>`, `<full_month>`, `<weekday>`,
    `<count>`, `<unit>`, `<named_day>` and `<step>` for any word of the tables below.
    """

    rules: Sequence[tuple[DateForm, str]]
    months: Mapping[str, int] = field(default_factory=dict)
    short_months: Mapping[str, int] = field(default_factory=dict)
    weekdays: Mapping[str, int] = field(default_factory=dict)  # Monday is 0
    counts: Mapping[str, int] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # day, week, weekend, month or year
    named_days: Mapping[str, int] = field(default_factory=dict)  # in days from today
    steps: Mapping[str, int] = field(default_factory=dict)  # "last" is -1


@dataclass(frozen=True, eq=False)
class Language:
    name: str | None = None  # in itself
    stop_words: Words = frozenset()
    borrowed: Words = frozenset()  # stop words that neighbouring languages have too
    stemmers: tuple[Callable[[str], str], ...] = ()

    # Dates.
    calendars: tuple[Calendar, ...] = ()
    day_first: bool = False  # 03/04 is certainly the third of April
    date_lead: Pattern = NOTHING  # what may stand before a date: "on", "since"
    coming: tuple[str, ...] = ()  # turns a weekday, `{}`, into the next one
    gone: tuple[str, ...] = ()  # and into the last one
    written_stamp: Pattern = NOTHING  # a date as exports spell it, in its own case

    # Date notes. A `before_` pattern is tried on what precedes a date in its sentence.
    vague_counts: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # fewest and most
    either_week: Words = frozenset()  # "next" Friday may be this week's or the following one's
    bare_weekday: Pattern = NOTHING  # "on Friday", with the day's name as its one group
    before_estimate: Pattern = NOTHING
    before_duration: Pattern = NOTHING  # "I can do it" in a week
    before_figure_of_speech: Pattern = NOTHING  # "it feels like" yesterday
    tells_past: Pattern = NOTHING
    tells_future: Pattern = NOTHING

    # People.
    first_person: Words = frozenset()
    first_singular: Words = frozenset()
    second_person: Words = frozenset()
    user_names: Words = frozenset()  # what a triple may call the user
    the_user: Pattern = NOTHING  # how a memory names a nameless user, in any case
    role_names: Mapping[str, str] = field(default_factory=dict)
    verb_of_self: Pattern = NOTHING  # where a verb's form says "I" or "we" with no pronoun
    speaking_as: tuple[str, str] | None = None  # "I" and "my", for embedding a question
    respoken: Mapping[str, str] = field(default_factory=dict)  # "I" with the word before a name
    company_suffixes: Words = frozenset()

    # Talk.
    small_talk: Words = frozenset()
    pleasantries: Pattern = NOTHING  # those of several words
    thanks: Words = frozenset()  # small talk that approves of what was just done
    yes_or_no: Words = frozenset()
    names_a_place: Pattern = NOTHING  # in its own case: "to Nice" is no pleasantry
    conjunctions: Words = frozenset()
    announces_paste: Pattern = NOTHING  # "summarise this mail"
    asks_to_forget: Pattern = NOTHING
    plain_forget: Pattern = NOTHING  # how such a request starts, up to its subject
    asks_to_resume: Pattern = NOTHING  # "where did we leave off?"
    asks_to_gather: Pattern = NOTHING  # to summarise, order, count or add up
    resuming_words: Pattern = NOTHING  # the words of such a question that name no subject
    leans_back: Pattern = NOTHING  # a follow-up that needs the turn before it
    points_back: Pattern = NOTHING  # a pronoun that may stand for something in the last sentence

    # For ranking.
    tells_lasting: Pattern = NOTHING  # a taste, a habit or a constraint
    tells_wish: Pattern = NOTHING  # an order that is to stand
    asks_help: Pattern = NOTHING  # a request for advice
    asks_of_both: Pattern = NOTHING  # "how did we fix it?"
    asks_own_past: Pattern = NOTHING  # "did I...?"
    asks_when: Pattern = NOTHING
    asks_name: Pattern = NOTHING
    asks_assistant: Pattern = NOTHING
    asks_personal: Pattern = NOTHING
    asks_past: Pattern = NOTHING

    # Statements, for merging without a model. These keep their accents.
    rewrites: Mapping[str, str] = field(default_factory=dict)  # of contractions, as patterns
    fillers: Words = frozenset()  # adding or dropping one leaves the meaning alone
    asides: Words = frozenset()  # that a correction adds without changing what it is about
    name_particles: Words = frozenset()  # stop words inside names: "Rio de Janeiro"
    denials: Words = frozenset()
    auxiliaries: Words = frozenset()  # that come with a denial, and take its verb's ending

    # For the strict guards alone.
    negations: Words = frozenset()
    absence: Words = frozenset()  # negations that belong to an object: "without sugar"
    past_tense: Pattern = NOTHING
    articles: Words = frozenset()
    changes: Words = frozenset()  # with which people announce that something has changed
    additions: Words = frozenset()  # with which they announce one more
    accumulating: Words = frozenset()  # one can like or own many things at once
    light_verbs: Words = frozenset()
    number_words: Words = frozenset()
    yes_no_question: Pattern = NOTHING
    someone_elses: tuple[str, ...] = ()  # patterns in which `<who>` only owns the subject
    predicate_cues: Mapping[str, str] = field(default_factory=dict)

    # Files. The patterns are of what WhatsApp writes in a chat, with accents and in any case.
    chat_attachments: tuple[str, ...] = ()  # in place of a picture, beside its caption
    chat_placeholders: tuple[str, ...] = ()  # in place of a whole message
    chat_edited: tuple[str, ...] = ()
    chat_forwarded: tuple[str, ...] = ()
    parts_of_day: Mapping[str, int] = field(default_factory=dict)  # the hour at which each begins
    vague_file_names: Words = frozenset()  # that say nothing of a note's subject

    # Names and wording.
    single_valued: Words = frozenset()  # predicates of which a subject has one at a time
    contact_details: Words = frozenset()  # predicates too, but people have several of each
    headings: Mapping[str, str] = field(default_factory=dict)  # of columns, to their fields
    password_labels: tuple[str, ...] = ()  # patterns, with their accents, as are the next nine
    vague_password_labels: tuple[str, ...] = ()  # that as often label something else
    key_labels: tuple[str, ...] = ()
    cursor_labels: tuple[str, ...] = ()  # a "page" token opens nothing
    id_labels: tuple[str, ...] = ()
    phone_labels: tuple[str, ...] = ()
    label_links: tuple[str, ...] = ()  # "password for x"
    label_verbs: tuple[str, ...] = ()  # "password is x"
    placeholders: tuple[str, ...] = ()  # what stands where a password would
    fill_in_words: tuple[str, ...] = ()  # that make a blank of a name: "your_key_here"
    sayings: Mapping[str, str] = field(default_factory=dict)  # what `ask` says for itself

    @cached_property
    def identifying(self) -> Words:
        """The predicates that say who somebody is."""
        return self.single_valued | self.contact_details

    def stems(self, word: str) -> tuple[str, ...]:
        """The terms under which a folded word is filed."""
        if self.stemmers and word.isascii() and word.isalpha():
            return tuple(stem(word) for stem in self.stemmers)
        return (word,)


def merged(languages: Sequence[Language]) -> Language:
    """A language with the words and patterns of them all."""
    values: dict[str, Any] = {}
    for name in (own.name for own in fields(Language)):
        parts = [getattr(language, name) for language in languages]
        if all(isinstance(part, frozenset) for part in parts):
            values[name] = frozenset().union(*parts)
        elif all(isinstance(part, tuple) for part in parts):
            values[name] = sum(parts, ())
        elif all(isinstance(part, re.Pattern) for part in parts):
            values[name] = _either(parts)
        elif all(isinstance(part, Mapping) for part in parts):  # the first language has the say
            values[name] = {key: value for part in parts[::-1] for key, value in part.items()}
    values["speaking_as"] = None  # it takes knowing which language
    cues = [language.predicate_cues for language in languages]
    values["predicate_cues"] = {
        name: "|".join(own[name] for own in cues if name in own)
        for name in values["predicate_cues"]
    }
    # "No" denies in English, and is "in the" in Portuguese.
    for language in languages:
        values["negations"] -= language.stop_words - language.negations
    return Language(**values)


def _either(patterns: Sequence[Pattern]) -> Pattern:
    scoped = (
        f"(?{'i' if own.flags & re.IGNORECASE else ''}:{own.pattern})"
        for own in patterns
        if own is not NOTHING
    )
    return re.compile("|".join(scoped) or NOTHING.pattern)
