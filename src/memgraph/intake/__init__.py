"""Checks what callers pass in and turns it into records, before anything is written."""

from memgraph.intake.screen import Screen
from memgraph.intake.shapes import (
    ROLES,
    explicit,
    flatten,
    message,
    message_fields,
    messages,
    said,
    stored,
    tool_call,
    tool_calls,
)
from memgraph.intake.times import Time, expiry, moment, optional_moment, record_filter
from memgraph.intake.values import (
    count,
    identifier,
    json_object,
    kinds,
    metadata,
    optional_identifier,
    several,
    statement,
    storable,
    text,
    validating,
)

__all__ = [
    "ROLES",
    "Screen",
    "Time",
    "count",
    "expiry",
    "explicit",
    "flatten",
    "identifier",
    "json_object",
    "kinds",
    "message",
    "message_fields",
    "messages",
    "metadata",
    "moment",
    "optional_identifier",
    "optional_moment",
    "record_filter",
    "said",
    "several",
    "statement",
    "storable",
    "stored",
    "text",
    "tool_call",
    "tool_calls",
    "validating",
]
