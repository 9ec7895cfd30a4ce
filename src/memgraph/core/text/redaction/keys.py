"""Private keys, API keys and tokens: of a known form, or after a label."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction.lookalikes import is_name, is_stand_in
from memgraph.core.text.redaction.rule import Rule, either, just_before, sets_a_variable

_PRIVATE_KEY = (  # a paste may stop short of the last line
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:[^-]|-(?!----))*+"
    r"-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)*+[A-Za-z\d+/=]{16,})*)"
)
_ISSUED = (
    r"(?:sk|pk|rk)[-_](?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",  # OpenAI, Anthropic, Stripe
    r"(?:gh[pousr]|github_pat|hf|gsk|npm|lsv2_[a-z]{2}|whsec)_(?=\w{0,200}[A-Z\d])\w{28,}",
    r"(?:glpat|xox[abeprs]|xapp|xai|pplx|pypi|GOCSPX)-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"AIza[\w-]{35}",
    r"ya29\.[\w-]{30,}",
    r"mgk_[\w-]{40,}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",  # a JSON Web Token
)
# These also begin ordinary names, such as that of a table's primary key.
_COMMON_START = re.compile(r"(?:sk|pk|rk|hf|npm|xai|pypi)[-_](?!(?:live|test|proj|ant)[-_])")
_LABELLED = (
    rf"(?i)(?P<label>\bbearer(?= )|{either(ANY.key_labels)})[\\\"']{{0,2}}"
    rf"(?P<sign> ?[:=]| {either(ANY.label_verbs)}:?|(?<=bearer))"
    rf"(?P<gap> ?)(?P<quote>[\\\"'`]{{0,2}})"
    r"(?P<value>(?:\d{8,12}:)?[\w+/=~-]{16,}+(?:\.[\w+/=~-]++)*+)(?![(\[])"
)
_CURSOR = re.compile(rf"(?i){either(ANY.cursor_labels)}[ _-]?$")


def _is_issued(match: re.Match[str]) -> bool:
    key = match[0]
    return not (_COMMON_START.match(key) and (is_name(key) or is_stand_in(key)))


def _is_labelled_key(match: re.Match[str]) -> bool:
    value = match["value"]
    if not (re.search(r"\d", value) and re.search("[A-Za-z]", value)) or is_stand_in(value):
        return False
    if match["label"].lower() == "token" and _CURSOR.search(just_before(match)):
        return False
    # People do make keys out of words, but anywhere else those name a variable or a resource.
    return bool(match["quote"]) or sets_a_variable(match) or not is_name(value)


def _is_credentials(match: re.Match[str]) -> bool:
    """Not the next word of a sentence about basic authorisation."""
    return not re.fullmatch("[A-Z]?[a-z]+", match[1])


RULES = [
    Rule("secrets", "private key", re.compile(_PRIVATE_KEY)),
    Rule("secrets", "key", re.compile(rf"(?<![\w-]){either(_ISSUED)}"), _is_issued),
    Rule("secrets", "key", re.compile(_LABELLED), _is_labelled_key),
    Rule(
        "secrets",
        "key",
        re.compile(r"(?i)authorization\W{1,4}basic ([A-Za-z\d+/]{8,}=*)"),
        _is_credentials,
    ),
]
