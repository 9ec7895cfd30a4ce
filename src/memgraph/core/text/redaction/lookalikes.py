"""What stands where a secret would, and is none: a reference, a blank, a path or a name."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction.rule import either

LONGEST_STAND_IN = 300
MOST_SCRAPS = 1  # pieces of a name that are no words, such as the O of OAuth
USUAL_WORD = 4.5  # letters, on average; what reads as words by chance is shorter

_REFERENCE = re.compile(
    r"""
      \$[{(].* | \$(?:[A-Z_][A-Z_\d]*|[A-Za-z_]+\d?)(?:[/:.\[].*|->.*)?  # ${NAME}, $NAME
    | \{.*\} | \{\{.* | <.*> | <[^\W\d]+            # a template's blank, whole or up to a space
    | %\(\w+\)s | (?:%s\W?)+ | %\w+% | [@:&!*][A-Za-z_]+    # a parameter, a YAML tag
    | .*(?:\(\?[=:!]|\[[aA0]-[zZ9]|\{\d+,\d*\}|\w\(\)).* | required\|.*   # the rule that checks one
    """,
    re.VERBOSE,
)
_MASK = re.compile(
    r"(?i)(?:[a-z]{2,10}[-_]){0,2}[x0*•●.…_-]{3,}|.{0,16}(?:x{6}|[*•●]{3}|\.\.\.|…)[x*•●]*+.{0,6}"
    r"|\[[a-z _]+\]?"
)
_BLANK = re.compile(rf"(?i){either(ANY.placeholders)}|change[-_]?me|todo|tbd|example|secret")
_TO_FILL_IN = re.compile(
    rf"(?i)(?:^|[-_ ])(?:{either(ANY.fill_in_words)}|replace|insert|example|dummy)(?:[-_ ]|$)"
)
_ADDRESS = re.compile(r"[a-z]+://.*|[a-z.]+@[a-z-]+\.(?:com|org|net)(?:\.[a-z]{2})?")
_PATH = re.compile(r"(?:~|\.\.?|[A-Z]:)[/\\].*|/(?:[a-z][a-z_.-]+\d?|[A-Z][a-z]+)(?:/.*)?")
# "8-16", "16-character", "100%", "AES256-encrypted"
_DESCRIPTION = re.compile(
    r"(?i)(?:\d\d?(?:-\d\d?)?\+?|\d{1,3}%|\d{3,4}(?=-(?:bit|byte|char|day))|1password|auth0"
    r"|(?:aes|argon|base|ecdsa|ed|[ehr]s|fido|md|oauth|pbkdf|pkcs|rsa|sha|tls|utf|wpa|x)"
    r"[-#.]?\d{1,5}(?:id|url|\.\d)?)(?:-(?:[^\W\d]+|(?:sha)?\d{3}))*[!?]*"
)
_NOTATION = re.compile(
    r"""
      v?\d+(?:\.\d+)+(?:[-+][\w.]+|:\d+)? | \d{4}-\d\d(?:-\d\d(?:T[\d:.+Z-]+)?)?  # versions, days
    | \d\d?[-/.]\d\d?[-/.]\d{2,4} | [\d:.,]+(?:[ap]m|st|nd|rd|th|[a-z]|min|ms|[KMG]i?B|days?)
    | [A-Z]{2,10}(?:-\d+)+ | \#\d+ | arn:.* | (?i:sha\d+|md5)[:-].* | \$(?:2[aby]|argon2\w+)\$.*
    | [\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,} | [\w./@-]+\.[a-z]{2,5}(?::\d+|/.*)?   # hosts, files
    """,
    re.VERBOSE,
)
_PRODUCT = re.compile(
    r"(?i)(?:(?:windows|iphone|macos|ios|ubuntu|android)\d\d|(?:office|microsoft|m)365)"
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SAYABLE = re.compile(r"(?i)(?=.*[aeiouy])(?!.*(?:[^aeiouy]{5}|q[^ul]))[a-z]{3,16}|id|by|of|to")
_UNLIKE_A_NAME = re.compile(r"\d{6}|\d[a-z]{2}|\d[A-Z]{3}|\+")  # a number would end a word


def is_stand_in(value: str) -> bool:
    """Whether the value says where a secret is, or where to put one."""
    if len(value) > LONGEST_STAND_IN:
        return False
    if any(form.fullmatch(value) for form in (_REFERENCE, _MASK, _BLANK, _ADDRESS, _PATH)):
        return True
    return bool(_TO_FILL_IN.search(value)) and is_name(value)


def is_notation(value: str) -> bool:
    """Letters and digits that everybody can read: a version, a file, a ticket, an algorithm."""
    return len(value) <= LONGEST_STAND_IN and (
        is_description(value) or bool(_NOTATION.fullmatch(value))
    )


def is_a_product(value: str) -> bool:
    return bool(_PRODUCT.fullmatch(value))


def is_description(value: str) -> bool:
    return bool(_DESCRIPTION.fullmatch(value))


def is_name(value: str) -> bool:
    """Several words run together, as in `Orders_CustomerId` or `app-tls-cert-v2`."""
    if _UNLIKE_A_NAME.search(value):
        return False
    # Short parts that stand apart, such as "tls" and "v2", say nothing either way.
    telling = " ".join(re.findall(r"[^\W_]{5,}", value))
    pieces = _PIECE.findall(telling)
    scraps = [piece for piece in pieces if not _SAYABLE.fullmatch(piece)]
    in_words = sum(map(len, pieces)) - sum(map(len, scraps))
    if len(scraps) > MOST_SCRAPS or in_words < USUAL_WORD * (len(pieces) - len(scraps)):
        return False
    words = [piece for piece in _PIECE.findall(value) if _SAYABLE.fullmatch(piece)]
    return len(words) > 1 and len(pieces) >= 2 * len(scraps)
