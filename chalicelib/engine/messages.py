"""What runs say to each other: child starts and closes, signals, cancel requests and child policy.

The sender's `...Initiated` event is the message. Its outcome is the id of the run that took it, or None.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change, pick
from chalicelib.engine.decisions import record_failure
from chalicelib.engine.run import Run
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import (
    CloseStatus,
    DecisionFailedCause,
    DecisionType,
    Event,
    EventType,
    WorkflowExecution,
)

_Success = Literal[
    "ChildWorkflowExecutionStarted", "ExternalWorkflowExecutionSignaled", "ExternalWorkflowExecutionCancelRequested"
]
_ChildClosed = Literal[
    "ChildWorkflowExecutionCompleted",
    "ChildWorkflowExecutionFailed",
    "ChildWorkflowExecutionCanceled",
    "ChildWorkflowExecutionTerminated",
    "ChildWorkflowExecutionTimedOut",
]

# For each kind of message: the decision that sends it, the sender's event on success, and the cause on refusal.
_OUTCOMES: dict[EventType, tuple[DecisionType, _Success, DecisionFailedCause]] = {
    "StartChildWorkflowExecutionInitiated": (
        "StartChildWorkflowExecution",
        "ChildWorkflowExecutionStarted",
        "WORKFLOW_ALREADY_RUNNING",
    ),
    "SignalExternalWorkflowExecutionInitiated": (
        "SignalExternalWorkflowExecution",
        "ExternalWorkflowExecutionSignaled",
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
    ),
    "RequestCancelExternalWorkflowExecutionInitiated": (
        "RequestCancelExternalWorkflowExecution",
        "ExternalWorkflowExecutionCancelRequested",
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
    ),
}
_CHILD_CLOSED_EVENTS: dict[Literal[CloseStatus, ""], _ChildClosed] = {
    "COMPLETED": "ChildWorkflowExecutionCompleted",
    "FAILED": "ChildWorkflowExecutionFailed",
    "CANCELED": "ChildWorkflowExecutionCanceled",
    "TERMINATED": "ChildWorkflowExecutionTerminated",
    "TIMED_OUT": "ChildWorkflowExecutionTimedOut",
}


class Message(NamedTuple):
    """An `...Initiated` event, with the run that recorded it."""

    sender: Run
    initiated_id: int
    event: Event


class _Origin(TypedDict):
    externalWorkflowExecution: WorkflowExecution
    externalInitiatedEventId: int


def receive(change: Change, message: Message, entropy: bytes) -> str | None:
    """Applies a message to its target's log. Returns the id of the run that took it, or None."""
    sender, initiated_id, event = message
    match event:
        case ("StartChildWorkflowExecutionInitiated", start) if not change.open_run():
            resolved = {**start, **_link(sender, initiated_id)}
            lifecycle.start(change, sender.domain, sender.retention_days, resolved, entropy)
        case ("SignalExternalWorkflowExecutionInitiated", signal) if change.open_run(signal.get("runId")):
            change.record(
                "WorkflowExecutionSignaled", **pick(signal, "signalName", "input"), **_origin(sender, initiated_id)
            )
        case ("RequestCancelExternalWorkflowExecutionInitiated", cancel) if change.open_run(cancel.get("runId")):
            change.record("WorkflowExecutionCancelRequested", **_origin(sender, initiated_id))
        case _:
            return None
    return change.run.run_id


def answer(change: Change, message: Message, outcome: str | None) -> None:
    """Records a message's outcome in its sender's history, unless that is done or the sender has closed."""
    run = change.open_run(message.sender.run_id)
    if not run or message.initiated_id not in run.outbox:
        return
    event_type, attributes = message.event
    decision_type, success, cause = _OUTCOMES[event_type]
    if outcome:
        _record_success(change, success, message.initiated_id, outcome, attributes)
    else:
        record_failure(change, decision_type, attributes, cause, message.initiated_id)


def child_closed(change: Change, child: Run, closing: Json) -> None:
    """Tells the parent of the event that closed its child's last run."""
    parent = change.open_run(child.settings["parentWorkflowExecution"]["runId"])
    initiated_id = child.settings["parentInitiatedEventId"]
    if not parent or initiated_id not in parent.children:
        return
    if initiated_id in parent.outbox:  # the close overtook the news of the start
        first_type = {"workflowType": parent.children[initiated_id].workflow_type}
        _record_success(change, "ChildWorkflowExecutionStarted", initiated_id, child.first_run_id, first_type)
    if not parent.is_open:
        return
    told = {} if child.close_status == "TERMINATED" else pick(closing, "result", "reason", "details", "timeoutType")
    change.record(
        _CHILD_CLOSED_EVENTS[child.close_status],
        **told,
        workflowExecution=child.execution,
        workflowType=child.settings["workflowType"],
        initiatedEventId=initiated_id,
        startedEventId=parent.children[initiated_id].started_id,
    )


def apply_child_policy(change: Change, parent: Run, initiated_id: int) -> str | None:
    """Applies a closed parent's policy to whichever run of its child is open."""
    child = change.open_run()
    link = _link(parent, initiated_id)
    # The child may have closed, and an unrelated run may have taken its workflow id.
    if not child or any(child.settings.get(name) != value for name, value in link.items()):
        return None
    if parent.policy_for_children == "TERMINATE":
        lifecycle.terminate(change, {}, "CHILD_POLICY_APPLIED")
    else:
        change.record("WorkflowExecutionCancelRequested", **_origin(parent, 0), cause="CHILD_POLICY_APPLIED")
    return child.run_id


def _link(parent: Run, initiated_id: int) -> Json:
    """Returns the attributes with which a child's first event names its parent."""
    return {"parentWorkflowExecution": parent.execution, "parentInitiatedEventId": initiated_id}


def _origin(sender: Run, initiated_id: int) -> _Origin:
    return {"externalWorkflowExecution": sender.execution, "externalInitiatedEventId": initiated_id}


def _record_success(
    change: Change, event_type: _Success, initiated_id: int, run_id: str, sent: Mapping[str, object]
) -> None:
    execution: WorkflowExecution = {"workflowId": change.run.outbox[initiated_id], "runId": run_id}
    change.record(event_type, initiatedEventId=initiated_id, workflowExecution=execution, **pick(sent, "workflowType"))
