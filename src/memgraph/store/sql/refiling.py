"""Steps of a migration, for when the rules by which text is indexed have changed."""

from collections.abc import Iterator

from memgraph.core.language import ENGLISH, NEUTRAL, language_of
from memgraph.core.language.stemming import filed_stems
from memgraph.core.records import Record
from memgraph.core.text.cues import cues
from memgraph.core.text.passages import passages
from memgraph.store import encoding
from memgraph.store.sql.database import Key, Sql

PAGE = 500  # records read at a time

Numbered = list[tuple[int, Record]]  # each record with the number of its first passage


def refile(sql: Sql) -> None:
    """Format 1 had fewer cues, stemmed all as English or Portuguese, and hashed without accents."""
    for key, page in _pages(sql):
        new_terms: Numbered = []
        same_terms: Numbered = []
        for number, text, body in page:
            group = new_terms if _filed_otherwise(text) else same_terms
            group.append((number, encoding.from_json(text, body)))
        if new_terms:
            _refile(sql, key, new_terms)
        _note_cues(sql, key, same_terms)


def add_stems(sql: Sql) -> None:
    """Format 2 stemmed only English and Portuguese, and knew fewer forms of Portuguese verbs."""
    for key, page in _pages(sql):
        stemmed = [
            (number, encoding.from_json(text, body))
            for number, text, body in page
            if any(_has_new_stems(text[start:stop]) for start, stop in passages(text))
        ]
        if stemmed:
            _refile(sql, key, stemmed)


def _has_new_stems(passage: str) -> bool:
    return language_of(passage) is not ENGLISH or bool(filed_stems(passage))


def _pages(sql: Sql) -> Iterator[tuple[Key, list[tuple[int, str, str]]]]:
    """Every owner's records, as their numbers, texts and bodies."""
    for (key,) in sql.all("SELECT id FROM owners"):
        after = 0
        while page := sql.all(
            "SELECT number, text, body FROM records WHERE owner = :key AND number > :after "
            "ORDER BY number LIMIT :limit",
            key=key,
            after=after,
            limit=PAGE,
        ):
            yield key, page
            after, _, _ = page[-1]


def _filed_otherwise(text: str) -> bool:
    """Each passage has a language of its own."""
    if not text.isascii():
        return True
    return any(language_of(text[start:stop]) is NEUTRAL for start, stop in passages(text))


def _refile(sql: Sql, key: Key, records: Numbered) -> None:
    parts: dict[int, encoding.Indexed] = {}
    for first, record in records:
        parts.update(enumerate(encoding.index(record), first))
    sql.remove_terms(key, list(parts))
    sql.add_terms(key, {number: part.terms for number, part in parts.items()})
    sql.many(
        "UPDATE passages SET terms = :terms, cues = :cues, digest = :digest "
        "WHERE owner = :key AND number = :number",
        (
            part._asdict() | {"key": key, "number": number, "terms": len(part.terms)}
            for number, part in parts.items()
        ),
    )


def _note_cues(sql: Sql, key: Key, records: Numbered) -> None:
    """Alone, since filing the words again would take several times as long."""
    rows = []
    for first, record in records:
        for number, (start, stop) in enumerate(passages(record.text), first):
            found = cues(record.text[start:stop], record.timestamp.date())
            rows.append({"key": key, "number": number, "cues": found})
    sql.many("UPDATE passages SET cues = :cues WHERE owner = :key AND number = :number", rows)
