"""Links that sign the hub in. Logs and browsers keep a link, so it has a code and not the key."""

import secrets
import time
from typing import Annotated

from fastapi import APIRouter, Body, Request
from starlette.exceptions import HTTPException

LASTS_SECONDS = 3600
MOST_UNUSED = 1000

routes = APIRouter(include_in_schema=False)


class Links:
    def __init__(self) -> None:
        self._unused: dict[str, tuple[str, float]] = {}  # by code: a secret, and when it lapses

    def new(self, secret: str) -> str:
        """What follows the server's address. A browser sends no server the part after "#"."""
        code = secrets.token_urlsafe(24)
        self._unused[code] = secret, time.time() + LASTS_SECONDS
        if len(self._unused) > MOST_UNUSED:
            del self._unused[next(iter(self._unused))]
        return f"/#sign-in?code={code}"

    def use(self, code: str) -> str | None:
        secret, lapses = self._unused.pop(code, (None, 0))
        return secret if time.time() < lapses else None


@routes.post("/link")
async def link(request: Request) -> dict[str, str]:
    """For the caller's own key."""
    return {"link": request.app.state.links.new(request.state.secret)}


@routes.post("/sign-in")
async def sign_in(request: Request, code: Annotated[str, Body(embed=True)]) -> dict[str, str]:
    if (secret := request.app.state.links.use(code)) is None:
        raise HTTPException(401, "That link has been used, or has lapsed.")
    return {"secret": secret}
