"""The reader for a small model. It is asked less, and believed only as far as the words go."""

from typing import Any

from memgraph.core.language import ANY, language_of, words
from memgraph.core.language.spelling import is_unspaced
from memgraph.core.payloads import NamedEntity
from memgraph.core.results import Usage
from memgraph.core.text.dates import Period
from memgraph.core.text.passages import SENTENCE_END, around
from memgraph.core.text.similarity import find_quote, support
from memgraph.write.consolidation.judging import Judge
from memgraph.write.extraction.grounding import Grounding, Triple
from memgraph.write.extraction.segments import MOST_CHARS
from memgraph.write.guards.lexical import marks, slips, verdicts
from memgraph.write.guards.lexical.items import with_denial
from memgraph.write.guards.structural import FAITHFUL, Backing, UnsupportedError
from memgraph.write.proposals.pairs import Pair, Verdict
from memgraph.write.proposals.replies import Episode, Extraction, Item, PlainExtraction
from memgraph.write.proposals.turns import Turn
from memgraph.write.readers.careful import CarefulReader

TELLING_SHARE = 0.125  # of a text's words that are its language's commonest

# For the cap on its lists, since it might repeat itself for ever.
MOST_ITEMS = 60
LETTERS_AN_ITEM = 14  # at the least
LETTERS_A_CHARACTER = 5  # of a script without spaces, in which three characters can be a fact


class PlainGrounding(Grounding):
    def _take_item(self, item: Item, entities: list[NamedEntity]) -> None:
        evidence = [slips.mended(cited, item.text, self.messages) for cited in item.evidence]
        super()._take_item(item.model_copy(update={"evidence": evidence}), entities)

    def _check_item(self, text: str, backing: Backing) -> None:
        self._talk.check_item(text, backing)
        super()._check_item(text, backing)

    def _must_not_be_missed(self, item: Item, text: str) -> bool:
        """It forgets to mark an allergy, and may mark what has nothing to do with health."""
        if marks.tells_of_an_allergy(text):
            return item.kind in (None, "fact", "state")
        return bool(item.pinned) and item.kind in (None, "fact") and not marks.is_harmless(text)

    def _triple(self, item: Item, text: str, turn: Turn) -> Triple:
        subject, predicate, value = found = super()._triple(item, text, turn)
        if not (item.triple and subject and predicate and value):
            return found
        if not self._talk.bears_out(item.triple[0], predicate, value, text):
            return Triple()
        return found._replace(predicate=with_denial(predicate, value, text))

    def _kind(self, item: Item, triple: Triple, period: Period | None, turn: Turn) -> str:
        kind = super()._kind(item, triple, period, turn)
        if kind == "instruction" and marks.is_one_off(_sentence_behind(item, turn)):
            raise UnsupportedError("it is a one-off request, and no standing instruction")
        # It calls a home, a job or an allergy a passing state, which would then expire.
        lasts = triple.predicate in ANY.predicate_cues or marks.tells_of_an_allergy(item.text)
        return "fact" if kind == "state" and lasts and not period else kind

    def _check_key(self, values: list[str]) -> None:
        self._talk.check_names(values)

    def _tags(self, episode: Episode, plot: str, entities: list[NamedEntity]) -> dict[str, Any]:
        """The plot must keep to the talk, and a tag that the talk lacks is left out."""
        talk = self._talk.text
        self._talk.check(plot, talk)
        title = episode.title if support(episode.title, f"{plot} {talk}") else ""
        where = episode.where if support(episode.where or "", talk) else None
        held = episode.model_copy(update={"title": title, "where": where})
        return super()._tags(held, plot, entities)


class PlainJudge(Judge):
    def to_ask(self, pairs: list[Pair]) -> list[Pair]:
        repeats = {
            pair.new.id for pair in pairs if pair.verdict == "same" and pair.old.is_current()
        }
        return super().to_ask([p for p in pairs if p.new.id not in repeats and _worth_asking(p)])

    def take_verdict(self, pair: Pair, verdict: Verdict, still_true: str | None) -> None:
        earlier, _ = pair.in_order
        # A remainder must keep to the memory's words, and not merely copy them.
        faithful = FAITHFUL <= support(still_true or "", earlier.text) < 1
        super().take_verdict(pair, verdict, still_true if faithful else None)
        if pair.verdict == "conflict" and not (pair.keyed or verdicts.signs_of_conflict(pair)):
            pair.verdict = "doubt"

    def _may_merge(self, pair: Pair) -> bool:
        return pair.comparable and verdicts.signs_of_a_repeat(pair)


class PlainReader(CarefulReader):
    guards = "strict"
    prompt = "extract_plain"
    sees_memory = False
    grounding = PlainGrounding
    judge = PlainJudge()
    longest = MOST_CHARS
    widest = 8192  # Ollama gives no more than a model was trained for, whatever it is asked
    talk_share = 1 / 2

    def read(self, data: dict[str, object], turns: list[Turn], usage: Usage) -> Extraction:
        text = " ".join(turn.text for turn in turns if turn.readable)
        if name := _language_name(text):
            data = {"language": name} | data
        most = dict.fromkeys(("memories", "entities"), _most_items(text))
        return self._ask(data, turns[0].scope, PlainExtraction, usage, most)

    def may_retell(self, retelling: str, source: str) -> bool:
        return support(retelling, source) >= FAITHFUL


def _sentence_behind(item: Item, turn: Turn) -> str:
    quotes = filter(None, (find_quote(cited.quote, turn.text) for cited in item.evidence))
    return " ".join(around(quote, turn.text, SENTENCE_END) for quote in quotes)


def _worth_asking(pair: Pair) -> bool:
    if pair.keyed:  # code settles it, unless the words hint that both values hold
        return verdicts.announces_one_more(pair)
    return pair.same_subject is not False and verdicts.worth_asking(pair)


def _language_name(text: str) -> str | None:
    """Only where enough of the words leave no doubt."""
    language, said = language_of(text), words(text)
    telling = [word for word in said if word in language.stop_words]
    return language.name if len(telling) >= TELLING_SHARE * len(said) else None


def _most_items(text: str) -> int:
    letters = sum(
        len(word) * (LETTERS_A_CHARACTER if is_unspaced(word) else 1) for word in words(text)
    )
    return min(MOST_ITEMS, 1 + letters // LETTERS_AN_ITEM)
