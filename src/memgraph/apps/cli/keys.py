"""Commands for the server's keys."""

import os
from typing import Annotated

from typer import Argument, Option

from memgraph.apps import client, local_key
from memgraph.apps.cli.common import Setup, complain
from memgraph.apps.cli.flags import Pinned
from memgraph.apps.cli.hosts import LOCAL, Url, server_url


def create(
    setup: Setup, user: Pinned = None, name: Annotated[str, Option(help="What it is for.")] = ""
) -> None:
    """Make a key to the tenant, for another program or person."""
    with setup.open(create=True) as memory:
        key, secret = memory.keys.create(user_id=user, name=name)
    complain(f"Made the key {key.id}. Its secret is shown only now.")
    setup.show(key.model_dump(mode="json") | {"secret": secret}, [secret])


def show(setup: Setup) -> None:
    """Print your own key, which `memgraph serve` uses for this store."""
    secret = local_key.of_store(setup.memory)
    setup.show({"secret": secret}, [secret])


def link(setup: Setup, url: Url = LOCAL) -> None:
    """Print a link that signs the hub in, once."""
    url = server_url(url)
    address = url + client.post(url, "/link", os.environ.get("MEMGRAPH_KEY"), {})["link"]
    setup.show({"link": address}, [address])


def list_(setup: Setup) -> None:
    """List the tenant's keys."""
    keys = setup.memory.keys.list()
    lines = []
    for key in keys:
        state = "revoked" if key.revoked_at else "live"
        reach = key.user_id or "(all users)"
        lines.append(f"{key.id} {key.created_at:%Y-%m-%d} {state} {reach} {key.name}")
    setup.show(keys, lines)


def revoke(setup: Setup, id: Annotated[str, Argument(help="As `key list` shows it.")]) -> None:
    """Revoke a key, at once on every server."""
    setup.memory.keys.revoke(id)
    setup.show({"revoked": id}, [f"Revoked {id}."])
