"""Tells a month or a weekday from a person or a place of that name: "a festa de Marco"."""

import re

from memgraph.core.language import ANY, fold, words

# Each is matched against the folded text just before the word, or just after it.
_BEFORE_A_MONTH = re.compile(
    r"\b(?:in|during|since|until|till|by|before|after|through|early|late|mid|next|last|this|every"
    r"|(?:end|start|beginning|middle|month|week) of|(?:planned|booked|set|scheduled) for|due"
    r"|(?:moved|postponed) to|em|desde|ate|durante|proximo|(?:marcad[ao]|adiad[ao]|ficou) pa?ra"
    r"|(?:fim|final|inicio|comeco|meados|mes|semana|partir) de)[ -]$"
)
_AFTER_A_MONTH = re.compile(r" (?:passado|que vem|de(?:ste|sse)? ano|do ano|(?:last|next) year)")
_DAY_BEFORE = re.compile(r"\d(?:o|º|st|nd|rd|th)? (?:de |of )?$")
_NUMBER_AFTER = re.compile(r"\.?,? (?:the |de |of )?\d")
_STREET = re.compile(r"\b(?:rua|avenida|av\.?|praca|ponte|estadio|largo) \d+o? de $")
_BEFORE_A_PERSON = re.compile(r"\b(?:with|named|called|com(?: [oa])?|chama(?:d[oa])?|ti[oa]) $")
_ARTICLE = re.compile(r"\b(?:de|d?[oa]|ao) $")  # Portuguese, which gives its dates no capital
_POSSESSIVE = re.compile(r"['’]s\b")


def is_a_name(phrase: str, sentence: str) -> bool:
    """The phrase has a calendar's word, which the sentence never uses as one."""
    months = {month for own in ANY.calendars for month in (*own.months, *own.short_months)}
    weekdays = {weekday for own in ANY.calendars for weekday in own.weekdays}
    wanted = (months | weekdays).intersection(words(phrase))
    uses = [
        (_is_a_month if fold(found[0]) in months else _is_a_weekday)(
            fold(sentence[: found.start()]), found[0], fold(sentence[found.end() :])
        )
        for found in re.finditer(r"[^\W\d]+", sentence)
        if fold(found[0]) in wanted
    ]
    return bool(uses) and not any(uses)


def _is_a_month(before: str, word: str, after: str) -> bool:
    if _DAY_BEFORE.search(before) or _NUMBER_AFTER.match(after):
        return not _STREET.search(before)
    if word == "Marco" or _POSSESSIVE.match(after):  # the month has a cedilla, or no capital
        return False
    if before.endswith(" de ") and word.islower() and word != "marco":
        return words(before)[-2:] != ["rio", "de"]
    return bool(_BEFORE_A_MONTH.search(before) or _AFTER_A_MONTH.match(after))


def _is_a_weekday(before: str, word: str, after: str) -> bool:
    return not (_BEFORE_A_PERSON.search(before) or (word.istitle() and _ARTICLE.search(before)))
