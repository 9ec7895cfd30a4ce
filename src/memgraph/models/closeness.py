"""Puts every embedding model's cosines on one scale, by what it gives for unrelated texts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scale = Callable[[float], float]
Vectors = NDArray[Any]  # float32, or as read from a store int8
Embed = Callable[[list[str]], Vectors]

# Queries and documents. Each is unrelated to everything in the other rows.
_SAMPLES = {
    "When does the port ice up?": "The harbour freezes over in winter.",
    "Who can fix a watch?": "My cousin repairs old clocks.",
    "Are loans getting dearer?": "Interest rates rose again.",
    "What to serve with pasta": "Which sauce goes with gnocchi?",
    "Why does the build fail?": "The compiler rejects this loop.",
    "Which instrument does he play?": "He has had cello lessons since he was six.",
    "Any tips for the garden?": "We planted tomatoes and basil along the fence.",
    "How did the match end?": "Our side lost two to one after extra time.",
    "The tap is dripping": "A plumber is coming on Thursday to look at the sink.",
    "Recommend a film": "I loved that old western we saw at the cinema.",
    "Is the baby sleeping well?": "She still wakes up twice a night.",
    "Study plan for the exam": "I have three weeks left to revise chemistry.",
}
_FEW = 5  # documents; enough for a mean, though not for a spread

# The closeness that the default model gives those unrelated rows. Recall's floor was set with it.
USUAL_MEAN, USUAL_SPREAD = 0.015, 0.07

# Both keep a model that tells nothing apart from causing a division by zero.
LEAST_SPREAD = 0.001
LEAST_RANGE = 0.01


def between_documents(documents: Embed) -> Scale:
    """0 for unrelated texts, and 1 for the same."""
    vectors = documents(list(_SAMPLES.values())[:_FEW])
    each_pair_once = np.triu_indices(len(vectors), 1)
    unrelated = float((vectors @ vectors.T)[each_pair_once].mean())
    return lambda cosine: (cosine - unrelated) / max(1 - unrelated, LEAST_RANGE)


def from_queries(queries: Embed, documents: Embed) -> Scale:
    """The closeness that the default model reaches as seldom by chance.

    The mean alone is not enough: e5's unrelated texts stray further towards 1 than the default's.
    """
    cosines = queries(list(_SAMPLES)) @ documents(list(_SAMPLES.values())).T
    unrelated = cosines[~np.eye(len(cosines), dtype=bool)]
    mean, spread = float(unrelated.mean()), max(float(unrelated.std()), LEAST_SPREAD)
    return lambda cosine: USUAL_MEAN + USUAL_SPREAD * (cosine - mean) / spread
