"""A conversation as a host holds it: reading it, and giving it back with memory in place."""
