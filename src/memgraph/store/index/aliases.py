"""Which names mean one entity.

An alias holds in the scope where it was given, and everywhere if it was given in none. It joins
two names only while it has one bearer there: two people who are both called Sam stay two.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from memgraph.core.language import ANY, exact_words, fold
from memgraph.core.payloads import Statement
from memgraph.core.records import Record

USER = "user"
ALIAS = "also_known_as"


class Alias(NamedTuple):
    name: str
    other: str
    scope: str | None
    given_by: str  # the record's id


@lru_cache(maxsize=10_000)
def entity_key(name: str) -> str:
    """Accents count, since an "avô" is no "avó"."""
    found = exact_words(name)
    key = " ".join(found[:-1] if len(found) > 1 and found[-1] in ANY.company_suffixes else found)
    if fold(key) in ANY.user_names:
        return USER
    return key + "".join(sign for sign in name if sign in "+#")  # C, C++


def aliases_in(record: Record) -> list[Alias]:
    entities = Statement(record).entities
    pairs = [(own["name"], other) for own in entities for other in own.get("aliases", ())]
    if record.predicate == ALIAS and record.subject and record.object and not record.valid_until:
        pairs.append((record.subject, record.object))
    return [Alias(name, other, record.scope, record.id) for name, other in pairs]


class Aliases:
    """All of one user's aliases. An entity's key is that of one of its names."""

    def __init__(self, user_id: str, given: Iterable[Alias]) -> None:
        self._user = entity_key(user_id)
        self._given = sorted(given, key=lambda alias: alias.scope is not None)
        self._scopes = {alias.scope for alias in self._given}
        self.spellings: dict[str, str] = {}  # by key, those that hold everywhere first
        for alias in self._given:
            for name in (alias.name, alias.other):
                self.spellings.setdefault(self._key(name), name)
        self._entities: dict[str | None, dict[str, str]] = {}  # by scope, and by a name's key

    def resolve(self, name: str, scope: str | None, beside: Sequence[Alias] = ()) -> str:
        """The entity's key. `beside` are the aliases of the record that uses the name."""
        key, entities = self._key(name), self._in(scope)
        if key not in entities:  # a shared nickname is plain where the record says whose it is
            pairs = map(self._bearer_and_nickname, beside)
            bearers = {entities.get(own, own) for own, nickname in pairs if nickname == key}
            if len(bearers) == 1 and key != USER:
                return bearers.pop()
        return entities.get(key, key)

    def other_meanings(self, key: str) -> Iterator[tuple[Alias, str]]:
        """The entities that the name also stands for: in some scope, or as a shared nickname."""
        for alias in self._naming.get(key, ()):
            bearer, _ = self._bearer_and_nickname(alias)
            yield alias, self._in(alias.scope).get(bearer, bearer)

    @cached_property
    def _naming(self) -> dict[str, list[Alias]]:
        """The aliases by each name in them, under the key that it has outside any scope."""
        naming = defaultdict(list)
        for alias in self._given:
            for name in (alias.name, alias.other):
                naming[self.resolve(name, None)].append(alias)
        return naming

    def _key(self, name: str) -> str:
        key = entity_key(name)
        return USER if key == self._user else key

    def _bearer_and_nickname(self, alias: Alias) -> tuple[str, str]:
        """As they were given, unless the first is cut from the second, as Sam is from Samuel."""
        name, other = entity_key(alias.name), entity_key(alias.other)
        is_cut = other.startswith(name) or set(name.split()) < set(other.split())
        keys = self._key(alias.name), self._key(alias.other)
        return keys[::-1] if is_cut and keys[0] != USER else keys

    def _in(self, scope: str | None) -> dict[str, str]:
        """The entity of each name that is joined to another there."""
        if scope not in self._scopes:
            scope = None
        if scope not in self._entities:
            seen = [alias for alias in self._given if alias.scope in (None, scope)]
            groups = _groups(map(self._bearer_and_nickname, seen))
            heads = ((min(group, key=self._ranks.__getitem__), group) for group in groups)
            self._entities[scope] = {key: head for head, group in heads for key in group}
        return self._entities[scope]

    @cached_property
    def _ranks(self) -> dict[str, tuple[bool, bool, int]]:
        """Which name gives an entity its key: the first, unless it may be another entity's too."""
        longer: dict[str, set[str]] = defaultdict(set)
        bearers: dict[str, set[str]] = defaultdict(set)
        for pair in map(self._bearer_and_nickname, self._given):
            short, long = sorted(pair, key=len)
            longer[short].add(long)
            bearers[pair[1]].add(pair[0])
        return {
            key: (key != USER, len(longer[key]) > 1 or len(bearers[key]) > 1, place)
            for place, key in enumerate(self.spellings)
        }


def _groups(pairs: Iterable[tuple[str, str]]) -> list[set[str]]:
    """Join each nickname to its bearers, once those are known to be one."""
    waiting: dict[str, set[str]] = defaultdict(set)
    for bearer, nickname in pairs:
        if bearer != nickname:
            waiting[nickname].add(bearer)
    group_of = {key: {key} for nickname, own in waiting.items() for key in (nickname, *own)}

    def is_plain(nickname: str) -> bool:
        others = waiting[nickname] - group_of[nickname]
        return all(others <= group_of[bearer] for bearer in others)

    while plain := [nickname for nickname in waiting if is_plain(nickname)]:
        for nickname in plain:
            joined = group_of[nickname].union(*(group_of[key] for key in waiting.pop(nickname)))
            group_of |= dict.fromkeys(joined, joined)
    distinct = {id(group): group for group in group_of.values()}
    return [group for group in distinct.values() if len(group) > 1]
