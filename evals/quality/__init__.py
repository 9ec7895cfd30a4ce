"""How well memory recalls, extracts, redacts and answers."""
