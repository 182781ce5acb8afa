"""Runs Lambda tasks. The claim in the log comes before the call, so a function is invoked at most once."""

from collections.abc import Callable

from chalicelib.engine import tasks
from chalicelib.engine.change import Change
from chalicelib.engine.run import Run, Task, TaskKind
from chalicelib.platform import Clock, Invocation, Invoke, LambdaJob, Platform, RoleRefused
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import LambdaFunctionScheduledEventAttributes
from chalicelib.store import Store

NO_ROLE = "No IAM role is attached to the current workflow execution."
_PAUSES_SECONDS = (0.1, 0.5, 1, 2, 4, 8, 15, 30)
_MAX_DATA, _MAX_REASON, _MAX_MESSAGE_LENGTH = 32_768, 256, 1_728


class Runner:
    """Handles the runner's `LambdaJob`s."""

    def __init__(self, store: Store, platform: Platform) -> None:
        self._store, self._platform = store, platform

    def run(self, job: LambdaJob) -> None:
        """Claims the task, invokes its function and records the outcome. A repeated job does nothing."""
        run = self._store.log.run(job.log_key, job.run_id)
        task = tasks.claimable(run, TaskKind.LAMBDA, job.scheduled_id) if run and run.is_open else None
        if run is None or task is None:
            return
        try:
            if "lambdaRole" not in run.settings:
                raise RoleRefused(NO_ROLE)
            with self._platform.functions.acting_as(run.settings["lambdaRole"]) as invoke:
                self._claim_and_invoke(job, run, task, invoke)
        except RoleRefused as refusal:
            message = str(refusal)[:_MAX_MESSAGE_LENGTH]
            self._store.log.change(
                job.log_key, lambda change: tasks.refuse_lambda(change, job.run_id, job.scheduled_id, message)
            )

    def _claim_and_invoke(self, job: LambdaJob, run: Run, task: Task, invoke: Invoke) -> None:
        def claim(change: Change) -> int | None:
            return tasks.claim(change, job.run_id, TaskKind.LAMBDA, job.scheduled_id, {})

        scheduled: LambdaFunctionScheduledEventAttributes = self._store.history.attributes(run, job.scheduled_id)
        if not self._store.log.change(job.log_key, claim):
            return
        assert task.start_to_close
        invocation = invoke(scheduled["name"], scheduled.get("input") or "{}", task.start_to_close)
        if invocation:  # otherwise the task's own timeout reports it
            self._record(job, *_outcome(invocation))

    def _record(self, job: LambdaJob, event_type: tasks.LambdaOutcome, outcome: Json) -> None:
        def close(change: Change) -> None:
            tasks.close_lambda(change, job.run_id, job.scheduled_id, event_type, outcome)

        retry_through_outage(self._platform.clock, lambda: self._store.log.change(job.log_key, close))


def retry_through_outage(clock: Clock, record: Callable[[], None]) -> None:
    """Calls `record` until it succeeds, for about a minute.

    A function that has run will not run again, so its outcome is worth waiting out an outage for.
    """
    for pause in _PAUSES_SECONDS:
        try:
            return record()
        except Exception:
            clock.sleep(pause)
    return record()


def failure(reason: str, details: str) -> Json:
    """Returns a failure's members, cut to SWF's limits."""
    return {"reason": reason[:_MAX_REASON], "details": details[:_MAX_DATA]}


def _outcome(invocation: Invocation) -> tuple[tasks.LambdaOutcome, Json]:
    payload, error = invocation
    if error is None and len(payload) > _MAX_DATA:
        error, payload = "ResultTooLarge", f"The result has {len(payload)} characters; the limit is {_MAX_DATA}."
    if error is None:
        return "LambdaFunctionCompleted", {"result": payload}
    return "LambdaFunctionFailed", failure(error, payload)
