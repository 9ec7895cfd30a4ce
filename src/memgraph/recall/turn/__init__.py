"""One turn of any host agent: what to put before its model."""
