"""Lets a long stage say which body it is working on. It changes no result."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
_observer: ContextVar[Callable[[str], None]] = ContextVar("observer", default=lambda subject: None)


def announced(members: Iterable[T], subject: Callable[[T], str] = str) -> Iterator[T]:
    """The members, each of which is named to the observer as its turn comes."""
    for member in members:
        _observer.get()(subject(member))
        yield member


@contextmanager
def observed_by(observer: Callable[[str], None]) -> Iterator[None]:
    token = _observer.set(observer)
    try:
        yield
    finally:
        _observer.reset(token)
