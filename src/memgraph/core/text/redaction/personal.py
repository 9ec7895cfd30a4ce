"""Card numbers, e-mail addresses, CPFs and phone numbers."""

import re

from memgraph.core.language import ANY
from memgraph.core.text.redaction.rule import Rule, either, just_before

# Visa, Mastercard, American Express, Diners, JCB, and the 5s and 6s: Elo, Discover, UnionPay.
_ISSUERS = re.compile(r"(?:[456]\d|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}")
_LABELLED_ID = re.compile(
    rf"(?i)(\b{either(ANY.id_labels)}|(\b|_)id|#)"
    rf"\W{{0,4}}((number|no|{either(ANY.label_verbs)})\W{{1,3}}){{0,2}}$"
)


def _digits(text: str) -> list[int]:
    return [int(digit) for digit in text if digit.isdigit()]


def _is_card(match: re.Match[str]) -> bool:
    digits = _digits(match[0])
    luhn = sum(digits[::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    before = just_before(match)
    is_id = match[0].isdigit() and _LABELLED_ID.search(before) and "car" not in before.lower()
    return luhn % 10 == 0 and bool(_ISSUERS.fullmatch("".join(map(str, digits)))) and not is_id


def _is_cpf(match: re.Match[str]) -> bool:
    """Each of a CPF's last two digits is a checksum of those before it."""
    digits = _digits(match[match.lastindex or 0])
    return digits[9:] == [_cpf_check_digit(digits[:9]), _cpf_check_digit(digits[:10])]


def _cpf_check_digit(digits: list[int]) -> int:
    weighted = sum(weight * digit for weight, digit in enumerate(reversed(digits), start=2))
    return weighted * 10 % 11 % 10


RULES = [
    Rule(
        "secrets",
        "card",
        re.compile(
            r"(?<![\w/=-])(?<!\d[.,])(?:\d{4}(?:[ .-]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{14,16})"
            r"(?![\w-]|[.,]\d)"
        ),
        _is_card,
    ),
    Rule("email", "email", re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]+\.)+[^\W\d]{2,}")),
    Rule("cpf", "CPF", re.compile(r"(?<![\w.])\d{3}\.?\d{3}\.?\d{3}-\d\d\b"), _is_cpf),
    Rule("cpf", "CPF", re.compile(r"(?i)\bcpf\D{0,20}(\d{11})\b"), _is_cpf),
    Rule(
        "phone",
        "phone",
        re.compile(
            r"(?<![\w.+-])(?:\+\d(?:[ .()-]{0,2}\d){7,14}|\(\d{2,3}\) ?\d{3,5}[ -]?\d{4}|"
            r"\d{3}[.-]\d{3}[.-]\d{4}|(?:\d\d )?9\d{4}-\d{4})(?![\w-])"
        ),
    ),
    Rule(
        "phone",
        "phone",
        re.compile(rf"(?i){either(ANY.phone_labels)}\D{{0,16}}(\d(?: ?\d){{7,14}})\b"),
    ),
]
