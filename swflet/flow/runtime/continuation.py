"""Keeps continue-as-new from losing the work that signals have started.

`continue_as_new(total)` takes its arguments at once, but a handler or a background task may have read a signal and not
yet counted it. Then the decision is thrown away and made again with a *hold*: the task that would continue is not woken
until that work is done, and meanwhile no further signal is read. To the workflow's code this is only a late wake-up.
The hold is a note in the history, so that a replay repeats it.
"""

import asyncio
from collections.abc import Callable

from swflet.flow.runtime.event_loop import WorkflowLoop, WorkflowTask, running_task
from swflet.flow.runtime.lines import waiting_line
from swflet.flow.runtime.timers import Timers

HOLD_NOTE = "hold:"
_SHORT_SLEEP_SECONDS = 3_600  # a background task that sleeps for longer is not waited for
_MAX_TIMERS_WHILE_HELD = 50  # a background task that goes on for longer may never come back for another signal


class MustHold(BaseException):
    """The decision must be made again, with the note `args[0]`."""


class Continuation:
    """Finds the work that continuing now would lose, and holds back the task that wants to."""

    def __init__(
        self,
        loop: WorkflowLoop,
        timers: Timers,
        expects_events: Callable[[], bool],
        on_held: Callable[[WorkflowTask], None],
    ) -> None:
        self.round = 0  # how often the code has been run in this decision
        self.is_holding = False
        self.signal_in_hand = ""  # the key of the signal whose handler is being called
        self._loop, self._timers, self._expects_events = loop, timers, expects_events
        self._on_held = on_held
        self._planned: list[tuple[int, str]] = []  # this decision's holds: from which round, and for whom
        self._tried: set[str] = set()
        self._held: WorkflowTask | None = None
        self._deferred: list[asyncio.Handle] = []
        self._timers_at_start, self._has_given_up = 0, False

    def begin_decision(self, notes: set[str]) -> None:
        """Reads the holds among a decision's notes."""
        self.round, self._has_given_up = 0, False
        self._tried = {note for note in notes if note.startswith(HOLD_NOTE)}
        self._planned = sorted((int(round), whom) for _, round, whom in (note.split(":", 2) for note in self._tried))
        self._loop.defers = self._defers if self._planned or self.is_holding else None

    def check(self, main: WorkflowTask, *, is_replaying: bool) -> None:
        """Lets the running code continue as new, or raises if that would lose work."""
        caller = running_task()
        busy = self._busy_tasks(caller)
        note = f"{HOLD_NOTE}{self.round}:{_name_of(caller) if caller else self.signal_in_hand}"
        if busy and not (is_replaying or self._has_given_up or note in self._tried) and self._can_end(busy):
            self._loop.error = MustHold(note)
            raise self._loop.error
        # What the caller itself has started and left asleep, it means to drop.
        own_errand, sleepers = caller and caller.errand, {timer.task for timer in self._timers.all} - {main}
        busy += [task for task in self._on_errands(caller) if task in sleepers and task.errand is not own_errand]
        if busy and busy[0].errand:
            self._loop.halt(
                f"continue_as_new would lose the signal {busy[0].errand.signal!r}, with which the task at "
                f"{waiting_line(busy[0].get_coro())} has not finished. Wait for that task, or cancel it, first"
            )
        for signal in self._loop.signal_queues.values():
            self._loop.halt(
                f"continue_as_new would lose the signal {signal!r}, which is still in a queue. "
                "Empty the queue into its arguments, or read the signal with receive()"
            )

    def holds_back(self, whom: str, task: WorkflowTask | None = None) -> bool:
        """Begins a hold if one is planned for now, and for this task or signal."""
        if self.is_holding or not self._planned or self._planned[0][0] > self.round or self._planned[0][1] != whom:
            return False
        del self._planned[0]
        self.is_holding, self._held, self._timers_at_start = True, task, self._timers.started
        if task:
            self._on_held(task)
        return True

    def may_release(self) -> bool:
        """Whether the work that a hold waits for is done, or will never be."""
        busy = self._busy_tasks(self._held)
        is_endless = self._timers.started - self._timers_at_start > _MAX_TIMERS_WHILE_HELD
        self._has_given_up = bool(busy) and (not self._can_end(busy) or (is_endless and not busy[0].handles))
        return not busy or self._has_given_up

    def release(self) -> None:
        """Ends the hold, and queues the held task."""
        self._loop.ready.extend(self._deferred)
        self.is_holding, self._held, self._deferred = False, None, []

    def _defers(self, handle: asyncio.Handle) -> bool:
        task = getattr(handle._callback, "__self__", None)  # type: ignore[attr-defined]
        if not isinstance(task, WorkflowTask) or not (task is self._held or self.holds_back(_name_of(task), task)):
            return False
        self._deferred.append(handle)
        return True

    def _on_errands(self, caller: WorkflowTask | None) -> list[WorkflowTask]:
        """Returns the other tasks that took a signal and have not asked for the next, and those they started."""
        live = (task for task in self._loop.tasks if task is not caller and not (task.done() or task.cancelling()))
        return [task for task in live if task.errand and task.errand.signal]

    def _busy_tasks(self, caller: WorkflowTask | None) -> list[WorkflowTask]:
        """Returns the other tasks that are in the middle of what a signal asked for, the handlers first."""
        soon = self._loop.now + _SHORT_SLEEP_SECONDS
        napping = {timer.task for timer in self._timers.all if timer.when <= soon}
        tasks = self._on_errands(caller)
        busy = [task for task in tasks if task.handles or task.open_steps or task in napping or _is_runnable(task)]
        return sorted(busy, key=lambda task: not task.handles)

    def _can_end(self, busy: list[WorkflowTask]) -> bool:
        return self._expects_events() or any(map(_is_runnable, busy))


def _is_runnable(task: WorkflowTask) -> bool:
    awaited = task._fut_waiter  # type: ignore[attr-defined]
    return awaited is None or bool(awaited.done())


def _name_of(task: WorkflowTask) -> str:
    """Returns a name for the task that is the same in a replay."""
    return task.handles or str(getattr(task.get_coro(), "__name__", ""))[:100]
