"""Claiming and answering tasks."""

from typing import Literal, TypedDict

from chalicelib.engine.change import Change, pick
from chalicelib.engine.notes import Leased, Reclaimed
from chalicelib.engine.run import Run, Task, TaskKind
from chalicelib.protocol import Json
from chalicelib.protocol.faults import UnknownResourceFault

ActivityOutcome = Literal["ActivityTaskCompleted", "ActivityTaskFailed", "ActivityTaskCanceled"]
LambdaOutcome = Literal["LambdaFunctionCompleted", "LambdaFunctionFailed"]

_STARTED_EVENTS: dict[TaskKind, Literal["DecisionTaskStarted", "ActivityTaskStarted", "LambdaFunctionStarted"]] = {
    TaskKind.DECISION: "DecisionTaskStarted",
    TaskKind.ACTIVITY: "ActivityTaskStarted",
    TaskKind.LAMBDA: "LambdaFunctionStarted",
}


class TaskIds(TypedDict):
    scheduledEventId: int
    startedEventId: int


def task_ids(task: Task) -> TaskIds:
    return {"scheduledEventId": task.scheduled_id, "startedEventId": task.started_id or task.earlier_started_id}


def claimable(run: Run, kind: TaskKind, scheduled_id: int) -> Task | None:
    """Returns the task if it is waiting and may be started now."""
    if kind is TaskKind.DECISION:
        task = run.waiting_decision
    else:
        task = (run.activities if kind is TaskKind.ACTIVITY else run.lambdas).get(scheduled_id)
    return task if task and task.scheduled_id == scheduled_id and run.is_claimable(task) else None


def claim(change: Change, run_id: str, kind: TaskKind, scheduled_id: int, request: Json) -> int | None:
    """Starts the task and returns its started event's id, or None if it is not there to be had."""
    run = change.open_run(run_id)
    if not run or not (task := claimable(run, kind, scheduled_id)):
        return None
    if started_id := task.earlier_started_id:  # a history starts each task only once
        change.note(Reclaimed(scheduled_id))
    else:
        started_id = change.record(_STARTED_EVENTS[kind], **pick(request, "identity"), scheduledEventId=scheduled_id)
    if not run.is_open:
        return None
    if kind is TaskKind.ACTIVITY and "leaseSeconds" in request:
        change.note(Leased(scheduled_id, request["leaseSeconds"]))
    return started_id


def started_activity(run: Run, scheduled_id: int) -> Task:
    """Returns the running activity, or raises UnknownResourceFault."""
    task = run.activities.get(scheduled_id)
    if not task or not task.started_id:
        raise UnknownResourceFault.activity(scheduled_id)
    return task


def close_activity(change: Change, task: Task, event_type: ActivityOutcome, request: Json) -> None:
    """Records an activity's outcome, with the result, reason or details in the request."""
    told = pick(request, "result", "reason", "details")
    if event_type == "ActivityTaskCanceled" and task.cancel_requested_id:
        change.record(event_type, **told, latestCancelRequestedEventId=task.cancel_requested_id, **task_ids(task))
    else:
        change.record(event_type, **told, **task_ids(task))


def refuse_lambda(change: Change, run_id: str, scheduled_id: int, message: str) -> None:
    """Records that a Lambda task's role could not be assumed, if the task is still waiting."""
    run = change.open_run(run_id)
    if run and claimable(run, TaskKind.LAMBDA, scheduled_id):
        change.record(
            "StartLambdaFunctionFailed",
            scheduledEventId=scheduled_id,
            cause="ASSUME_ROLE_FAILED",
            message=message,
        )


def close_lambda(change: Change, run_id: str, scheduled_id: int, event_type: LambdaOutcome, outcome: Json) -> None:
    """Records a Lambda task's outcome, if the task is still open."""
    run = change.open_run(run_id)
    if run and (task := run.lambdas.get(scheduled_id)):
        change.record(event_type, **pick(outcome, "result", "reason", "details"), **task_ids(task))
