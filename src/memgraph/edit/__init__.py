"""Changing what is stored: correct, end, undo, forget, retention, export and import."""
