"""Finding, ranking and packing memories. No chat model is involved."""
