"""Credentials that are only digits or words: PINs, recovery codes and phrases."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction import vocabulary
from memgraph.core.text.redaction.lookalikes import is_name, is_notation
from memgraph.core.text.redaction.rule import just_after, rule

MOST_STOP_WORDS = 2  # in a wallet's phrase, whose list has a few

_CODE = (
    rf"(?i)(?<![a-z])(?:{vocabulary.CODE}|{vocabulary.PASSWORD})(?:'s)?(?![a-z])"
    rf"(?:(?: [^\W\d][\w']{{0,15}}){{0,6}}?"
    rf"(?: {vocabulary.LEADS}:?| ?:| =| - )|[\"']?[:=]?)\s{{0,3}}[\"']?"
    r"((?:[A-Za-z\d]{4,6}(?:-[A-Za-z\d]{4,6}){1,7}|\d{3,12}(?:[ -]\d{3,6}){0,7}|\d\d(?:-\d\d){2,3})"
    r"(?:(?:,? |\n)(?=[A-Za-z-]{0,10}\d)[A-Za-z\d-]{8,20}){0,15}[#*]?)(?![\w%/-]|[.,:]\d)"
)
_UNIT = re.compile(r"(?i) (?:char|bit|byte|digit|day|time|second|minute|hour|user|caracter|dias)")
_SEED = (
    rf"(?i){vocabulary.SEED}[^\n:=]{{0,40}}?(?:[:=]| is| are)\s{{0,3}}[\"']?"
    r"((?-i:[a-z]{3,8}(?:,? [a-z]{3,8}){11,23}))\b"
)
# An app's password, or the seed of an authenticator, as it is shown: in groups of four.
_GROUPED = (
    r"(?i)(?:app(?:[ -]specific)?[ _]password|senha de app|(?:totp|2fa|setup) (?:secret|key|seed))"
    r"[^\n:=]{0,40}?(?:[:=]| is| é| (?=\w{4} ))\s?[\"']?([a-z\d]{4}(?:[ -][a-z\d]{4}){3,7})\b"
)
_SAID = rf"(?i){vocabulary.PASSWORD}(?: (?:for|to)(?: [\w-]{{1,15}}){{1,3}}?)?(?: is:?|:) "
_IN_WORDS = (
    rf"{_SAID}((?-i:[a-z]{{3,12}}(?: [a-z]{{3,12}}){{3,7}}|[a-z]{{10,40}}))"
    r"(?=[.,!]?(?:\n|\Z)|[.,] )"
)
# How the words end with which people describe a password.
_DESCRIBES = re.compile(
    r"(?:ed|ing|ble|ive|ful|less|[ae]nt|al|ic|ous|[aoe]ry|ly|ure|ect|ate|ten|ish|ion|ward|where"
    r"|case|text|acters|ters|bers|bols|gits|word|proof)\b"
)


def _is_code(match: re.Match[str]) -> bool:
    lead, code = match.string[match.start() : match.start(1)], match[1]
    if _UNIT.match(just_after(match)) or re.search(
        r"(?i)\b(?:error|port|version|gpio|area)\b|^(?-i:[Pp]in) .* to ", lead
    ):
        return False
    if len(code) == len("123"):
        return bool(re.match("(?i)cv[vc]|security|c.digo de seg", lead))
    is_a_year = re.fullmatch(r"(?:19|20)\d\d(?:-\d\d){0,2}", code) and lead.count(" ") > 2
    is_readable = is_a_year or is_name(code) or (is_notation(code) and not code[0].isdigit())
    return bool(re.search(r"\d", code)) and not is_readable


def _is_no_sentence(match: re.Match[str]) -> bool:
    said = re.findall(r"\w+", match[1].lower())
    return sum(word in ANY.stop_words for word in said) <= min(MOST_STOP_WORDS, len(said) // 6)


def _are_odd_words(match: re.Match[str]) -> bool:
    said = match[1].split()
    return ANY.stop_words.isdisjoint(said) and not _DESCRIBES.search(said[-1])


RULES = [
    rule("password", _IN_WORDS, _are_odd_words, vocabulary.HAS_PASSWORD),
    rule("password", _SEED, _is_no_sentence),
    rule("password", _GROUPED, _is_no_sentence),
    rule("password", _CODE, _is_code, r"\d"),
]
