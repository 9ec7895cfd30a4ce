"""A value under a name that says what it is, in the syntax of any file or program."""

import re

from memgraph.core.text.redaction.lookalikes import is_name, is_notation, is_stand_in
from memgraph.core.text.redaction.rule import BARE, NEARBY, either, just_before, rule
from memgraph.core.text.redaction.shapes import UUID, is_made_up, is_mixed, is_random, is_strong
from memgraph.core.text.redaction.vocabulary import (
    HAS_PASSWORD,
    IDENTIFIER,
    KEY,
    PASSWORD,
    opens_nothing,
)

SHORTEST_NAMED_KEY = 10

_QUOTE = r"\\?[\"'`]"
_VARIANT = r"(?:[_.-]?(?:base|b?64|hex|value|data|prod|dev|staging|live|test|old|new|v?\d)){0,2}"
_SETS = (
    rf"(?:{_QUOTE})?[\]*]{{0,2}}(?:: \w{{1,10}})?"
    r"[ \t]{0,30}(?::=|=>|[:=：](?![=>:]))\**[ \t]{0,30}"
)
_PAIRED = either(
    [
        rf"(?:{_QUOTE})?,?\s{{1,40}}(?:{_QUOTE})?(?:Parameter)?value(?:{_QUOTE})? ?[:=] ?",
        rf"{_QUOTE},{_QUOTE}value{_QUOTE}:",
        rf"{_QUOTE}\s?\{{[^{{}}]{{0,120}}?default\s{{1,20}}= ",  # Terraform
        r"[\"']?>(?=[^<]{0,200}<)(?:<!\[CDATA\[)?|</\w{1,10}>\s{0,40}<(?:string|value)>",  # XML
        rf"(?:{_QUOTE}\)?, ?|\((?:[\"']\))?)(?={_QUOTE})",  # a call's argument
    ]
)
_VALUE = (
    rf"(?:(?P<quote>{_QUOTE})(?P<quoted>[^\s\"'`\\]{{4,}}+)"
    rf"|(?P<long>[\w+/=~%:.-]{{200,}}+)"
    rf"|(?P<bare>(?:(?!</|\]\]>)[^\s\"'`\\]){{4,200}}(?=</|\]\]>)|{BARE}))"
)
_SCHEME = r"(?:(?:bearer|token|bot|api-?key|key|ssws|oauth|splunk) |base64:)?"
_NAME_BEFORE = re.compile(r"(?:[^\W_]+ )?[\w.-]*\Z")
_SETTING = (
    r"\b(?P<name>[A-Z][A-Z\d]{0,30}_[A-Z\d_]{1,60})=[\"']?(?P<value>[\w+/-]{24,}+=*)(?![.:@])"
)
_NO_SECRET = re.compile(
    rf"(?i)(?:^|_)(?:{IDENTIFIER}|pub\w*|key|token|sid|seed|rev|image|path|dir|url|cert|data)(?:_|$)"
)
_A_NETWORK = re.compile("(?i)ssid|wi-?fi|wpa|wlan")
_SURELY_SECRET = re.compile(r"(?i)secret|token|(?:api|access|private|signing|encryption).?key")


def _value(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _name(match: re.Match[str]) -> str:
    """All of it: `X-Api-Key`, of which the pattern has only the end."""
    start = _NAME_BEFORE.search(just_before(match))
    return (start[0] if start else "") + match["label"]


def _is_key(match: re.Match[str]) -> bool:
    value, name = _value(match), _name(match)
    if opens_nothing(name) or (name.endswith("signingkey") and len(value) in (16, 40)):  # git's
        return False
    if match["sign"].startswith("(") and not is_random(value):  # a function may take any name
        return False
    if not _SURELY_SECRET.search(name):  # a `key` or a `session` is as often just an id
        is_an_id = UUID.fullmatch(value) and re.fullmatch(r"[\s\"'{]?", just_before(match, 1))
        if _A_NETWORK.search(just_before(match, 2 * NEARBY)) and is_mixed(value):
            return True
        return (is_random(value) and ":" not in value and not is_an_id) or is_strong(value)
    if is_random(value, SHORTEST_NAMED_KEY) or is_strong(value):
        return True
    # People do make keys out of words, but anywhere else those name a variable or a resource.
    is_literal = match["quote"] or (match["label"].isupper() and match["sign"] == "=")
    is_wordy = is_mixed(value) or (is_name(value) and not re.search("[./]", value))
    is_blank = is_stand_in(value) or is_notation(value) or (value.isupper() and "_" in value)
    is_told = re.search(r"\d", value) or (match["label"].isupper() and "SECRET" in name)
    return (
        bool(is_literal and is_wordy and is_told and len(value) >= SHORTEST_NAMED_KEY)
        and not is_blank
    )


def _is_a_secret_setting(match: re.Match[str]) -> bool:
    """A program is given something random to prove who it is, unless the name says otherwise."""
    value = match["value"]
    is_an_id = UUID.fullmatch(value) or re.match(r"[a-z]{2,8}_|AC[\da-f]{32}", value)
    return is_random(value) and not (is_an_id or _NO_SECRET.search(match["name"]))


def _is_password(match: re.Match[str]) -> bool:
    value = _value(match)
    if match["label"].lower() == "pass" and not just_before(match, 1).strip("_.\"' \n\t-"):
        return is_strong(value) or (is_mixed(value) and not value[0].isdigit())
    if match["label"].lower() == "pass":  # `smtpPass`, and not "bypass"
        return match["label"] != "pass" and is_mixed(value) and not is_name(value)
    is_a_variable = not match["quote"] and re.fullmatch(r"[a-z_.]+_?\d?", value)
    return (is_mixed(value) and not is_a_variable) or is_made_up(value) or is_random(value)


def _is_paired_password(match: re.Match[str]) -> bool:
    """A word will do where nothing else could be meant: `<password>plover</password>`."""
    is_sure = match["label"].lower() != "pass" and re.search("(?i)^>|value", match["sign"])
    is_a_word = (
        re.fullmatch(r"[a-z_-]{5,}|\d{4,}|\w*[a-z][A-Z]\w*", _value(match))
        and "pass" not in _value(match).lower()
    )
    return _is_password(match) or bool(is_sure and is_a_word and not is_stand_in(_value(match)))


def _field(name: str, sign: str) -> str:
    return rf"(?i)(?P<label>{name}){_VARIANT}(?P<sign>{sign}){_VALUE}"


_A_PASSWORD, _HAS_KEY = f"{PASSWORD}|pass", f"(?i){KEY}"
RULES = [
    rule("password", _field(_A_PASSWORD, _PAIRED), _is_paired_password, HAS_PASSWORD),
    rule("password", _field(_A_PASSWORD, _SETS), _is_password, HAS_PASSWORD),
    rule("key", _field(KEY, _PAIRED), _is_key, _HAS_KEY),
    rule("key", _field(KEY, rf"{_SETS}(?:{_QUOTE}(?=\w+ ))?{_SCHEME}"), _is_key, _HAS_KEY),
    rule("key", _SETTING, _is_a_secret_setting, "="),
]
