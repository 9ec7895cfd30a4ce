"""Ingestion: a message's whole way, from its segment to the commit."""
