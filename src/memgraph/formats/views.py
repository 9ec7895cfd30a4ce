"""One user's current memory for people and other tools: Markdown, and GraphML."""

import html
import re
from collections import defaultdict
from pathlib import Path

from memgraph.core import forks
from memgraph.core.kinds import APPLICATION, KINDS
from memgraph.core.records import Record
from memgraph.core.text.safety import one_line, printable
from memgraph.memory import Memory

_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_MARKDOWN_SIGNS = re.compile(r"[\\\[]|^[#`~]")  # that would start a link, a heading or a fence


def markdown(memory: Memory, folder: Path, user_id: str) -> int:
    """OpenClaw's layout: MEMORY.md for what lasts, and a log for each day in memory/."""
    records = sorted(
        memory.for_agent(user_id=user_id).show(memory.list(user_id=user_id)),
        key=lambda record: record.timestamp,
    )
    lasting, days = [], defaultdict(list)
    for record in records:
        if KINDS[record.kind].daily:
            days[str(record.timestamp.date())].append(record)
        else:
            lasting.append(record)
    _page(folder / "MEMORY.md", "Memory", lasting)
    (folder / "memory").mkdir()
    for day, own in days.items():
        _page(folder / "memory" / f"{day}.md", day, own)
    return len(records)


def graphml(memory: Memory, path: Path, user_id: str) -> int:
    with forks.delayed():
        import networkx as nx  # slow to import, and only GraphML needs it
    graph = nx.MultiDiGraph()
    for edge in memory.graph(user_id=user_id):
        fields = edge.model_dump(mode="json", exclude_none=True, exclude={"backwards"})
        fields = {key: _NOT_IN_XML.sub(" ", printable(value)) for key, value in fields.items()}
        ends = fields.pop("subject"), fields.pop("object")
        graph.add_edge(*ends, key=fields.pop("fact_id"), **fields)
    nx.write_graphml_xml(graph, path)
    return int(graph.number_of_edges())


def _page(path: Path, title: str, records: list[Record]) -> None:
    lines = [f"# {title}"]
    for kind in [*reversed(KINDS.values()), APPLICATION]:  # the most distilled first
        own = [record for record in records if KINDS[record.kind] is kind]
        if kind.heading and own:
            lines += [f"\n## {kind.heading}\n", *map(_bullet, own)]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _bullet(record: Record) -> str:
    """A viewer must neither run stored HTML nor fetch a stored image."""
    who = f"{record.timestamp:%H:%M} {record.speaker}: " if record.kind == "message" else ""
    where = f" (in {record.scope})" if record.scope else ""
    text = html.escape(one_line(printable(who + record.text + where)), quote=False)
    return "- " + _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)
