"""Tells whether the garbage collector is at work. It runs other code's finalizers in the middle of a workflow's."""

import gc

_is_collecting = False


def is_collecting() -> bool:
    """Returns whether the code that is running was called by the garbage collector."""
    return _is_collecting


def _note_phase(phase: str, details: object) -> None:
    global _is_collecting
    _is_collecting = phase == "start"


gc.callbacks.append(_note_phase)
