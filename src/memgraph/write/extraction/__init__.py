"""Extraction: cut a segment from a session, and turn it into memories that it supports."""
