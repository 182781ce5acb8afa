"""What a run has open after some events. They may be only the end of its history."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from swflet.flow.markers import REWIND_MARKER, STUCK_MARKER
from swflet.swf.events import CLOSE_STATUSES, callee_name, cause_of, members_of, opener_id
from swflet.swf.shapes import Event, EventOf, MarkerRecordedEventAttributes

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


@dataclass(frozen=True)
class FailedWork:
    """An activity, Lambda task or child that failed."""

    name: str
    event: Event
    in_a_row: int


@dataclass
class Task:
    """An open task, timer or child."""

    kind: str
    opened: Event
    started: Event | None = None
    after: FailedWork | None = None  # of a timer: the failure that the decider answered with it
    rewind: Event | None = None  # the latest that the task was open across

    @property
    def name(self) -> str:
        return callee_name(members_of(self.opened))

    @property
    def is_reopened(self) -> bool:
        """Whether it had started before a rewind, which hands it out again."""
        return bool(self.started and self.rewind and self.started.id < self.rewind.id)


class OpenCounts:
    """Counts what is open, taking events from the latest back.

    Unlike `Pending`, it need not begin again when earlier events are read.
    """

    def __init__(self) -> None:
        self.by_kind = Counter[str]()
        self.has_decision = self.has_running_activity = False
        self._ended = set[int]()

    def add_earlier(self, event: Event) -> None:
        if event.type in _ENDING:
            self._ended.add(opener_id(event))
            self.has_decision |= event.type == "DecisionTaskCompleted"
        elif event.type in _OPENING and event.id not in self._ended:
            self.by_kind[_OPENING[event.type]] += 1
        elif event.type == "ActivityTaskStarted" and opener_id(event) not in self._ended:
            self.has_running_activity = True


class Pending:
    """What is open after these events, and what has lately gone wrong with the decider."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.tasks: dict[int, Task] = {}  # by the event that opened each
        self.is_closed = False
        # These are of the latest decision that was made, and of what came after it.
        self.decision_timeouts: list[Event] = []
        self.bug: EventOf[Literal["MarkerRecorded"], MarkerRecordedEventAttributes] | None = None
        self.refusal: Event | None = None
        self.decided: Event | None = None
        self.bug_since = 0.0
        self._failures = Counter[str]()
        self._unseen: list[FailedWork] = []
        self._shown: list[FailedWork] = []
        for event in events:
            self._apply(event)

    def _apply(self, event: Event) -> None:
        opener = opener_id(event)
        if kind := _OPENING.get(event.type):
            after = self._shown.pop(0) if kind == "timer" and self._shown else None
            self.tasks[event.id] = Task(kind, event, after=after)
        elif event.type in _STARTING and opener in self.tasks:
            self.tasks[opener].started = event
        elif event.type in _ENDING and opener in self.tasks:
            self._note_outcome(self.tasks.pop(opener), event)
        elif event.type in CLOSE_STATUSES:
            self.is_closed = True
        elif event.type == "MarkerRecorded" and event.attributes["markerName"] == STUCK_MARKER:
            self.bug, self.bug_since = event, self.bug_since or event.time
        elif event.type == "MarkerRecorded" and event.attributes["markerName"] == REWIND_MARKER:
            for task in self.tasks.values():
                task.rewind = event
        self._note_decision(event)

    def _note_outcome(self, task: Task, event: Event) -> None:
        """Counts each activity's, function's or child's failures in a row."""
        if event.type in FAILURES:
            self._failures[task.name] += 1
            self._unseen.append(FailedWork(task.name, event, self._failures[task.name]))
        elif event.type in _SUCCESSES:
            del self._failures[task.name]

    def _note_decision(self, event: Event) -> None:
        """Tracks which failures the decider has been shown, and how its latest tasks ended."""
        if event.type == "DecisionTaskStarted":
            self._shown, self._unseen = (self._shown if self.decision_timeouts else []) + self._unseen, []
        elif event.type == "DecisionTaskTimedOut":
            self.decision_timeouts.append(event)
        elif event.type == "DecisionTaskCompleted":
            self.decided = event
            self.bug_since = self.bug_since if self.bug else 0.0
            self.decision_timeouts, self.bug, self.refusal = [], None, None
        elif event.type.endswith("Failed") and cause_of(event) not in ("", "UNHANDLED_DECISION"):
            self.refusal = event  # UNHANDLED_DECISION only asks the decider to look again
