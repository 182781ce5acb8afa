"""Stops workflow code at the first call that a replay could not repeat: the clock, randomness, sleeping and I/O.

Nothing is replaced or imported twice. Python tells us of calls to built-in functions, through its profiling hook on
3.11 and through `sys.monitoring` later, and every such cause comes down to one of a few of them.
"""

import _thread
import asyncio
import opcode
import os
import random
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import BuiltinFunctionType, ClassMethodDescriptorType, FrameType, MethodDescriptorType
from typing import Any

from swflet.flow.runtime.collector import is_callback, is_collecting
from swflet.flow.runtime.lines import LIBRARIES, module_of, workflow_frames
from swflet.flow.runtime.watchdog import DEBUGGERS

_CLOCK = "reads the clock. Use swflet.now()"
_RANDOM = "is random. Use swflet.random() or swflet.uuid4()"
_FILES = "uses files. Do that in an activity"
_OUTSIDE = "reaches outside the workflow. Do that in an activity"
_TIMES = ("time", "monotonic", "perf_counter")
_FILE_CALLS = ("open", "stat", "listdir", "scandir", "mkdir", "remove", "unlink", "rename", "replace")
_FUNCTIONS: dict[Any, str] = {
    **{getattr(time, name + unit): _CLOCK for name in _TIMES for unit in ("", "_ns")},
    **{getattr(os, name): _FILES for name in _FILE_CALLS},
    time.sleep: "blocks the worker. Use `await swflet.sleep(...)`",
    os.urandom: _RANDOM,
    open: _FILES,
    os.system: _OUTSIDE,
    vars(socket)["_socket"].getaddrinfo: _OUTSIDE,
    vars(subprocess)["_fork_exec"]: _OUTSIDE,
    getattr(_thread, "start_joinable_thread", _thread.start_new_thread): _OUTSIDE,
}
_METHODS = {
    **dict.fromkeys(("datetime.now", "datetime.utcnow", "datetime.today", "date.today"), _CLOCK),
    **dict.fromkeys(
        ("socket.connect", "socket.connect_ex", "socket.send", "socket.sendall", "socket.sendto"), _OUTSIDE
    ),
    **dict.fromkeys(("Connection.execute", "Cursor.execute"), _OUTSIDE),  # sqlite3
}
_NOW_BY_DEFAULT: dict[Any, int] = {
    time.localtime: 0,
    time.gmtime: 0,
    time.ctime: 0,
    time.asctime: 0,
    time.strftime: 1,
}  # arguments
_DRAWS = ("random", "getrandbits", "seed")
_NAMES = {function.__name__ for function in [*_FUNCTIONS, *_NOW_BY_DEFAULT]}
_NAMES |= {*_DRAWS, *(name.split(".")[1] for name in _METHODS)}
_BUILT_INS = (BuiltinFunctionType, MethodDescriptorType, ClassMethodDescriptorType)

# What these do is no part of a workflow's result.
_TRUSTED = (
    *DEBUGGERS,
    *("importlib", "_frozen_importlib", "zipimport", "zoneinfo", "encodings", "gettext", "mimetypes"),
    *("logging", "warnings", "_py_warnings", "traceback", "linecache", "coverage", "_pytest", "unittest.mock"),
    *("structlog", "loguru", "sentry_sdk", "opentelemetry", "prometheus_client", "datadog", "ddtrace", "statsd"),
)
_guarded_threads: dict[int, str] = {}  # the package of the workflow that each is running


@contextmanager
def guarded(package: str | None) -> Iterator[None]:
    """Halts workflow code that makes such a call in the block. `package` holds the workflow; None lifts the guard."""
    thread = _thread.get_ident()
    before = _guarded_threads.pop(thread, None)
    if package is not None:
        _guarded_threads[thread] = package
    hooks_itself = package is not None and not _monitor_calls() and sys.getprofile() is None  # a profiler goes first
    if hooks_itself:
        sys.setprofile(_on_profile_event)
    try:
        yield
    finally:
        if hooks_itself:
            sys.setprofile(None)
        _guarded_threads.pop(thread, None)
        if before is not None:
            _guarded_threads[thread] = before


def _on_profile_event(frame: FrameType, event: str, function: Any) -> None:
    if event == "c_call" and function.__name__ in _NAMES:
        _check(function, function.__self__, frame)


@cache
def _monitor_calls() -> bool:
    """Has Python report calls, if it can. A place that calls anything else is reported once, and then costs nothing."""
    monitoring: Any = getattr(sys, "monitoring", None)
    tool = next((tool for tool in (4, 3) if monitoring and monitoring.get_tool(tool) is None), None)
    if tool is None:
        return False

    def on_call(code: object, offset: int, function: Any, first_argument: object) -> object:
        if type(function) not in _BUILT_INS or function.__name__ not in _NAMES:
            return monitoring.DISABLE
        if _guarded_threads:
            _check(function, getattr(function, "__self__", first_argument), sys._getframe(1))
        return None

    monitoring.use_tool_id(tool, "swflet")
    monitoring.register_callback(tool, monitoring.events.CALL, on_call)
    monitoring.set_events(tool, monitoring.events.CALL)
    return True


def _check(function: Any, owner: Any, frame: FrameType) -> None:
    package, loop = _guarded_threads.get(_thread.get_ident()), asyncio._get_running_loop()
    if package is None or not hasattr(loop, "halt") or is_collecting() or not (fault := _fault(function, owner, frame)):
        return
    frames = list(workflow_frames(frame))
    if any(module_of(frame).startswith(_TRUSTED) or is_callback(frame) for frame in frames):
        return
    name = function.__qualname__ if owner is None or not hasattr(owner, "__file__") else function.__name__
    for frame in frames:  # the outermost of Python's own functions is the one that the user knows
        top = module_of(frame).partition(".")[0]
        if top == package or top not in sys.stdlib_module_names:
            if fault is _FILES and top != package and frame.f_code.co_filename.startswith(LIBRARIES):
                return  # a library that loads its own data on first use
            break
        name = f"{top}.{frame.f_code.co_name}"
    loop.halt(f"A replay could not repeat the call of {name}(), which {fault}")  # type: ignore[union-attr]


def _fault(function: Any, owner: Any, frame: FrameType) -> str | None:
    """Returns what is wrong with calling this built-in function or method in a workflow, if anything is."""
    if function.__name__ in _DRAWS:
        is_unseeded = frame.f_code is random.Random.seed.__code__ and frame.f_locals["a"] is None
        return _RANDOM if is_unseeded or owner is vars(random)["_inst"] else None
    if function in _NOW_BY_DEFAULT:  # no hook is told the arguments, but the call's instruction counts them
        instruction, count = frame.f_code.co_code[frame.f_lasti : frame.f_lasti + 2]
        return _CLOCK if opcode.opname[instruction].endswith("CALL") and count == _NOW_BY_DEFAULT[function] else None
    kinds = (owner if isinstance(owner, type) else type(owner)).__mro__
    names = (f"{kind.__name__}.{function.__name__}" for kind in kinds)
    return _FUNCTIONS.get(function) or next(filter(None, map(_METHODS.get, names)), None)
