"""The workflow behind each cron schedule. It starts its target as a child, and continues as new from time to time."""

import asyncio
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

from swflet.flow.attempts.context import current_activity
from swflet.flow.authoring import calls
from swflet.flow.authoring.calls import Child
from swflet.flow.authoring.definitions import activity, workflow
from swflet.flow.authoring.messages import Query, Signal
from swflet.flow.authoring.primitives import info, logger, now, wait_until
from swflet.flow.authoring.specs import WorkflowSpec
from swflet.flow.builtin import cron_times
from swflet.flow.failures import ActivityFailed, Failure, WorkflowFailed
from swflet.flow.options import Retry, WorkflowOptions
from swflet.flow.runtime.run_state import current
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError

Overlap = Literal["skip", "buffer", "allow", "cancel", "terminate"]

_MAX_EVENTS, _MAX_RUN_TIME = 2_000, timedelta(days=30)  # then it continues as new
_REGISTRATION_SECONDS = 60  # for which a firing waits for its target's worker to start
_TIME_IN_ID = "%Y%m%dT%H%M%SZ"


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a schedule starts, and when."""

    cron: str
    timezone: str
    overlap: Overlap
    catch_up: float
    target: WorkflowOptions
    input: str | None


@dataclass(kw_only=True)
class ScheduleStatus:
    """What a schedule has done so far, and will do next.

    Attributes:
        next_time: The next firing, or None while it is paused.
        paused: Whether it is paused.
        started: How many runs it has started.
        skipped: How many firings the overlap policy has skipped.
        triggered: How often it was fired by hand.
        waiting: The ids of runs that wait for the one before to end.
        last_id: The id of the latest run that it started.
        last_failure: About the latest run that failed or could not be started.
    """

    next_time: datetime | None = None
    paused: bool = False
    started: int = 0
    skipped: int = 0
    triggered: int = 0
    waiting: list[str] = field(default_factory=list)
    last_id: str | None = None
    last_failure: str | None = None


# One signal for all three orders, since only signals of one name keep their order.
ORDER = Signal("swflet.schedule", str)
STATUS = Query("swflet.schedule", ScheduleStatus)


@activity(name="swflet.cron", local=True, retry=Retry(attempts=None))
async def _look_up(cron: str, timezone: str, moment: datetime) -> tuple[datetime | None, datetime]:
    """Returns the firings before and after a moment. It is an activity, since workers' zone databases differ."""
    return cron_times.last_by(cron, timezone, moment), cron_times.first_after(cron, timezone, moment)


@activity(name="swflet.terminate", local=True)
async def _terminate(workflow_id: str, reason: str) -> None:
    """Terminates a run that the schedule started. It is an activity, since no decision can do that."""
    client = current_activity()._client
    try:
        await client.call("TerminateWorkflowExecution", domain=client.domain, workflowId=workflow_id, reason=reason)
    except SwfError as error:
        if error.code != UNKNOWN_RESOURCE:  # or else it has just closed
            raise Failure(str(error), reason=error.code, retryable=error.is_transient) from None


@workflow(name="swflet.schedule", child_policy="ABANDON")
async def scheduler(plan: Plan, status: ScheduleStatus) -> None:
    """Runs one schedule."""
    await _Scheduler(plan, status).run()


class _Scheduler:
    def __init__(self, plan: Plan, status: ScheduleStatus) -> None:
        self._plan, self._status = plan, status
        self._orders: list[str] = []
        self._running: Child[None] | None = None
        self._overtaken: Child[None] | None = None  # the run that the policy `terminate` has yet to end
        self._watcher: asyncio.Task[None] | None = None
        self._renew_at = now() + _MAX_RUN_TIME

    async def run(self) -> None:
        status = self._status
        ORDER.on(self._orders.append)
        STATUS.answer(lambda: replace(status, next_time=None) if status.paused else status)
        while True:
            while self._orders:
                self._apply_order(self._orders.pop(0))
            if status.next_time is None or status.next_time <= now():
                await self._tick(status.next_time)
            elif self._should_continue_as_new and not self._running:  # the next run would not hear of this one's child
                scheduler.continue_as_new(self._plan, status)
            elif self._overtaken:
                await self._end_overtaken(self._overtaken)
            elif status.waiting and not self._running:
                await self._start(status.waiting.pop(0), status.next_time)
            else:
                await self._wait_for_work(status.next_time)

    @property
    def _should_continue_as_new(self) -> bool:
        return info().history_length >= _MAX_EVENTS or now() >= self._renew_at

    def _apply_order(self, order: str) -> None:
        status = self._status
        if order == "pause":
            status.paused = True
        elif order == "resume" and status.paused:
            status.paused, status.next_time = False, None  # what fell into the pause is not made up for
        elif order == "trigger":
            status.triggered += 1
            self._fire(f"{now():{_TIME_IN_ID}}-{status.triggered}")

    async def _tick(self, expected: datetime | None) -> None:
        """Fires if a firing is due, and finds the next. Of those that an outage has missed, only the latest counts."""
        plan, moment = self._plan, now()
        latest, self._status.next_time = await _look_up(plan.cron, plan.timezone, moment)
        if expected and not self._status.paused:
            due = max(expected, latest or expected)
            if (moment - due).total_seconds() <= plan.catch_up:
                self._fire(f"{due:{_TIME_IN_ID}}")
            else:
                logger.warning("The firing at %s is past its catch_up time, and is dropped.", due)

    def _fire(self, suffix: str) -> None:
        """Queues a run, as the overlap policy allows."""
        status, overlap = self._status, self._plan.overlap
        ahead = len(status.waiting) + bool(self._running)
        if (overlap == "skip" and ahead) or (overlap == "buffer" and ahead > 1):
            status.skipped += 1
            return
        if overlap in ("cancel", "terminate"):
            status.skipped += len(status.waiting)
            status.waiting.clear()
        if overlap == "cancel" and self._running:
            self._running.cancel()
        if overlap == "terminate" and current().format > 1:
            self._overtaken = self._running
        status.waiting.append(f"{info().workflow_id}-{suffix}")

    async def _end_overtaken(self, child: Child[None]) -> None:
        self._overtaken = None
        try:
            if child is self._running:
                await _terminate(child.id, f"The schedule {info().workflow_id} has fired again")
        except ActivityFailed as failure:  # as when the worker's policy does not allow it
            self._note_failure(child.id, failure)
            child.cancel()

    async def _start(self, workflow_id: str, next_time: datetime) -> None:
        plan, status = self._plan, self._status
        options: WorkflowOptions = {**plan.target, "id": workflow_id}
        try:
            patience = min((next_time - now()).total_seconds(), _REGISTRATION_SECONDS)
            child = await calls.start_child(WorkflowSpec.named(options), plan.input, "a schedule", patience=patience)
        except WorkflowFailed as failure:
            return self._note_failure(workflow_id, failure)
        status.started, status.last_id = status.started + 1, workflow_id
        self._running = None if plan.overlap == "allow" else child
        self._watcher = asyncio.create_task(self._watch(child))
        return None

    async def _watch(self, child: Child[None]) -> None:
        try:
            await child.result()
        except WorkflowFailed as failure:
            self._note_failure(child.id, failure)
        self._running = None

    def _note_failure(self, workflow_id: str, failure: Failure) -> None:
        self._status.last_failure = f"{workflow_id}: {failure}"[:1_000]
        logger.warning("The scheduled run %s", self._status.last_failure)

    async def _wait_for_work(self, next_time: datetime) -> None:
        def has_work() -> bool:
            return bool(self._orders or (not self._running and (self._status.waiting or self._should_continue_as_new)))

        if info().history_length < 2 * _MAX_EVENTS:
            wake_at = next_time if self._running else min(next_time, self._renew_at)
            await wait_until(has_work, wake_at - now())
            return
        # Firings behind one endless run would use up this run's events, so they are no longer woken for.
        await wait_until(has_work)
        if self._plan.overlap == "skip":
            self._status.next_time = None
