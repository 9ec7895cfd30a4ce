"""Addresses that let in whoever has them: webhooks, signed links, and those with a token."""

import re

from memgraph.core.text.redaction.rule import just_before, rule
from memgraph.core.text.redaction.shapes import is_random

_PATH = r"[\w/@=%-]"
_WEBHOOK = rf"(?i)(?:hooks?\.[\w.-]{{1,60}}/\w{{1,20}}|/(?:web)?hooks?(?:b2)?)/({_PATH}{{16,400}})"
_ONE_TIME = (
    r"(?i)/(?:reset|reset[-_]password|password[-_]reset|magic[-_]?(?:link)?|key|token)"
    rf"/(?!0x)({_PATH}{{16,400}})"
)
_SIGNED = r"(?i)[?&;](?:[\w-]{0,20}signature|sig|hmac|code|api|appid)=([\w%+/=~.-]{16,}+)"
_IN_THE_PATH = (
    r"(?:(?:infura\.io|alchemy\.com)/v\d|rtmps?://[\w.:-]{1,100}/\w{1,20})/([\w-]{16,200})"
)
_AS_THE_USER = r"://([\w-]{16,200})(?::(?:x-oauth-basic)?)?@"


def _has_a_random_part(match: re.Match[str]) -> bool:
    return any(map(is_random, match[1].split("/"))) or is_random(match[1])


def _is_a_webhook(match: re.Match[str]) -> bool:
    """In an address, and not in the path of a file."""
    return "://" in (just_before(match, 200) + " ").rsplit(" ", 2)[-2] and _has_a_random_part(match)


RULES = [
    rule("key", _WEBHOOK, _is_a_webhook, "://"),
    *(
        rule("key", pattern, _has_a_random_part)
        for pattern in (_ONE_TIME, _SIGNED, _IN_THE_PATH, _AS_THE_USER)
    ),
]
