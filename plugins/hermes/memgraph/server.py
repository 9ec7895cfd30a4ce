"""Requests to `memgraph serve`. Hermes pins libraries that memgraph cannot share."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class ServerError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Server:
    url: str
    user: str
    key: str | None = None
    scope: str | None = None
    max_tokens: int | None = None
    seconds: float = 4  # Hermes waits 8 for a recall, and 5 for writes as it exits

    def of(self, user: str) -> "Server":
        return replace(self, user=user)

    def call(self, name: str, **arguments: Any) -> Any:
        return self._post(f"/v1/{name}", {"scope": self.scope} | arguments)

    def tool(self, name: str, arguments: dict[str, Any]) -> Any:
        """The result of one of the server's MCP tools, which are already shaped for a model."""
        call = {"name": name, "arguments": arguments | {"scope": self.scope}}
        reply = self._post(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        )
        if "error" in reply:
            raise ServerError(reply["error"]["message"])
        if reply["result"].get("isError"):
            raise ServerError(reply["result"]["content"][0]["text"])
        return reply["result"]["structuredContent"]

    def _key(self) -> str | None:
        """A server that this account runs keeps its key under its port, while it runs."""
        url = urlsplit(self.url)
        if not self.key and url.hostname in THIS_MACHINE:
            with suppress(OSError):
                return (Path.home() / ".memgraph/ports" / str(url.port or 80)).read_text().strip()
        return self.key

    def _post(self, path: str, body: dict[str, Any]) -> Any:
        url = urlsplit(self.url)
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        connection = connect(url.netloc, timeout=self.seconds)
        headers = {
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
        }
        if key := self._key():
            headers["Authorization"] = f"Bearer {key}"
        route = f"{url.path}{path}?{urlencode({'user_id': self.user})}"
        try:
            connection.request("POST", route, json.dumps(body), headers)
            reply = connection.getresponse()
            answer = json.load(reply)
        except (OSError, HTTPException, ValueError) as error:
            raise ServerError(
                f"No answer from {self.url} ({error}). Is `memgraph serve` running?"
            ) from None
        finally:
            connection.close()
        if reply.status != 200:
            raise ServerError(answer.get("message", reply.reason), reply.status)
        return answer
