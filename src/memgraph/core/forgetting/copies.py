"""Stored copies of selected words: in memory's own output that came back as talk, and in cases."""

import re
from collections import defaultdict
from collections.abc import Iterator

from memgraph.core.forgetting.following import Outcome, follow
from memgraph.core.forgetting.links import Links
from memgraph.core.forgetting.phrases import strings
from memgraph.core.forgetting.selection import Selection, Span
from memgraph.core.forgetting.stating import ECHO
from memgraph.core.language import ANY
from memgraph.core.payloads import Case
from memgraph.core.records import Record
from memgraph.core.text.passages import whole_sentences
from memgraph.core.text.safety import one_line
from memgraph.core.text.similarity import share_among, substantial, topic
from memgraph.core.text.terms import query_terms

_FENCED = re.compile(r"(?s)<(memory|user_instructions) note=.*?(?:</\1>|\Z)")
_LINE = re.compile(r"\S.*")
_ID = re.compile(r"""\bid\\?["']?\s*[:=]\s*\\?["']([^"'\\]+)""")
_OWN_TOOL = re.compile(r"(?:^|[\W_])memory_(?:search|for_turn|get|explain|briefing|recall|add)")


def add_copies(links: Links, selection: Selection) -> None:
    """A copy is no talk of its own, so it loses the words in whichever scope it was stored."""
    outcome = follow(links, selection)
    touched = outcome.removed | outcome.cuts.keys() | outcome.stale
    lost = None
    for record in links:
        if record.kind == "case" and _repeats_a_message(links, record, touched):
            selection.stale.add(record.id)
        elif record.kind == "message" and (parts := list(_output_in(record, touched))):
            lost = lost or _Lost(links, outcome)
            telling = [span for span in parts if lost.is_in(record.text[slice(*span)])]
            selection.cut(record.id, telling)


class _Lost:
    """The sentences that go, each filed under its words."""

    def __init__(self, links: Links, outcome: Outcome) -> None:
        texts = [record.text for record in links.held(outcome.removed | outcome.stale)]
        texts += [piece for cut in outcome.cuts.values() for piece in cut.lost]
        self._by_term = defaultdict(list)
        for sentence in filter(substantial, whole_sentences("\n".join(texts))):
            groups = query_terms(ANY.the_user.sub("", sentence))
            for term in {term for group in groups for term in group}:
                self._by_term[term].append(groups)

    def is_in(self, text: str) -> bool:
        terms = topic(text)
        near = (groups for term in terms for groups in self._by_term.get(term, ()))
        return any(share_among(groups, terms) > ECHO for groups in near)


def _output_in(message: Record, touched: set[str]) -> Iterator[Span]:
    """The parts of it that memory gave, each of which stays or goes whole."""
    text = message.text
    is_json = text.lstrip().startswith(("{", "["))
    from_own_tool = message.role == "tool" and _OWN_TOOL.search(message.name or "")
    regions = [fenced.span() for fenced in _FENCED.finditer(text)] if " note=" in text else []
    if is_json and (regions or from_own_tool or not touched.isdisjoint(_ID.findall(text))):
        yield 0, len(text)  # a record's words are in several of its fields
        return
    for start, stop in [(0, len(text))] if from_own_tool else regions:
        yield from (line.span() for line in _LINE.finditer(text, start, stop))


def _repeats_a_message(links: Links, record: Record, touched: set[str]) -> bool:
    """A case holds the gist of its messages, and cannot cite those that came with no id."""
    own = [id for id in record.sources if id not in record.quotes]  # it quotes only feedback
    cited = {message.role for message in links.held(own)}
    case = Case(record)
    results = [step["result"] for step in case.steps]
    gists = {"user": case.intent, "assistant": case.reply, "tool": results}
    for message in links.held(touched):
        if message.role in gists.keys() - cited and message.session_id == record.session_id:
            starts = (gist.partition(" … ")[0] for gist in strings(gists[message.role]))
            if any(substantial(one) and one_line(message.text).startswith(one) for one in starts):
                return True
    return False
