"""The LangGraph state machines. State is plain data; services come through the context."""
