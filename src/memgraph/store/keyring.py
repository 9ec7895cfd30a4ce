"""Keys to the server. Only their hashes are stored."""

import builtins
import hashlib
import secrets
import sys
import time
from dataclasses import dataclass
from typing import ClassVar

from memgraph.core import intake
from memgraph.core.errors import NotFoundError
from memgraph.core.records import new_id
from memgraph.core.results import ApiKey
from memgraph.core.settings import MAX_NAME
from memgraph.store import protocol


class Keys:
    """One tenant's keys to the server, as `memory.keys` gives them."""

    def __init__(self, stored: protocol.Keys, tenant: str) -> None:
        self._stored, self._tenant = stored, tenant
        self.ring = Keyring(stored)

    def create(self, *, user_id: str | None = None, name: str = "") -> tuple[ApiKey, str]:
        """Make a key to the server. From then on it cannot be run with `--no-key`.

        Args:
            user_id: The one user whom it may reach. By default it reaches the whole tenant.
            name: What it is for.

        Returns:
            The key, and its secret. Only a hash of the secret is kept, so it cannot be shown again.
        """
        secret = f"mgk_{secrets.token_urlsafe(32)}"
        key = protocol.StoredKey(
            tenant=self._tenant,
            id=new_id(),
            hash=_hash(secret),
            user_id=None if user_id is None else intake.identifier(user_id, "user_id"),
            name=intake.text(name, "name", MAX_NAME),
            created=time.time(),
        )
        self._stored.add(key)
        return _public(key), secret

    def list(self) -> builtins.list[ApiKey]:
        """List this tenant's keys.

        Returns:
            The keys, revoked ones included, without their secrets.
        """
        return [_public(key) for key in self._stored.of(self._tenant)]

    def revoke(self, id: str) -> None:
        """Revoke a key. Every server refuses it from the next request on.

        Args:
            id: The key's id, as `list` gives it.

        Raises:
            NotFoundError: This tenant has no such key.
        """
        if not self._stored.revoke(self._tenant, intake.identifier(id, "id"), time.time()):
            raise NotFoundError(f"This tenant has no key with the id {id!r}.")


@dataclass(frozen=True)
class Keyring:
    """Every tenant's keys, as the server checks them."""

    OWNERS: ClassVar[str] = "memgraph serve"  # the name of the keys that servers make themselves

    stored: protocol.Keys

    def verify(self, secret: str) -> ApiKey | None:
        """The live key, of any tenant, that has this secret."""
        key = self.stored.find(_hash(secret))
        return _public(key) if key and not key.revoked else None

    def required(self) -> bool:
        """Once someone has made a key: revoking the last one must not open the server."""
        keys = (key for tenant in self.tenants() for key in self.stored.of(tenant))
        return any(key.name != self.OWNERS for key in keys)

    def tenants(self) -> builtins.list[str]:
        return self.stored.tenants(limit=sys.maxsize)


def _hash(secret: str) -> str:
    """256 random bits cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _public(key: protocol.StoredKey) -> ApiKey:
    return ApiKey.model_validate(
        key._asdict() | {"created_at": key.created, "revoked_at": key.revoked}
    )
