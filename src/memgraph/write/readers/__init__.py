"""How talk is read. One reader is chosen for each chat model, and nothing else asks which."""
