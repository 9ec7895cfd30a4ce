"""Keeps stored text inert wherever it is shown."""

import re

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_FILLER = r"[\s\u200b-\u200f\u2060\ufeff]*+"


def printable(text: str) -> str:
    """Without the characters that steer a terminal or fake a line break."""
    return _CONTROL.sub(" ", text.replace("\r\n", "\n"))


def defuse(text: str, tag: str) -> str:
    """Text that can neither open nor close `<tag>`."""
    return re.sub(rf"(?i)[<＜](?={_FILLER}/?{_FILLER}{tag})", "&lt;", printable(text))


def one_line(text: str) -> str:
    return " ".join(text.split())
