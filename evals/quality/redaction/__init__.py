"""Made-up secrets, and texts that only look like them. Both are model-labelled.

In the TOML files, `«…»` marks what must go, and `{{hex:32}}` or `{{word}}` is drawn at run time,
so that the files hold nothing that a secret scanner would take for real.
"""

import json
import random
import re
import string
import tomllib
import uuid
from dataclasses import dataclass
from pathlib import Path

from langchain_core.language_models import BaseChatModel

from memgraph import Memory
from memgraph.core.text.redaction import redact

SEGMENTS = 10
SAID_AT = "2026-03-10T09:00"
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
_LABEL = re.compile(r"\[redacted [\w ]+\]")
_BLANK = re.compile(r"\{\{(\w+)(?::(\d+))?\}\}")


@dataclass(frozen=True)
class Case:
    name: str  # the draws of one case share it
    text: str
    part: str  # what must go, or what must stay
    is_secret: bool

    def is_met_by(self, stored: str) -> bool:
        if not self.is_secret:
            return stored == self.text
        rest = self.text.replace(self.part, "\n")
        starts = range(max(len(self.part) - TELLING, 0) + 1)
        pieces = {self.part[start : start + TELLING] for start in starts}
        stored = _LABEL.sub("\n", stored)
        return not any(piece in stored and piece not in rest for piece in pieces)


def tuning_cases() -> list[Case]:
    cases = []
    for kind in ("secrets", "lookalikes"):
        written = Path(__file__).with_name(f"{kind}.toml").read_text(encoding="utf-8")
        for name in tomllib.loads(written)["cases"]:
            for marked in _drawn(name):
                pieces = re.split("[«»]", marked)
                cases.append(Case(name, "".join(pieces), pieces[len(pieces) // 2], len(pieces) > 1))
    return cases


def cases_in(file: Path) -> list[Case]:
    """Of `{"secrets": [{"text", "secret"}], "lookalikes": [{"text", "keep"}]}`."""
    given = json.loads(file.read_text(encoding="utf-8"))
    return [
        Case(f"{kind} {number}", case["text"], case[part], kind == "secrets")
        for kind, part in (("secrets", "secret"), ("lookalikes", "keep"))
        for number, case in enumerate(given[kind], 1)
    ]


def by_rules(cases: list[Case]) -> list[str]:
    return [redact(case.text, {"secrets"}) for case in cases]


def after_a_flush(cases: list[Case], model: BaseChatModel, timeout: float = 60) -> list[str]:
    """Each case's message as it is stored, followed by its secret if any memory has that.

    The cases are dealt to several users, each of whom has one segment.
    """
    stored = [""] * len(cases)
    with Memory(
        ":memory:", model=model, background=False, timeout=timeout, concurrency=SEGMENTS
    ) as memory:
        hands = {f"user-{n}": range(n, len(cases), SEGMENTS) for n in range(SEGMENTS)}
        for user, numbers in hands.items():
            said = [{"id": str(n), "role": "user", "content": cases[n].text} for n in numbers]
            if said:
                memory.add([own | {"timestamp": SAID_AT} for own in said], user_id=user)
        if reasons := memory.flush().reasons:
            raise SystemExit(f"Not all was read: {reasons[0]}")
        for user, numbers in hands.items():
            records = [record for record, _ in memory.transfer(new=False).dump(user)]
            messages = {own.id: own.text for own in records if own.kind == "message"}
            derived = "\n".join(own.model_dump_json() for own in records if own.id not in messages)
            for n in numbers:
                elsewhere = cases[n].is_secret and json.dumps(cases[n].part)[1:-1] in derived
                stored[n] = messages[str(n)] + (cases[n].part if elsewhere else "")
    return stored


def faults(cases: list[Case], stored: list[str]) -> dict[str, tuple[Case, str]]:
    """By name, a draw of each case that went wrong, with what was stored of it."""
    pairs = zip(cases, stored, strict=True)
    return {case.name: (case, text) for case, text in pairs if not case.is_met_by(text)}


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
