"""A model that is out of reach gets a rest, so that one caller waits for it and not each."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from memgraph.core.errors import OutageError, RestingError

REST_SECONDS = (5, 30, 120)  # after each outage in a row; the last one repeats


class _Outage(NamedTuple):
    kind: type[OutageError]
    reason: str
    in_a_row: int
    noticed: float  # this and `until` are on the monotonic clock
    seconds: float  # the length of the rest
    until: float


class Rest:
    """A circuit breaker. It has no lock for a fork to copy: a race costs one more call at most."""

    def __init__(self) -> None:
        self._outage: _Outage | None = None

    def cause(self) -> OutageError | None:
        """Why the model is resting, if it is."""
        outage = self._outage
        if outage and time.monotonic() < outage.until:
            return outage.kind(outage.reason)
        return None

    def end(self) -> None:
        self._outage = None

    def admit(self) -> None:
        """Raise while the model rests. After that one call tries it, and the others stay away."""
        if not (outage := self._outage):
            return
        if (left := outage.until - time.monotonic()) > 0:
            raise RestingError(f"{outage.reason} (It is left alone for {math.ceil(left)} s more.)")
        self._outage = outage._replace(until=time.monotonic() + outage.seconds)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around a call. An outage starts a rest, and any other outcome ends it."""
        started = time.monotonic()
        try:
            yield
        except OutageError as error:
            if self._is_news(started):
                self._begin(error, waited=time.monotonic() - started)
            raise
        finally:
            if self._is_news(started):
                self.end()

    def _is_news(self, started: float) -> bool:
        """A call that was under way when the outage was noticed says nothing more about it."""
        outage = self._outage
        return outage is None or outage.noticed < started

    def _begin(self, error: OutageError, waited: float) -> None:
        before = self._outage
        so_far = before.in_a_row if before else 0
        in_a_row = min(so_far + 1, len(REST_SECONDS))
        # As long as the call took, too, or callers would spend most of a hang waiting.
        seconds, now = max(REST_SECONDS[in_a_row - 1], waited), time.monotonic()
        self._outage = _Outage(type(error), str(error), in_a_row, now, seconds, now + seconds)
