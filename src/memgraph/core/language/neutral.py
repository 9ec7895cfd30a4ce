"""Every language that has no file of its own: words as they are spelt, and dates in digits."""

import regex

from memgraph.core.language.interface import Calendar, Language, word_set
from memgraph.core.language.spelling import WORD

# The commonest words of other languages in Latin script that are neither English nor Portuguese.
_MARKERS = word_set("""
    el en y mi mis los las del es una muy soy estoy tengo pero hoy su sus
    je le les et est il elle une du des au aux dans avec sur suis mon nous vous qui
    di che gli della mio mia miei anche perché
    ich und nicht ist der dem mein meine meinen habe mit ein eine einen zu auf im für von
    sich wir auch sie aber seit ik het een niet mijn naar
    jag och att jeg og ikke nie jest sie jestem bir için yang saya tidak
""")
_FOREIGN_LETTER = regex.compile(r"[[\p{Latin}&&\p{Ll}]--[a-zàáâãçéêíóôõúªº]]", regex.V1)
_LATIN, _LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"\p{L}")


def in_another_script(text: str) -> bool:
    return 2 * len(_LATIN.findall(text)) < len(_LETTER.findall(text))


def foreign_signs(text: str, found: list[str]) -> int:
    """How many words belong to another language. A name, such as Los Angeles, is no sign."""
    if _MARKERS.isdisjoint(found) and text.isascii():
        return 0
    first, *rest = WORD.findall(text) or [""]
    common = [word for word in rest if not word[0].isupper()]
    signs = sum(word in _MARKERS or bool(_FOREIGN_LETTER.search(word)) for word in common)
    return signs + 1 if first.lower() in _MARKERS else signs


DIGITS = Calendar(
    rules=[
        ("calendar", r"<year>[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?)(?:t[\d:]+)?)?"),
        ("calendar", r"(?P<day>\d\d?)(?P<swap>[-/.])(?P<month>\d\d?)(?P=swap)<year>"),
        ("calendar", r"(?P<day>\d\d?)(?P<swap>/)(?P<month>\d\d?)/(?P<year>\d\d)"),
        ("calendar", r"(?P<month>\d\d?)/<year>"),
    ]
)

NEUTRAL = Language(stop_words=_MARKERS | word_set("a de la que se un"))
