"""Moves the clock to the next deadline, but only while nobody is at work.

The look and the move happen in one turn of the event loop, so no poll or answer can come between them.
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
from chalicelib.store.task_lists import task_list_key
from emulator.runtime.clock import AdvancingClock
from emulator.runtime.long_polls import LongPolls

_LONGEST_RUN = 365 * DAY
_END_OF_TIME = 10**17 - 1


class Awaited(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    workflow_id: str
    run_id: str | None = None

    def is_continued_by(self, run: Run) -> bool:
        in_chain = self.run_id is None or ordinal_of(run.first_run_id) <= ordinal_of(self.run_id)
        return run.workflow_id == self.workflow_id and in_chain


class Skip(msgspec.Struct, rename="camel", forbid_unknown_fields=True):
    until: Annotated[float, msgspec.Meta(ge=0, le=10**10)] | None = None  # epoch seconds; a past time only looks
    while_open: Awaited | None = None
    unattended: set[tuple[str, str]] = set()  # run and activity ids of started tasks that nobody is working on
    patience: Annotated[float, msgspec.Meta(ge=0)] = 2  # for a poll, before a task list counts as unserved
    wait: Annotated[float, msgspec.Meta(ge=0, le=60)] = 0  # for the work in progress to end


class Skipper:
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
        self._open: dict[str, Run] = {}
        self._stale = {wakeup.log_key for wakeup in store.wakeups.due_by(_END_OF_TIME)}
        self._changed = asyncio.Event()

    def note_change(self, log_key: str | None = None) -> None:
        if log_key:
            self._stale.add(log_key)
        self._changed.set()

    async def skip(self, request: Skip) -> Json:
        """The answer's runs are as they were before the move."""
        with suppress(TimeoutError):
            async with asyncio.timeout(request.wait):
                while self._look(request) == "busy":
                    self._changed.clear()
                    await self._changed.wait()
        state = self._look(request)
        runs = [_summary(run) for run in self._open.values()]
        deadline = self._target(None, request) if state == "idle" else None
        if state == "idle" and (target := self._target(request.until, request)) is not None:
            self._advance(max(target - self._clock.now(), 0))
            state = "skipped"
        return {"state": state, "now": self._clock.now() / SECOND, "next": deadline and deadline / SECOND, "runs": runs}

    def _look(self, request: Skip) -> str:
        self._advance(0)
        while self._stale:
            run = self._store.log.latest(key := self._stale.pop())
            if run and run.is_open:
                self._open[key] = run
            else:
                self._open.pop(key, None)
        if request.while_open and not self._awaited(request):
            return "closed"
        if self._has_jobs() or any(
            task.started_id
            and (task.kind is not TaskKind.ACTIVITY or (run.run_id, task.name) not in request.unattended)
            for run, task in self._tasks()
        ):
            return "busy"
        # Counted only from now: a worker whose slots were full has had no reason to poll.
        lists = {
            task_list_key(run.domain, task.kind, task.task_list) for run, task in self._tasks() if not task.started_id
        }
        silences = [self._polls.silence(task_list) for task_list in lists]
        return "busy" if silences and min(silences) < request.patience else "idle"

    def _tasks(self) -> Iterator[tuple[Run, Task]]:
        return ((run, task) for run in self._open.values() for task in run.tasks())

    def _awaited(self, request: Skip) -> Run | None:
        awaited = request.while_open
        return next((run for run in self._open.values() if awaited and awaited.is_continued_by(run)), None)

    def _target(self, until_seconds: float | None, request: Skip) -> int | None:
        """SWF's limit of a year is no deadline that anyone chose, so it is passed only on the way to `until`."""
        until = None if until_seconds is None else round(until_seconds * SECOND)
        if until is not None and until <= self._clock.now():
            return None
        dues = [until, self._next_retry()]
        for run in self._open.values():
            due = deadlines.earliest(run, self._store.heartbeats.of_started_activities(run))
            if until is not None or due != run.started_at + _LONGEST_RUN:
                dues.append(due)
        target, awaited = min(filter(None, dues), default=None), self._awaited(request)
        if until is None and target and awaited and target >= awaited.started_at + _LONGEST_RUN:
            return None
        return target


def _summary(run: Run) -> Json:
    tasks = [
        {"kind": task.kind, "id": task.name, "taskList": task.task_list, "started": bool(task.started_id)}
        | {"event": task.scheduled_id}
        for task in run.tasks()
    ]
    return run.execution | {"domain": run.domain.name, "timers": list(run.timers), "tasks": tasks}
