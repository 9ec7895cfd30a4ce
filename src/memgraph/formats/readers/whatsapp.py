"""WhatsApp's "Export chat", from Android or iOS. A message runs until the next line with a time.

Android:  10/03/2026, 09:00 - Ana: Hello
iOS:      [10/03/2026, 09:00:00] Ana: Hello
"""

import re
from collections.abc import Iterable, Iterator

from memgraph.core.errors import InputError
from memgraph.core.language import KNOWN, fold
from memgraph.core.language.chat_apps import CHAT_APPS
from memgraph.core.language.interface import merged
from memgraph.core.settings import MAX_NAME, MAX_TEXT
from memgraph.formats import stamps
from memgraph.formats.readers.common import MEDIA, NOTICES, Found, Item, Reading, quoted
from memgraph.formats.readers.speakers import visible

_APP = merged([*KNOWN, CHAT_APPS])
_MARK = "\N{LEFT-TO-RIGHT MARK}"  # iOS puts one before all that the app itself writes
_INVISIBLE = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")

_DATE = f"(?P<date>{stamps.SHORT_DATE})"
_TIME = (
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    r"(?:\s?(?P<half>[^\W\d][^\d\]:,]{0,20}?))?"
)
_STYLES = [
    re.compile(rf"[\s\u200e\u200f]*{style}")
    for style in (
        rf"{_DATE},?\s{_TIME}\s[-–]\s",
        rf"\[{_DATE},?\s{_TIME}\]\s",
        rf"\[{_TIME},\s{_DATE}\]\s",  # copied from the screen
    )
]
_SENDER = re.compile(rf"([^\n]{{1,{MAX_NAME}}}?):(?:\s|\Z)")
_ATTACHMENT = re.compile("|".join(_APP.chat_attachments), re.IGNORECASE | re.MULTILINE)
_PLACEHOLDER = re.compile("|".join(_APP.chat_placeholders), re.IGNORECASE)
_EDITED = re.compile(rf"(?:{'|'.join(_APP.chat_edited)})\s*\Z", re.IGNORECASE)
_FORWARDED = re.compile("|".join(_APP.chat_forwarded), re.IGNORECASE)


def heading(line: str) -> re.Match[str] | None:
    """The date and time with which a message starts."""
    return next(filter(None, (style.match(line) for style in _STYLES)), None)


def read(lines: Iterable[str], name: str, reading: Reading) -> Iterator[tuple[int, Found]]:
    """Each message with its line."""
    for number, start, body in _entries(lines, name, reading):
        if message := _message(body, "[" in start[0], reading):
            try:
                message["timestamp"] = _timestamp(start)
            except InputError as error:
                raise InputError(f"{name}, line {number}: {error}") from None
            yield number, Found(message, group=name, own_session=True)


def _entries(
    lines: Iterable[str], name: str, reading: Reading
) -> Iterator[tuple[int, re.Match[str], str]]:
    """Each message's first line, the time that starts it, and all of its text after that."""
    first_line, start, body = 0, None, ""
    for number, line in enumerate(lines, 1):
        line = line.rstrip() + "\n"
        found = heading(line)
        if found and (not start or found.re is start.re):  # in the style of the first message
            if start:
                yield first_line, start, body
            first_line, start, body = number, found, line[found.end() :]
        elif not start:
            if line.strip():
                reading.skip("lines before the first message")
        elif found:  # with a time in another style, it was pasted from some other chat
            body += quoted(line.rstrip("\n")) + "\n"
        else:
            body += line
        if len(body) > MAX_TEXT:
            raise InputError(
                f"{name}, line {first_line}: a message is longer than {MAX_TEXT:,} characters."
            )
    if start:
        yield first_line, start, body


def _message(body: str, from_ios: bool, reading: Reading) -> Item | None:
    sender = _SENDER.match(body)
    if not sender or _opens_a_quote(sender[1]):
        reading.skip(NOTICES)
        return None
    name, marked = visible(sender[1]) or "someone", body[sender.end() :].strip()
    text = _EDITED.sub("", _INVISIBLE.sub("", marked))
    forwarded = _FORWARDED.match(text)
    if forwarded:
        text = text[forwarded.end() :]
    text, attachments = _ATTACHMENT.subn("", text)
    text = text.strip()
    reading.skip(MEDIA, attachments)
    if attachments and not text:
        return None
    by_the_app = from_ios and marked.startswith(_MARK) and not (attachments or forwarded)
    if by_the_app or _PLACEHOLDER.fullmatch(text):
        reading.skip(NOTICES)
        return None
    if forwarded:  # like a document, it is not the word of who sent it on
        return {"role": "tool", "name": f"forwarded by {name}"[:MAX_NAME], "content": text}
    return {"role": reading.speakers.role(name), "name": name, "content": text}


def _opens_a_quote(name: str) -> bool:
    """Then the colon is part of a notice: Ana changed the subject to "Trip: Faro"."""
    return len(re.findall('["“”]', name)) % 2 == 1


def _timestamp(start: re.Match[str]) -> str:
    day = stamps.with_century(start["date"])
    return f"{day} {_hour(start):02}:{start['minute']}:{start['second'] or '00'}"


def _hour(start: re.Match[str]) -> int:
    hour = int(start["hour"])
    if not start["half"]:
        return hour
    half = " ".join(fold(start["half"]).replace(".", "").split())
    if (earliest := _APP.parts_of_day.get(half)) is None:
        raise InputError(f"Unknown time of day {start['half']!r}. Export with a 24-hour clock.")
    # Of the two hours that the clock could mean, the first from when that part of the day begins.
    return (earliest + (hour - earliest) % 12) % 24
