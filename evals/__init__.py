"""Measurements of memgraph, through its public interface."""
