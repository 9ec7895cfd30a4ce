"""What it takes to forget something. Nothing here reads or writes a store.

A call to `forget`, or a request made in conversation, is worked out once into a `Selection`.
`following` finds what becomes of the records that rest on it. The `Veil` shows that outcome
without changing anything, and `remaking` gives the records that an erasure writes.
"""
