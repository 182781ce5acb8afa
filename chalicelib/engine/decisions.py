"""Completing a decision task: one handler for each of the 13 decisions.

A handler records its decision's events, or raises `Refused`, which becomes the decision's `...Failed` event.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple, Protocol

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change, pick
from chalicelib.engine.defaults import first_undefined, with_defaults
from chalicelib.engine.run import REWIND_MARKER, Run
from chalicelib.engine.tasks import close_activity, task_ids
from chalicelib.protocol import Json, shapes
from chalicelib.protocol.faults import UnknownResourceFault, ValidationException
from chalicelib.protocol.shapes import FAILURE_EVENTS, AttributeName, DecisionFailedCause, DecisionType, EventType
from chalicelib.protocol.validation import decision_member

MAX_OPEN = 1_000  # of each: activities, timers, children, Lambda tasks


class RegisteredType(NamedTuple):
    """What a decision needs to know of a workflow or activity type."""

    defaults: Json
    deprecated: bool


class DecisionContext(Protocol):
    """What decisions depend on outside their own run."""

    def permits(self, decision_type: DecisionType, given: Json) -> bool:
        """Whether IAM lets the caller make this decision."""

    def find_type(self, kind: str, reference: Json) -> RegisteredType | None:
        """Returns the "workflow" or "activity" type that `reference` names, if it is registered."""

    def has_room_for_execution(self) -> bool:
        """Whether the domain's quota allows one more open execution."""

    def entropy(self) -> bytes:
        """Returns the random bytes for a new run's id and secret."""


class Refused(Exception):
    """Raised by a handler to record its decision as failed, with this cause."""

    def __init__(self, cause: DecisionFailedCause) -> None:
        self.cause = cause


def complete_decision_task(change: Change, scheduled_id: int, request: Json, context: DecisionContext) -> None:
    """Records the end of the started decision task, and applies its decisions in order."""
    run, decisions = change.run, request.get("decisions", [])
    if not run.started_decision or run.started_decision.scheduled_id != scheduled_id:
        raise UnknownResourceFault.decision_task(scheduled_id)
    if any(DECISIONS[decision["decisionType"]].closes for decision in decisions[:-1]):
        raise ValidationException("Close must be last decision in list")
    echoed = pick(request, "executionContext", "taskList", "taskListScheduleToStartTimeout")
    with change.batch():
        completed_id = change.record("DecisionTaskCompleted", **echoed, **task_ids(run.started_decision))
        for decision in decisions:
            if not run.is_open:  # it reached the event limit
                break
            decision_type = decision["decisionType"]
            given = decision.get(decision_member(decision_type), {}) | {"decisionTaskCompletedEventId": completed_id}
            _decide(change, decision_type, given, context)


def _decide(change: Change, decision_type: DecisionType, given: Json, context: DecisionContext) -> None:
    rule = DECISIONS[decision_type]
    try:
        if not context.permits(decision_type, given):
            raise Refused("OPERATION_NOT_PERMITTED")
        if rule.closes and change.has_unhandled_events:
            raise Refused("UNHANDLED_DECISION")
        rule.handler(change, given, context)
    except Refused as refusal:
        event_type, attributes = failure_event(decision_type, given, refusal.cause)
        change.record(event_type, **attributes)


def failure_event(
    decision_type: DecisionType, given: Mapping[str, object], cause: DecisionFailedCause, initiated_id: int = 0
) -> tuple[EventType, Any]:
    """Returns the type and attributes of a decision's `...Failed` event."""
    known = {**given, "initiatedEventId": initiated_id, "cause": cause}
    members = DECISIONS[decision_type].failure_members
    return FAILURE_EVENTS[decision_type], pick(known, "decisionTaskCompletedEventId", *members, "cause")


def _resolve(kind: str, given: Any, context: DecisionContext) -> Any:
    """Returns a decision's attributes with its type's defaults filled in, or raises `Refused`."""
    registered = context.find_type(kind, given[f"{kind}Type"])
    if registered is None:
        raise Refused("ACTIVITY_TYPE_DOES_NOT_EXIST" if kind == "activity" else "WORKFLOW_TYPE_DOES_NOT_EXIST")
    if registered.deprecated:
        raise Refused("ACTIVITY_TYPE_DEPRECATED" if kind == "activity" else "WORKFLOW_TYPE_DEPRECATED")
    resolved = with_defaults(kind, given, registered.defaults)
    if (undefined := first_undefined(kind, resolved)) and undefined.cause_if_undefined:
        raise Refused(undefined.cause_if_undefined)
    return resolved


def _record(event_type: EventType, change: Change, given: Any, context: DecisionContext) -> None:
    change.record(event_type, **given)


def _record_marker(change: Change, given: shapes.RecordMarkerDecisionAttributes, context: DecisionContext) -> None:
    if given["markerName"].startswith(REWIND_MARKER):
        raise Refused("OPERATION_NOT_PERMITTED")
    change.record("MarkerRecorded", **given)


def _schedule_activity(
    change: Change, given: shapes.ScheduleActivityTaskDecisionAttributes, context: DecisionContext
) -> None:
    resolved = _resolve("activity", given, context)
    if given["activityId"] in change.run.activity_ids:
        raise Refused("ACTIVITY_ID_ALREADY_IN_USE")
    if len(change.run.activities) >= MAX_OPEN:
        raise Refused("OPEN_ACTIVITIES_LIMIT_EXCEEDED")
    change.record("ActivityTaskScheduled", **resolved)


def _request_cancel_activity(
    change: Change, given: shapes.RequestCancelActivityTaskDecisionAttributes, context: DecisionContext
) -> None:
    run = change.run
    if given["activityId"] not in run.activity_ids:
        raise Refused("ACTIVITY_ID_UNKNOWN")
    change.record("ActivityTaskCancelRequested", **given)
    task = run.activities[run.activity_ids[given["activityId"]]]
    if run.is_open and not task.started_id:
        close_activity(change, task, "ActivityTaskCanceled", {})


def _start_timer(change: Change, given: shapes.StartTimerDecisionAttributes, context: DecisionContext) -> None:
    if given["timerId"] in change.run.timers:
        raise Refused("TIMER_ID_ALREADY_IN_USE")
    if len(change.run.timers) >= MAX_OPEN:
        raise Refused("OPEN_TIMERS_LIMIT_EXCEEDED")
    change.record("TimerStarted", **given)


def _cancel_timer(change: Change, given: shapes.CancelTimerDecisionAttributes, context: DecisionContext) -> None:
    timer = change.run.timers.get(given["timerId"])
    if timer is None:
        raise Refused("TIMER_ID_UNKNOWN")
    change.record("TimerCanceled", **given, startedEventId=timer.started_id)


def _start_child(
    change: Change, given: shapes.StartChildWorkflowExecutionDecisionAttributes, context: DecisionContext
) -> None:
    resolved = _resolve("workflow", given, context)
    if len(change.run.children) >= MAX_OPEN:
        raise Refused("OPEN_CHILDREN_LIMIT_EXCEEDED")
    if not context.has_room_for_execution():
        raise Refused("OPEN_WORKFLOWS_LIMIT_EXCEEDED")
    change.record("StartChildWorkflowExecutionInitiated", **resolved)


def _schedule_lambda(
    change: Change, given: shapes.ScheduleLambdaFunctionDecisionAttributes, context: DecisionContext
) -> None:
    if given["id"] in change.run.lambda_ids:
        raise Refused("ID_ALREADY_IN_USE")
    if len(change.run.lambdas) >= MAX_OPEN:
        raise Refused("OPEN_LAMBDA_FUNCTIONS_LIMIT_EXCEEDED")
    change.record("LambdaFunctionScheduled", **given)


def continued_type(run: Run, given: Json) -> Json:
    """Returns the workflow type that a ContinueAsNewWorkflowExecution decision asks for."""
    current = run.settings["workflowType"]
    return {"name": current["name"], "version": given.get("workflowTypeVersion", current["version"])}


def _continue_as_new(change: Change, given: Json, context: DecisionContext) -> None:
    # Documented: what is left out comes from the type's defaults, not from the old run.
    resolved = _resolve("workflow", given | {"workflowType": continued_type(change.run, given)}, context)
    resolved.pop("workflowTypeVersion", None)
    lifecycle.continue_as_new(change, resolved, context.entropy())


class Rule(NamedTuple):
    """How one type of decision is applied."""

    handler: Callable[[Change, Any, DecisionContext], None]
    failure_members: tuple[AttributeName, ...] = ()  # those of its attributes that its `...Failed` event repeats
    closes: bool = False  # whether it closes the run


_EXTERNAL: tuple[AttributeName, ...] = ("workflowId", "runId", "control", "initiatedEventId")
DECISIONS: dict[DecisionType, Rule] = {
    "ScheduleActivityTask": Rule(_schedule_activity, ("activityId", "activityType")),
    "RequestCancelActivityTask": Rule(_request_cancel_activity, ("activityId",)),
    "StartTimer": Rule(_start_timer, ("timerId",)),
    "CancelTimer": Rule(_cancel_timer, ("timerId",)),
    "RecordMarker": Rule(_record_marker, ("markerName",)),
    "ScheduleLambdaFunction": Rule(_schedule_lambda, ("id", "name")),
    "StartChildWorkflowExecution": Rule(_start_child, (*_EXTERNAL, "workflowType")),
    "SignalExternalWorkflowExecution": Rule(partial(_record, "SignalExternalWorkflowExecutionInitiated"), _EXTERNAL),
    "RequestCancelExternalWorkflowExecution": Rule(
        partial(_record, "RequestCancelExternalWorkflowExecutionInitiated"), _EXTERNAL
    ),
    "CompleteWorkflowExecution": Rule(partial(_record, "WorkflowExecutionCompleted"), closes=True),
    "FailWorkflowExecution": Rule(partial(_record, "WorkflowExecutionFailed"), closes=True),
    "CancelWorkflowExecution": Rule(partial(_record, "WorkflowExecutionCanceled"), closes=True),
    "ContinueAsNewWorkflowExecution": Rule(_continue_as_new, closes=True),
}
