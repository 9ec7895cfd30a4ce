"""Which parts of a person's message are somebody else's words, as far as their form shows."""

import re

from memgraph.core.language import ANY, fold

_FENCED = r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)"
_QUOTED_LINE = r"^[ \t]*>[^\n]*"
_HEADER = r"[^\s:：][^\n:：]{0,20}[:：]"
# A mail has no end mark, so it runs to the end of the message.
_MAIL = rf"^{_HEADER}[^\n@]{{0,200}}@[^\n]*\n{_HEADER}.*|^-{{3,}} ?\w[^\n]{{0,60}}-{{3,}}\r?$.*"
_CERTAIN = re.compile(f"{_FENCED}|{_QUOTED_LINE}|{_MAIL}", re.DOTALL | re.MULTILINE)

_IN_TAGS = r"<(?P<tag>[\w-]{1,40})[^<>]{0,200}>.*?(?:</(?P=tag)>|\Z)"
_IN_QUOTES = r"\"[^\"]{30,5000}\"|[“„«「][^“”«»「」]{12,5000}[“”»」]"
_BELOW_RULE = r"^(?:-{3,}|={3,}|_{3,})[ \t\r]*$.*"
_BELOW_COLON = r"(?<=[:：])[ \t\r]*\n(?!\s*(?:[-*•]|\d+[.)]) ).*"  # a list is the writer's own
_LIKELY = re.compile(
    f"{_IN_TAGS}|{_IN_QUOTES}|{_BELOW_RULE}|{_BELOW_COLON}", re.DOTALL | re.MULTILINE
)
_OPENS_TEXT = re.compile(r"[:：](?!\d|//)|\n[ \t\r]*\n")
LEAD_IN = 80  # characters before a colon or a blank line that may announce a pasted text


def without_pasted(message: str) -> str:
    """The message with blanks for what is certainly pasted: fences, quoted lines and mail."""
    return _CERTAIN.sub(_blank, message)


def without_likely_pasted(message: str) -> str:
    """With blanks, too, for whatever may be pasted. An order is obeyed, so doubt rules it out."""
    own = without_pasted(message)
    for opening in _OPENS_TEXT.finditer(own):
        lead_in = own[max(0, opening.start() - LEAD_IN) : opening.start()]
        if ANY.announces_paste.search(fold(lead_in)):
            own = own[: opening.end()].ljust(len(own), "\0")
            break
    return _LIKELY.sub(_blank, own)


def _blank(match: re.Match[str]) -> str:
    """Of the same length, so that places in the message keep their meaning."""
    return "\0" * len(match[0])
