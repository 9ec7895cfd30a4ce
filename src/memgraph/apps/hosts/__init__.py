"""Installs the plugins of `plugins/` into the assistants that host them, and takes them out."""
