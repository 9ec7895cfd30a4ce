"""Records from the shapes in which callers give messages and memories."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from datetime import timedelta, tzinfo
from typing import Any, TypeVar

from pydantic import BaseModel

from memgraph.core.errors import InputError
from memgraph.core.intake import frameworks, talk
from memgraph.core.intake.blocks import as_json, by_speaker, flatten, is_result
from memgraph.core.intake.frameworks.objects import fields_of
from memgraph.core.intake.times import Time, expiry, moment
from memgraph.core.intake.values import (
    metadata,
    optional_identifier,
    statement,
    text,
    validating,
)
from memgraph.core.kinds import KINDS
from memgraph.core.payloads import Message
from memgraph.core.records import Record, Role, new_id, now
from memgraph.core.settings import MAX_NAME, MAX_TEXT

T = TypeVar("T")

ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "aimessagechunk": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}


def listed(given: object) -> list[Any]:
    """One message or many, as a list. Several kinds of single message can be iterated too."""
    is_one = isinstance(given, str | bytes | Mapping | BaseModel) or hasattr(given, "content")
    if is_one or not isinstance(given, Iterable):
        return [given]
    return list(given)


def messages(
    given: object, zone: tzinfo, cut: Container[str] = ("tool",), **shared: Any
) -> list[Record]:
    """Records for one or many messages. Those with no words of talk are left out.

    Args:
        cut: The roles whose messages are cut into several where they are over the limit for one.
    """
    common = metadata(shared.pop("metadata", None))  # checked once, however many share it

    def read(fields: Mapping[str, Any]) -> list[Record]:
        if is_memorys_own(fields):
            return []
        pieces = _pieces(fields) if role_of(fields) in cut else [fields]
        records = [message(piece, zone, **shared) for piece in pieces]
        for record in records:
            record.metadata = common | record.metadata
        return records

    return [record for records in _each(given, read) for record in records if record.text.strip()]


def is_memorys_own(fields: Mapping[str, Any]) -> bool:
    """What one of memory's tools returned. To store it would be to store it all again."""
    return role_of(fields) == "tool" and talk.is_own_tool(fields.get("name"))


def _pieces(fields: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The first keeps the message's own id."""
    whole, id = said(fields), fields.get("id")
    for start in range(0, len(whole), MAX_TEXT):
        piece = {"content": whole[start : start + MAX_TEXT], "tool_calls": None}
        yield {**fields, **piece, "id": f"{id}+{start}" if id and start else id}


def plain(given: object) -> list[Mapping[str, Any]]:
    """The fields of each message, from any framework's shapes, with one speaker to a message."""
    return _each(given, lambda fields: fields)


def _each(given: object, read: Callable[[Mapping[str, Any]], T]) -> list[T]:
    """Read every message. An error says which one was at fault."""
    found: list[T] = []
    tools: dict[str, str] = {}  # the name of each call's tool, by the call's id
    for position, item in enumerate(listed(given)):
        try:
            for fields in _unpacked(item):
                found.append(read(with_tool_name(fields, tools)))
        except InputError as error:
            field = ".".join(filter(None, ["messages", str(position), error.field]))
            raise InputError(f"Message {position + 1}: {error}", field) from None
    return found


def _unpacked(item: object) -> Iterator[Mapping[str, Any]]:
    for message in frameworks.unpack(item):
        yield from by_speaker(message_fields(message))


def with_tool_name(fields: Mapping[str, Any], tools: dict[str, str]) -> Mapping[str, Any]:
    """Most providers give a result only its call's id, so the calls are noted in `tools`."""
    for call in tool_calls(fields):
        if call.get("id"):
            tools[str(call["id"])], _ = tool_call(call)
    name = fields.get("name") or tools.get(str(fields.get("tool_call_id")))
    return {**fields, "name": name}


def message(item: object, zone: tzinfo, **shared: Any) -> Record:
    """The record for one plain message. `shared` has the fields that it does not give itself."""
    fields = [*shared.items(), *message_fields(item).items()]
    given = {key: value for key, value in fields if value is not None}
    role, arrival = role_of(given), now()
    place = Message()
    for name in ("replaces", "via"):
        if given.get(name):
            setattr(place, name, text(str(given[name]), name, MAX_TEXT))
    return Record(
        id=optional_identifier(given.get("id"), "id") or new_id(),
        kind="message",
        text=text(said(given), "content"),
        user_id=shared["user_id"],
        role=role,
        name=" ".join(text(given.get("name", ""), "name", MAX_NAME).split()) or None,
        timestamp=moment(given.get("timestamp", arrival.astimezone(zone)), zone),
        recorded_at=arrival,
        session_id=optional_identifier(given.get("session_id"), "session_id"),
        agent_id=optional_identifier(given.get("agent_id"), "agent_id"),
        scope=shared.get("scope"),
        metadata=metadata(shared.get("metadata")) | metadata(given.get("metadata")),
        details=vars(place),
    )


def states_its_time(message: Record) -> bool:
    """One that came with no time is dated by its arrival, and is dated anew if it is resent."""
    return message.timestamp != message.recorded_at


def role_of(fields: Mapping[str, Any]) -> Role:
    role = fields.get("role") or fields.get("type")
    if str(role).strip().lower() not in ROLES:
        fault = "No role" if role is None else f"Unknown role {role!r:.60}"
        raise InputError(
            f"{fault}. Use user, assistant, system or tool; a person's name goes in 'name'.", "role"
        )
    found = ROLES[str(role).strip().lower()]
    return _true_speaker(fields) if found == "user" else found


def _true_speaker(fields: Mapping[str, Any]) -> Role:
    """Hosts hand their summaries, and what ran in the background, to the model as the user's."""
    marks, words = fields.get("additional_kwargs"), flatten(fields.get("content") or "")
    is_marked = isinstance(marks, Mapping) and marks.get("lc_source") == "summarization"
    if is_marked or talk.is_summary(words):
        return "system"
    return "tool" if talk.is_report(words) else "user"


def message_fields(item: object) -> Mapping[str, Any]:
    """One message as a dict that has `content` or `tool_calls`."""
    if isinstance(item, str):
        return {"role": "user", "content": item}
    if isinstance(item, tuple) and len(item) == 2:
        return {"role": item[0], "content": item[1]}
    if isinstance(item, Mapping):
        if "content" not in item and is_result(item):  # the Responses API has them as items
            return {"role": "tool", "content": item, "id": item.get("id")}
        if "content" not in item and "parts" in item:  # Gemini
            return {**item, "content": item["parts"]}
        if "content" not in item and "tool_calls" not in item:
            raise InputError("No 'content'. A message needs a role and content.")
        return item
    if hasattr(item, "content"):
        return message_fields(fields_of(item))
    raise InputError(
        f"Expected a string, a dict or a framework's message, not {type(item).__name__}."
    )


def said(given: Mapping[str, Any]) -> str:
    """A message's text, with a line `name(arguments)` for each tool that it calls."""
    content = given.get("content")
    made = map(tool_call, tool_calls(given))
    calls = [f"{name}({arguments})" for name, arguments in made if not talk.is_own_tool(name)]
    words = "" if content is None else flatten(content)
    return talk.only_talk("\n".join([words, *calls] if words else calls), role_of(given))


def tool_calls(given: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    calls = given.get("tool_calls") or []
    if not isinstance(calls, list) or not all(isinstance(call, Mapping) for call in calls):
        raise InputError("tool_calls must be a list of dicts.")
    return calls


def tool_call(call: Mapping[str, Any]) -> tuple[str, str]:
    """The tool's name and its arguments as text."""
    inner = call.get("function") or call.get("custom")
    call = inner if isinstance(inner, Mapping) else call
    arguments = call.get("arguments", call.get("args", call.get("input", "")))
    if not isinstance(arguments, str):
        arguments = as_json(arguments)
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
    subject_alone = optional_identifier(triple[0], "subject"), None, None
    subject, predicate, value = whole_triple(*triple) or subject_alone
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


def whole_triple(subject: object, predicate: object, value: object) -> tuple[str, str, str] | None:
    """All three parts, or `None` if there is neither a predicate nor an object."""
    subject = optional_identifier(subject, "subject")
    predicate = optional_identifier(predicate, "predicate")
    value = optional_identifier(value, "object")
    if subject and predicate and value:
        return subject, predicate, value
    if predicate or value:
        raise InputError("A triple needs all of subject, predicate and object.")
    return None
