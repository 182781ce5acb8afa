"""Runs blocking functions in threads that are never all taken, and that never keep the process from ending.

asyncio's pool has a few threads that any library may fill, and Python waits for them at exit even if they hang.
"""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 60
_jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
_idle = threading.Semaphore(0)


def in_thread(function: Callable[..., T], *arguments: Any) -> "asyncio.Future[T]":
    """Calls the function in a thread, with the caller's context variables. Cancelling the wait leaves it running."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()
    future: asyncio.Future[T] = loop.create_future()

    def settle(setter: Callable[[Any], None], outcome: object) -> None:
        if not future.done():
            setter(outcome)

    def job() -> None:
        outcome: tuple[Callable[[Any], None], object]
        try:
            outcome = future.set_result, context.run(function, *arguments)
        except BaseException as error:
            outcome = future.set_exception, error
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(settle, *outcome)

    if not _idle.acquire(blocking=False):
        threading.Thread(target=_work, name="swflet", daemon=True).start()
    _jobs.put(job)
    return future


def _forget_threads() -> None:
    """Starts afresh in a forked child, which has none of its parent's threads."""
    global _jobs, _idle
    _jobs, _idle = SimpleQueue(), threading.Semaphore(0)


os.register_at_fork(after_in_child=_forget_threads)


def _work() -> None:
    while True:
        try:
            _jobs.get(timeout=_IDLE_SECONDS)()
        except Empty:
            if _idle.acquire(blocking=False):  # or else a job is on its way
                return
        else:
            _idle.release()
