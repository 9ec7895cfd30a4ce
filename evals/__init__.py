"""Measurements of memgraph's quality, speed and behaviour under faults."""

from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE_CHAT = ROOT / "examples" / "chat.jsonl"
