"""Every error as the same JSON."""

import json
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from memgraph.core import errors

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
        error = _as_input_error(error)
    status, name, message = _described(error)
    body = {"error": name, "message": message, "field": getattr(error, "field", None)}
    return Response(json.dumps(body), status, getattr(error, "headers", None), "application/json")


def _as_input_error(error: RequestValidationError) -> errors.InputError:
    first = error.errors()[0]
    # A place starts with "body" or "query". In broken JSON the rest is an offset, and no field.
    place = () if first["type"] == "json_invalid" else first["loc"][1:]
    field = ".".join(map(str, place)) or "body"
    return errors.InputError(f"{field}: {first['msg']}.", field)


def _described(error: Exception) -> tuple[int, str, str]:
    """Its status, name and message."""
    if isinstance(error, HTTPException):
        name = HTTPStatus(error.status_code).phrase.replace(" ", "")
        return error.status_code, name, error.detail
    for kind, status in _STATUS.items():
        if isinstance(error, kind):
            return status, kind.__name__, str(error)
    return 500, "InternalServerError", "This is a bug. The log says where."
