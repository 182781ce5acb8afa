"""What workflow code uses instead of the clock, randomness and logging, and to wait and to change."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from typing import Any, TypeVar, overload
from uuid import UUID

from swflet.flow.authoring import calls
from swflet.flow.markers import PATCH_MARKER
from swflet.flow.options import Duration, checked_name, seconds
from swflet.flow.runtime.event_loop import WorkflowLoop, calling_line
from swflet.flow.runtime.run_state import current

T = TypeVar("T")

_LONG_HISTORY = 10_000


@dataclass(frozen=True, kw_only=True)
class Info:
    workflow_id: str
    run_id: str
    task_list: str
    history_length: int

    @property
    def should_continue_as_new(self) -> bool:
        """SWF terminates a run at 25,000 events."""
        return self.history_length >= _LONG_HISTORY


def info() -> Info:
    state = current()
    return Info(
        workflow_id=state.workflow_id,
        run_id=state.run_id,
        task_list=state.task_list,
        history_length=state.history_length,
    )


def now() -> datetime:
    """When the current decision task started."""
    return datetime.fromtimestamp(current().loop.now, UTC)


def random() -> Random:
    return current().random


def uuid4() -> UUID:
    return UUID(int=random().getrandbits(128), version=4)


async def sleep(duration: Duration) -> None:
    """`asyncio.sleep` that also takes a timedelta. SWF's timers count whole seconds, so it is rounded up."""
    await asyncio.sleep(seconds(duration))


async def wait_until(condition: Callable[[], object], timeout: Duration | None = None) -> bool:
    """False if the time ran out first."""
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


def patched(name: str) -> bool:
    """True for a run that first gets here with this code, and False for one that passed with the code before."""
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
    """Runs a Lambda task, once, under the workflow's `lambda_role`."""
    return calls.run_lambda(name, {} if event is None else event, returns, timeout, calling_line())


class _NotInReplay(logging.Filter):
    def filter(self, record: logging.LogRecord) -> bool:
        loop = asyncio._get_running_loop()
        if not isinstance(loop, WorkflowLoop):
            return True
        record.workflow_id, record.run_id = loop.owner.workflow_id, loop.owner.run_id
        return not (loop.owner.is_replaying or loop.owner.discarded)


logger = logging.getLogger("swflet.workflow")
logger.addFilter(_NotInReplay())
