"""Turns Python's warning of a coroutine that was never awaited into a bug, inside workflows."""

import asyncio
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swflet.flow.runtime.collector import is_collecting
from swflet.flow.runtime.event_loop import Halt, WorkflowLoop
from swflet.flow.runtime.lines import calling_line

_FRAMEWORK = str(Path(__file__).parents[1])
_ORIGIN_DEPTH = 3  # the framework's two functions that make a step, and the user's line that called them


@contextmanager
def noting_origins() -> Iterator[None]:
    """Has the coroutines that are made in the block remember their line."""
    depth = sys.get_coroutine_origin_tracking_depth()
    sys.set_coroutine_origin_tracking_depth(max(depth, _ORIGIN_DEPTH))
    try:
        yield
    finally:
        sys.set_coroutine_origin_tracking_depth(depth)


def report_unawaited() -> None:
    """Hooks the function that Python calls when it frees a coroutine that never ran."""
    warn = vars(warnings)["_warn_unawaited_coroutine"]

    def on_unawaited(coroutine: Any) -> None:
        loop = asyncio._get_running_loop()
        # What the garbage collector finds may be another run's.
        if not isinstance(loop, WorkflowLoop) or not coroutine.cr_origin or is_collecting():
            warn(coroutine)
        elif not loop.owner.discarded:
            _halt_if_forgotten(loop, coroutine)

    vars(warnings)["_warn_unawaited_coroutine"] = on_unawaited


def _halt_if_forgotten(loop: WorkflowLoop, coroutine: Any) -> None:
    state = loop.owner
    line = next((f"{file}:{number}" for file, number, _ in coroutine.cr_origin if not file.startswith(_FRAMEWORK)), "")
    # Steps that were made ahead are rightly dropped when an earlier one fails, or the run is ending.
    is_excused = (state.has_setback or state.is_ending) and line != calling_line()
    if line and state.format > 1 and not is_excused:
        loop.error = loop.error or Halt("This call is never awaited, so it would be skipped. Add `await`", line)
