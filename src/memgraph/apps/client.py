"""Requests to `memgraph serve`. Hooks import this, so it needs only the standard library."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from memgraph.apps import local_key
from memgraph.core.errors import MemgraphError

SECONDS = 30


def post(url: str, route: str, key: str | None, body: dict[str, Any]) -> Any:
    parts = urlsplit(url)
    connect = HTTPSConnection if parts.scheme == "https" else HTTPConnection
    headers = {"Content-Type": "application/json", **local_key.headers(url, key)}
    try:
        with closing(connect(parts.netloc, timeout=SECONDS)) as server:
            server.request("POST", parts.path + route, json.dumps(body), headers)
            reply = server.getresponse()
            answer = json.load(reply)
    except (OSError, HTTPException, ValueError) as error:
        raise MemgraphError(
            f"No answer from {url} ({error}). Is `memgraph serve` running?"
        ) from None
    if reply.status != 200:
        raise MemgraphError(answer["message"])
    return answer
