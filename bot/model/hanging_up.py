"""Ends a response that a thread is reading. Cancelling a task does not reach its threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class _Request:
    is_abandoned: bool = False
    hang_up: Callable[[], None] = lambda: None

    def end_if_abandoned(self) -> None:
        if self.is_abandoned:
            with suppress(OSError, RuntimeError, ValueError):  # the response has ended already
                self.hang_up()


_request: ContextVar[_Request] = ContextVar("request")


@contextmanager
def hanging_up_if_abandoned() -> Iterator[None]:
    token = _request.set(request := _Request())
    try:
        yield
    except BaseException:
        request.is_abandoned = True
        request.end_if_abandoned()
        raise
    finally:
        _request.reset(token)


def on_hang_up(hang_up: Callable[[], None]) -> None:
    """For the thread, once its response begins. That may be after the task has given up."""
    if request := _request.get(None):
        request.hang_up = hang_up
        request.end_if_abandoned()
