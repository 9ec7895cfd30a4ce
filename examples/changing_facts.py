"""A newer fact closes the older one, and the past can still be asked about."""

from memgraph import Memory

with Memory(":memory:") as memory:
    for firm, since in (("Quoll", "2026-06-01"), ("Brindle", "2026-01-01")):
        triple = {"subject": "Ana", "predicate": "works_at", "object": firm}
        memory.remember(f"Ana works at {firm}", user_id="ana", timestamp=since, **triple)

    for as_of in (None, "2026-03-01"):
        (hit,) = memory.recall("Where does Ana work?", user_id="ana", as_of=as_of).hits
        print(f"{as_of or 'now'}: {hit.text}")
