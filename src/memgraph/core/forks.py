"""Makes a fork safe at any moment.

A child gets a copy of its parent's memory, but only the thread that forked. Work that cannot be
copied half done, such as a SQLite transaction or a run of a local model, is wrapped in `delayed`,
and a fork waits for it. Work that may take long, such as a call to a chat model, is not waited for,
so the locks that it holds are made anew in the child.
"""

# These prepare for a fork too, by taking locks that delayed work may need. Whoever registers last
# prepares first, so they are imported before this module registers.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, overload
from weakref import WeakKeyDictionary

import filelock  # noqa: F401

T = TypeVar("T")

# New work gives way to a waiting fork, but only for so long: it may hold a lock that is needed by
# the very work that the fork is waiting for.
GIVE_WAY_SECONDS = 1.0

_gate = threading.Condition()
_busy: dict[int, int] = {}  # how deep each thread is in delayed work
_forking: set[int] = set()  # the threads that are waiting to fork
_preparations: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()


@contextmanager
def delayed() -> Iterator[None]:
    """No other thread forks while the block runs. Any number of threads can be in one."""
    thread = threading.get_ident()
    with _gate:
        if _forking and thread not in _busy and thread not in _forking:
            _gate.wait_for(lambda: not _forking, GIVE_WAY_SECONDS)
        _busy[thread] = _busy.get(thread, 0) + 1
    try:
        yield
    finally:
        with _gate:
            _busy[thread] -= 1
            if not _busy[thread]:
                del _busy[thread]
                _gate.notify_all()


def prepare_with(holder: T, release: Callable[[T], None]) -> None:
    """Before each fork, call `release(holder)`, for as long as the holder lives."""
    with _gate:
        _preparations[holder] = release


class PerProcess(Generic[T]):
    """A value that each process makes for itself, when it first needs it."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        # A parent's value stays in the child: finalising it could wait for threads that are gone.
        self._values: dict[int, T] = {}

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            self._values.setdefault(pid, self._make())
        return self._values[pid]


class lazy(cached_property[T]):
    """A `cached_property` for something that imports and loads, which a fork must not cut short."""

    @overload
    def __get__(self, instance: None, owner: type[Any] | None = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type[Any] | None = None) -> T: ...
    def __get__(self, instance: Any, owner: type[Any] | None = None) -> Any:
        with delayed():
            return super().__get__(instance, owner)


class Lock:
    """A lock that is free in a child, whoever held it in the parent."""

    def __init__(self) -> None:
        self._lock = PerProcess(threading.Lock)

    def __enter__(self) -> None:
        self._lock.get().acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.get().release()


def _before() -> None:
    """Wait until no other thread is in delayed work. Threads that fork too will not leave it."""
    thread = threading.get_ident()
    _gate.acquire()  # held until the fork is over
    _forking.add(thread)
    _gate.wait_for(lambda: _busy.keys() <= _forking)
    for holder, release in list(_preparations.items()):
        release(holder)


def _after_in_parent() -> None:
    _forking.discard(threading.get_ident())
    _gate.notify_all()
    _gate.release()


def _after_in_child() -> None:
    """Only the thread that forked is left, so whatever the others held is dropped."""
    global _gate
    _gate = threading.Condition()
    for thread in _forking - {threading.get_ident()}:
        _busy.pop(thread, None)
    _forking.clear()


if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(
        before=_before, after_in_parent=_after_in_parent, after_in_child=_after_in_child
    )
