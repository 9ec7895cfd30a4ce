"""Credentials in sentences: a string that looks like one, near a word that announces one."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction import vocabulary
from memgraph.core.text.redaction.lookalikes import is_name, is_notation
from memgraph.core.text.redaction.rule import LABEL, just_after, just_before, rule
from memgraph.core.text.redaction.shapes import UUID, is_made_up, is_mixed, is_random, is_strong
from memgraph.core.text.redaction.vocabulary import opens_nothing

REACH = 90  # characters before a string, within which a word can announce it
SHORTEST_KEY = 20
MOST_STOP_WORDS = 2  # in a wallet's phrase, whose list has a few

# A string that stands apart, with something in it that a word does not have.
_APART = r"\s\"'`“”‘’«»<>|\u3000-\u9fff\uff00-\uffef"
_STRING = (
    rf"(?<![^{_APART}])(?=[^{_APART}]{{0,40}}?(?:[\d!@#$%^&*-]|[a-z][A-Z])|[a-z]{{18}})"
    rf"(?:\(|\*\*)?([^{_APART}]{{3,4000}}[^{_APART}.,;:)?*])"
)


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)(?:{pattern})(?:s|'s)?(?![a-z_])")


_PASSWORD = _word(vocabulary.PASSWORD)
_ACCESS = _word(rf"\b{vocabulary.ACCESS}")
_KEY = _word(
    r"(?<![a-z])(?:api.?key|authtoken|key|token|secret|bearer|pat|cookie|credential|creds|auth"
    r"|chave|clave|segredo|cl[eé]|jeton|chiave|2fa|totp)|schl[uü]ssel|ключ|токен|密钥|令牌"
)
_ANNOUNCES = _word(
    rf"{vocabulary.PASSWORD}|\b(?:{vocabulary.ACCESS}|{vocabulary.CODE}|{vocabulary.SEED})|{_KEY.pattern[4:]}"
)
_USED_AS_A_KEY = _word(
    r"\b(?:api|log(?:ged me)? ?in|40[13]|unauthori[sz]ed|authenticate|leaked|revoked?|rotated?)"
)
_AN_ID = re.compile(rf"{UUID.pattern}|(?:0x)?[\da-f]+|[a-z]+_\w+|.*[/:].*[/:].*")
_GPG_KEY = re.compile(r"(?:0x)?[\dA-F]{16}|0x[\da-f]{16}")
_WORD_NUMBER_SYMBOL = re.compile(r"(?=.*[A-Z])(?=.*[a-z]{2})[\w!@#$%^&*]{8,}")
_DERIDED = re.compile(r"(?i)\b(?:bad|weak|terrible|common|worst|poor)\b")
_LEADS = re.compile(
    rf"(?i)(?:(?<![^\W\d]){vocabulary.LEADS}|(?<![=!])=|[:：/|>→—–是为は-])[\s\"'`“‘«*(]*\Z"
)
_ADJOINS = re.compile(r"[\s\"'`“‘«*(]*")
_IDENTIFIES = re.compile(
    rf"(?i)(?<![a-z]){vocabulary.IDENTIFIER}(?: (?:is|was|é|es|number))?[\s\"'`:=#*(]*\Z"
)
_FOR_WHAT = re.compile(r"(?i)\b(?:for|of|on|to|d[oae]l?|für|pour) ")
_GOES_ON = re.compile(r"(?i)\W*(?:to|or|para)\W*\Z|.*\b(?:new|now|nova|agora)\b")
_IS_THE = re.compile(
    r"(?i)[\"'`”’*]* (?:is|was|as|for|é|como) (?:the|my|our|your|a|o) (?:[\w-]+ ){0,3}?"
)
_NEW_SENTENCE = re.compile(r"[.!?]\s+(?!(?i:it|try|use|here|the new|new|now|é)\b)(?=\S+\s+\S+\s)")

_CODE = (
    rf"(?i)(?<![a-z])(?:{vocabulary.CODE}|{vocabulary.PASSWORD})(?:'s)?(?![a-z])"
    rf"(?:(?: [^\W\d][\w']{{0,15}}){{0,6}}?"
    rf"(?: {vocabulary.LEADS}:?| ?[:=]| - )|[\"']?[:=]?)\s{{0,3}}[\"']?"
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
    r"[^\n:=]{0,40}?(?:[:=]| is| é) ?[\"']?([a-z\d]{4}(?:[ -][a-z\d]{4}){3,7})\b"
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


def is_announced(text: str, start: int, stop: int) -> bool:
    """Whether there is talk of credentials around that place."""
    return bool(_ANNOUNCES.search(text, max(0, start - REACH), stop + REACH))


def _since(cue: re.Pattern[str], match: re.Match[str]) -> tuple[str, str] | None:
    """What stands up to the end of the last such word, and what between it and the string."""
    before = just_before(match, REACH)
    *earlier, latest = LABEL.split(before)
    if earlier:  # a word that has had its value announces no other
        before = " ".join([*earlier, latest]) if _GOES_ON.match(latest) else latest
    if not (found := list(cue.finditer(before))):
        return None
    between = before[found[-1].end() :]
    if _NEW_SENTENCE.search(between) or between.strip().count("\n") > 1:
        return None
    # In "the password for that account is", the account is not what follows.
    if _IDENTIFIES.search(between) and not (_FOR_WHAT.search(between) and _LEADS.search(between)):
        return None
    return before[: found[-1].end()], between


def _is_named_after(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    """As in "… is the password"."""
    after = just_after(match, REACH)
    if not (link := _IS_THE.match(after)):
        return False
    named = " ".join(after[link.end() :].split()[:3])
    return bool(cue.search(named)) and not re.search(
        rf"(?i)\b(?:{vocabulary.IDENTIFIER}|public)\b", named
    )


def _is_near(cue: re.Pattern[str], match: re.Match[str]) -> bool:
    """On either side in its line, unless it is called something else or has been dealt with."""
    before, after = just_before(match, REACH), just_after(match, REACH)
    line = before.rpartition("\n")[2] + " " + after.partition("\n")[0]
    return bool(cue.search(line)) and not (_IDENTIFIES.search(before) or LABEL.search(line))


def _is_password(match: re.Match[str]) -> bool:
    value = match[1]
    if re.search(r"://|^--|\w=[^=]|\(\)", value) and not is_strong(value.partition("=")[0]):
        return False
    is_a_number = value.isdigit()
    if is_a_number or not (is_mixed(value) or is_made_up(value)) or _PASSWORD.search(value[-8:]):
        return False
    is_an_identifier = re.fullmatch(r"[a-z]+(?:[_/][a-z]+)*[_/][a-z]*\d{1,2}|.*/.*/.*", value)
    if is_an_identifier or UUID.fullmatch(value):
        return False
    if _WORD_NUMBER_SYMBOL.fullmatch(value) and is_strong(value) and _is_near(_ANNOUNCES, match):
        return True
    if place := _since(_PASSWORD, match):
        if _LEADS.search(place[1]) or is_strong(value):
            return True
        return bool(_ADJOINS.fullmatch(place[1])) and is_mixed(value)
    if place := _since(_ACCESS, match):
        is_bare_mix = is_mixed(value) and not is_name(value) and re.search(r"\d\d", value)
        after_a_user = re.search(r"\S ?/ \Z|\S (?:and|e|y|und) \Z", place[1])
        return is_strong(value) or bool(after_a_user and (is_bare_mix or is_random(value, 10)))
    return _is_named_after(_PASSWORD, match) and not _DERIDED.search(just_after(match))


def _is_key(match: re.Match[str]) -> bool:
    value = match[1]
    if not re.fullmatch(r"[\w+/~.:%-]+=*", value) or value.startswith(("AAAA", "pk_", "pk.")):
        return False
    if not is_random(value) or _GPG_KEY.fullmatch(value):
        return False
    # Hashes and ids look the same, so for those it takes more than being near.
    could_be_an_id = len(value) < SHORTEST_KEY or _AN_ID.fullmatch(value)
    if not (place := _since(_KEY, match)):
        if _is_named_after(_KEY, match):
            return True
        return not could_be_an_id and _is_near(_USED_AS_A_KEY, match)
    before, between = place
    if opens_nothing(before) or between.startswith("="):  # a field, which has been judged
        return False
    return bool(not could_be_an_id or _LEADS.search(between) or _ADJOINS.fullmatch(between))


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
    rule("password", _STRING, _is_password),
    rule("key", _STRING, _is_key),
]
