"""All that calls a chat model. A graph's state is plain data; services come through its context."""
