"""Tells whether the garbage collector is at work. It runs other code's finalizers in the middle of a workflow's."""

import gc
from types import FrameType

_is_collecting = False


def is_collecting() -> bool:
    """Returns whether the code that is running was called by the garbage collector."""
    return _is_collecting


def is_callback(frame: FrameType) -> bool:
    """Returns whether the frame is one of the collector's callbacks. They may run just before or after its work."""
    return any(frame.f_code is getattr(callback, "__code__", None) for callback in gc.callbacks)


def _note_phase(phase: str, details: object) -> None:
    global _is_collecting
    _is_collecting = phase == "start"


gc.callbacks.append(_note_phase)
