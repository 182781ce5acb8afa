"""Reads a history as steps: activities, Lambda tasks, children and messages, each with how it ended."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from chalicelib.protocol import Json
from chalicelib.protocol.shapes import EventType

StepKind = Literal["activity", "lambda", "child", "signal", "cancel"]

# The event that opens each kind of step, and its member that names the step.
_OPENINGS: dict[EventType, tuple[StepKind, str]] = {
    "ActivityTaskScheduled": ("activity", "activityId"),
    "LambdaFunctionScheduled": ("lambda", "id"),
    "StartChildWorkflowExecutionInitiated": ("child", "workflowId"),
    "SignalExternalWorkflowExecutionInitiated": ("signal", "workflowId"),
    "RequestCancelExternalWorkflowExecutionInitiated": ("cancel", "workflowId"),
}
_CANCELLATIONS: dict[EventType, tuple[StepKind, str]] = {
    "ActivityTaskCancelRequested": ("activity", "activityId"),
    "RequestCancelActivityTaskFailed": ("activity", "activityId"),  # as when it had ended a moment before
    "RequestCancelExternalWorkflowExecutionInitiated": ("child", "workflowId"),
}
_STARTS: set[EventType] = {"ActivityTaskStarted", "LambdaFunctionStarted", "ChildWorkflowExecutionStarted"}
_SUCCESSES: set[EventType] = {
    "ActivityTaskCompleted",
    "LambdaFunctionCompleted",
    "ChildWorkflowExecutionCompleted",
    "ExternalWorkflowExecutionSignaled",
    "ExternalWorkflowExecutionCancelRequested",
}


class PastEvent(NamedTuple):
    """An event of a history. `at` is in microseconds."""

    id: int
    at: int
    type: EventType
    attributes: Json

    @property
    def step_id(self) -> int:
        """The id of the event that opened the step or task which this event is about, or 0."""
        return int(self.attributes.get("scheduledEventId") or self.attributes.get("initiatedEventId", 0))


@dataclass
class Step:
    """One step and its events."""

    kind: StepKind
    name: str
    opening: PastEvent
    start: PastEvent | None = None
    outcome: PastEvent | None = None
    cancelled_by: int | None = None  # the first event with which the decider asked to cancel it
    replaced_by: int | None = None  # the step that took its name after it had ended

    @property
    def id(self) -> int:
        return self.opening.id

    @property
    def succeeded(self) -> bool:
        return self.outcome is not None and self.outcome.type in _SUCCESSES

    @property
    def started(self) -> bool:
        """Whether it may have had an effect."""
        return self.start is not None or self.succeeded

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r} (event {self.id})"


def steps_of(events: Iterable[PastEvent]) -> dict[int, Step]:
    """Returns a history's steps in order, by the id of the event that opened each."""
    steps: dict[int, Step] = {}
    by_name: dict[tuple[StepKind, str], Step] = {}
    for event in events:
        if event.type in _CANCELLATIONS and event.attributes.get("cause") != "OPERATION_NOT_PERMITTED":
            kind, member = _CANCELLATIONS[event.type]
            if target := by_name.get((kind, event.attributes[member])):
                target.cancelled_by = target.cancelled_by or event.id
        if event.type in _OPENINGS:
            kind, member = _OPENINGS[event.type]
            opened = steps[event.id] = Step(kind, event.attributes[member], event)
            namesake = by_name.setdefault((kind, opened.name), opened)
            if namesake.outcome and kind not in ("signal", "cancel"):  # messages share their target's name
                namesake.replaced_by, by_name[kind, opened.name] = event.id, opened
        elif step := steps.get(event.step_id):
            if event.type in _STARTS:
                step.start = event
            else:
                step.outcome = event
    return steps
