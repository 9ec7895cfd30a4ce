"""Condenses a user's history, a part at a time, so that all of it fits the briefing."""
