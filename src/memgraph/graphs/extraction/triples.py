"""A wrong triple could retire a true fact, so the text must bear it out."""

import re

from memgraph.graphs.extraction.evidence import THE_USER, Source
from memgraph.graphs.extraction.segments import Turn
from memgraph.graphs.extraction.unit import Item
from memgraph.search.entities import USER, entity_key
from memgraph.text.safety import one_line
from memgraph.text.similarity import statement, support
from memgraph.text.terms import fold, language, words

# These retire older facts, and a weak model reaches for them whatever the text says.
BORNE_OUT_BY = {
    "lives_in": r"\b(liv|mov|resid|based|home|settl|relocat|stay|mor[aeo]|mud|viv)",
    "works_at": r"\b(work|job|employ|join|hired|start|at\b|trabalh|empreg|contrat|entr|n[oa]\b)",
    "married_to": r"\b(marri|wife|husband|spouse|wed|cas[aeo]|espos|marid|mulher)",
    "has_role": "",
}


def checked(source: Source, item: Item, text: str, turn: Turn) -> dict[str, str]:
    if not item.triple:
        return {}
    subject, predicate, value = map(one_line, item.triple)
    is_user = entity_key(subject) == USER
    mention = THE_USER.pattern.removeprefix("(?i)") if is_user else re.escape(subject)
    someone_elses = re.search(
        rf"(?i)(?:{mention})['’]s (?!name)|\b(d[eoa]) (?:{mention})|^(my|meu|minha) ", text
    )
    if not (source.said(subject) or is_user) or not words(predicate) or support(value, text) < 0.5:
        return {}
    if (cue := BORNE_OUT_BY.get(predicate)) is not None and (
        someone_elses or (language(words(text)) and not re.search(cue, fold(text)))
    ):
        return {}
    before_object = re.sub(
        r"(?i)\b(without|sem)\b", "", text[: max(0, fold(text).find(fold(value)))] or text
    )
    denied = statement(before_object).negated and not re.search("not?_|^dis|never", predicate)
    return {
        "subject": (turn.name or USER) if is_user and turn.role == "user" else subject,
        "predicate": "not_" * denied + "_".join(words(predicate)),
        "object": value,
    }
