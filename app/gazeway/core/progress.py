"""Long work says how far it is, and may be cancelled at those moments. With no listener, nothing happens."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
# Is given what is being done, and the share of it that is done. It may raise `Cancelled`.
Listener = Callable[[str, float], object]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


class Cancelled(BaseException):
    """Like Ctrl+C it is no `Exception`, so that nothing takes it for a fault of the file at hand."""


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Hear of the work that this thread does meanwhile."""
    before = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(before)


def report(step: str, share: float) -> None:
    if listener := _listener.get():
        listener(step, share)


def reporting(step: str, items: Collection[Item]) -> Iterator[Item]:
    """Go through the items, and report before each."""
    for done, item in enumerate(items):
        report(step, done / len(items))
        yield item
