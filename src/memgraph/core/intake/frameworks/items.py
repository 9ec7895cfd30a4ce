"""Histories in which a call or a result is an item of its own, with a `type` and no role.

OpenAI's Responses API and Agents SDK have these, and so has Gemini's Interactions API.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from memgraph.core.intake.blocks import first_given

Fields = Mapping[str, Any]

_SPEAKERS = {"user_input": "user", "model_output": "assistant", "system_input": "system"}
# Reasoning, and what the API keeps for itself. Nobody said these.
_UNSPOKEN = frozenset(
    "reasoning thought compaction compaction_trigger item_reference additional_tools "
    "configuration_update mcp_list_tools mcp_approval_request mcp_approval_response "
    "tool_search_output program program_output".split()
)
# Each kind of tool has its own name for what it was given.
_ARGUMENTS = ("arguments", "input", "action", "operation", "code", "queries", "revised_prompt")
# A tool that runs at the provider has its result in the call's own item.
_RESULTS = ("error", "output", "outputs", "results")


def is_item(fields: Fields) -> bool:
    kind = str(fields.get("type"))
    known = kind in _SPEAKERS or kind in _UNSPOKEN or kind.endswith(("_call", "_result"))
    return known and not fields.get("role")


def read(item: Fields) -> Iterator[Fields]:
    kind = item["type"]
    if kind in _SPEAKERS:
        yield {**item, "role": _SPEAKERS[kind], "content": item.get("content")}
    elif kind.endswith("_result"):
        result = {**item, "type": "tool_result"}
        yield {"role": "tool", "id": item.get("id"), "content": result}
    elif kind.endswith("_call"):
        call = {
            "id": item.get("call_id") or item.get("id"),
            "name": item.get("name") or kind.removesuffix("_call"),
            "arguments": first_given(item, _ARGUMENTS) or "",
        }
        yield {"role": "assistant", "id": item.get("id"), "tool_calls": [call]}
        if output := first_given(item, _RESULTS):
            result = {"type": "tool_result", "call_id": call["id"], "output": output}
            result["is_error"] = bool(item.get("error"))
            yield {"role": "tool", "id": item.get("id"), "content": result}
