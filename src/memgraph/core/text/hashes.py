"""Hashes of text. Stores hold them, so a change to either needs a migration."""

import hashlib

from memgraph.core.text.terms import essence


def digest(text: str) -> int:
    """Equal for texts that differ only in case and punctuation."""
    hashed = hashlib.blake2b(" ".join(essence(text)).encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)


def fingerprint(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
