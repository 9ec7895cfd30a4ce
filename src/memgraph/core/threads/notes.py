"""What memory has put into a thread's prompt, kept so that it can be sent again unchanged."""

from collections.abc import Collection

from pydantic import BaseModel

from memgraph.core.records import new_id
from memgraph.core.text.hashes import fingerprint

MARKED_CHARS = 2000  # of a request, which are redacted for its mark
MARKED_LETTERS = 100  # of those, which make it


class Start(BaseModel):
    """The start of a prompt. Whenever that has to change, a thread gets a new one."""

    briefing: str
    account: str = ""  # of the messages that have given way
    dropped: list[tuple[int, int]] = []  # their places, as ranges
    unbound: int = 0  # thinking before this place was bound to another start
    told: list[str] = []  # as in `Note`
    newest: int = 0  # the user's last passage, when it was made


class Note(BaseModel):
    """One turn's. Those of a thread form a tree, whose roots each have a `start`."""

    id: str = ""  # a hash of all that it puts into the prompt
    key: str  # a hash of the thread up to the turn's request
    request_id: str = ""  # that message's own id, if it has one
    request: str = ""  # the `request_mark` of its words
    place: int  # of that message
    parent: str | None = None  # the last note before it that put anything in
    at: float
    since: float = 0  # no note that is sent with it is older
    start: Start | None = None
    text: str = ""  # what follows the request
    context: str | None = None  # `Turn.context`, where that says more
    told: list[str] = []  # a mark for each thing that it tells, which is then not told again
    cites: dict[str, list[str]] = {}  # by user, the records whose words it has
    veiled: str = ""  # a hash of what requests to forget hid of those
    was_emptied: bool = False

    @property
    def is_blank(self) -> bool:
        return not (self.start or self.text)

    def emptied(self) -> "Note":
        """It leads back to no start, so its thread gets a new one."""
        kept = self.model_dump(include={"key", "request_id", "request", "place", "at"})
        return Note(id=new_id(), was_emptied=True, **kept)

    def has_any(self, user_id: str, ids: Collection[str]) -> bool:
        return any(id in ids for id in self.cites.get(user_id, ()))


def session_mark(session_id: str | None) -> str:
    """With which the keys of that session's threads begin."""
    return fingerprint(session_id or "")


def request_mark(text: str) -> str:
    """Finds a turn's message among those of its session. It is too short to prove the words."""
    letters = filter(str.isalnum, text[:MARKED_CHARS])
    return fingerprint("".join(letters)[:MARKED_LETTERS])[:6]
