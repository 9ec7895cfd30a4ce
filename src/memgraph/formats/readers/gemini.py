"""Gemini's activity in Google Takeout, as JSON or a web page. An entry is a prompt and reply."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from html.parser import HTMLParser

from dateutil import parser

from memgraph.core.errors import InputError
from memgraph.formats.json_stream import Value
from memgraph.formats.readers.common import MEDIA, NOTICES, Item, Placed, Reading, placed

# A title is the prompt, after a verb in the account's language.
_PROMPTED = re.compile(r"(?:Prompted|Said|Asked|Eingegebener Prompt|Prompt|已提示|已提问):?\s")
_CONVERSATION = re.compile(r"gemini\.google\.com/app/(?:c/)?(\w+)")
_CARD = '<div class="outer-cell'
_CELL = re.compile(r'<div class="content-cell[^>]*>')
_TIME = re.compile(r"<br>([^<>\n]{0,30}\d{4}[^<>\n]{0,12}\d:\d\d:\d\d[^<>\n]{0,16})(?:<br>|</div>)")
_HOURS_AHEAD = {
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "BRT": -3},
    **{"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "JST": 9, "AEST": 10, "AEDT": 11},
}


def read(entries: Iterable[Value], reading: Reading) -> Iterator[Placed]:
    return _oldest_first(((entry.first_line, entry.data) for entry in entries), reading)


def read_page(page: str, reading: Reading) -> Iterator[Placed]:
    return _oldest_first(_cards(page, reading), reading)


def _oldest_first(entries: Iterable[tuple[int, Item]], reading: Reading) -> Iterator[Placed]:
    turns = []
    for line, entry in entries:
        with reading.one_message():
            turns.append((line, _turn(entry, reading)))
    for line, turn in reversed(turns):
        for message in turn:
            yield from placed(line, message)


def _turn(entry: Item, reading: Reading) -> list[Item]:
    title, replies = entry["title"], entry.get("safeHtmlItem") or ()
    verb = _PROMPTED.match(title)
    if not (
        re.search("Gemini|Bard", f"{entry['header']} {entry.get('products')}") and (verb or replies)
    ):
        reading.skip(NOTICES)
        return []
    reading.skip(MEDIA, len(entry.get("attachedFiles") or ()))
    links = _CONVERSATION.search(str([entry.get(key) for key in ("titleUrl", "details")]))
    # Older exports do not tell conversations apart, and then a pause is what ends a segment.
    shared = {"timestamp": entry["time"], "session_id": f"gemini:{links[1]}" if links else "gemini"}
    said = [("user", title[verb.end() :] if verb else title)]
    said += [("assistant", _Text.of(reply["html"])) for reply in replies]
    return [shared | {"role": role, "content": text.strip()} for role, text in said]


def _cards(page: str, reading: Reading) -> Iterator[tuple[int, Item]]:
    """As the entries that the JSON would have."""
    head, *cards = page.split(_CARD)
    line, dated = head.count("\n") + 1, False
    for card in cards:
        with reading.one_message():
            header, body, *_, caption = _CELL.split(card)
            before, time, reply = _TIME.split(body, maxsplit=1)
            entry = {
                "header": header,
                "title": _Text.of(before.partition("<br>")[0]),
                "time": _moment(_Text.of(time)),
                "safeHtmlItem": [{"html": reply}] if _Text.of(reply) else [],
                "details": caption,
            }
            dated = True
            yield line, entry
        line += card.count("\n")
    if cards and not dated:
        raise InputError(
            "This page's dates cannot be read. In Takeout, export My Activity as JSON."
        )


def _moment(written: str) -> str:
    """A zone whose name is unknown or ambiguous, such as IST, is left to the caller's."""
    local, zone = re.split(r"(?:\s(?![AP]M)(?=[A-Z]{3,4}\b)|\Z)", written, maxsplit=1)
    moment = parser.parse(local).isoformat()
    if offset := re.fullmatch(r"(?:GMT|UTC)([+-])(\d\d?):?(\d\d)?", zone):
        return f"{moment}{offset[1]}{offset[2]:0>2}:{offset[3] or '00'}"
    with suppress(KeyError):
        return f"{moment}{_HOURS_AHEAD[zone]:+03}:00"
    return moment


class _Text(HTMLParser):
    """The words of some HTML, with its paragraphs, lists and rows on lines of their own."""

    _STARTS = (("li", "\n- "), ("br", "\n"), ("tr", "\n"), ("td", " | "), ("th", " | "))
    _BLOCK = re.compile(r"p|div|pre|h\d|[ou]l|table|blockquote")

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._keeps_lines = False

    @classmethod
    def of(cls, html: str) -> str:
        text = cls()
        text.feed(html)
        text.close()
        joined = re.sub("[\xa0\u202f]", " ", "".join(text.parts))
        return re.sub(r"\n{3,}", "\n\n", joined).replace("\n- \n\n", "\n- ").strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._keeps_lines |= tag == "pre"
        self.parts.append("\n\n" if self._BLOCK.fullmatch(tag) else dict(self._STARTS).get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._keeps_lines &= tag != "pre"
        self.parts.append("\n\n" if self._BLOCK.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        if self._keeps_lines or data.strip() or "\n" not in data:
            self.parts.append(data)
