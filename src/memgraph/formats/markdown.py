"""Cuts a note into passages, and finds what it says of its own subject and dates."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memgraph.core.language import ANY, words
from memgraph.core.settings import MAX_NAME, MAX_TEXT
from memgraph.edit.folder_sync import Passage
from memgraph.formats import stamps

LONGEST_HEADING = 100  # characters that lead a passage; a longer one is a passage too

_FRONT_MATTER = re.compile(
    r"\A--- *\n([\w-]+:.*\n(?:(?:[\w-]+:|[ \t#-]).*\n){0,200}?)--- *(?:\n|\Z)"
)
_BETWEEN_ENTRIES = re.compile(r"^§[ \t]*$", re.MULTILINE)  # in the memory of Hermes; read as a rule
_FIRST_PROPERTY_LINE = 2
_PROPERTY = re.compile(r"^(?P<key>[\w-]+):(?P<value>.*(?:\n[ \t#-].*)*)", re.MULTILINE)
# Properties that are about the note, and not what it is about. Editors and site builders name them.
_DATING = ("date", "created")
_NAMING = ("title", "aliases", "tags")
_LAYOUT = ("cssclasses", "draft", "id", "layout", "modified", "permalink", "slug", "updated")
_ARMOUR = re.compile(r"-----BEGIN [A-Z ]+-----(?:[^-]|-(?!----))*+-----END .*")
# A heading's own marks, and a title that is only a date, which the passage has as its time.
_HEADING_MARKS = re.compile(r"\A#+\s*(\d{4}-\d\d-\d\d\Z)?|\s+#+\Z")
# Without underlined headings: in notes, `---` under a paragraph is a rule.
_parse = MarkdownIt("commonmark").enable("table").disable(["inline", "lheading"]).parse


class Note(NamedTuple):
    passages: list[Passage]
    names: list[str]  # its title, aliases and tags
    unread: int  # properties that only steer its layout


class Heading(NamedTuple):
    title: str
    day: date | None


def subject(name: str) -> str:
    """What a file's name says, less its date. "notes" says nothing."""
    said = " ".join(re.split(r"[\s_-]+", stamps.DAY_IN_NAME.sub(" ", name))).strip()
    telling = [word for word in words(said) if not word.isdigit()]
    return "" if ANY.vague_file_names.issuperset(telling) else said[:MAX_NAME]


def read(text: str, day: date | None = None) -> Note:
    """`day` is what the file's name says. It outranks the front matter's, but not a heading's."""
    text = _BETWEEN_ENTRIES.sub("***", text)
    if not (front := _FRONT_MATTER.match(text)):
        return Note(list(_passages(text, day)), names=[], unread=0)
    properties = {match["key"].lower(): match for match in _PROPERTY.finditer(front[1])}

    def values(keys: tuple[str, ...]) -> list[str]:
        return [properties[key]["value"] for key in keys if key in properties]

    for value in values(_DATING):
        day = day or stamps.day_named(value)
    blanked = "\n" * front[0].count("\n") + text[front.end() :]  # so that lines keep their numbers
    passages = list(_passages(blanked, day))
    if not passages:  # then its properties are all that it says
        whole = Passage(_FIRST_PROPERTY_LINE, front[1].strip()[:MAX_TEXT], day)
        return Note([whole], names=[], unread=0)

    about_the_note = (*_DATING, *_NAMING, *_LAYOUT)
    told = [match[0].rstrip() for key, match in properties.items() if key not in about_the_note]
    if told:
        passages.insert(0, Passage(_FIRST_PROPERTY_LINE, "\n".join(told)[:MAX_TEXT], day))
    names = [" ".join(re.findall(r"\w+", value)) for value in values(_NAMING)]
    return Note(passages, names, unread=len(values(_LAYOUT)))


def _passages(text: str, day: date | None) -> Iterator[Passage]:
    """Paragraphs and list items, each led by the headings that it is under."""
    lines = text.split("\n")
    headings: dict[str, Heading] = {}  # by tag: h1, h2...
    log = stamps.Log(lines, day)
    for block, following in pairwise([*_blocks(text), None]):
        assert block and block.map
        start, stop = block.map
        body = "\n".join(line.rstrip() for line in lines[start:stop]).strip()
        if block.type != "heading_open":
            for offset, part, written in _parts(block, body, log):
                yield from _within_limit(start + 1 + offset, _under(headings, part), written)
            continue

        headings = {tag: heading for tag, heading in headings.items() if tag < block.tag}
        inherited = list(headings.values())[-1].day if headings else day
        log.day = stamps.day_named(body[:LONGEST_HEADING]) or inherited
        title = _HEADING_MARKS.sub("", body)
        if len(title) > LONGEST_HEADING or not _is_under(following, block):
            # No other passage would carry all of its words.
            yield from _within_limit(start + 1, _under(headings, title), log.day)
        headings[block.tag] = Heading(title[:LONGEST_HEADING], log.day)


def _parts(block: Token, body: str, log: stamps.Log) -> Iterable[tuple[int, str, date | None]]:
    """A block, cut wherever the day changes in it. Code and keys stay whole."""
    body = re.sub(r"^[-*+]\s+", "", body)
    if block.type in ("fence", "code_block") or _ARMOUR.search(body):
        return [(0, body, log.day)]
    return log.by_day(body)


def _is_under(block: Token | None, heading: Token) -> bool:
    if block is None:
        return False
    return block.type != "heading_open" or block.tag > heading.tag


def _blocks(text: str) -> list[Token]:
    # A key with a blank line in it must stay one passage, or redaction would miss the rest.
    unbroken = _ARMOUR.sub(lambda match: "x" + "\nx" * match[0].count("\n"), text)
    return [token for token in _parse(unbroken) if token.map and _starts_a_block(token)]


def _starts_a_block(token: Token) -> bool:
    """Whatever stands at the top level, except that a list goes item by item."""
    if token.type == "list_item_open":
        return token.level == 1
    return token.level == 0 and token.type not in ("hr", "bullet_list_open", "ordered_list_open")


def _under(headings: dict[str, Heading], body: str) -> str:
    path = " / ".join(heading.title for heading in headings.values() if heading.title)
    return f"{path}: {body}" if path and body else body


def _within_limit(line: int, text: str, day: date | None) -> Iterator[Passage]:
    for start in range(0, len(text), MAX_TEXT):
        yield Passage(line + text.count("\n", 0, start), text[start : start + MAX_TEXT], day)
