"""Every error as the same JSON."""

import json
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from memgraph import errors

# The most specific first. A private subclass goes by its public name.
_STATUS = {
    errors.NotFoundError: 404,
    errors.ContentRefusedError: 422,
    errors.InputError: 422,
    errors.ForbiddenError: 403,
    errors.ModelError: 424,
    errors.EmbedderMismatchError: 503,
    errors.StoreError: 503,
}


class Fault(BaseModel):
    error: str
    """The name of memgraph's exception, or else of the HTTP status."""
    message: str
    field: str | None = None


def install(app: FastAPI) -> None:
    async def handle(_: Request, error: Exception) -> Response:
        return response(error)

    for kind in (errors.MemgraphError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, handle)


def response(error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = first["loc"][1:] if first["type"] != "json_invalid" else ()
        field = ".".join(map(str, place)) or "body"
        error = errors.InputError(f"{field}: {first['msg']}.", field)
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
        name = HTTPStatus(status).phrase.replace(" ", "")
    elif kind := next((kind for kind in _STATUS if isinstance(error, kind)), None):
        status, name, message = _STATUS[kind], kind.__name__, str(error)
    else:
        status, name, message = 500, "InternalServerError", "This is a bug. The log says where."
    body = {"error": name, "message": message, "field": getattr(error, "field", None)}
    return Response(json.dumps(body), status, getattr(error, "headers", None), "application/json")
