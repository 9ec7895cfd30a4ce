"""Requests to forget that are plain enough to be understood without a chat model.

A mistake here only hides something, visibly, until the request is undone.
"""

from memgraph.core import intake
from memgraph.core.language import ANY, fold, language_of, words
from memgraph.core.records import Record
from memgraph.core.text import pasted
from memgraph.core.text.passages import whole_sentences

LONGEST = 300  # characters of a sentence; a longer one is no plain request


def plainly_made(messages: list[Record]) -> list[Record]:
    """A record for each request in the user's own words, which leaves out pasted text."""
    requests = []
    for message in messages:
        if message.role != "user" or not ANY.asks_to_forget.search(fold(message.text)):
            continue
        for sentence in whole_sentences(pasted.without_likely_pasted(message.text)):
            if len(sentence) <= LONGEST and (subject := _subject(sentence)):
                requests.append(_request(message, sentence, subject))
    return requests


def _subject(sentence: str) -> str:
    """The telling words of what the sentence asks to forget; empty if it asks no such thing."""
    lead = ANY.plain_forget.match(fold(sentence))
    if not lead or "\0" in sentence:
        return ""
    ignored = language_of(sentence).stop_words | ANY.small_talk
    return " ".join(word for word in words(fold(sentence)[lead.end() :]) if word not in ignored)


def _request(message: Record, sentence: str, subject: str) -> Record:
    return Record(
        id=intake.stable_id(f"{message.id}\0{sentence}"),  # the same, if the message comes again
        kind="forget_request",
        text=sentence,
        user_id=message.user_id,
        timestamp=message.timestamp,
        sources=[message.id],
        quotes={message.id: sentence},
        role="user",
        session_id=message.session_id,
        scope=message.scope,
        details={"memories": [], "phrases": [subject]},
    )
