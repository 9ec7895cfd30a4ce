"""Redraws the diagrams in docs/architecture.md from the graphs themselves: make diagrams"""

import re
from pathlib import Path

from memgraph import Memory

PAGE = Path(__file__).parent.parent / "docs" / "architecture.md"


def diagram(name: str) -> str:
    with Memory(":memory:", background=False) as memory:
        drawing = getattr(memory.graphs, name).get_graph()
    return (
        drawing.draw_mermaid(with_styles=False)
        .replace("__start__", "START")
        .replace("__end__", "END")
        .replace("\t", "  ")
    )


def redrawn(page: str) -> str:
    return re.sub(
        r"<!-- graph: (\w+) -->\n```mermaid\n.*?```",
        lambda match: f"<!-- graph: {match[1]} -->\n```mermaid\n{diagram(match[1])}```",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
