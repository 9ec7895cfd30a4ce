"""An entry of a Claude Code session file, read as the hooks read it, and under the same ids."""

from collections.abc import Iterator

from memgraph.core import intake
from memgraph.formats import claude_code as transcript
from memgraph.formats.readers.common import OF_THE_CLIENT, Found, Item, Reading
from memgraph.formats.recognising import CLAUDE_CODE


def recognises(entry: Item, reading: Reading) -> bool:
    """Its entries have a `type`, as some plain messages have in place of a role."""
    is_plain_message = "content" in entry and entry.get("type") in ("user", "assistant")
    if "type" not in entry or "role" in entry or is_plain_message:
        return False
    if reading.kind == CLAUDE_CODE or "isSidechain" in entry:
        return True
    return "sessionId" in entry and str(entry["type"]).lower() not in intake.ROLES


def read(entry: Item, reading: Reading) -> Iterator[Found]:
    branches = reading.branches[str(entry.get("sessionId"))]
    if not (messages := branches.read(entry)):
        reading.skip(OF_THE_CLIENT)
    for message in messages:
        yield Found(message | {"session_id": entry.get("sessionId"), "agent_id": transcript.AGENT})
