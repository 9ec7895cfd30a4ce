"""Checks what callers pass in and turns it into records, before anything is written."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

from dateutil import parser
from pydantic import ValidationError

from memgraph.errors import InputError
from memgraph.kinds import KINDS
from memgraph.records import Filter, Record, Role, new_id, now
from memgraph.settings import MAX_METADATA, MAX_NAME, MAX_TEXT

Time = datetime | date | str | float

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Nine digits or more, so that a bare year or 20260310 is not taken for seconds since 1970.
_EPOCH = re.compile(r"\d{9,}(\.\d+)?")


@contextmanager
def validating(what: str) -> Iterator[None]:
    """Report Pydantic's complaints as an `InputError`."""
    try:
        yield
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"Invalid {what}. {'; '.join(faults)}.") from None


def text(value: object, what: str, limit: int = MAX_TEXT) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InputError(
            f"{what} is too long: {len(value):,} characters, and the limit is {limit:,}. "
            "Shorten or split it."
        )
    return storable(value)


def storable(value: str) -> str:
    return _UNSTORABLE.sub("\ufffd", value)


def statement(value: object) -> str:
    if not (cleaned := text(value, "text").strip()):
        raise InputError("text is empty. Say what to remember.")
    return cleaned


def identifier(value: object, what: str) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        value = str(value)
    if value is None or not (cleaned := text(value, what, MAX_NAME)).strip():
        raise InputError(f"{what} is empty. Pass a non-empty string.")
    if cleaned != value:  # repairing it could make two ids one
        raise InputError(f"{what} holds a NUL or a lone surrogate. Pass valid text.")
    return cleaned


def optional_identifier(value: object, what: str) -> str | None:
    return None if value is None or value == "" else identifier(value, what)


def moment(value: object, zone: tzinfo, what: str = "timestamp") -> datetime:
    """An aware time. One that names no zone is read in `zone`."""
    parsed = value
    try:
        if isinstance(parsed, str):
            parsed = parsed.strip()
            parsed = float(parsed) if _EPOCH.fullmatch(parsed) else _written(parsed, what)
        if isinstance(parsed, int | float) and not isinstance(parsed, bool):
            parsed = datetime.fromtimestamp(parsed, zone)
    except InputError:
        raise
    except (ValueError, OverflowError, OSError):
        parsed = None
    if isinstance(parsed, date) and not isinstance(parsed, datetime):
        parsed = datetime.combine(parsed, time())
    if not isinstance(parsed, datetime) or not 1000 <= parsed.year <= 9000:
        raise InputError(
            f"Unreadable {what} {value!r:.60}. Use ISO 8601, such as 2026-03-10T09:00, "
            "or epoch seconds (not milliseconds)."
        )
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)


def optional_moment(value: object, zone: tzinfo, what: str) -> datetime | None:
    return None if value is None else moment(value, zone, what)


def _written(value: str, what: str) -> datetime | None:
    """ISO 8601, or any other spelling that gives a whole date and can mean only one."""
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    if len(value) > 64 or not re.search(r"\b\d{4}\b", value):
        return None

    def read(default: datetime, day_first: bool = False) -> datetime:
        return parser.parse(value, default=default, dayfirst=day_first, tzinfos=_known_zone)

    if (reading := read(datetime.min)) != read(datetime.min + timedelta(days=400)):  # noqa: DTZ901
        return None
    if not value[:4].isdigit() and reading != read(reading, day_first=True):
        raise InputError(f"Ambiguous {what} {value!r}: day or month first? Write it as YYYY-MM-DD.")
    return reading


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("a zone's abbreviation can stand for several offsets")
    return offset


def expiry(start: datetime, ttl: timedelta | float | None) -> datetime | None:
    if ttl is None:
        return None
    try:
        end = start + (ttl if isinstance(ttl, timedelta) else timedelta(seconds=ttl))
    except (TypeError, ValueError, OverflowError):
        end = start
    if end <= start:
        raise InputError(f"ttl must be a positive timedelta or number of seconds, not {ttl!r:.60}.")
    return end


def metadata(value: object) -> dict[str, Any]:
    return {} if value is None else json_object(value, "metadata", MAX_METADATA)


def json_object(value: object, what: str, limit: int) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a dict, not {type(value).__name__}.")
    try:
        encoded = json.dumps(dict(value), ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{what} must hold only JSON values: {error}.") from None
    return dict(json.loads(text(encoded, what, limit)))


def several(value: str | Iterable[str]) -> list[str]:
    """A lone string is one item, not a run of letters."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def kinds(value: str | Iterable[str] | None) -> list[str] | None:
    if value is None:
        return None
    names = several(value)
    if unknown := [name for name in names if name not in KINDS]:
        raise InputError(f"Unknown kind {unknown[0]!r:.60}. Choose from: {', '.join(KINDS)}.")
    return names


def record_filter(value: Mapping[str, Any] | None, zone: tzinfo) -> Filter:
    if not isinstance(value, Mapping | None):
        raise InputError(f"filter must be a dict, not {type(value).__name__}.")
    given = {key: item for key, item in (value or {}).items() if item is not None}
    for bound in ("since", "until"):
        if bound in given:
            whole_day = bound == "until" and re.fullmatch(r"\d{4}-\d\d-\d\d", str(given[bound]))
            given[bound] = moment(given[bound], zone, bound)
            if whole_day:
                given[bound] += timedelta(days=1, microseconds=-1)
    with validating(f"filter (it takes {', '.join(Filter.model_fields)})"):
        return Filter.model_validate(given)


def messages(given: object, zone: tzinfo, **shared: Any) -> list[Record]:
    """Records for one or many messages. Those with no text, such as a lone image, are left out."""
    lone = isinstance(given, str | bytes | Mapping) or hasattr(given, "content")
    items = list(given) if isinstance(given, Iterable) and not lone else [given]
    records = []
    for position, item in enumerate(items, 1):
        try:
            records.append(message(item, zone, **shared))
        except InputError as error:
            raise InputError(f"Message {position}: {error}") from None
    return [record for record in records if record.text.strip()]


def message(item: object, zone: tzinfo, **shared: Any) -> Record:
    given = shared | {
        key: value for key, value in message_fields(item).items() if value is not None
    }
    role = given.get("role", given.get("type"))
    if str(role).strip().lower() not in _ROLES:
        fault = "No role" if role is None else f"Unknown role {role!r:.60}"
        raise InputError(
            f"{fault}. Use user, assistant, system or tool; a person's name goes in 'name'."
        )
    arrival = now()
    return Record(
        id=optional_identifier(given.get("id"), "id") or new_id(),
        kind="message",
        text=text(said(given), "content"),
        user_id=shared["user_id"],
        role=_ROLES[str(role).strip().lower()],
        name=" ".join(text(given.get("name", ""), "name", MAX_NAME).split()) or None,
        timestamp=moment(given.get("timestamp", arrival.astimezone(zone)), zone),
        recorded_at=arrival,
        session_id=optional_identifier(given.get("session_id"), "session_id"),
        agent_id=optional_identifier(given.get("agent_id"), "agent_id"),
        metadata=metadata(shared.get("metadata")) | metadata(given.get("metadata")),
    )


def message_fields(item: object) -> Mapping[str, Any]:
    if isinstance(item, str):
        return {"role": "user", "content": item}
    if isinstance(item, tuple) and len(item) == 2:
        return {"role": item[0], "content": item[1]}
    if isinstance(item, Mapping):
        if "content" not in item and "tool_calls" not in item:
            raise InputError("No 'content'. A message needs a role and content.")
        return item
    if hasattr(item, "content"):
        names = ("role", "type", "content", "name", "id", "tool_calls", "tool_call_id", "status")
        stamp = getattr(item, "additional_kwargs", {}).get("timestamp")
        return {name: getattr(item, name, None) for name in names} | {"timestamp": stamp}
    raise InputError(
        f"Expected a string, a dict or a LangChain message, not {type(item).__name__}."
    )


def said(given: Mapping[str, Any]) -> str:
    calls = ("{}({})".format(*tool_call(call)) for call in tool_calls(given))
    return "\n".join(filter(None, [flatten(given.get("content", "")), *calls]))


def tool_calls(given: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    calls = given.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
        raise InputError("tool_calls must be a list of dicts.")
    return calls


def flatten(content: object) -> str:
    """The text of a string or of content blocks; images, audio and reasoning are not kept."""
    if isinstance(content, str):
        return content
    if isinstance(content, Mapping) and "type" in content:
        inner = content.get("content" if content["type"] == "tool_result" else "text")
        return flatten(inner or "")
    if isinstance(content, list):
        return "\n".join(filter(None, map(flatten, content)))
    raise InputError(f"content must be text or a list of blocks, not {type(content).__name__}.")


def tool_call(call: Mapping[str, Any]) -> tuple[str, str]:
    """The tool's name and its arguments as text."""
    call = call["function"] if isinstance(call.get("function"), Mapping) else call
    arguments = call.get("arguments", call.get("args", ""))
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return str(call.get("name", "tool")), arguments


def explicit(
    stated: object,
    zone: tzinfo,
    *,
    triple: tuple[object, object, object],
    timestamp: Time | None,
    ttl: timedelta | float | None,
    **fields: Any,
) -> Record:
    """The record for one call of `remember`."""
    cleaned = statement(stated)
    allowed = [name for name, kind in KINDS.items() if kind.explicit]
    if fields["kind"] not in allowed:
        raise InputError(
            f"Cannot remember a {fields['kind']!r:.60}. Choose from: {', '.join(allowed)}."
        )
    subject, predicate, value = map(optional_identifier, triple, ("subject", "predicate", "object"))
    if (predicate or value) and not (subject and predicate and value):
        raise InputError("A triple needs all of subject, predicate and object.")
    start = moment(now().astimezone(zone) if timestamp is None else timestamp, zone)
    with validating("memory"):
        return Record(
            text=cleaned,
            timestamp=start,
            expires_at=expiry(start, ttl),
            sources=[f"call:{new_id()}"],
            subject=subject,
            predicate=predicate,
            object=value,
            **fields,
        )
