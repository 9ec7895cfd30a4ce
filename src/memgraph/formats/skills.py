"""Skills as SKILL.md files, in the Agent Skills layout: a folder for each."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from memgraph.core.errors import InputError
from memgraph.core.language import fold
from memgraph.core.payloads import Skill
from memgraph.core.records import Record

LONGEST_NAME = 56  # the layout allows 64 characters, and a number may have to follow


def write_skills(skills: Iterable[Record], folder: Path) -> list[Path]:
    """Write each skill to `folder/NAME/SKILL.md`, in place of any file that is there.

    Args:
        skills: Records of the kind `skill`.
        folder: It is created if need be.

    Returns:
        The files, in the order of the skills.

    Raises:
        InputError: A file cannot be written.
    """
    written: list[Path] = []
    for skill in map(Skill, skills):
        name = _name(skill.title)
        if folder / name / "SKILL.md" in written:
            name = f"{name}-{len(written)}"
        path = folder / name / "SKILL.md"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(_page(skill, name), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from None
        written.append(path)
    return written


def _name(title: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", fold(title))[:LONGEST_NAME].strip("-") or "skill"


def _page(skill: Skill, name: str) -> str:
    description = skill.use_when or skill.title
    lines = [
        "---",
        f"name: {json.dumps(name)}",  # a string in JSON is one in YAML too
        f"description: {json.dumps(description, ensure_ascii=False)}",
        "metadata:",
        f'  version: "{skill.version}"',
        f'  maturity: "{skill.maturity}"',
        "---",
        f"\n# {skill.title}\n\n## Steps\n",
    ]
    lines += [f"{number}. {step}" for number, step in enumerate(skill.steps, 1)]
    if skill.pitfalls:
        lines.append("\n## Pitfalls\n")
        lines += [f"- {pitfall}" for pitfall in skill.pitfalls]
    return "\n".join(lines) + "\n"
