"""What a provider's error, or the way that its reply ended, means for the work in hand."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from memgraph.core.errors import ModelError, OutageError, RefusedError, ServerError, describe
from memgraph.models.replies import TruncatedError

if TYPE_CHECKING:
    from langchain_core.messages import BaseMessage


class BadRequestError(ModelError):
    """The server does not take this request. It may take it with another schema, or with none."""


DECLINED = "The model, or its provider's content filter, declined this text."

_ENDING_KEYS = ("finish_reason", "stop_reason", "done_reason", "stopReason")
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_WITHHELD = {"content_filter", "refusal"}
_WITHHELD |= {"content_filtered", "guardrail_intervened"}  # Bedrock's
_WITHHELD |= {"safety", "recitation", "blocklist", "prohibited_content", "spii"}  # Gemini's

# A status does not tell these apart: each comes as a 400 or a 403 from some provider.
_FILTERED = re.compile(r"(?i)content_filter|content management policy|requires moderation")
_BAD_KEY = re.compile(
    r"(?i)API.key.(not valid|invalid|expired)|authentication failed|unable to locate credentials"
)
_NOT_SERVING = re.compile(
    r"(?i)credit balance|API usage limits|no models loaded|location is not supported"
    r"|model identifier is invalid|not a valid model|on-demand throughput"
)
_TOO_LONG = re.compile(
    r"(?i)context.?(length|window|size|overflow)|too (long|many tokens)|input token count"
)
# More than a minute's allowance of tokens, so waiting will not help.
_NEVER_FITS = re.compile(r"(?i)request too large")

# By the names of their classes: a client may not be installed, and LangChain is slow to import.
_UNREACHABLE = re.compile("Connect|Timeout|TransportError|RetryError")
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "server_error": 500}  # inside a 200 of Responses
_STATUS_OF_CLASS = {
    "ModelAuthenticationError": 401,
    "ModelPermissionDeniedError": 403,
    "ModelNotFoundError": 404,
    "ModelRateLimitError": 429,
    "ModelInvalidRequestError": 400,
}


def of_error(error: Exception) -> ModelError:
    """The order matters: Bedrock throttles with "Too many tokens", which is not about length."""
    statuses = [_status(cause) for cause in _chain(error)]
    status = next(filter(None, statuses), 0)
    words, reason = f"{error} {getattr(error, 'code', '')}", describe(error)
    # OpenAI's client leaves out of its message an error that is plain text, as LM Studio's is.
    if isinstance(body := getattr(error, "body", None), str) and body not in words:
        words, reason = f"{words} {body}", describe(ModelError(f"{reason}: {body}"))
    failed = f"The chat model failed: {reason}"
    too_long = TruncatedError(f"The input is too long for the model: {reason}")
    if status in (400, 403) and _FILTERED.search(words):
        return ModelError(DECLINED)  # without the reason, which may quote the text
    if status in (401, 403) or _BAD_KEY.search(words):
        return RefusedError(f"The chat model refused the key: {reason}")
    if status == 413 or _NEVER_FITS.search(words):
        return too_long
    if status in (402, 404, 429) or _NOT_SERVING.search(words):  # no credit, no model, throttled
        return OutageError(failed)
    if "ContextOverflowError" in _lineage(error) or _TOO_LONG.search(words):
        return too_long
    # A timeout, Bedrock's "the model failed", or any error of the server's own.
    if status in (408, 424) or status >= 500 or any(map(_is_transient, _chain(error))):
        return ServerError(failed)
    if status in (400, 422):
        return BadRequestError(failed)
    return ModelError(failed)


def of_reply(reply: "BaseMessage") -> ModelError | None:
    """What is wrong with a reply that came as a success, if anything."""
    about = reply.response_metadata
    endings = {str(about.get(key)).lower() for key in _ENDING_KEYS}
    endings.add((about.get("incomplete_details") or {}).get("reason", ""))
    if endings & _CUT_OFF:
        return TruncatedError("The model's reply was cut off at its token limit.")
    if (
        endings & _WITHHELD
        or reply.additional_kwargs.get("refusal")
        or any(isinstance(part, dict) and part.get("type") == "refusal" for part in reply.content)
        or (about.get("prompt_feedback") or {}).get("block_reason")
    ):
        return ModelError(DECLINED)
    if "error" in endings:  # OpenRouter, when the provider behind it breaks off
        return ServerError("The chat model failed in the middle of its reply.")
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    """LangChain wraps some of a client's errors in its own, which have no status."""
    while error:
        yield error
        error = error.__cause__


def _status(error: BaseException) -> int:
    """The HTTP status, wherever the client keeps it, or 0."""
    response = getattr(error, "response", None)
    inside_a_200 = error.args[0] if error.args else None
    places = (
        getattr(error, "status_code", None),
        getattr(error, "code", None),  # Google
        isinstance(response, dict) and response.get("ResponseMetadata", {}).get("HTTPStatusCode"),
        isinstance(inside_a_200, dict) and inside_a_200.get("code"),  # OpenRouter
        _STATUS_OF_CODE.get(str(getattr(inside_a_200, "code", None))),
        *map(_STATUS_OF_CLASS.get, _lineage(error)),
    )
    return next((int(status) for status in places if status and isinstance(status, int)), 0)


def _is_transient(error: BaseException) -> bool:
    return getattr(error, "is_retryable", False) or any(map(_UNREACHABLE.search, _lineage(error)))


def _lineage(error: BaseException) -> list[str]:
    return [kind.__name__ for kind in type(error).__mro__]
