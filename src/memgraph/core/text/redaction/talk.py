"""Credentials in sentences: a string that looks like one, near a word that announces one."""

import re

from memgraph.core.text.redaction import vocabulary
from memgraph.core.text.redaction.lookalikes import is_a_product, is_name
from memgraph.core.text.redaction.rule import LABEL, just_after, just_before, rule
from memgraph.core.text.redaction.shapes import UUID, is_made_up, is_mixed, is_random, is_strong
from memgraph.core.text.redaction.vocabulary import opens_nothing

REACH = 90  # characters before a string, within which a word can announce it
SHORTEST_KEY = 20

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
_A_KEY = (
    r"(?<![a-z])(?:api.?key|authtoken|key|token|secret|bearer|pat|cookie|credential|creds|auth"
    r"|chave|clave|segredo|cl[eé]|jeton|chiave|2fa|totp)|schl[uü]ssel|ключ|токен|密钥|令牌"
)
_KEY = _word(_A_KEY)
_ANNOUNCES = _word(
    rf"{vocabulary.PASSWORD}|{_A_KEY}"
    rf"|\b(?:{vocabulary.ACCESS}|{vocabulary.CODE}|{vocabulary.SEED})"
)
_USED_AS_A_KEY = _word(
    r"\b(?:api|log(?:ged me)? ?in|40[13]|unauthori[sz]ed|authenticate|leaked|revoked?|rotated?)"
)
_AN_ID = re.compile(rf"{UUID.pattern}|(?:0x)?[\da-f]+|[a-z]+_\w+|.*[/:].*[/:].*")
_GPG_KEY = re.compile(r"(?:0x)?[\dA-F]{16}|0x[\da-f]{16}")
_WORD_NUMBER_SYMBOL = re.compile(r"(?=.*[A-Z])(?=.*[a-z]{2})[\w!@#$%^&*]{8,}")
_WORD_AND_NUMBER = re.compile(r"[A-Z][a-z]{2}[\w.-]*\d\d")
_A_THING = re.compile(r"(?i)\b(?:for|on|in|of|at|from|the|my|our|an?|by|n[oa]|d[oae]|em) \Z")
_SYNTAX = re.compile(r"://|^--|^@.*[:/]|\w=[^=]|\(\)")
_VARIABLE_OR_PATH = re.compile(r"[a-z]+(?:[_/][a-z]+)*[_/][a-z]*\d{1,2}|.*/.*/.*")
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


def _could_be_a_password(value: str) -> bool:
    if _SYNTAX.search(value) and not is_strong(value.rpartition("=")[0]):
        return False
    is_known = is_a_product(value) or _VARIABLE_OR_PATH.fullmatch(value) or UUID.fullmatch(value)
    return (is_mixed(value) or is_made_up(value)) and not (is_known or _PASSWORD.search(value[-8:]))


def _is_password(match: re.Match[str]) -> bool:
    """The more it looks like one, the less its place has to say."""
    value, is_an_example = match[1], _DERIDED.search(just_after(match))
    if not _could_be_a_password(value):
        return False
    if _WORD_NUMBER_SYMBOL.fullmatch(value) and is_strong(value) and _is_near(_ANNOUNCES, match):
        return True
    is_usual = _WORD_AND_NUMBER.fullmatch(value) and not _A_THING.search(just_before(match))
    if is_usual and _is_near(_PASSWORD, match) and not is_an_example:
        return True
    if place := _since(_PASSWORD, match):
        if _LEADS.search(place[1]) or is_strong(value):
            return True
        return bool(_ADJOINS.fullmatch(place[1])) and is_mixed(value)
    if place := _since(_ACCESS, match):
        is_bare_mix = is_mixed(value) and not is_name(value) and re.search(r"\d\d", value)
        after_a_user = re.search(r"\S ?/ \Z|\S (?:and|e|y|und) \Z|\A (?:with|using) \Z", place[1])
        return is_strong(value) or bool(after_a_user and (is_bare_mix or is_random(value, 10)))
    return _is_named_after(_PASSWORD, match) and not is_an_example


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


RULES = [
    rule("password", _STRING, _is_password),
    rule("key", _STRING, _is_key),
]
