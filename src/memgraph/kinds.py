"""The kinds of memory. All share one table; a kind only declares how it behaves."""

import math
from dataclasses import dataclass
from typing import Literal

Category = Literal["knowledge", "preference", "error", "timeline", "tool"]
Mode = Literal["keyword", "vector", "graph", "hybrid"]


@dataclass(frozen=True)
class Kind:
    half_life: float = math.inf  # days until the `recent` signal halves
    explicit: bool = False  # `remember` may store it


KINDS = {
    "message": Kind(half_life=30),
    "note": Kind(explicit=True),
    "episode": Kind(half_life=60, explicit=True),
    "event": Kind(half_life=90, explicit=True),
    "foresight": Kind(explicit=True),
    "scene": Kind(half_life=180),
    "fact": Kind(explicit=True),
    "state": Kind(half_life=7, explicit=True),
    "case": Kind(half_life=180),
    "skill": Kind(),
}
