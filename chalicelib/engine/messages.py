"""What runs say to each other: child starts and closes, signals, cancel requests and child policy.

The sender's `...Initiated` event is the message. Its outcome is the id of the run that took it, or None.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypedDict

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change, pick
from chalicelib.engine.decisions import failure_event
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
            resolved = {**start, **link_to(sender.execution, initiated_id)}
            lifecycle.start(change, sender.domain, sender.retention_days, resolved, entropy)
        case ("SignalExternalWorkflowExecutionInitiated", signal) if _is_addressee(change, signal.get("runId")):
            change.record(
                "WorkflowExecutionSignaled", **pick(signal, "signalName", "input"), **_origin(sender, initiated_id)
            )
        case ("RequestCancelExternalWorkflowExecutionInitiated", cancel) if _is_addressee(change, cancel.get("runId")):
            change.record("WorkflowExecutionCancelRequested", **_origin(sender, initiated_id))
        case _:
            return None
    return change.run.run_id


def answer(change: Change, message: Message, outcome: str | None) -> None:
    """Records a message's outcome in its sender's history, unless that is done or the sender has closed."""
    run = change.open_run(message.sender.run_id)
    if not run or message.initiated_id not in run.outbox:
        return
    event_type, attributes = outcome_event(message, outcome)
    change.record(event_type, **attributes)


def outcome_event(message: Message, outcome: str | None) -> tuple[EventType, Any]:
    """Returns the type and attributes of the event that tells a sender its message's outcome."""
    sender, initiated_id, (event_type, sent) = message
    decision_type, success, cause = _OUTCOMES[event_type]
    if outcome:
        return success, _taken(sender, initiated_id, outcome, sent)
    return failure_event(decision_type, sent, cause, initiated_id)


def awaits(parent: Run, child: Run) -> bool:
    """Whether this run is open, and has yet to hear how this child's run closes."""
    waited_for = parent.children.get(child.settings["parentInitiatedEventId"])
    if not parent.is_open or not waited_for:
        return False
    known_as, _, first_ordinal = waited_for.adoption or (parent.run_id, "", 0)
    return child.settings["parentWorkflowExecution"]["runId"] == known_as and child.ordinal >= first_ordinal


def child_closed(change: Change, child: Run, closing: Json) -> None:
    """Tells the parent of the event that closed its child's last run."""
    parent, initiated_id = change.latest, child.settings["parentInitiatedEventId"]
    if not parent or not awaits(parent, child):
        return
    if initiated_id in parent.outbox:  # the close overtook the news of the start
        first_type = {"workflowType": parent.children[initiated_id].workflow_type}
        change.record("ChildWorkflowExecutionStarted", **_taken(parent, initiated_id, child.first_run_id, first_type))
    if parent.is_open:
        event_type, attributes = close_event(child, closing, parent.children[initiated_id].started_id)
        change.record(event_type, **attributes)


def close_event(child: Run, closing: Json, started_id: int) -> tuple[EventType, Any]:
    """Returns the type and attributes of the event that tells a parent of its child's close."""
    told = {} if child.close_status == "TERMINATED" else pick(closing, "result", "reason", "details", "timeoutType")
    return _CHILD_CLOSED_EVENTS[child.close_status], told | {
        "workflowExecution": child.execution,
        "workflowType": child.settings["workflowType"],
        "initiatedEventId": child.settings["parentInitiatedEventId"],
        "startedEventId": started_id,
    }


def apply_child_policy(change: Change, parent: Run, initiated_id: int) -> str | None:
    """Applies a closed parent's policy to whichever run of its child is open."""
    child, adoption = change.open_run(), parent.children[initiated_id].adoption
    known_as = adoption.parent_run_id if adoption else parent.run_id
    link = link_to({"workflowId": parent.workflow_id, "runId": known_as}, initiated_id)
    # The child may have closed, and an unrelated run may have taken its workflow id.
    if not child or any(child.settings.get(name) != value for name, value in link.items()):
        return None
    if parent.policy_for_children == "TERMINATE":
        lifecycle.terminate(change, {}, "CHILD_POLICY_APPLIED")
    else:
        change.record("WorkflowExecutionCancelRequested", **_origin(parent, 0), cause="CHILD_POLICY_APPLIED")
    return child.run_id


def link_to(parent: WorkflowExecution, initiated_id: int) -> Json:
    """Returns the attributes with which a child's first event names its parent."""
    return {"parentWorkflowExecution": parent, "parentInitiatedEventId": initiated_id}


def _is_addressee(change: Change, run_id: str | None) -> bool:
    """Whether the open run takes a message for this run id. A sender's history may name a run that was rewound."""
    run = change.open_run()
    return run is not None and run_id in (None, run.run_id, *run.earlier_ids)


def _origin(sender: Run, initiated_id: int) -> _Origin:
    return {"externalWorkflowExecution": sender.execution, "externalInitiatedEventId": initiated_id}


def _taken(sender: Run, initiated_id: int, run_id: str, sent: Mapping[str, object]) -> Any:
    """Returns the attributes of the event which says that this run took a message."""
    execution: WorkflowExecution = {"workflowId": sender.outbox[initiated_id], "runId": run_id}
    return {"initiatedEventId": initiated_id, "workflowExecution": execution} | pick(sent, "workflowType")
