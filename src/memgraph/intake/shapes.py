"""Records from the shapes in which callers give messages and memories."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, tzinfo
from typing import Any

from memgraph.errors import InputError
from memgraph.intake.times import Time, expiry, moment
from memgraph.intake.values import (
    identifier,
    json_object,
    kinds,
    metadata,
    optional_identifier,
    statement,
    text,
    validating,
)
from memgraph.kinds import KINDS
from memgraph.records import Record, Role, new_id, now
from memgraph.settings import MAX_NAME

ROLES: dict[str, Role] = {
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


# What the code that reads a kind relies on finding in its details.
_DETAILS = {
    "case": {"task", "intent", "steps", "outcome", "quality"},
    "skill": {"title", "use_when", "steps", "pitfalls", "version", "maturity"},
    "summary": {"period"},
    "file": {"folder", "line", "version", "digest"},
}


def messages(given: object, zone: tzinfo, **shared: Any) -> list[Record]:
    """Records for one or many messages. Those with no text, such as a lone image, are left out."""
    lone = isinstance(given, str | bytes | Mapping) or hasattr(given, "content")
    items = list(given) if isinstance(given, Iterable) and not lone else [given]
    records = []
    for position, item in enumerate(items, 1):
        try:
            records.append(message(item, zone, **shared))
        except InputError as error:
            field = ".".join(filter(None, ["messages", str(position - 1), error.field]))
            raise InputError(f"Message {position}: {error}", field) from None
    return [record for record in records if record.text.strip()]


def message(item: object, zone: tzinfo, **shared: Any) -> Record:
    fields = [*shared.items(), *message_fields(item).items()]
    given = {key: value for key, value in fields if value is not None}
    role = given.get("role", given.get("type"))
    if str(role).strip().lower() not in ROLES:
        fault = "No role" if role is None else f"Unknown role {role!r:.60}"
        raise InputError(
            f"{fault}. Use user, assistant, system or tool; a person's name goes in 'name'.", "role"
        )
    arrival = now()
    return Record(
        id=optional_identifier(given.get("id"), "id") or new_id(),
        kind="message",
        text=text(said(given), "content"),
        user_id=shared["user_id"],
        role=ROLES[str(role).strip().lower()],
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
            f"Cannot remember a {fields['kind']!r:.60}. Choose from: {', '.join(allowed)}.", "kind"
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


def stored(fields: object) -> Record:
    """A record as an export has it."""
    with validating("record"):
        record = Record.model_validate(json_object(fields, "A record", 10_000_000))
    kinds(record.kind)
    text(record.text, "text")
    identifier(record.user_id, "user_id")
    metadata(record.metadata)
    if not record.id or any(isinstance(v, datetime) and not v.tzinfo for _, v in record):
        raise InputError("A record needs an id, and a zone for each of its times.")
    shape = "file" if record.from_file else record.kind
    if missing := _DETAILS.get(shape, set()) - record.details.keys():
        raise InputError(f"This {record.kind} lacks the detail {min(missing)!r}.")
    return record
