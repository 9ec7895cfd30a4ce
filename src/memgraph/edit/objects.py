"""What a new wording plainly says of a triple's object. In doubt, it says nothing."""

import re
from itertools import pairwise

from memgraph.core.language import ANY, fold, language_of, words
from memgraph.core.language.spelling import is_unspaced
from memgraph.core.records import Record
from memgraph.core.text.passages import CLAUSE_END
from memgraph.core.text.sameness import spelt_out
from memgraph.core.text.similarity import support

MOST_EXTRA_WORDS = 2  # that a new object may have over the old; any more are likely a remark
USUAL_CHARACTERS = 4  # of a name in a script without spaces

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def new_object(old: Record, text: str) -> str | None:
    """What stands where the object stood, if the words around it still tell the same relation."""
    object = old.object or ""
    if not (parts := _around_the_object(old)):
        return None
    lead, tail = parts
    if _only_other_numbers_differ(old, text):
        return object
    if (rest := _after_the_same_lead(lead, text)) is None:
        return None

    is_kept = _stands_at(object, rest, 0)
    clause, beyond = _first_clause(rest, len(object) if is_kept else 0)  # "Acme, Inc."
    ending, old_beyond = _first_clause(tail, 0)
    if (set(words(clause)) - set(words(object + ending))) & language_of(text).negations:
        return None
    if beyond != old_beyond and _name_runs_on(beyond):
        return None

    # Where the words after it have changed, only those before it can vouch for the relation.
    named = _before_the_same_ending(clause, ending)
    if named is None and not _tells_the_relation(lead, old):
        return None
    named = _less_slight_words(clause if named is None else named)
    if named == object or (_is_like(object, named, text) and not _is_a_remark(object, named)):
        return named
    return object if is_kept and _ends_there(object, clause[len(object) :], text) else None


def _around_the_object(old: Record) -> tuple[str, str] | None:
    """The text before it and after it. The "Ana" of a subject "Ana Reis" is not the object."""
    object, subject = old.object or "", old.subject or ""
    start = old.text.find(subject)
    taken = range(start, start + len(subject)) if start >= 0 else range(0)
    for match in re.finditer(re.escape(object), old.text):
        if match.start() not in taken and _stands_at(object, old.text, match.start()):
            return old.text[: match.start()], old.text[match.end() :]
    return None


def _stands_at(name: str, text: str, start: int) -> bool:
    """Whether it is there as whole words, and not as the start of "Ana-Maria" or "Ana's"."""
    if not text.startswith(name, start):
        return False
    before = re.search(r"\w$", text[:start])
    after = re.match(r"[-'’]?\w", text[start + len(name) :])
    touching = [(before, name[0]), (after, name[-1])]
    return all(
        not other or is_unspaced(other[0][-1]) or is_unspaced(own) for other, own in touching
    )


def _only_other_numbers_differ(old: Record, text: str) -> bool:
    numbered = _NUMBER.search(f"{old.subject} {old.predicate} {old.object}")
    return not numbered and _NUMBER.sub("0", old.text) == _NUMBER.sub("0", text)


def _after_the_same_lead(lead: str, text: str) -> str | None:
    """The rest of `text`, if it starts with `lead` but for slight words such as "actually"."""
    if text.startswith(lead):
        return text[len(lead) :]
    if not (last_word := re.search(r"\S+\s*$", lead)):
        return None
    for match in re.finditer(rf"\b{re.escape(last_word[0])}", text):
        if _telling(text[: match.end()]) == _telling(lead):
            return text[match.end() :]
    return None


def _first_clause(text: str, start: int) -> tuple[str, str]:
    """Up to the first end of a clause from that place on, and the rest."""
    end = CLAUSE_END.search(text, start)
    return (text[: end.start()], text[end.start() :]) if end else (text, "")


def _name_runs_on(beyond: str) -> bool:
    """What looked like the end of a clause may lie within "Marks and Spencer" or "St. Louis"."""
    end = CLAUSE_END.match(beyond)
    following = beyond[end.end() :].split()[:1] if end and end[0] not in (", ", "; ") else []
    return any(_is_of_a_name(word) and fold(word) not in ANY.stop_words for word in following)


def _before_the_same_ending(clause: str, ending: str) -> str | None:
    """The clause less the words that followed the old object, whose numbers may have changed."""
    same = _NUMBER.pattern.join(map(re.escape, _NUMBER.split(ending.rstrip())))
    match = re.fullmatch(rf"(.+?){same}\s*", clause)
    return match[1] if match else None


def _tells_the_relation(lead: str, old: Record) -> bool:
    predicate = old.predicate or ""
    if cue := ANY.predicate_cues.get(predicate):
        return bool(re.search(cue, fold(lead)))
    return support(predicate.replace("_", " "), lead) == 1


def _is_like(object: str, named: str, text: str) -> bool:
    """Whether it could be one thing of the old object's sort, with nothing said of it."""
    old_parts, parts = object.split(), named.split()
    new_words = set(words(named)) - set(words(object))
    if not parts or len(parts) > len(old_parts) + MOST_EXTRA_WORDS:
        return False
    if (new_words & language_of(text).stop_words) - ANY.name_particles:
        return False
    if len(_NUMBER.findall(named)) > len(_NUMBER.findall(object)) and len(parts) > 1:
        return False
    if any(map(is_unspaced, named)):
        longest = len(object) + 1 if any(map(is_unspaced, object)) else USUAL_CHARACTERS
        return len(named) <= longest and not named.startswith(object)
    if len(parts) == 1 or _is_a_name(parts):
        return True
    if _is_a_name(old_parts):
        return False
    return len(parts) <= len(old_parts) or parts[-1] == old_parts[-1]  # "tea" to "green tea"


def _is_a_remark(object: str, named: str) -> bool:
    """A day is written like a name, but "visits Davi Monday" names nobody new."""
    days = {name for own in ANY.calendars for name in (*own.weekdays, *own.months)}
    return any(
        word in days and word not in words(object) and before not in ANY.name_particles
        for before, word in pairwise(words(named))  # but "Rio de Janeiro" is a name
    )


def _ends_there(object: str, following: str, text: str) -> bool:
    """Whether the next word is plainly no part of the object, as "cakes" may be of "tea"."""
    if not following.startswith(" ") or not following.strip():
        return False
    word = following.split()[0]
    if _is_a_name(object.split()):
        return not _is_of_a_name(word) and word not in ANY.name_particles
    return bool(_NUMBER.search(word)) or fold(word) in language_of(text).stop_words


def _is_a_name(parts: list[str]) -> bool:
    """Such as "Rio de Janeiro" or "Peugeot 208"."""
    inner = all(_is_of_a_name(own) or own in ANY.name_particles for own in parts[1:-1])
    return inner and _is_of_a_name(parts[0]) and (_is_of_a_name(parts[-1]) or parts[-1].isdigit())


def _is_of_a_name(word: str) -> bool:
    return word != word.lower()


def _less_slight_words(named: str) -> str:
    parts = named.split()
    while parts and parts[-1].islower() and _is_slight(parts[-1]):  # "Porto now"
        parts.pop()
    return " ".join(parts)


def _telling(text: str) -> list[str]:
    return [word for word in words(spelt_out(text)) if not _is_slight(word)]


def _is_slight(word: str) -> bool:
    return word.lower() in ANY.fillers | ANY.asides
