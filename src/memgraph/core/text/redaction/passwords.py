"""Passwords. They have no form of their own, so each is known by what stands before it."""

import re

from memgraph.core.language import ANY, words
from memgraph.core.text.redaction.lookalikes import is_description, is_name, is_stand_in
from memgraph.core.text.redaction.rule import BARE, either, just_after, rule, sets_a_variable
from memgraph.core.text.redaction.shapes import is_made_up
from memgraph.core.text.redaction.vocabulary import HAS_PASSWORD, PASSWORD

_LABEL = (
    rf"(?i)(?P<label>{PASSWORD}|(?P<vague>{either(ANY.vague_password_labels)}))"
    rf"(?: {either(ANY.label_links)} [\w-]{{1,20}})?[\\\"'*]{{0,2}}"
)
_VERB = rf"(?P<verb> {either(ANY.label_verbs)}:?)"
_GAP = r"(?:\*\*(?=\s))?(?P<gap>\s{0,2})"  # a label in bold may end after its sign
_QUOTED = (
    r"(?:\\?(?P<quote>[\"'`])|[“‘]|(?<==)\{(?=[^\s{}]{0,100}[;!@#][^\s{}]{0,100}\}))"
    r"(?P<value>(?:[^\"'`”’\\\n}]|(?(quote)(?!(?P=quote))(?:\}|[\"'](?=\w))|(?!))){4,200})"
)
_BARE = rf"(?P<value>{BARE})"

_NAMES_A_PASSWORD = re.compile(rf"(?i){PASSWORD}")
# "outdated!", "read/write", "John's", "*never*"
_PROSE = re.compile(r"[(*_“‘]*[^\W\d_]+(?:[-./’—–…>]+[^\W\d_]+)*[*_”’)!?.…]*")
_TYPE = re.compile(r"(?:str|bytes|text|any)|\w*(?:Str|String|Bytes|Field|Type)")
_EXPRESSION = re.compile(r"[^\W\d]+(?:(?:\??\.|::|->|[|>-])[^\W\d]+)*")
_CALL = re.compile(r"[(\[{]*(?P<callee>[A-Za-z_][\w.:]*)!?[(\[<].*|[(\[{]+[^\W\d]*")
_WORDS_OF_CODE = re.compile(r"(?:[A-Z]?[a-z]+\d{0,3}|[A-Z]{2,}+|[_.:])*+")
_IN_SQL = (
    r"(?:(?i:\bidentified (?:with \w{1,30} )?by|\b(?:with|login|encrypted) password)|\bPASSWORD)"
)
_PORT = re.compile(r"\d{2,5}[?#,;)\]>\"'|]")


def _could_be_one(match: re.Match[str]) -> bool:
    value = match["value"]
    if is_stand_in(value) or is_description(value):
        return False
    if match["vague"]:  # `low_pass=4000`
        return bool(re.fullmatch(r"(?=.*\d)[^\W\d].{5,}", value)) and not is_name(value)
    return True


def _is_quoted_password(match: re.Match[str]) -> bool:
    value = match["value"]
    if re.match(r"[),;]* |\)+$", value):  # the quote closed a string: `input("Password: ") + …`
        return False
    return _could_be_one(match) and not _is_message(value) and not _is_variable(value)


def _is_message(value: str) -> bool:
    """What a form says about its field: "Must be at least 8 characters"."""
    if " " not in value:
        return False
    is_sentence = value[0].isupper() and len(ANY.stop_words.intersection(words(value))) > 1
    return is_sentence or bool(_NAMES_A_PASSWORD.search(value) and not re.search(r"\d", value))


def _is_variable(value: str) -> bool:
    """`new_password`, `form.password2`. "Password123" is a password, if a poor one."""
    return bool(
        _NAMES_A_PASSWORD.search(value) and re.fullmatch(r"[A-Za-z_.]+|[a-z_.]+[12]", value)
    )


def _is_call(value: str) -> bool:
    """`getpass(`, `os.environ[`. A generated password may have a bracket too."""
    if not (call := _CALL.fullmatch(value)) or re.search("[#@^$]", value):
        return False
    callee = call["callee"] or ""
    return bool(_WORDS_OF_CODE.fullmatch(callee)) or is_name(callee)


def _is_bare_password(match: re.Match[str]) -> bool:
    value = match["value"]
    if not _could_be_one(match) or _is_call(value):
        return False
    if match["verb"]:
        exclaimed_name = value.istitle() and re.fullmatch(r"\w+!", value)  # "it is Plover!"
        return bool(exclaimed_name) or not _PROSE.fullmatch(value) or is_made_up(value)
    if _is_variable(value) or re.fullmatch(r"[a-z]+_\d", value) or _TYPE.fullmatch(value):
        return False
    if sets_a_variable(match):
        return "." not in value or not _EXPRESSION.fullmatch(value)
    if value.isalpha():  # a plain word counts only where it stands alone, as in a config
        ends_line = match.string[match.end() : match.end() + 1] in ("", "\n", "\r")
        return ends_line and match["sign"] in (":", "=")
    return not _EXPRESSION.fullmatch(value) or is_made_up(value)


def _is_in_url(match: re.Match[str]) -> bool:
    """In `http://localhost:3000?to=a@b.org`, the colon comes before a port."""
    return not (_PORT.match(match[1]) or is_stand_in(match[1]) or _is_variable(match[1]))


def _is_mentioned(match: re.Match[str]) -> bool:
    """As in `use the password "…"`, and not after the quote that closes a prompt."""
    is_closed = just_after(match, 1) in tuple("\"'`”’") and match["value"][0].isalnum()
    return is_closed and _is_quoted_password(match)


def _is_in_sql(match: re.Match[str]) -> bool:
    return not (is_stand_in(match["value"]) or _is_message(match["value"]))


def _is_argument(match: re.Match[str]) -> bool:
    """Not the next word of a sentence about the option, nor the next option."""
    value = match["value"]
    return not (is_stand_in(value) or _EXPRESSION.fullmatch(value) or value.startswith("-"))


_LABELLED = [
    (rf"{_LABEL}(?:(?:: \w+)? ?(?::=|=>|[:=])|{_VERB}){_GAP}{_QUOTED}", _is_quoted_password),
    (rf"{_LABEL}(?P<sign> ?[:=](?![:=>])|{_VERB}){_GAP}{_BARE}", _is_bare_password),
    (rf"{_LABEL} {_QUOTED}", _is_mentioned),
    (rf"--password [\"']?{_BARE}", _is_argument),
    (rf"{_IN_SQL} N?{_QUOTED}", _is_in_sql),
    (rf"IDENTIFIED BY {_BARE}", _is_argument),
]
RULES = [
    rule("password", r"://[^\s:/@?#\[]{0,100}:([^\s/]{1,200})@", _is_in_url),
    rule("password", r"://\w{1,60}:(?!\d+/)([^\s@\[]{1,100})@(?=[\w.-]+[:/])", _is_in_url),
    *(rule("password", pattern, confirm, HAS_PASSWORD) for pattern, confirm in _LABELLED),
]
