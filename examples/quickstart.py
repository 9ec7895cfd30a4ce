"""Remember and recall, with no chat model and no key."""

from memgraph import Memory

with Memory(":memory:") as memory:
    said = {
        "role": "user",
        "content": "I moved to Chengdu last week.",
        "timestamp": "2026-03-10T09:00",
    }
    memory.add([said], user_id="ana")
    print(memory.recall("Where do I live?", user_id="ana").context)
