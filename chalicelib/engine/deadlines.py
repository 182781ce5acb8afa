"""When a run's timers and timeouts fall due, and what happens then."""

from collections.abc import Container, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from chalicelib.engine.change import Change
from chalicelib.engine.run import SECOND, Run, Task, TaskKind
from chalicelib.engine.tasks import task_ids
from chalicelib.protocol.shapes import ActivityTaskTimeoutType


class Beat(NamedTuple):
    """An activity's latest heartbeat."""

    at: int
    details: str | None


Beats = Mapping[int, Beat]


class Deadline(NamedTuple):
    """The time at which a timer fires or a timeout ends."""

    due: int
    subject: Task | str | None  # a task, a timer's id, or the run itself
    timeout_type: ActivityTaskTimeoutType = "START_TO_CLOSE"


def earliest(run: Run, beats: Beats, changes: Container[int] | None = None) -> int | None:
    """Returns the first of the run's deadlines, or of those that the given changes set."""
    return min((deadline.due for deadline in _deadlines(run, beats, changes)), default=None)


def silent_activities(run: Run, beats: Beats, now: int) -> list[Task]:
    """Returns the activities whose heartbeat timeout has passed."""
    return [
        subject
        for due, subject, timeout_type in _deadlines(run, beats)
        if due <= now and timeout_type == "HEARTBEAT" and isinstance(subject, Task)
    ]


def fire(change: Change, beats: Beats) -> None:
    """Records all that is due, in order. The caller must first seal the heartbeats of the silent activities."""
    run = change.run
    overdue = [deadline for deadline in _deadlines(run, beats) if deadline.due <= change.now]
    for _, subject, timeout_type in sorted(overdue, key=attrgetter("due")):
        if not run.is_open:
            return
        if subject is None:
            change.record(
                "WorkflowExecutionTimedOut",
                timeoutType="START_TO_CLOSE",
                childPolicy=run.settings["childPolicy"],
            )
        elif isinstance(subject, str):
            change.record("TimerFired", timerId=subject, startedEventId=run.timers[subject].started_id)
        else:
            _time_out(change, subject, timeout_type, beats.get(subject.scheduled_id))


def _time_out(change: Change, task: Task, timeout_type: ActivityTaskTimeoutType, beat: Beat | None) -> None:
    if task.kind is TaskKind.DECISION:
        change.record(
            "DecisionTaskTimedOut",
            **task_ids(task),
            timeoutType="START_TO_CLOSE" if task.started_id else "SCHEDULE_TO_START",
        )
    elif task.kind is TaskKind.LAMBDA:
        change.record("LambdaFunctionTimedOut", **task_ids(task), timeoutType="START_TO_CLOSE")
    elif beat and beat.details is not None:
        change.record("ActivityTaskTimedOut", **task_ids(task), timeoutType=timeout_type, details=beat.details)
    else:
        change.record("ActivityTaskTimedOut", **task_ids(task), timeoutType=timeout_type)


def _deadlines(run: Run, beats: Beats, changes: Container[int] | None = None) -> Iterator[Deadline]:
    if changes is None or 1 in changes:
        yield Deadline(run.started_at + int(run.settings["executionStartToCloseTimeout"]) * SECOND, None)
    for timer_id, timer in run.timers.items():
        if changes is None or timer.changed in changes:
            yield Deadline(timer.due, timer_id)
    for task in run.tasks():
        if (changes is None or task.changed in changes) and (deadline := _first_timeout(task, beats)):
            yield deadline


def _first_timeout(task: Task, beats: Beats) -> Deadline | None:
    """Returns whichever of the task's running timeouts ends first."""
    if task.started_id:
        beat = beats.get(task.scheduled_id)
        running: list[tuple[int, int | None, ActivityTaskTimeoutType]] = [
            (task.started_at, task.start_to_close, "START_TO_CLOSE"),
            (max(task.started_at, beat.at if beat else 0), task.heartbeat, "HEARTBEAT"),
        ]
    else:
        running = [(task.scheduled_at, task.schedule_to_start, "SCHEDULE_TO_START")]
    running.append((task.scheduled_at, task.schedule_to_close, "SCHEDULE_TO_CLOSE"))
    timeouts = [
        Deadline(since + seconds * SECOND, task, name) for since, seconds, name in running if seconds is not None
    ]
    return min(timeouts, key=attrgetter("due"), default=None)
