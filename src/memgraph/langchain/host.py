"""Reading a LangGraph host: whose run this is, and where in the graph it stands."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from langgraph.config import get_config

from memgraph.core import intake
from memgraph.core.errors import InputError

# Each is a value, or a function of the runtime that gives it.
UserId = str | Callable[[Any], str | None] | None
Also = Sequence[str] | Callable[[Any], Sequence[str]]
Scope = str | Callable[[Any], str | None] | None


def configured(name: str) -> Any:
    """A value from the running graph's `config["configurable"]`."""
    with suppress(RuntimeError):  # outside any run
        return get_config().get("configurable", {}).get(name)
    return None


def find_user(given: UserId, runtime: Any, earlier: str | None = None) -> str:
    """From the argument, the run's context or its config. There is no default to fall into.

    `earlier` is the user with whom the turn began, for a run that has been resumed.
    """
    context = getattr(runtime, "context", None)
    if given is None:
        found = _user_in(context)
    elif not callable(given):
        found = given
    elif earlier and context is None:  # the function may expect a context, which a resume lacks
        found = earlier
    else:
        found = given(runtime)

    if found is None:
        found = earlier
    if found is None:
        raise InputError(
            "memgraph needs to know whose memory this is. Pass context={'user_id': ...} or "
            "config={'configurable': {'user_id': ...}} with the run, or set user_id=."
        )
    return intake.identifier(found, "user_id")


def _user_in(context: Any) -> Any:
    """The `user_id` of a context, which is a dict or an object, or else that of the config."""
    if isinstance(context, Mapping):
        found = context.get("user_id")
    else:
        found = getattr(context, "user_id", None)
    return configured("user_id") if found is None else found


def find_also(given: Also, runtime: Any) -> Sequence[str]:
    return given(runtime) if callable(given) else given


def find_scope(given: Scope, runtime: Any, state: Any = None) -> str | None:
    """From the argument, or else as the middleware found it when the turn began."""
    # A function may expect a context, which a resumed run does not have.
    resumed = callable(given) and getattr(runtime, "context", None) is None
    noted = isinstance(state, Mapping) and "memory_scope" in state
    if noted and (given is None or resumed):
        found = state["memory_scope"]
    elif callable(given):
        found = given(runtime)
    else:
        found = given
    return intake.optional_identifier(found, "scope")


def session_id() -> str | None:
    thread = configured("thread_id")
    return None if thread is None else str(thread)


def nodes() -> list[str]:
    """The running node, after those of the graphs around it."""
    return [part.partition(":")[0] for part in str(configured("checkpoint_ns") or "").split("|")]
