"""What a host's thread holds that nobody said: memory's own output, reasoning and pictures."""

import re

_OWN_TOOL = re.compile(
    r"(?:^|[\W_])memory_(?:search|for_turn|get|explain|remember|pin|correct|end|forget"
    r"|add_(?:fact|episode|instruction))$"
)
# As `recall.rendering` and the briefing write them. Stored text cannot open or close one.
_FENCED = re.compile(r'(?s)\s*<(memory|user_instructions) note="[^"\n]*">\n.*?</\1>')
# Some servers leave out the opening tag, and a reply that was cut off lacks the closing one.
_REASONING = re.compile(
    r"(?s)\A\s*<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)\s*"
    r"|\A(?:(?!<think>).)*?\n</think>\s*"
    r"|(?<=\n)<think>.*?</think>\s*"
)
# A `data:` address, or the bare start of a PNG, JPEG, GIF, WebP or PDF.
_ENCODED = re.compile(
    r"data:[\w.+-]*/[\w.+-]*(?:;[\w.+=-]+){0,3};base64,[\w+/=\\-]*"
    r"|(?:iVBORw0KGgo|/9j/|R0lGOD|UklGR|JVBERi0)[\w+/=\\-]{200,}",
    re.ASCII,
)
# How LangChain, LangMem, Claude Code and Hermes hand a summary to the model, as a user's turn.
_SUMMARY = re.compile(
    r"\s*(?:Here is a summary of the conversation to date|Summary of the conversation so far:"
    r"|This session is being continued from a previous conversation"
    r"|\[CONTEXT (?:COMPACTION|SUMMARY))"
)
# How Hermes hands over the output of a command or a subagent, as a user's turn.
_REPORT = re.compile(r"\s*\[(?:(?:IMPORTANT: )?Background process \S+ |ASYNC DELEGATION )")


def is_own_tool(name: object) -> bool:
    """One of memory's, also behind the prefix that an MCP client gives it."""
    return isinstance(name, str) and bool(_OWN_TOOL.search(name))


def is_summary(text: str) -> bool:
    return bool(_SUMMARY.match(text))


def is_report(text: str) -> bool:
    return bool(_REPORT.match(text))


def without_memory(text: str) -> str:
    return _FENCED.sub("", text) if ' note="' in text else text


def only_talk(text: str, role: str) -> str:
    text = without_memory(text)
    if role == "assistant" and "<" in text:
        text = _REASONING.sub("", text)
    return _ENCODED.sub("[encoded file]", text)
