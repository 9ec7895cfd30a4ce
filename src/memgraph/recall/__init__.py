"""What memory tells: search, packing, the briefing, the turn and the retrieval graph."""
