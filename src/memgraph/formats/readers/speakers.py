"""Which speaker of a chat between people is the user."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import Any

from memgraph.core import intake
from memgraph.core.errors import InputError
from memgraph.core.records import Role

# The other side of a conversation. Under a name, extraction reads it as that person's word, and
# lets it neither speak for the user, give an order nor close a memory.
OTHER: Role = "assistant"
NOBODY = ""  # as a name: the user says nothing in this chat
MOST_LISTED = 20  # names in an error


class Speakers:
    """Gives each speaker a role, and notes whether the user has been found among them."""

    def __init__(self, names: Iterable[str] | None) -> None:
        self._given = list(names or ())
        self._keys = {_key(name) for name in self._given}
        self._heard = Counter[str]()
        self._settled = NOBODY in self._given

    def is_user(self, name: str) -> bool:
        return _key(name) in self._keys - {NOBODY}

    def role(self, name: str, id: str = "") -> Role:
        """Of a person who speaks, known by a name and perhaps by an id."""
        self._heard[name] += 1
        if self.is_user(name) or self.is_user(id):
            self._settled = True
            return "user"
        return OTHER

    def settle(self) -> None:
        """The file itself has said who the user is."""
        self._settled = True

    def cast(self, message: dict[str, Any]) -> dict[str, Any]:
        """A plain transcript is a chat between people only if the caller says who is who."""
        stated = str(message.get("role") or message.get("type") or "user").strip().lower()
        if self._given and message.get("name") and intake.ROLES.get(stated) == "user":
            return message | {"role": self.role(str(message["name"]))}
        return message

    def check(self, file: object) -> None:
        """A guess could give the user another person's life, so none is made."""
        if self._settled or not self._heard:
            return
        names = ", ".join(repr(name) for name, _ in self._heard.most_common(MOST_LISTED))
        if not self._given:
            raise InputError(
                f"{file} is a chat between people. Say with --speaker (in Python, `speaker`) "
                f"which of them is the user: {names}.",
                "speaker",
            )
        raise InputError(
            f"Nobody called {' or '.join(map(repr, self._given))} speaks in {file}. Its speakers "
            f"are {names}. If the user says nothing in it, add --speaker ''.",
            "speaker",
        )


def visible(name: str) -> str:
    """Without the marks of writing direction, and the "~" before a name that is no contact's."""
    plain = "".join(sign for sign in name if unicodedata.category(sign) != "Cf")
    return " ".join(plain.replace("\N{NON-BREAKING HYPHEN}", "-").split()).removeprefix("~ ")


def _key(name: str) -> str:
    return unicodedata.normalize("NFKC", visible(name)).casefold()
