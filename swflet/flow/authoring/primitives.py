"""What workflow code uses instead of the clock, randomness and logging, and to wait and to change."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import Any, TypeVar, overload
from uuid import UUID

from swflet.flow.authoring import calls
from swflet.flow.markers import PATCH_MARKER
from swflet.flow.options import Duration, checked_name, seconds
from swflet.flow.runtime.awaited import must_be_awaited
from swflet.flow.runtime.event_loop import WorkflowLoop
from swflet.flow.runtime.guard import guarded
from swflet.flow.runtime.lines import calling_line
from swflet.flow.runtime.run_state import current

T = TypeVar("T")

_LONG_HISTORY, _VERY_LONG_HISTORY = 10_000, 20_000
_MAX_CARRIED_CHARACTERS = 8_000


@dataclass(frozen=True, kw_only=True)
class Info:
    """What a workflow knows about its own run.

    Attributes:
        history_length: The number of events so far.
        should_continue_as_new: Whether the history has grown long. SWF terminates a run at 25,000 events.
    """

    workflow_id: str
    run_id: str
    task_list: str
    history_length: int
    should_continue_as_new: bool


def info() -> Info:
    """Returns the ids, the task list and the history's length of the calling workflow's run."""
    state = current()
    # Unread signals go into the next run's input, so a backlog is better read first.
    has_backlog = state.format > 1 and state.mail.unread_characters > _MAX_CARRIED_CHARACTERS
    return Info(
        workflow_id=state.workflow_id,
        run_id=state.run_id,
        task_list=state.task_list,
        history_length=state.history_length,
        should_continue_as_new=state.history_length >= (_VERY_LONG_HISTORY if has_backlog else _LONG_HISTORY),
    )


def now() -> datetime:
    """Returns the workflow's time, in UTC. It is when the current decision task started, and the same in a replay."""
    return datetime.fromtimestamp(current().loop.now, UTC)


def random() -> Random:
    """Returns the run's random generator. The run id seeds it, so it repeats in a replay and is no secret."""
    return current().random


def uuid4() -> UUID:
    """Returns a UUID from `random()`, which is the same in a replay."""
    return UUID(int=random().getrandbits(128), version=4)


async def sleep(duration: Duration) -> None:
    """Waits for `duration`, in seconds or as a `timedelta`. SWF's timers count whole seconds, so it is rounded up."""
    await asyncio.sleep(seconds(duration))


@must_be_awaited
async def wait_until(condition: Callable[[], object], timeout: Duration | None = None) -> bool:
    """Waits until `condition()` is true. Returns False if `timeout`, in seconds or as a `timedelta`, passes first."""
    if condition():
        return True
    state = current()
    waiter = state.loop.create_future()
    state.conditions[waiter] = condition
    try:
        await asyncio.wait([waiter], timeout=None if timeout is None else seconds(timeout))
    finally:
        del state.conditions[waiter]
    return waiter.done()


def unchecked() -> AbstractContextManager[None]:
    """Lets a `with` block read the clock or use I/O. It must not await, or affect what the workflow does."""
    return guarded(None)


def patched(name: str) -> bool:
    """Chooses between old and new code, so that a workflow can change while runs are open.

    Returns True for a run that first gets here with this code, and False for one that passed here under the code
    before. `name` tells this change from the workflow's others.
    """
    state = current()
    if name not in state.patches:
        checked_name(name, "a patch's name", 256 - len(PATCH_MARKER))
        state.patches[name] = not state.is_replaying or name in state.recorded_patches
        if not state.is_replaying:
            state.new_patches.append(name)
    return state.patches[name]


@overload
def run_lambda(name: str, event: object = None, *, timeout: Duration = 900) -> Coroutine[Any, Any, Any]: ...
@overload
def run_lambda(
    name: str, event: object = None, *, returns: type[T], timeout: Duration = 900
) -> Coroutine[Any, Any, T]: ...
def run_lambda(
    name: str, event: object = None, *, returns: Any = Any, timeout: Duration = 900
) -> Coroutine[Any, Any, Any]:
    """Runs a Lambda task once, under the workflow's `lambda_role`. Awaiting it gives the result, or `ActivityFailed`.

    Args:
        name: The function's name.
        event: What it is given, as JSON.
        returns: The type of its result.
        timeout: How long it may take, in seconds or as a `timedelta`.
    """
    return calls.run_lambda(name, {} if event is None else event, returns, timeout, calling_line())


class _NotInReplay(logging.Filter):
    """Drops the records of code that is being replayed, and adds the run's ids to the others."""

    def filter(self, record: logging.LogRecord) -> bool:
        loop = asyncio._get_running_loop()
        if not isinstance(loop, WorkflowLoop):
            return True
        record.workflow_id, record.run_id = loop.owner.workflow_id, loop.owner.run_id
        return not (loop.owner.is_replaying or loop.owner.discarded)


logger = logging.getLogger("swflet.workflow")
logger.addFilter(_NotInReplay())
