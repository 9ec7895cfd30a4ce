"""Facts with triples make a graph, with no chat model. These go with chat.jsonl."""

import os

from memgraph import Memory

FACTS = [
    ("2024-05-02", "Ana", "works_at", "Quoll Maps"),
    ("2026-02-09", "Ana", "works_at", "Brindle Logistics"),
    ("2026-02-09", "Tomasz", "manages", "Ana"),
    ("2026-02-09", "Tomasz", "works_at", "Brindle Logistics"),
    ("2026-02-17", "Ana", "has_sister", "Lia"),
    ("2026-02-17", "Lia", "is_allergic_to", "peanuts"),
    ("2026-02-24", "Brindle Logistics", "uses", "PostgreSQL 16"),
    ("2026-03-11", "Ana", "adopted", "Miso"),
    ("2026-03-12", "Dr. Okafor", "treats", "Miso"),
    ("2026-03-21", "Ana", "has_grandmother", "Celeste"),
    ("2026-03-21", "Celeste", "lives_in", "Olinda"),
    ("2026-03-29", "Ana", "rides", "a Brompton"),
    ("2026-04-19", "Priya", "looks_after", "Miso"),
]

with Memory(os.environ.get("MEMGRAPH_STORE", ":memory:")) as memory:
    for day, subject, predicate, value in FACTS:
        text = f"{subject} {predicate.replace('_', ' ')} {value}."
        triple = {"subject": subject, "predicate": predicate, "object": value}
        memory.remember(text, user_id="ana", timestamp=day, **triple)
    for path in memory.related("peanuts", user_id="ana"):
        print(path)
