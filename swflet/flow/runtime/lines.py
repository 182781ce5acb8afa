"""Finds the line of a user's code that something happened at."""

import sys
import sysconfig
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

UNKNOWN_LINE = "an unknown line"
LIBRARIES = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))


def module_of(frame: FrameType) -> str:
    """Returns the name of the module whose code the frame runs."""
    return str(frame.f_globals.get("__name__", ""))


def workflow_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """Yields this frame and its callers, as far as the workflow's event loop."""
    while frame and frame.f_code.co_name != "run_until_idle":
        yield frame
        frame = frame.f_back


def user_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """Returns the file and line of the first of these frames that is the user's, or else of one in a library."""
    in_library = ""
    for frame, number in frames:
        module, file = module_of(frame), frame.f_code.co_filename
        if not module.startswith("swflet.flow.") and not _is_pythons(module, frame):
            if not file.startswith((*LIBRARIES, "<string>")):
                return f"{file}:{number}"
            in_library = in_library or f"{file}:{number}"
    return in_library or UNKNOWN_LINE


def calling_line() -> str:
    """Returns the line of the workflow's code that is running."""
    return user_line((frame, frame.f_lineno) for frame in workflow_frames(sys._getframe(1)))


def waiting_line(coroutine: Any) -> str:
    """Returns the line at which a coroutine is suspended."""
    frames = []
    while frame := getattr(coroutine, "cr_frame", None):
        frames.append((frame, frame.f_lineno))
        coroutine = coroutine.cr_await
    return user_line(reversed(frames))


def _is_pythons(module: str, frame: FrameType) -> bool:
    # A user's module may be called `queue` or `code` too.
    is_listed = module.partition(".")[0] in sys.stdlib_module_names
    return is_listed and frame.f_code.co_filename.startswith((sys.base_prefix, "<frozen"))
