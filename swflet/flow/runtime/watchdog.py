"""Interrupts workflow code that never awaits, which would otherwise stop every workflow on its worker."""

import ctypes
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from swflet.flow.runtime.lines import module_of, workflow_frames

PATIENCE_SECONDS = 10.0
DEBUGGERS = ("bdb", "pdb", "ipdb", "pudb", "debugpy", "pydevd", "_pydev", "_pytest.debugging")
_running: dict[int, float] = {}  # deadlines, by thread
_lock = threading.Lock()


class NeverAwaits(BaseException):
    """Raised inside workflow code that has run for too long."""

    def __str__(self) -> str:
        return f"The code ran for {PATIENCE_SECONDS:g} seconds without a pause. Move slow work into an activity."


@contextmanager
def watched() -> Iterator[None]:
    """Raises NeverAwaits in the block if it goes for PATIENCE_SECONDS without a call of `note_pause`."""
    _start_watching()
    note_pause()
    try:
        yield
    finally:
        with _lock:
            _running.pop(threading.get_ident(), None)


def note_pause() -> None:
    """Starts this thread's time afresh."""
    _running[threading.get_ident()] = time.monotonic() + PATIENCE_SECONDS


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, name="swflet-watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(0.5)
        with _lock:
            for thread, deadline in list(_running.items()):
                is_paused = _is_in_debugger(thread)
                if is_paused or deadline < time.monotonic():
                    _running[thread] = time.monotonic() + PATIENCE_SECONDS
                    if not is_paused:
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(
                            ctypes.c_ulong(thread), ctypes.py_object(NeverAwaits)
                        )


def _is_in_debugger(thread: int) -> bool:
    return any(module_of(frame).startswith(DEBUGGERS) for frame in workflow_frames(sys._current_frames().get(thread)))
