"""The way to one chat model, and what its failures have taught: one for every copy of a `Chat`."""

from __future__ import annotations

import logging
import time
from typing import TYPE_CHECKING, NamedTuple

from memgraph.core import forks
from memgraph.core.errors import RefusedError, describe
from memgraph.models import faults, providers
from memgraph.models.prompts import Turns
from memgraph.models.rest import Rest
from memgraph.models.schemas import Schema

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import BaseMessage
    from langchain_core.runnables import RunnableConfig

REFUSALS_IN_A_ROW = 2  # of a form of a schema, before it is left out; one may be a stray
OFFER_AGAIN_SECONDS = 3600  # the server may have been upgraded, or have had a bad hour


class _Form(NamedTuple):
    """One way of sending one prompt's schema."""

    prompt: str
    rank: int  # 0 is the best


class _Refused(NamedTuple):
    times: int = 0
    at: float = 0


class Connection:
    def __init__(self, given: BaseChatModel | str, timeout: float) -> None:
        self.given = given
        self.rest = Rest()
        self._timeout = timeout
        # For each prompt apart, since a server can find one schema too complex and take the others.
        self._refused: dict[_Form, _Refused] = {}
        self.warnings: dict[str, str] = {}  # by prompt, while it is answered with no schema

    def invoke(self, prompt: str, turns: Turns, schema: Schema | None) -> BaseMessage:
        """Ask with the best form of the schema that the server takes, or at last with none."""
        name = self.given if isinstance(self.given, str) else ""
        forms = providers.constraints(self.model, name, prompt, schema) if schema else None
        turned_down: list[_Form] = []
        reason = "It is beyond the provider's limits."
        for rank, options in enumerate(forms or ()):
            form = _Form(prompt, rank)
            if self._is_left_out(form):
                continue
            try:
                reply = self._send(prompt, turns, options)
            except faults.BadRequestError as error:
                turned_down.append(form)
                reason = str(error)
            else:
                self._refused.pop(form, None)
                self.warnings.pop(prompt, None)
                break
        else:
            reply = self._send(prompt, turns, {})  # the prompt shows the shape too
            if forms is not None:
                self._warn(prompt, reason)
        # Only now that the same text has been answered is it clear that the schema was at fault.
        for form in turned_down:
            times = self._refused.get(form, _Refused()).times
            self._refused[form] = _Refused(times + 1, time.monotonic())
        return reply

    def _warn(self, prompt: str, reason: str) -> None:
        """The reason goes only to the log: it could quote one tenant's text to another."""
        if prompt not in self.warnings:
            self.warnings[prompt] = (
                f"The chat model's server does not take the JSON schema for {prompt!r}, so the "
                "model is asked without one, and more of its replies may be unreadable."
            )
            logging.getLogger("memgraph").warning("%s %s", self.warnings[prompt], reason)

    def _is_left_out(self, form: _Form) -> bool:
        times, at = self._refused.get(form, _Refused())
        return times >= REFUSALS_IN_A_ROW and time.monotonic() - at < OFFER_AGAIN_SECONDS

    def _send(self, prompt: str, turns: Turns, options: providers.Options) -> BaseMessage:
        # The tag keeps these tokens out of a host agent's message stream.
        config: RunnableConfig = {
            "run_name": f"memgraph.{prompt}",
            "tags": ["nostream"],
            "metadata": {"memgraph_prompt": prompt},
        }
        model = self.model
        messages = providers.with_breakpoint(model, turns)
        try:
            return model.invoke(messages, config, **options)
        except Exception as error:  # every provider has its own errors
            raise faults.of_error(error) from error

    @forks.lazy
    def model(self) -> BaseChatModel:
        if not isinstance(self.given, str):
            return providers.with_room(self.given)
        try:
            return providers.with_room(providers.connect(self.given, self._timeout))
        except Exception as error:  # a missing key or package
            raise RefusedError(f"The chat model cannot be set up: {describe(error)}") from error
