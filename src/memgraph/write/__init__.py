"""How memory grows: storing talk, reading it with a chat model, and the worker that does so."""
