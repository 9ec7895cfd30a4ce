"""What may enter: redaction, and then the user's own filter."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from memgraph.core.errors import ContentRefusedError, InputError, describe
from memgraph.core.intake.values import text
from memgraph.core.records import Record
from memgraph.core.settings import MAX_TEXT, Settings
from memgraph.core.text.redaction import redact, redact_field
from memgraph.core.text.redaction.named import Named


class Screen:
    def __init__(self, settings: Settings, marks: Callable[[str], list[str]]) -> None:
        """`marks` gives those of the secrets that the model has named in a user's talk."""
        self._marks = marks
        self._kinds = settings.redact
        self._filter = settings.content_filter

    def redact(self, value: Any) -> Any:
        """Text, or JSON with text in it."""
        if isinstance(value, str):
            return redact(value, self._kinds)
        if isinstance(value, dict):
            return {key: self._field(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.redact(item) for item in value]
        return value

    def _field(self, key: str, value: Any) -> Any:
        """A key such as "password" tells that its value is a secret, even if that is a number."""
        if not isinstance(value, str | int) or isinstance(value, bool):
            return self.redact(value)
        cleaned = redact_field(key, str(value), self._kinds)
        return value if cleaned == str(value) else cleaned

    def text(self, said: str, user_id: str) -> str:
        """The text as it may be stored."""
        return str(self._named(user_id).without(self._by_rules(said, user_id)))

    def of_user(self, value: Any, user_id: str) -> Any:
        """As `redact`, and also without the secrets that were named in that user's talk."""
        return self._named(user_id).without(self.redact(value))

    def _named(self, user_id: str) -> Named:
        return Named(self._marks(user_id) if "secrets" in self._kinds else ())

    def _by_rules(self, said: str, user_id: str) -> str:
        return self._filtered(redact(said, self._kinds), user_id)

    def _filtered(self, said: str, user_id: str) -> str:
        if not (self._filter and said):
            return said
        try:
            verdict = self._filter(said, user_id)
        except Exception as error:  # a filter that is down must let nothing through
            raise InputError(
                f"content_filter failed, so nothing was stored: {describe(error)}"
            ) from error
        limit = max(MAX_TEXT, len(said))  # redaction may have taken it past the limit on input
        allowed = "" if verdict is None else text(verdict, "What content_filter returns", limit)
        if not allowed.strip():
            raise ContentRefusedError("content_filter refused this text, so it was not stored.")
        return allowed

    def record(self, record: Record) -> Record:
        """A copy that may be stored. Raises `ContentRefusedError` if the filter refuses it."""
        return self._cleaned(record, self._named(record.user_id), {})

    def _cleaned(
        self, record: Record, named: Named, screened: dict[tuple[str, str, int], Any]
    ) -> Record:
        """`screened` has each field of metadata so far, since many messages may share one."""
        cleaned = _wording(record, self._by_rules)
        for name in ("name", "quotes", "details"):
            cleaned[name] = self.redact(getattr(record, name))
        # Last, as it was for the stored copy of a message that is now sent again.
        cleaned = named.without(cleaned) | {"metadata": {}}
        for key, value in record.metadata.items():
            if (field := (record.user_id, key, id(value))) not in screened:
                screened[field] = named.without(self._field(key, value))
            cleaned["metadata"][key] = screened[field]
        return record.model_copy(update=cleaned)

    def records(self, records: list[Record]) -> list[Record]:
        """New input, less what the filter refuses."""
        named = cache(self._named)
        screened: dict[tuple[str, str, int], Any] = {}
        return _admitted(records, lambda own: self._cleaned(own, named(own.user_id), screened))

    def stored(self, records: list[Record]) -> list[Record]:
        """Records from a store, less what the filter refuses.

        They are not redacted again: a second pass can take more, and some were to stay exact.
        """
        return _admitted(records, lambda own: own.model_copy(update=_wording(own, self._filtered)))


def _wording(record: Record, clean: Callable[[str, str], str]) -> dict[str, Any]:
    """The fields that the filter has a say in, cleaned."""
    return {
        name: clean(value, record.user_id)
        for name in ("text", "subject", "object")
        if (value := getattr(record, name))
    }


def _admitted(records: list[Record], admit: Callable[[Record], Record]) -> list[Record]:
    """One refused message does not keep out the others."""
    admitted = []
    for record in records:
        with suppress(ContentRefusedError):
            admitted.append(admit(record))
    return admitted
