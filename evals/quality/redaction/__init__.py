"""Made-up secrets, and texts that only look like them. Both are model-labelled.

In the TOML files, `«…»` marks what must go, and `{{hex:32}}` or `{{word}}` is drawn at run time,
so that the files hold nothing that a secret scanner would take for real.
"""

import random
import re
import string
import tomllib
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PARTS = ("tuning", "held_out")
DRAWS = 5  # a case is right only if each of its draws is
TELLING = 6  # so many characters of a secret in a row count as a leak

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "digits": string.digits,
    "hex": string.digits + "abcdef",
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "alnum": _ALNUM,
    "base64": _ALNUM + "+/",
    "url": _ALNUM + "-_",
}
_WORDS = "plover sunshine marzipan falcon girassol walnut dragon tapioca meadow copper".split()
_BLANK = re.compile(r"\{\{(\w+)(?::(\d+))?\}\}")

Redactor = Callable[[str], str]


@dataclass(frozen=True)
class Outcome:
    secrets: int
    missed: list[str]
    lookalikes: int
    altered: list[str]


def measure(part: str, redact: Redactor) -> Outcome:
    path = Path(__file__).with_name(f"{part}.toml")
    cases = tomllib.loads(path.read_text(encoding="utf-8"))
    secrets, lookalikes = cases["secrets"], cases["lookalikes"]
    return Outcome(
        secrets=len(secrets),
        missed=[case for case in secrets if any(_leaks(text, redact) for text in _drawn(case))],
        lookalikes=len(lookalikes),
        altered=[case for case in lookalikes if any(redact(text) != text for text in _drawn(case))],
    )


def _leaks(marked: str, redact: Redactor) -> bool:
    before, secret, after = re.split("[«»]", marked)
    stored = redact(before + secret + after)
    pieces = {secret[n : n + TELLING] for n in range(max(len(secret) - TELLING, 0) + 1)}
    return any(piece in stored and piece not in before + after for piece in pieces)


def _drawn(case: str) -> list[str]:
    chance = random.Random(case)
    return [
        _BLANK.sub(lambda blank: _draw(blank[1], int(blank[2] or 0), chance), case)
        for _ in range(DRAWS)
    ]


def _draw(kind: str, length: int, chance: random.Random) -> str:
    match kind:
        case "word":
            return chance.choice(_WORDS)
        case "Word":
            return chance.choice(_WORDS).title()
        case "uuid":
            return str(uuid.UUID(int=chance.getrandbits(128), version=4))
        case "bare_card":
            return _with_check_digit("4" + _draw("digits", 14, chance))
        case "card":
            return " ".join(re.findall("....", _draw("bare_card", 0, chance)))
        case "pem":
            begin, end = (f"-----{edge} EC PRIVATE KEY-----" for edge in ("BEGIN", "END"))
            return "\n".join([begin, _draw("base64", 64, chance), end])
    return "".join(chance.choices(_ALPHABETS[kind], k=length))


def _with_check_digit(number: str) -> str:
    digits = [int(digit) for digit in reversed(number)]
    total = sum(sum(divmod(2 * digit, 10)) for digit in digits[::2]) + sum(digits[1::2])
    return number + str(-total % 10)
