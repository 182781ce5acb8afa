"""Issues one command for a workflow's call, and waits for what comes of it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from swflet.flow.failures import UNKNOWN_ACTIVITY, BadPayload, Failure, NotRun, class_name
from swflet.flow.markers import DELAY_SUFFIX, STUCK_SUFFIX
from swflet.flow.runtime.commands import Command, is_throttled
from swflet.flow.runtime.event_loop import WorkflowTask, running_task
from swflet.flow.runtime.run_state import current
from swflet.swf.events import members_of
from swflet.swf.shapes import Event

T = TypeVar("T")

_SUCCESSES = ("Completed", "Signaled", "Started")
_UNREGISTERED = ("ACTIVITY_TYPE_DOES_NOT_EXIST", "WORKFLOW_TYPE_DOES_NOT_EXIST")
_QUICK_TRIES = 20  # they take about ten minutes. After them the run counts as stuck


class Call:
    """A command, and the events that answer it."""

    def __init__(self, command: Command) -> None:
        self._state = state = current()
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self.last: Event | None = None  # that was taken, even by a wait that was then cancelled
        command.on_event = self._events.put_nowait
        self.command = state.commands.add(command)
        if task := running_task():
            task.step_line = command.line

    async def next_event(self, *, wait_for_cancel: bool = False) -> Event:
        """Waits for the next event. If the wait is cancelled, so is the command."""
        try:
            self.last = await step(self._events.get())
            return self.last
        except asyncio.CancelledError:
            self._state.commands.cancel(self.command, self.command.line)
            while wait_for_cancel and not self.command.is_over and not self._state.discarded:
                self.last = await step(self._events.get())
            raise


async def step(outcome: Awaitable[T]) -> T:
    """Awaits the outcome of a step, and meanwhile marks the task as waiting for one."""
    state, task = current(), running_task()
    assert task
    task.open_steps += 1
    try:
        return await outcome
    except asyncio.CancelledError:
        state.has_setback = True
        raise
    finally:
        task.open_steps -= 1


async def delay(seconds: float, suffix: str = DELAY_SUFFIX) -> None:
    """Waits before another try. Unlike a workflow's own sleep, it may change its length under an open run."""
    current().timers.next_suffix = suffix if seconds > 0 else ""
    await step(asyncio.sleep(seconds))


async def issue(new_command: Callable[[], Command], *, wait_for_cancel: bool = False) -> tuple[Call, Event]:
    """Issues a command, again if SWF throttles it, and returns its first event."""
    for refusals in count():
        call = Call(new_command())
        event = await call.next_event(wait_for_cancel=wait_for_cancel)
        if not is_throttled(event):
            break
        await delay(min(2**refusals, 60))
    return call, event


def result_of(event: Event, failure: type[Failure], subject: str) -> str | None:
    """Returns the result in a step's event, or raises the failure that it tells of."""
    if event.type.endswith(_SUCCESSES):
        result: str | None = members_of(event).get("result")
        return result
    state, error = current(), _failure_in(event, failure, subject)
    state.has_setback = True
    state.note_setback(error, event.id)
    raise error


def _failure_in(event: Event, failure: type[Failure], subject: str) -> Failure:
    attributes = members_of(event)
    if "cause" in attributes:
        return failure(attributes.get("message") or f"SWF refused {subject}", reason=attributes["cause"])
    if event.type.endswith("TimedOut"):
        return failure(f"{subject} timed out", reason=attributes.get("timeoutType", "START_TO_CLOSE"), retryable=True)
    if event.type.endswith("Failed"):
        return failure.from_event(attributes)
    how = "CANCELED" if event.type.endswith("Canceled") else "TERMINATED"
    return failure(f"{subject} was {how.lower()}", reason=how)


def read_result(decode: Callable[[str | None], Any], text: str | None, line: str) -> Any:
    """Returns a step's result. One that cannot be read sticks the run: the step is done, and must not be undone."""
    try:
        return decode(text)
    except BadPayload as error:
        if current().format == 1:
            raise
        current().loop.halt(str(error), line)


@dataclass
class _Unserved:
    """Calls that no worker has taken on. Only one of them tries again, so that they do not fill the history."""

    line: str
    task: WorkflowTask | None  # the one that tries again
    message: str = ""
    tries: int = 0
    is_stuck: bool = False
    over: asyncio.Event = field(default_factory=asyncio.Event)


async def until_served(key: object, line: str, patience: float | None, try_once: Callable[[], Awaitable[T]]) -> T:
    """Repeats a call while its type is not registered, or it meets workers that lack it or cannot read its input.

    That is normal while workers start or are replaced, so it is no failure until `patience` seconds have passed.
    """
    state, own = current(), None
    began = state.loop.now
    try:
        while True:
            try:
                return await try_once()
            except Failure as failure:
                is_late = patience is not None and state.loop.now - began >= patience
                if state.format == 1 or is_late or not _was_not_run(failure):
                    raise
                message, state.has_new_calls = str(failure), True
            if own is None and key in state.unserved:
                await step(state.unserved[key].over.wait())
                continue
            own = state.unserved.setdefault(key, _Unserved(line, running_task()))
            own.message, own.tries = message, own.tries + 1
            own.is_stuck = own.tries >= _QUICK_TRIES
            if own.is_stuck:
                await delay(min(60 * 2 ** min(own.tries - _QUICK_TRIES, 6), 3_600), STUCK_SUFFIX)
            else:
                await delay(min(2 ** (own.tries // 2), 60))
    finally:
        if own and not own.over.is_set():
            state.release_unserved(key)


def _was_not_run(failure: Failure) -> bool:
    if failure.classes:
        return class_name(NotRun) in failure.classes
    return failure.reason in (*_UNREGISTERED, UNKNOWN_ACTIVITY)  # the last is from a worker that names no classes
