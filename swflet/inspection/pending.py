"""What a run has open after some events. They may be only the end of its history."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from swflet.flow.markers import STUCK_MARKER
from swflet.swf.events import label_of
from swflet.swf.shapes import Event

_OPENING = {
    "DecisionTaskScheduled": "decision",
    "ActivityTaskScheduled": "activity",
    "LambdaFunctionScheduled": "lambda",
    "StartChildWorkflowExecutionInitiated": "child",
    "TimerStarted": "timer",
}
_STARTING = {"DecisionTaskStarted", "ActivityTaskStarted", "LambdaFunctionStarted", "ChildWorkflowExecutionStarted"}
_WORK = ("ActivityTask", "LambdaFunction", "ChildWorkflowExecution")
_SUCCESSES = {f"{work}Completed" for work in _WORK}
FAILURES = {f"{work}{how}" for work in _WORK for how in ("Failed", "TimedOut")}
_ENDING = {
    *_SUCCESSES,
    *FAILURES,
    *("DecisionTaskCompleted", "DecisionTaskTimedOut", "TimerFired", "TimerCanceled", "ActivityTaskCanceled"),
    *("ChildWorkflowExecutionCanceled", "ChildWorkflowExecutionTerminated"),
    *("StartChildWorkflowExecutionFailed", "StartLambdaFunctionFailed"),
}
CLOSING = {
    f"WorkflowExecution{how}" for how in ("Completed", "Failed", "TimedOut", "Canceled", "Terminated", "ContinuedAsNew")
}


@dataclass(frozen=True)
class Setback:
    """An activity, Lambda task or child that failed."""

    name: str
    event: Event
    in_a_row: int


@dataclass
class Task:
    kind: str
    opened: Event
    started: Event | None = None
    after: Setback | None = None  # of a timer: the failure that the decider answered with it

    @property
    def name(self) -> str:
        attributes = self.opened.attributes
        return str((attributes.get("activityType") or attributes.get("workflowType") or attributes).get("name", ""))


def _opener_of(event: Event) -> int:
    members = event.attributes
    return int(members.get("scheduledEventId") or members.get("initiatedEventId") or members.get("startedEventId") or 0)


class OpenCounts:
    """Takes events from the latest back, so that a longer look need not begin again as `Pending` must."""

    def __init__(self) -> None:
        self.by_kind = Counter[str]()
        self.has_decision = self.has_running_activity = False
        self._ended = set[int]()

    def add_earlier(self, event: Event) -> None:
        if event.type in _ENDING:
            self._ended.add(_opener_of(event))
            self.has_decision |= event.type == "DecisionTaskCompleted"
        elif event.type in _OPENING and event.id not in self._ended:
            self.by_kind[_OPENING[event.type]] += 1
        elif event.type == "ActivityTaskStarted" and _opener_of(event) not in self._ended:
            self.has_running_activity = True


class Pending:
    def __init__(self, events: Iterable[Event]) -> None:
        self.tasks: dict[int, Task] = {}  # by the event that opened each
        self.is_closed = False
        # These are of the latest decision that was made, and of what came after it.
        self.decision: Event | None = None
        self.decision_timeouts: list[Event] = []
        self.bug: Event | None = None
        self.refusal: Event | None = None
        self.bug_since = 0.0
        self._failures = Counter[str]()
        self._unseen: list[Setback] = []
        self._shown: list[Setback] = []
        for event in events:
            self._apply(event)

    def _apply(self, event: Event) -> None:
        opener = _opener_of(event)
        if kind := _OPENING.get(event.type):
            after = self._shown.pop(0) if kind == "timer" and self._shown else None
            self.tasks[event.id] = Task(kind, event, after=after)
        elif event.type in _STARTING and opener in self.tasks:
            self.tasks[opener].started = event
        elif event.type in _ENDING and opener in self.tasks:
            self._note_outcome(self.tasks.pop(opener), event)
        elif event.type in CLOSING:
            self.is_closed = True
        elif event.type == "MarkerRecorded" and label_of(event) == STUCK_MARKER:
            self.bug, self.bug_since = event, self.bug_since or event.time
        self._note_decision(event)

    def _note_outcome(self, task: Task, event: Event) -> None:
        if event.type in FAILURES:
            self._failures[task.name] += 1
            self._unseen.append(Setback(task.name, event, self._failures[task.name]))
        elif event.type in _SUCCESSES:
            del self._failures[task.name]

    def _note_decision(self, event: Event) -> None:
        if event.type == "DecisionTaskStarted":
            self._shown, self._unseen = (self._shown if self.decision_timeouts else []) + self._unseen, []
        elif event.type == "DecisionTaskTimedOut":
            self.decision_timeouts.append(event)
        elif event.type == "DecisionTaskCompleted":
            self.bug_since = self.bug_since if self.bug else 0.0
            self.decision, self.decision_timeouts, self.bug, self.refusal = event, [], None, None
        elif event.type.endswith("Failed") and event.attributes.get("cause", "UNHANDLED_DECISION") != (
            "UNHANDLED_DECISION"  # which only asks the decider to look again
        ):
            self.refusal = event
