"""Finds secrets and personal numbers by their form and context, and puts a label in their place.

What is redacted is gone for good, so each rule also knows what only looks like its secret.
"""

import re
from collections.abc import Collection
from functools import cache, partial

from memgraph.core.text.redaction import (
    codes,
    commands,
    fields,
    keys,
    links,
    passwords,
    personal,
    talk,
)
from memgraph.core.text.redaction.rule import Rule

_RULES = [  # the surest first
    rule
    for module in (keys, links, passwords, fields, commands, personal, codes, talk)
    for rule in module.RULES
]


def redact(text: str, kinds: Collection[str]) -> str:
    has = cache(lambda words, given=text: bool(words.search(given)))
    for rule in _RULES:
        if rule.kind in kinds and (rule.needs is None or has(rule.needs)):
            text = rule.pattern.sub(partial(_replace, rule), text)
    return text


def redact_field(name: str, value: str, kinds: Collection[str]) -> str:
    """A value of a dict, where the key may be all that marks it as a secret."""
    lead = f'{name}="'
    whole = redact(lead + value, kinds)
    return whole.removeprefix(lead) if whole.startswith(lead) else redact(value, kinds)


def _replace(rule: Rule, match: re.Match[str]) -> str:
    if not rule.confirm(match) or "[redacted" in match[0]:
        return match[0]
    start, stop = match.span(match.lastindex or 0)
    before, after = match.string[match.start() : start], match.string[stop : match.end()]
    return f"{before}[redacted {rule.label}]{after}"
