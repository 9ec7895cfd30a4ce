"""Names a text's language with py3langid, which is loaded only for text that leaves a doubt."""

from typing import TYPE_CHECKING

import regex

from memgraph.core import forks
from memgraph.core.language import ANY, ENGLISH, KNOWN, NEUTRAL, Language, language_of, words

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

START = 400  # characters, which are enough to tell
FEWEST_WORDS = 3  # in plain ASCII; fewer say too little
PLAIN_SHARE = 0.25  # of a text's words: past it, a language's commonest words settle the matter
SURE = 0.5

_BEYOND_ASCII = regex.compile(r"[\p{L}--\p{ASCII}]", regex.V1)


class _Model:
    @forks.lazy
    def identifier(self) -> "LanguageIdentifier":
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


_model = _Model()


def candidates(text: str, unless: tuple[Language, ...] = KNOWN) -> list[tuple[str, float]]:
    """ISO 639 codes with their chances, likeliest first. None if it is plainly one of `unless`."""
    text = text[:START]
    found = [word for word in words(text) if word[0].isalpha()]
    if len(found) < FEWEST_WORDS and not _BEYOND_ASCII.search(text):
        return []
    if language_of(text) is not NEUTRAL:
        for known in unless:
            common = sum(word in known.stop_words or word in ANY.small_talk for word in found)
            if common > PLAIN_SHARE * len(found):
                return []
    return list(_model.identifier.rank(text))


def is_foreign(text: str) -> bool:
    """Whether it is surely in a language other than English."""
    ranked = candidates(text, unless=(ENGLISH,))
    # Neighbours, such as Danish and Norwegian, share the chance. "zxx" is no language at all.
    return bool(ranked) and sum(c for code, c in ranked[:3] if code not in ("en", "zxx")) > SURE
