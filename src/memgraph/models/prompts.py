"""Prompts are Markdown files: instructions, then example turns after `<!-- role -->` lines."""

import re
from functools import cache
from pathlib import Path

from memgraph.core import files
from memgraph.core.errors import InputError

_TURN = re.compile(r"^<!-- (user|assistant) -->[ \t]*$", re.MULTILINE)

Turns = list[tuple[str, str]]  # each a role and its text


def load_prompts(overrides: Path | None) -> dict[str, Turns]:
    """Every prompt by name. A file of the same name in `overrides` replaces the built-in one."""
    prompts = dict(_built_in())
    if overrides is None:
        return prompts
    for path in overrides.glob("*.md"):
        if path.stem in prompts:
            prompts[path.stem] = _read(path)
    return prompts


@cache
def _built_in() -> dict[str, Turns]:
    return {path.stem: _read(path) for path in files.shipped("prompts").glob("*.md")}


def _read(path: Path) -> Turns:
    try:
        return parse_prompt(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read the prompt {path} as UTF-8 text: {error}.") from None


def parse_prompt(text: str) -> Turns:
    parts = ["system", *map(str.strip, _TURN.split(text))]
    roles, texts = parts[::2], parts[1::2]
    return list(zip(roles, texts, strict=True))


def instructions_of(prompt: Turns) -> str:
    """Its text without its examples."""
    _role, text = prompt[0]
    return text
