"""When a run's timers and timeouts fall due, and what happens then."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from chalicelib.engine.change import Change
from chalicelib.engine.run import SECOND, Run, Task, TaskKind
from chalicelib.engine.tasks import task_ids
from chalicelib.protocol.shapes import ActivityTaskTimeoutType


class Beat(NamedTuple):
    """An activity's latest heartbeat, or the latest renewal of its lease."""

    at: int
    details: str | None


@dataclass
class SideState:
    """What postpones tasks' timeouts from outside the log, by scheduled event id."""

    beats: dict[int, Beat] = field(default_factory=dict)
    renewals: dict[int, Beat] = field(default_factory=dict)
    list_paused_for: dict[int, int] = field(default_factory=dict)  # microseconds


class Deadline(NamedTuple):
    """The time at which a timer fires or a timeout ends."""

    due: int
    subject: Task | str | None  # a task, a timer's id, or the run itself
    timeout_type: ActivityTaskTimeoutType = "START_TO_CLOSE"


def earliest(run: Run, side: SideState, changes: Container[int] | None = None) -> int | None:
    """Returns the first of the run's deadlines, or of those that the given changes set."""
    return min((deadline.due for deadline in _deadlines(run, side, changes)), default=None)


def is_silent(task: Task, last: Beat | None, seconds: int | None, now: int) -> bool:
    """Whether a started activity has gone this long since its last heartbeat or renewal."""
    return bool(task.started_id) and seconds is not None and _heard_at(task, last) + seconds * SECOND <= now


def waiting_deadline(task: Task) -> int | None:
    """Returns the first of the task's timeouts that count from its scheduling, without its list's pauses."""
    seconds = [task.schedule_to_close] if task.started_id else [task.schedule_to_start, task.schedule_to_close]
    shortest = min((each for each in seconds if each is not None), default=None)
    return None if shortest is None else task.scheduled_at + task.paused_for + shortest * SECOND


def fire(change: Change, side: SideState) -> None:
    """Records all that is due, in order. The caller must first seal the silent activities' heartbeats and leases."""
    run = change.run
    overdue = [deadline for deadline in _deadlines(run, side) if deadline.due <= change.now]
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
            _time_out(change, subject, timeout_type, side.beats.get(subject.scheduled_id))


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


def _deadlines(run: Run, side: SideState, changes: Container[int] | None = None) -> Iterator[Deadline]:
    if changes is None or 1 in changes:
        yield Deadline(run.started_at + int(run.settings["executionStartToCloseTimeout"]) * SECOND, None)
    for timer_id, timer in run.timers.items():
        if changes is None or timer.changed in changes:
            yield Deadline(timer.due, timer_id)
    for task in run.tasks():
        is_held = run.pause and not task.started_id
        if (changes is None or task.changed in changes) and not is_held and (deadline := _first_timeout(task, side)):
            yield deadline


def _heard_at(task: Task, last: Beat | None) -> int:
    return max(task.started_at, last.at if last else 0)


def _first_timeout(task: Task, side: SideState) -> Deadline | None:
    """Returns whichever of the task's running timeouts ends first."""
    waiting_since = task.scheduled_at + task.paused_for + side.list_paused_for.get(task.scheduled_id, 0)
    if task.started_id:
        running: list[tuple[int, int | None, ActivityTaskTimeoutType]] = [
            (task.started_at, task.start_to_close, "START_TO_CLOSE"),
            (_heard_at(task, side.beats.get(task.scheduled_id)), task.heartbeat, "HEARTBEAT"),
            (_heard_at(task, side.renewals.get(task.scheduled_id)), task.lease, "HEARTBEAT"),
        ]
    else:
        running = [(waiting_since, task.schedule_to_start, "SCHEDULE_TO_START")]
    running.append((waiting_since, task.schedule_to_close, "SCHEDULE_TO_CLOSE"))
    timeouts = [
        Deadline(since + seconds * SECOND, task, name) for since, seconds, name in running if seconds is not None
    ]
    return min(timeouts, key=attrgetter("due"), default=None)
