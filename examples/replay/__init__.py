"""The recorded replies on which the examples and the tutorial run without a key."""

from pathlib import Path

from evals.support.recording import Recorded

REPLIES = Path(__file__).parent / "replies"


def recording(name: str) -> Recorded:
    return Recorded(folder=REPLIES / name)
