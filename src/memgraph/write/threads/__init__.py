"""Keeps the store in step with a host's thread: what is new in it, and which branch it is on."""
