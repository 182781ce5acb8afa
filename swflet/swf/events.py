"""Reads the events of a history, and says how they relate to each other."""

from collections.abc import Iterable
from typing import cast

from swflet.swf.shapes import CloseStatus, DecisionType, Event, EventOf, EventType, Json

# The events that close a run, with the status that each leaves.
CLOSE_STATUSES: dict[EventType, CloseStatus] = {
    "WorkflowExecutionCompleted": "COMPLETED",
    "WorkflowExecutionFailed": "FAILED",
    "WorkflowExecutionCanceled": "CANCELED",
    "WorkflowExecutionContinuedAsNew": "CONTINUED_AS_NEW",
    "WorkflowExecutionTerminated": "TERMINATED",
    "WorkflowExecutionTimedOut": "TIMED_OUT",
}
# Those of them that a decision causes.
CLOSING_DECISIONS: dict[EventType, DecisionType] = {
    "WorkflowExecutionCompleted": "CompleteWorkflowExecution",
    "WorkflowExecutionFailed": "FailWorkflowExecution",
    "WorkflowExecutionCanceled": "CancelWorkflowExecution",
    "WorkflowExecutionContinuedAsNew": "ContinueAsNewWorkflowExecution",
}


def read_event(event: Json) -> Event:
    """Returns an event, given as it is on the wire, as a typed record."""
    kind = event["eventType"]
    attributes = event.get(f"{kind[0].lower()}{kind[1:]}EventAttributes", {})
    return cast(Event, EventOf(event["eventId"], kind, event["eventTimestamp"], attributes))


def read_events(events: Iterable[Json]) -> list[Event]:
    """Returns `read_event` of each."""
    return [read_event(event) for event in events]


def members_of(event: Event) -> Json:
    """Returns the event's attributes as plain JSON, for code that reads one member from many types of event."""
    return cast(Json, event.attributes)


def opener_id(event: Event) -> int:
    """Returns the id of the event that opened the task, child, timer or message that this one is about, or 0."""
    members = members_of(event)
    return int(members.get("scheduledEventId") or members.get("initiatedEventId") or members.get("startedEventId", 0))


def label_of(event: Event) -> str:
    """Returns the name of a marker or the id of a timer, and "" for other events."""
    members = members_of(event)
    return str(members.get("markerName") or members.get("timerId", ""))


def cause_of(event: Event) -> str:
    """Returns why SWF refused a decision or ended a run, and "" if the event gives no cause."""
    return str(members_of(event).get("cause", ""))


def callee_name(members: Json) -> str:
    """Returns the name of the activity, workflow or Lambda function in an event's or a decision's members, or ""."""
    return str((members.get("activityType") or members.get("workflowType") or members).get("name", ""))


def decision(decision_type: DecisionType, attributes: Json) -> Json:
    """Returns a decision as it is on the wire."""
    member = f"{decision_type[0].lower()}{decision_type[1:]}DecisionAttributes"
    return {"decisionType": decision_type, member: attributes}
