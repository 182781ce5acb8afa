"""Interrupts workflow code that never awaits, which would otherwise stop every workflow on its worker."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

PATIENCE_SECONDS = 10.0
_running: dict[int, float] = {}  # deadlines, by thread
_lock = threading.Lock()


class NeverAwaits(BaseException):
    """Raised inside workflow code that has run for too long."""

    def __str__(self) -> str:
        return f"The code ran for {PATIENCE_SECONDS:g} seconds without a pause. Move slow work into an activity."


@contextmanager
def watched() -> Iterator[None]:
    """Raises NeverAwaits in the block if it takes longer than PATIENCE_SECONDS."""
    _start_watching()
    thread = threading.get_ident()
    _running[thread] = time.monotonic() + PATIENCE_SECONDS
    try:
        yield
    finally:
        with _lock:
            _running.pop(thread, None)


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, name="swflet-watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(0.5)
        with _lock:
            for thread, deadline in list(_running.items()):
                if deadline < time.monotonic():
                    _running[thread] = time.monotonic() + PATIENCE_SECONDS
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(NeverAwaits))
