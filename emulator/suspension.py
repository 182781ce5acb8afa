"""Lets the service's blocking code wait on the event loop.

Each call runs in a greenlet, which is suspended while it waits. So a thousand parked polls need no threads, and only
one thread ever touches moto's table, which is not thread-safe.
"""

from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any, NamedTuple, TypeVar

from greenlet import getcurrent, greenlet

T = TypeVar("T")

_MAX_IDLE = 64


class _Returned(NamedTuple):
    result: Any


# A new greenlet has memory mapped for its frames, which costs as much as a small call does.
_idle: list[greenlet] = []


def _make_calls(function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
    while True:
        returned = [_Returned(function(*arguments))]
        del function, arguments  # an idle greenlet must keep nothing of its last call
        function, arguments = _caller().switch(returned.pop())


async def run(function: Callable[..., T], *arguments: Any, before_waiting: Callable[[], None]) -> T:
    """Calls the function in a greenlet and returns its result. Calls `before_waiting` each time that it waits."""
    call = _idle.pop() if _idle else greenlet(_make_calls)
    call.gr_context = copy_context()
    outcome = call.switch(function, arguments)
    while not isinstance(outcome, _Returned):
        before_waiting()
        try:
            value = await outcome
        except BaseException as error:
            outcome = call.throw(type(error), error, error.__traceback__)
        else:
            outcome = call.switch(value)
    if len(_idle) < _MAX_IDLE:
        call.gr_context = None
        _idle.append(call)
    result: T = outcome.result
    return result


def wait(awaitable: Awaitable[T]) -> T:
    """Suspends the calling function until the awaitable is done, and returns its result. Works only under `run`."""
    result: T = _caller().switch(awaitable)
    return result


def _caller() -> greenlet:
    caller = getcurrent().parent
    assert caller, "only code under run() can wait"
    return caller
