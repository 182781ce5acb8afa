"""What runs say to each other: child starts and closes, signals, cancel requests and child policy.

The sender's `...Initiated` event is the message. Its outcome is the id of the run that took it, or None.
"""

from typing import NamedTuple

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change, pick
from chalicelib.engine.decisions import failure_attributes
from chalicelib.engine.run import Run
from chalicelib.protocol import Json

_START = "StartChildWorkflowExecution"
_SIGNAL = "SignalExternalWorkflowExecution"
_CANCEL = "RequestCancelExternalWorkflowExecution"
_OUTCOMES = {  # the event on success, and the cause on refusal
    _START: ("ChildWorkflowExecutionStarted", "WORKFLOW_ALREADY_RUNNING"),
    _SIGNAL: ("ExternalWorkflowExecutionSignaled", "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION"),
    _CANCEL: ("ExternalWorkflowExecutionCancelRequested", "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION"),
}


class Message(NamedTuple):
    sender: Run
    initiated_id: int
    event_type: str
    attributes: Json

    @property
    def decision_type(self) -> str:
        return self.event_type.removesuffix("Initiated")


def receive(change: Change, message: Message, entropy: bytes) -> str | None:
    """Applies a message to its target's log."""
    sender, attributes = message.sender, message.attributes
    if message.decision_type == _START:
        if change.open_run():
            return None
        resolved = attributes | _link(sender, message.initiated_id)
        return lifecycle.start(change, sender.domain, sender.retention_days, resolved, entropy).run_id
    target = change.open_run(attributes.get("runId"))
    if not target:
        return None
    if message.decision_type == _SIGNAL:
        lifecycle.signal(change, attributes, _origin(sender, message.initiated_id))
    else:
        lifecycle.request_cancel(change, _origin(sender, message.initiated_id))
    return target.run_id


def answer(change: Change, message: Message, outcome: str | None) -> None:
    """Tells the sender the outcome, unless it knows already."""
    run = change.open_run(message.sender.run_id)
    if not run or message.initiated_id not in run.outbox:
        return
    success, cause = _OUTCOMES[message.decision_type]
    if outcome:
        _record_success(change, success, message.initiated_id, outcome, pick(message.attributes, "workflowType"))
    else:
        failure = failure_attributes(message.decision_type, message.attributes, cause, message.initiated_id)
        change.record(f"{message.decision_type}Failed", failure)


def child_closed(change: Change, child: Run, event_type: str, attributes: Json) -> None:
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
    told = {} if child.close_status == "TERMINATED" else pick(attributes, "result", "reason", "details", "timeoutType")
    identity = {
        "workflowExecution": child.execution,
        "workflowType": child.settings["workflowType"],
        "initiatedEventId": initiated_id,
        "startedEventId": parent.children[initiated_id].started_id,
    }
    change.record(f"Child{event_type}", told | identity)


def apply_child_policy(change: Change, parent: Run, initiated_id: int) -> str | None:
    """Applies a closed parent's policy to whichever run of its child is open."""
    child = change.open_run()
    link = _link(parent, initiated_id)
    if not child or pick(child.settings, *link) != link:  # the id may have passed to a stranger
        return None
    if parent.policy_for_children == "TERMINATE":
        lifecycle.terminate(change, {}, "CHILD_POLICY_APPLIED")
    else:
        lifecycle.request_cancel(change, _origin(parent, 0) | {"cause": "CHILD_POLICY_APPLIED"})
    return child.run_id


def _link(parent: Run, initiated_id: int) -> Json:
    return {"parentWorkflowExecution": parent.execution, "parentInitiatedEventId": initiated_id}


def _origin(sender: Run, initiated_id: int) -> Json:
    return {"externalWorkflowExecution": sender.execution, "externalInitiatedEventId": initiated_id}


def _record_success(change: Change, event_type: str, initiated_id: int, run_id: str, extra: Json) -> None:
    execution = {"workflowId": change.run.outbox[initiated_id], "runId": run_id}
    change.record(event_type, {"initiatedEventId": initiated_id, "workflowExecution": execution} | extra)
