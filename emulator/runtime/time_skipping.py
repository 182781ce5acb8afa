"""Time skipping: moves the clock to the next deadline, but only while no work is in progress.

The check and the move happen in one turn of the event loop, so no poll or answer can come between them.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Annotated

import msgspec

from chalicelib.engine import deadlines
from chalicelib.engine.run import DAY, SECOND, Run, Task, TaskKind, ordinal_of
from chalicelib.protocol import Json
from chalicelib.store import Store
from chalicelib.store.pauses import sticky_stem
from chalicelib.store.task_lists import task_list_key
from emulator.runtime.clock import END_OF_TIME, AdvancingClock
from emulator.runtime.long_polls import LongPolls

_MAX_RUN_DURATION = 365 * DAY


class AwaitedRun(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """The run whose result the caller is waiting for. Without a `run_id`, it is any run of that workflow id."""

    workflow_id: str
    run_id: str | None = None

    def is_continued_by(self, run: Run) -> bool:
        """Returns whether `run` is this run, or one that followed it by continue-as-new."""
        in_chain = self.run_id is None or ordinal_of(run.first_run_id) <= ordinal_of(self.run_id)
        return run.workflow_id == self.workflow_id and in_chain


class SkipRequest(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    """The body of POST /_swflet/skip."""

    until: Annotated[float, msgspec.Meta(ge=0, le=10**10)] | None = None  # epoch seconds; a past time moves nothing
    while_open: AwaitedRun | None = None
    unattended: set[tuple[str, str]] = set()  # run and activity ids of started tasks that nobody is working on
    patience: Annotated[float, msgspec.Meta(ge=0)] = 2  # seconds without a poll until a list counts as unserved
    wait: Annotated[float, msgspec.Meta(ge=0, le=60)] = 0  # seconds to wait for the work in progress to end


class Skipper:
    """Keeps track of the open runs, to tell whether work is in progress and when the next deadline is."""

    def __init__(
        self,
        store: Store,
        clock: AdvancingClock,
        polls: LongPolls,
        *,
        advance: Callable[[int], None],
        has_jobs: Callable[[], bool],
        next_retry: Callable[[], int | None],
    ) -> None:
        self._store, self._clock, self._polls = store, clock, polls
        self._advance, self._has_jobs, self._next_retry = advance, has_jobs, next_retry
        self._open: dict[str, Run] = {}  # by log key
        # The logs that must be read again before `_open` is up to date. Every open run has a wake-up.
        self._stale = {wakeup.log_key for wakeup in store.wakeups.due_by(END_OF_TIME)}
        self._changed = asyncio.Event()

    def note_change(self, log_key: str | None = None) -> None:
        """Wakes any waiting skip, because this log has changed or, without a `log_key`, a job has ended."""
        if log_key:
            self._stale.add(log_key)
        self._changed.set()

    async def skip(self, request: SkipRequest) -> Json:
        """Moves the clock once if no work is in progress. Returns the state, the time and the runs before the move."""
        with suppress(TimeoutError):
            async with asyncio.timeout(request.wait):
                while self._state(request) == "busy":
                    self._changed.clear()
                    await self._changed.wait()
        state = self._state(request)
        runs = [_summary(run) for run in self._open.values()]
        deadline = self._next_stop(None, request) if state == "idle" else None
        if state == "idle" and (target := self._next_stop(request.until, request)) is not None:
            self._advance(max(target - self._clock.now(), 0))
            state = "skipped"
        return {"state": state, "now": self._clock.now() / SECOND, "next": deadline and deadline / SECOND, "runs": runs}

    def _state(self, request: SkipRequest) -> str:
        """Returns "closed" if the awaited run has closed, "busy" if work is in progress, and otherwise "idle"."""
        self._advance(0)
        while self._stale:
            run = self._store.log.latest(key := self._stale.pop())
            if run and run.is_open:
                self._open[key] = run
            else:
                self._open.pop(key, None)
        if request.while_open and not self._awaited_run(request):
            return "closed"
        if self._has_jobs() or any(
            task.started_id
            and (task.kind is not TaskKind.ACTIVITY or (run.run_id, task.name) not in request.unattended)
            for run, task in self._tasks()
        ):
            return "busy"
        # The time without a poll counts only from now, since a worker whose slots were full had no reason to poll.
        lists = {
            task_list_key(run.domain, task.kind, task.task_list)
            for run, task in self._tasks()
            if not task.started_id and not self._is_paused(run, task)
        }
        unpolled = [self._polls.seconds_unpolled(task_list) for task_list in lists]
        return "busy" if unpolled and min(unpolled) < request.patience else "idle"

    def _is_paused(self, run: Run, task: Task) -> bool:
        name = sticky_stem(task.task_list) or task.task_list
        return bool(run.pause or self._store.pauses.current(run.domain, task.kind, name))

    def _tasks(self) -> Iterator[tuple[Run, Task]]:
        return ((run, task) for run in self._open.values() for task in run.tasks())

    def _awaited_run(self, request: SkipRequest) -> Run | None:
        """Returns the open run that the request is waiting for, if there is one."""
        awaited = request.while_open
        return next((run for run in self._open.values() if awaited and awaited.is_continued_by(run)), None)

    def _next_stop(self, until_seconds: float | None, request: SkipRequest) -> int | None:
        """Returns the time to move to, which is the next deadline or `until_seconds`, or None to stay.

        SWF's limit of a year on a run is not a deadline that anyone chose, so it counts only on the way to
        `until_seconds`.
        """
        until = None if until_seconds is None else round(until_seconds * SECOND)
        if until is not None and until <= self._clock.now():
            return None
        dues = [until, self._next_retry()]
        for run in self._open.values():
            due = deadlines.earliest(run, self._store.side_state(run, self._clock.now()))
            if until is not None or due != run.started_at + _MAX_RUN_DURATION:
                dues.append(due)
        target, awaited = min(filter(None, dues), default=None), self._awaited_run(request)
        if until is None and target and awaited and target >= awaited.started_at + _MAX_RUN_DURATION:
            return None
        return target


def _summary(run: Run) -> Json:
    """Returns the run's timers and tasks, as the answer to a skip shows them."""
    tasks = [
        {"kind": task.kind, "id": task.name, "taskList": task.task_list, "started": bool(task.started_id)}
        | {"event": task.scheduled_id}
        for task in run.tasks()
    ]
    return run.execution | {"domain": run.domain.name, "timers": list(run.timers), "tasks": tasks}
