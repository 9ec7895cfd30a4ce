"""Prompts are Markdown files: instructions, then example turns after `<!-- role -->` lines."""

import re
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from memgraph.core import files
from memgraph.core.errors import InputError

_TURN = re.compile(r"^<!-- (user|assistant) -->[ \t]*$", re.MULTILINE)
_TEXT_ENDINGS = ("", ".markdown", ".prompt", ".text", ".txt")

Turns = list[tuple[str, str]]  # each a role and its text


def load_prompts(overrides: Path | None) -> dict[str, Turns]:
    """Every prompt by name. A file of the same name in `overrides` replaces the built-in one."""
    prompts = dict(_built_in())
    if overrides is None:
        return prompts
    for path in sorted(overrides.iterdir()):
        if path.suffix == ".md" and path.stem in prompts:
            prompts[path.stem] = _read(path)
        elif _is_meant_as_a_prompt(path):
            raise InputError(f"The file {path} has no prompt's name. {_advice(path)}")
    return prompts


def _is_meant_as_a_prompt(path: Path) -> bool:
    name, ending = path.name.lower().partition(".")[0], path.suffix.lower()
    if name in ("", "readme") or not path.is_file():
        return False
    is_a_spare_copy = path.with_name(f"{name}.md").exists()
    looks_like_one = ending in _TEXT_ENDINGS and get_close_matches(name, _built_in(), cutoff=0.85)
    return ending == ".md" or bool(looks_like_one and not is_a_spare_copy)


def _advice(path: Path) -> str:
    if path.name == "scene.md":
        return "Scenes are now lines of the digest. Delete it, or adapt a copy of digest.md."
    names = sorted(f"{name}.md" for name in _built_in())
    if near := get_close_matches(f"{path.name.lower().partition('.')[0]}.md", names, 1, 0.75):
        return f"Rename it {near[0]}, or move it out of the folder."
    return f"Move it out of the folder, or give it one of these names: {', '.join(names)}."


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
