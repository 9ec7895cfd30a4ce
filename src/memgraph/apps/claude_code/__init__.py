"""Memory for Claude Code: hooks, and their installation."""
