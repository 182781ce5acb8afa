"""Lets the service's blocking code wait on the event loop.

Each call runs in a greenlet, which is suspended while it waits. So a thousand parked polls need no threads, and only
one thread ever touches moto's table, which is not thread-safe.
"""

from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any, TypeVar, cast

from greenlet import getcurrent, greenlet

T = TypeVar("T")


async def run(function: Callable[..., T], *arguments: Any, before_waiting: Callable[[], None]) -> T:
    """Calls the function in a greenlet and returns its result. Calls `before_waiting` each time that it waits."""
    call = greenlet(function)
    call.gr_context = copy_context()
    outcome = call.switch(*arguments)  # what the function waits for, or in the end its result
    while not call.dead:
        before_waiting()
        try:
            value = await outcome
        except BaseException as error:
            outcome = call.throw(type(error), error, error.__traceback__)
        else:
            outcome = call.switch(value)
    return cast(T, outcome)


def wait(awaitable: Awaitable[T]) -> T:
    """Suspends the calling function until the awaitable is done, and returns its result. Works only under `run`."""
    caller = getcurrent().parent
    assert caller, "only code under run() can wait"
    return cast(T, caller.switch(awaitable))
