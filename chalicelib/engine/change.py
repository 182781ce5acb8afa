"""One atomic step in a workflow id's log, and the rule for when it schedules a decision task."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, cast

from chalicelib.engine.fold import CLOSE_STATUSES, begin_change, fold, fold_note
from chalicelib.engine.notes import Note
from chalicelib.engine.run import Run
from chalicelib.protocol.shapes import (
    AttributeName,
    Event,
    EventType,
    RecordEvent,
    WorkflowExecutionTerminatedEventAttributes,
)

MAX_EVENTS = 25_000

# Every other event asks for a decision task.
_QUIET_EVENTS: frozenset[EventType] = frozenset(
    {
        *CLOSE_STATUSES,
        "DecisionTaskScheduled",
        "DecisionTaskStarted",
        "DecisionTaskCompleted",
        "ActivityTaskScheduled",
        "ActivityTaskStarted",
        "ActivityTaskCancelRequested",
        "MarkerRecorded",
        "TimerStarted",
        "TimerCanceled",
        "StartChildWorkflowExecutionInitiated",
        "SignalExternalWorkflowExecutionInitiated",
        "RequestCancelExternalWorkflowExecutionInitiated",
        "LambdaFunctionScheduled",
        "LambdaFunctionStarted",
    }
)


class Step(NamedTuple):
    """The events and notes that a change adds to one run, and that run after them."""

    run: Run
    events: list[Event]
    notes: list[Note]


def asks_for_decision(event_type: EventType) -> bool:
    return event_type not in _QUIET_EVENTS


def pick(source: Mapping[str, object], *members: AttributeName) -> Any:
    """Returns those of the members that `source` has."""
    return {member: source[member] for member in members if member in source}


class Change:
    """Gathers the events that one write adds to a workflow id's log, and folds each into a copy of the latest run.

    It has one step, or two when one run ends and its successor begins.
    """

    def __init__(self, latest: Run | None, now: int) -> None:
        self.latest = latest and latest.copy()
        # Clocks differ between function instances; a history's time never goes back.
        self.now = max(now, latest.updated_at) if latest else now
        self.steps: list[Step] = []
        self._owes_decision = False
        self._in_batch = False

    @property
    def run(self) -> Run:
        assert self.latest
        return self.latest

    def open_run(self, run_id: str | None = None) -> Run | None:
        """Returns the open run, provided that it has this id when one is given."""
        run = self.latest
        return run if run and run.is_open and run_id in (None, run.run_id) else None

    @property
    def has_unhandled_events(self) -> bool:
        """Whether something has happened that the decider has not seen."""
        return self._owes_decision or self.run.waiting_decision is not None

    def _record(self, event_type: EventType, /, **attributes: Any) -> int:
        """Adds an event and returns its id. The event limit may close the run here."""
        event_id = self._append(event_type, attributes)
        self._owes_decision |= asks_for_decision(event_type)
        if self.run.is_open and event_id >= MAX_EVENTS:
            self._terminate_for_length()
        elif not self._in_batch:
            self._schedule_owed_decision()
        return event_id

    # The cast makes mypy check each call's attributes against its event type.
    record = cast(RecordEvent, _record)

    def note(self, note: Note) -> None:
        """Adds a note to the open run. The log folds a change's notes after its events, so none may rely on one."""
        self._step().notes.append(note)
        fold_note(self.run, note)

    def ask_for_decision(self) -> None:
        """Schedules a decision task, unless one is waiting."""
        self._owes_decision = True
        self._schedule_owed_decision()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Holds back the next decision task until the block ends.

        Recorded: the events of a decision task are consecutive, and one new task follows them all.
        """
        self._in_batch = True
        yield
        self._in_batch = False
        self._schedule_owed_decision()

    def _step(self) -> Step:
        run = self.run
        assert run.is_open
        if not self.steps or self.steps[-1].run is not run:
            begin_change(run, self.now)
            self.steps.append(Step(run, [], []))
        return self.steps[-1]

    def _append(self, event_type: EventType, attributes: Mapping[str, object]) -> int:
        self._step().events.append(cast(Event, (event_type, attributes)))
        fold(self.run, event_type, attributes)
        return self.run.last_event_id

    def _schedule_owed_decision(self) -> None:
        owed, self._owes_decision = self._owes_decision, False
        run = self.run
        if owed and run.is_open and not run.waiting_decision:
            task_list, timeout = run.temporary_list or (run.decision_list, "NONE")
            self.record(
                "DecisionTaskScheduled",
                taskList={"name": task_list},
                scheduleToStartTimeout=timeout,
                startToCloseTimeout=run.settings["taskStartToCloseTimeout"],
                **pick(run.settings, "taskPriority"),
            )

    def _terminate_for_length(self) -> None:
        attributes: WorkflowExecutionTerminatedEventAttributes = {
            "cause": "EVENT_LIMIT_EXCEEDED",
            "childPolicy": self.run.settings["childPolicy"],
        }
        self._append("WorkflowExecutionTerminated", attributes)
