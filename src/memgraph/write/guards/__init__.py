"""The checks on what a chat model proposes.

`structural` always holds. `lexical` also compares words, and is for a model that cannot be trusted
with meaning.
"""
