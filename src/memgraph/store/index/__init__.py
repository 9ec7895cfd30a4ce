"""Each user's indexes in memory: FAISS for meaning, and NetworkX for the knowledge graph."""
