"""The retrieval graph: search, and in the agentic modes plan, follow and check in rounds."""
