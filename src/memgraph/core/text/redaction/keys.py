"""Private keys, API keys and tokens whose form tells what they are."""

import re

from memgraph.core.text.redaction.lookalikes import is_name, is_stand_in
from memgraph.core.text.redaction.rule import either, rule
from memgraph.core.text.redaction.shapes import is_random

_PRIVATE_KEY = (  # a paste may stop short of the last line
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:(?:[^-]|-(?!----))*+"
    r"-----END [A-Z ]{0,50}-----|(?:(?:\s|\\n)*+[A-Za-z\d+/=]{16,})*)"
)
_ISSUED = (
    r"(?:sk|rk)[-_](?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",  # OpenAI, Anthropic, Stripe
    r"(?:gh[pousr]|github_pat|hf|gsk|npm|lsv2_[a-z]{2}|whsec)_(?=\w{0,200}[A-Z\d])\w{24,}",
    r"(?:glpat|xox[abeprs]|xapp|xai|pplx|pypi|GOCSPX)-(?=[\w-]{0,200}[A-Z\d])[\w-]{20,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",
    r"AIza[\w-]{30,}",
    r"ya29\.[\w.-]{30,}",
    r"mgk_[\w-]{40,}",
    r"eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",  # a JSON Web Token
    r"sk\.eyJ[\w-]{8,}+\.[\w-]{8,}",  # Mapbox
    r"SG\.[\w-]{16,}+\.[\w-]{16,}",  # SendGrid
    r"(?:bot)?\d{8,12}:AA[\w-]{28,}",  # Telegram
    r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",  # Discord
    r"[\w~.-]{3}\dQ~[\w~.-]{28,}",  # Microsoft Entra
    r"AGE-SECRET-KEY-1\w{40,}",
)
# Issuers mark their keys so that scanners find them, with a word for what it is or with their own.
_MARKED = (
    r"(?<![\w/-])(?:(?:[a-z]{2,10}_)?(?:secret|key|token|pat|api|sk|live)[_-]|shp(?:at|ss|ca|pa)_"
    r"|do[opr]_v1_|dapi|hv[sb]\.|dp\.(?:st|pt)\.|gl(?:rt|dt|ptt|sa|c)[-_]|sq0(?:atp|csp)-|PMAK-"
    r"|(?:ntn|sbp|r8|re|nfp|figd|pcsk|sntry[su]|rubygems|pscale_pw)_|(?:tvly|nvapi|tskey|xkeysib)-"
    r"|ATATT|NRAK-|1//0)[\w=-]{24,}+(?:\.[\w=-]++)*+"
)
# These also begin ordinary names, such as that of a table's surrogate key.
_COMMON_START = re.compile(r"(?:sk|rk|hf|npm|xai|pypi)[-_](?!(?:live|test|proj|ant)[-_])")


def _is_issued(match: re.Match[str]) -> bool:
    key = match[0]
    return not (is_stand_in(key) or (_COMMON_START.match(key) and is_name(key)))


def _is_marked(match: re.Match[str]) -> bool:
    return is_random(match[0]) and not match[0].startswith("pk_")  # which is to be published


def _is_credentials(match: re.Match[str]) -> bool:
    """Not the next word of a sentence about basic authorisation."""
    return not re.fullmatch("[A-Z]?[a-z]+", match[1])


RULES = [
    rule("private key", _PRIVATE_KEY),
    rule("key", rf"(?<![\w-]){either(_ISSUED)}", _is_issued),
    rule("key", _MARKED, _is_marked),
    rule(
        "key",
        r"(?i)authorization\W{1,4}basic ([A-Za-z\d+/]{8,}=*)",
        _is_credentials,
    ),
]
