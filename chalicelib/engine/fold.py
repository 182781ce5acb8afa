"""How each event and note moves a run's state."""

from typing import Any

from msgspec.structs import replace

from chalicelib.engine.notes import Action, Leased, Note, Reclaimed
from chalicelib.engine.run import SECOND, Child, Pause, Run, Task, TaskKind, Timer
from chalicelib.protocol import shapes
from chalicelib.protocol.formats import LAMBDA_SECONDS
from chalicelib.protocol.shapes import CloseStatus, EventHandlers, EventType

MAX_WITHDRAWN = 2_000

CLOSE_STATUSES: dict[EventType, CloseStatus] = {
    "WorkflowExecutionCompleted": "COMPLETED",
    "WorkflowExecutionFailed": "FAILED",
    "WorkflowExecutionCanceled": "CANCELED",
    "WorkflowExecutionTerminated": "TERMINATED",
    "WorkflowExecutionContinuedAsNew": "CONTINUED_AS_NEW",
    "WorkflowExecutionTimedOut": "TIMED_OUT",
}

_TaskScheduled = shapes.DecisionTaskScheduledEventAttributes | shapes.ActivityTaskScheduledEventAttributes
_ActivityClosed = (
    shapes.ActivityTaskCompletedEventAttributes
    | shapes.ActivityTaskFailedEventAttributes
    | shapes.ActivityTaskTimedOutEventAttributes
    | shapes.ActivityTaskCanceledEventAttributes
)
_LambdaClosed = (
    shapes.LambdaFunctionCompletedEventAttributes
    | shapes.LambdaFunctionFailedEventAttributes
    | shapes.LambdaFunctionTimedOutEventAttributes
    | shapes.StartLambdaFunctionFailedEventAttributes
)
_MessageInitiated = (
    shapes.SignalExternalWorkflowExecutionInitiatedEventAttributes
    | shapes.RequestCancelExternalWorkflowExecutionInitiatedEventAttributes
    | shapes.StartChildWorkflowExecutionInitiatedEventAttributes
)
_ChildEnded = (
    shapes.StartChildWorkflowExecutionFailedEventAttributes
    | shapes.ChildWorkflowExecutionCompletedEventAttributes
    | shapes.ChildWorkflowExecutionFailedEventAttributes
    | shapes.ChildWorkflowExecutionTimedOutEventAttributes
    | shapes.ChildWorkflowExecutionCanceledEventAttributes
    | shapes.ChildWorkflowExecutionTerminatedEventAttributes
)
_MessageAnswered = (
    shapes.SignalExternalWorkflowExecutionFailedEventAttributes
    | shapes.ExternalWorkflowExecutionSignaledEventAttributes
    | shapes.RequestCancelExternalWorkflowExecutionFailedEventAttributes
    | shapes.ExternalWorkflowExecutionCancelRequestedEventAttributes
    | shapes.ChildWorkflowExecutionStartedEventAttributes
    | _ChildEnded
)


def begin_change(run: Run, at: int) -> None:
    """Notes that the run's next events belong to a new change, made at this time."""
    run.changed, run.updated_at = run.last_event_id + 1, at
    run.revision += 1


def fold(run: Run, event_type: EventType, attributes: Any) -> None:
    """Applies the run's next event to it, in place."""
    run.last_event_id, run.revision = run.last_event_id + 1, 0
    if status := CLOSE_STATUSES.get(event_type):
        # Recorded: open tasks stay counted after the close, while cancelRequested goes back to false.
        run.close_status, run.cancel_requested, run.listing_changed = status, False, run.changed
    if handler := _HANDLERS.get(event_type):
        handler(run, attributes)


def fold_note(run: Run, note: Note) -> None:
    """Applies a note to the run, in place."""
    match note:
        case Action("PAUSE", caller, reason):
            run.pause = Pause(run.updated_at, caller, reason)
            for task in run.tasks():
                if not task.started_id and task.kind is not TaskKind.LAMBDA:
                    _withdraw(run, task)
        case Action("UNPAUSE"):
            _unpause(run)
        case Leased(scheduled_id, seconds):
            run.activities[scheduled_id] = replace(run.activities[scheduled_id], lease=seconds)
        case Reclaimed(scheduled_id):
            tasks = run.activities if scheduled_id in run.activities else run.lambdas
            task = tasks[scheduled_id]
            tasks[scheduled_id] = replace(_started(run, task), started_id=task.earlier_started_id)


def _unpause(run: Run) -> None:
    """Has the waiting tasks offered again.

    Each gets a new place on its list, or a poller that saw the pause could drop the new entry for the old one.
    """
    assert run.pause
    paused_at, run.pause = run.pause.at, None

    def resumed(task: Task) -> Task:
        waited = max(run.updated_at - max(paused_at, task.scheduled_at), 1)
        return task if task.started_id else replace(task, paused_for=task.paused_for + waited, changed=run.changed)

    run.replace_tasks(resumed)


def _seconds(duration: str) -> int | None:
    return None if duration == "NONE" else int(duration)


def _scheduled(run: Run, kind: TaskKind, event: _TaskScheduled) -> Task:
    return Task(
        kind,
        run.last_event_id,
        run.updated_at,
        run.changed,
        task_list=event["taskList"]["name"],
        priority=int(event.get("taskPriority", 0)),
        schedule_to_start=_seconds(event["scheduleToStartTimeout"]),
        start_to_close=_seconds(event["startToCloseTimeout"]),
    )


def _started(run: Run, task: Task) -> Task:
    return replace(task, started_id=run.last_event_id, started_at=run.updated_at, changed=run.changed)


def _withdraw(run: Run, task: Task) -> None:
    """Notes that a task ended unclaimed, so that the scheduler takes it off its list."""
    run.withdrawn = (*run.withdrawn[1 - MAX_WITHDRAWN :], replace(task, changed=run.changed))


def _run_started(run: Run, event: shapes.WorkflowExecutionStartedEventAttributes) -> None:
    run.settings = event.copy()
    run.settings.pop("input", None)
    run.started_at, run.listing_changed = run.updated_at, run.changed
    run.decision_list = event["taskList"]["name"]


def _cancel_requested(run: Run, event: shapes.WorkflowExecutionCancelRequestedEventAttributes) -> None:
    run.cancel_requested, run.listing_changed = True, run.changed


def _run_stopped(
    run: Run, event: shapes.WorkflowExecutionTerminatedEventAttributes | shapes.WorkflowExecutionTimedOutEventAttributes
) -> None:
    run.policy_for_children = event["childPolicy"]


def _decision_scheduled(run: Run, event: shapes.DecisionTaskScheduledEventAttributes) -> None:
    run.waiting_decision = _scheduled(run, TaskKind.DECISION, event)


def _decision_started(run: Run, event: shapes.DecisionTaskStartedEventAttributes) -> None:
    assert run.waiting_decision
    run.started_decision, run.waiting_decision = _started(run, run.waiting_decision), None


def _end_started_decision(run: Run) -> None:
    run.started_decision = None
    if run.waiting_decision:  # it can be claimed from now on
        run.waiting_decision = replace(run.waiting_decision, changed=run.changed)


def _decision_completed(run: Run, event: shapes.DecisionTaskCompletedEventAttributes) -> None:
    _end_started_decision(run)
    run.previous_started_id = event["startedEventId"]
    run.latest_context = event.get("executionContext", run.latest_context)
    if (task_list := event.get("taskList")) is None:
        return
    if timeout := event.get("taskListScheduleToStartTimeout"):
        run.temporary_list = (task_list["name"], timeout)
    else:
        run.decision_list, run.temporary_list = task_list["name"], None


def _decision_timed_out(run: Run, event: shapes.DecisionTaskTimedOutEventAttributes) -> None:
    run.temporary_list = None
    if event["startedEventId"]:
        _end_started_decision(run)
    else:
        assert run.waiting_decision
        _withdraw(run, run.waiting_decision)
        run.waiting_decision = None


def _activity_scheduled(run: Run, event: shapes.ActivityTaskScheduledEventAttributes) -> None:
    run.activities[run.last_event_id] = replace(
        _scheduled(run, TaskKind.ACTIVITY, event),
        name=event["activityId"],
        schedule_to_close=_seconds(event.get("scheduleToCloseTimeout", "NONE")),
        heartbeat=_seconds(event.get("heartbeatTimeout", "NONE")),
    )
    run.activity_ids[event["activityId"]] = run.last_event_id
    run.latest_activity_at = run.updated_at


def _activity_started(run: Run, event: shapes.ActivityTaskStartedEventAttributes) -> None:
    run.activities[event["scheduledEventId"]] = _started(run, run.activities[event["scheduledEventId"]])
    run.latest_activity_at = run.updated_at


def _activity_cancel_requested(run: Run, event: shapes.ActivityTaskCancelRequestedEventAttributes) -> None:
    scheduled_id = run.activity_ids[event["activityId"]]
    run.activities[scheduled_id] = replace(run.activities[scheduled_id], cancel_requested_id=run.last_event_id)


def _activity_closed(run: Run, event: _ActivityClosed) -> None:
    task = run.activities.pop(event["scheduledEventId"])
    del run.activity_ids[task.name]
    run.latest_activity_at = run.updated_at
    if not task.started_id:
        _withdraw(run, task)


def _lambda_scheduled(run: Run, event: shapes.LambdaFunctionScheduledEventAttributes) -> None:
    timeout = _seconds(event.get("startToCloseTimeout", "NONE")) or LAMBDA_SECONDS
    run.lambdas[run.last_event_id] = Task(
        TaskKind.LAMBDA, run.last_event_id, run.updated_at, run.changed, event["id"], start_to_close=timeout
    )
    run.lambda_ids[event["id"]] = run.last_event_id


def _lambda_started(run: Run, event: shapes.LambdaFunctionStartedEventAttributes) -> None:
    run.lambdas[event["scheduledEventId"]] = _started(run, run.lambdas[event["scheduledEventId"]])


def _lambda_closed(run: Run, event: _LambdaClosed) -> None:
    del run.lambda_ids[run.lambdas.pop(event["scheduledEventId"]).name]


def _timer_started(run: Run, event: shapes.TimerStartedEventAttributes) -> None:
    due = run.updated_at + int(event["startToFireTimeout"]) * SECOND
    run.timers[event["timerId"]] = Timer(run.last_event_id, due, run.changed)


def _timer_closed(run: Run, event: shapes.TimerFiredEventAttributes | shapes.TimerCanceledEventAttributes) -> None:
    del run.timers[event["timerId"]]


def _message_initiated(run: Run, event: _MessageInitiated) -> None:
    run.outbox[run.last_event_id] = event["workflowId"]


def _message_answered(run: Run, event: _MessageAnswered) -> None:
    # A decision that fails within its batch was never initiated, and names event 0.
    run.outbox.pop(event["initiatedEventId"], None)


def _child_initiated(run: Run, event: shapes.StartChildWorkflowExecutionInitiatedEventAttributes) -> None:
    _message_initiated(run, event)
    run.children[run.last_event_id] = Child(event["workflowId"], event["workflowType"])


def _child_started(run: Run, event: shapes.ChildWorkflowExecutionStartedEventAttributes) -> None:
    _message_answered(run, event)
    initiated_id = event["initiatedEventId"]
    run.children[initiated_id] = replace(run.children[initiated_id], started_id=run.last_event_id)


def _child_ended(run: Run, event: _ChildEnded) -> None:
    _message_answered(run, event)
    run.children.pop(event["initiatedEventId"], None)


# Events that change nothing in a run's state, such as markers, need no handler.
_HANDLERS: EventHandlers[Run] = {
    "WorkflowExecutionStarted": _run_started,
    "WorkflowExecutionCancelRequested": _cancel_requested,
    "WorkflowExecutionTerminated": _run_stopped,
    "WorkflowExecutionTimedOut": _run_stopped,
    "DecisionTaskScheduled": _decision_scheduled,
    "DecisionTaskStarted": _decision_started,
    "DecisionTaskCompleted": _decision_completed,
    "DecisionTaskTimedOut": _decision_timed_out,
    "ActivityTaskScheduled": _activity_scheduled,
    "ActivityTaskStarted": _activity_started,
    "ActivityTaskCancelRequested": _activity_cancel_requested,
    "ActivityTaskCompleted": _activity_closed,
    "ActivityTaskFailed": _activity_closed,
    "ActivityTaskTimedOut": _activity_closed,
    "ActivityTaskCanceled": _activity_closed,
    "LambdaFunctionScheduled": _lambda_scheduled,
    "LambdaFunctionStarted": _lambda_started,
    "LambdaFunctionCompleted": _lambda_closed,
    "LambdaFunctionFailed": _lambda_closed,
    "LambdaFunctionTimedOut": _lambda_closed,
    "StartLambdaFunctionFailed": _lambda_closed,
    "TimerStarted": _timer_started,
    "TimerFired": _timer_closed,
    "TimerCanceled": _timer_closed,
    "SignalExternalWorkflowExecutionInitiated": _message_initiated,
    "SignalExternalWorkflowExecutionFailed": _message_answered,
    "ExternalWorkflowExecutionSignaled": _message_answered,
    "RequestCancelExternalWorkflowExecutionInitiated": _message_initiated,
    "RequestCancelExternalWorkflowExecutionFailed": _message_answered,
    "ExternalWorkflowExecutionCancelRequested": _message_answered,
    "StartChildWorkflowExecutionInitiated": _child_initiated,
    "StartChildWorkflowExecutionFailed": _child_ended,
    "ChildWorkflowExecutionStarted": _child_started,
    "ChildWorkflowExecutionCompleted": _child_ended,
    "ChildWorkflowExecutionFailed": _child_ended,
    "ChildWorkflowExecutionTimedOut": _child_ended,
    "ChildWorkflowExecutionCanceled": _child_ended,
    "ChildWorkflowExecutionTerminated": _child_ended,
}
