"""Whether the words bear out a pin or an instruction, which go into every briefing."""

import re

from memgraph.core.language import fold

# These patterns are in folded form, and are tried whatever the language of the text.

# Most languages have borrowed the word.
_ALLERGY = "al+er[gj]|ana(?:ph|f)[iy]la|аллерг|过敏|過敏|アレルギ|알레르기"
_NOT = r"\b(?:not?|never|non|nao|nunca|sem|sin|pas|nicht|kein\w*|не|нет)|n['’]t"
_BETWEEN = r"an?|any|been|food|has|have|known|longer|e|es|mais|nenhuma|tem|tiene|ha|mehr"
# Only a "not" that stands right before it: "eats no nuts, due to an allergy" denies none.
_DENIED_ALLERGY = rf"(?:(?:{_NOT})(?: (?:{_BETWEEN}))* (?:d['’])?|不|没有?|沒有?)(?:{_ALLERGY})"

# A home, a job, a name or a taste, with no further clause that could tell of a condition.
_EVERYDAY = re.compile(
    r"\b(?:lives in|works (?:at|for|as)|married to|name is|likes|loves|enjoys|plays|favou?rite|"
    r"mora (?:em|n[ao])|trabalha (?:em|n[ao]|como)|casad[ao] com|se chama|gosta de|adora)\b"
)
_CLAUSES = re.compile(r"[,;:(]|\b(?:and|but|because|with|despite|due|e|mas|porque|por)\b")

_ASKS_FOR_WORK = re.compile(
    r"\b(?:book|compose|create|draft|draw|explain|find|fix|generate|give|list|make|order|plan|"
    r"recommend|send|show|suggest|summari[sz]e|tell|translate|write)(?: me| us)? "
    r"(?:an?|some|this|these|two|three|five|ten|\d+)\b|"
    r"\b(?:cont[ae]|corrija|cri[ae]|escrev[ae]|expli(?:ca|que)|faca|faz|ger[ae]|mostr[ae]|"
    r"reserv[ae]|resum[ae]|sugira|traduza?|me d[ae])r?(?:-me)? "
    r"(?:uma?|es[st][ae]s?|is[st]o|dois|duas|tres|\d+)\b"
)
_STANDS = re.compile(
    r"\b(?:always|never|not|dont|stop|from (?:now|here)|future|forward|default|every\w*|each|"
    r"when\w*|if|after|before|answers|replies|responses|prefer|"
    r"sempre|nunca|nao|em diante|a partir de|pra frente|cada|tod[ao]s?|quando|antes|depois|"
    r"respostas|prefiro)\b|n['’]t\b"
)


def tells_of_an_allergy(text: str) -> bool:
    return bool(re.search(_ALLERGY, re.sub(_DENIED_ALLERGY, "", fold(text))))


def is_harmless(text: str) -> bool:
    """Missing it can do no harm. Conditions are too many to list, so what is unknown is not."""
    plain = fold(text)
    says_one_thing = not _CLAUSES.search(plain)
    return says_one_thing and bool(re.search(_DENIED_ALLERGY, plain) or _EVERYDAY.search(plain))


def is_one_off(request: str) -> bool:
    """It asks for one piece of work, and nothing in it says that this is to go on."""
    return bool(_ASKS_FOR_WORK.search(fold(request))) and not _STANDS.search(fold(request))
