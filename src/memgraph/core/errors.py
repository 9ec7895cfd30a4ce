"""What memgraph raises. Each message names the cause and what to do next."""


class MemgraphError(Exception):
    """The base of every error that memgraph raises."""


class InputError(MemgraphError, ValueError):
    """An argument, message or file was refused. Nothing was written.

    Args:
        message: What is wrong, and what to do about it.
        field: The argument at fault, such as "ttl" or "messages.0.role", if it is a single one. It
            is kept as the attribute `field`.
    """

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class ContentRefusedError(InputError):
    """The `content_filter` refused a text."""


class NotFoundError(InputError):
    """The user has no record with that id."""


class ForbiddenError(MemgraphError):
    """The caller is bound to another user."""


class StoreError(MemgraphError):
    """The store could not be opened, read or written."""


class EmbedderMismatchError(StoreError):
    """The store's vectors come from another embedding model. `Memory.reindex` changes them."""


class ModelError(MemgraphError):
    """A chat, embedding or reranking model is missing, or it failed."""


class OutageError(ModelError):
    """The model is out of reach, whatever it is asked."""


class ServerError(OutageError):
    """The server broke or hung, which one request can cause as well as an outage can."""


class RefusedError(OutageError):
    """The key was refused, or is missing, so trying again will not help."""


class RestingError(OutageError):
    """The model was not asked, since it was out of reach a moment ago."""


class StaleWriteError(StoreError):
    """The memories changed, or the job's lease was lost, after the write was planned."""


LONGEST_DESCRIPTION = 400  # characters; a provider's error can quote a whole request


def describe(error: BaseException) -> str:
    """One short line about any error, for a status or a warning."""
    name = "" if isinstance(error, MemgraphError) else f"{type(error).__name__}: "
    return name + " ".join(str(error).split())[:LONGEST_DESCRIPTION]


def needs_extra(name: str) -> str:
    """What to say when an optional dependency is missing."""
    return (
        f"This needs the `{name}` extra: install memgraph-memory[{name}] from its clone or git URL."
    )
