"""Why an open run is waiting, and whether it is stuck. It reads the history, so any decider's runs will do."""

import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Final

import msgspec

from swflet.flow.client.client import Client
from swflet.flow.failures import Failure
from swflet.flow.markers import RETRY_TIMER, STUCK_SUFFIX
from swflet.inspection.concurrency import map_bounded
from swflet.inspection.evidence import gather_evidence
from swflet.inspection.pauses import Pauses
from swflet.inspection.pending import FailedWork, Pending, Task
from swflet.inspection.steering import with_command_options
from swflet.swf.events import cause_of, label_of, members_of, read_events
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Event, Json

PATIENCE_SECONDS = 60  # a long poll's length, so a list that is served at all has been polled by then
_SILENCE_SECONDS = 900
_READ_AHEAD = 64
_ACTIVITY_TIMEOUTS: Final = ("heartbeatTimeout", "startToCloseTimeout", "scheduleToCloseTimeout")
_REPEATED_TIMEOUTS, _REPEATED_FAILURES = 2, 3


class Kind(StrEnum):
    """What a run can be waiting for. Findings are sorted in this order, the most important first."""

    PAUSED = "paused"
    BUG = "bug"
    CALL_STUCK = "call_stuck"
    DECIDER_TIMING_OUT = "decider_timing_out"
    DECISION_UNPOLLED = "decision_unpolled"
    ACTIVITY_UNPOLLED = "activity_unpolled"
    DECISION_REFUSED = "decision_refused"
    RETRY_WAITING = "retry_waiting"
    ACTIVITY_SILENT = "activity_silent"
    DECIDING = "deciding"
    ACTIVITY_RUNNING = "activity_running"
    ACTIVITY_REOPENED = "activity_reopened"
    LAMBDA_RUNNING = "lambda_running"
    CHILD = "child"
    TIMER = "timer"
    SIGNAL = "signal"


_RANKS = {kind: rank for rank, kind in enumerate(Kind)}
_MAY_BE_HELD = (Kind.DECISION_UNPOLLED, Kind.ACTIVITY_UNPOLLED, Kind.ACTIVITY_REOPENED, Kind.LAMBDA_RUNNING)


@dataclass(frozen=True)
class Finding:
    """One reason why a run is waiting."""

    kind: Kind
    message: str  # it holds users' text, unescaped
    since: float  # epoch seconds
    is_stuck: bool  # False: it is expected to go on without help
    event_id: int


class _Bug(msgspec.Struct):
    error: str
    event: int
    line: str


class _Context(msgspec.Struct):
    stuck: _Bug


def diagnose(
    events: list[Json], now: float, *, heartbeat_at: float = 0, patience: float = PATIENCE_SECONDS
) -> list[Finding]:
    """Returns why a run with these events is waiting.

    The stuck findings come first, and a closed run has none. `heartbeat_at` is the time of the latest heartbeat.
    """
    read = read_events(events)
    pending = Pending(read)
    if pending.is_closed or not read:
        return []
    now = max(now, read[-1].time)  # the service's clock may be ahead
    findings = [*_of_decider(pending), *_of_stuck_call(pending)]
    for task in pending.tasks.values():
        if not _is_back_off(task):
            findings.append(_of_task(task, now, heartbeat_at, patience))
    if not pending.tasks and not any(finding.kind in (Kind.BUG, Kind.CALL_STUCK) for finding in findings):
        findings.append(_of_idleness(pending, read[-1]))
    return _in_order(findings)


def _in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.is_stuck, _RANKS[finding.kind], finding.event_id))


async def diagnose_run(
    client: Client,
    execution: Json,
    *,
    now: float | None = None,
    patience: float = PATIENCE_SECONDS,
    description: Json | None = None,
    pauses: Pauses | None = None,
) -> list[Finding]:
    """Reads as much of a run's history as is needed, and returns why it is waiting.

    `execution` has `workflowId` and `runId`. A `description` that has only just been read saves a call, and so
    do `pauses` that several runs share.
    """
    evidence = await gather_evidence(client, execution, description)
    findings = diagnose(
        evidence.events, time.time() if now is None else now, heartbeat_at=evidence.heartbeat_at, patience=patience
    )
    if not any(finding.kind in _MAY_BE_HELD for finding in findings):
        return findings
    return await _with_pauses(findings, Pending(read_events(evidence.events)), execution, pauses or Pauses(client))


async def _with_pauses(findings: list[Finding], pending: Pending, execution: Json, pauses: Pauses) -> list[Finding]:
    """Returns the findings with a pause in place of the tasks that it holds back. A history does not show pauses."""
    waiting = [task for task in pending.tasks.values() if task.kind in ("decision", "activity", "lambda")]
    waiting = [task for task in waiting if not task.started or task.is_reopened]
    run_pause = await pauses.of_run(execution) if waiting else None
    held, paused = set[int](), dict[str, Finding]()
    for task in waiting:
        subject, pause = "The run", run_pause
        if not pause and task.kind != "lambda":
            name = members_of(task.opened)["taskList"]["name"]
            subject, pause = f"The {task.kind} list {name!r}", await pauses.of_list(name, task.kind)
        if pause:
            held.add((task.started or task.opened).id)
            message = f"{subject} is paused" + (f": {pause['reason']}" if pause.get("reason") else ".")
            paused.setdefault(subject, Finding(Kind.PAUSED, message, pause["timestamp"], False, task.opened.id))
    others = [finding for finding in findings if finding.kind not in _MAY_BE_HELD or finding.event_id not in held]
    return _in_order([*paused.values(), *others])


async def diagnose_each(
    client: Client, infos: list[Json], *, patience: float = PATIENCE_SECONDS
) -> AsyncIterator[tuple[Json, list[Finding]]]:
    """Yields each execution info with its findings, in order.

    It reads only a little ahead, so it is cheap to stop early.
    """
    pauses = Pauses(client)

    async def examine(info: Json) -> tuple[Json, list[Finding]]:
        try:
            return info, await diagnose_run(client, info["execution"], patience=patience, pauses=pauses)
        except SwfError as error:
            if error.code != UNKNOWN_RESOURCE:  # it has closed and expired since it was listed
                raise
            return info, []

    for first in range(0, len(infos), _READ_AHEAD):
        for examined in await map_bounded(examine, infos[first : first + _READ_AHEAD]):
            yield examined


def format_duration(seconds: float) -> str:
    """Returns a duration in its two largest units, such as `2h 5m`."""
    rest = max(int(seconds), 0)
    parts = [(rest // 86_400, "d"), (rest // 3_600 % 24, "h"), (rest // 60 % 60, "m"), (rest % 60, "s")]
    first = next((index for index, (amount, _) in enumerate(parts) if amount), 3)
    return " ".join(f"{amount}{unit}" for amount, unit in parts[first : first + 2] if amount) or "0s"


def _of_decider(pending: Pending) -> Iterator[Finding]:
    """Yields a finding for a bug in the workflow's code, and for a decider that keeps timing out."""
    if marker := pending.bug:
        try:
            bug = msgspec.json.decode(marker.attributes.get("details", ""), type=_Bug)
        except (ValueError, RecursionError):  # any decider can record a marker of that name
            bug = _Bug("the marker does not say which", marker.id, "no line")
        message = f"A bug in the workflow's code: {bug.error} (event {bug.event}, {bug.line}). Deploy a fix to go on."
        yield Finding(Kind.BUG, message, pending.bug_since, True, bug.event)
    if len(timeouts := pending.decision_timeouts) >= _REPEATED_TIMEOUTS:
        message = f"The decider keeps timing out: {len(timeouts)} decision tasks in a row. See its log."
        yield Finding(Kind.DECIDER_TIMING_OUT, message, timeouts[0].time, True, timeouts[-1].id)


def _is_back_off(task: Task) -> bool:
    """Whether this is a timer after which the framework tries what is stuck again."""
    label = label_of(task.opened)
    return task.kind == "timer" and (label.startswith(RETRY_TIMER) or label.endswith(STUCK_SUFFIX))


def _of_stuck_call(pending: Pending) -> Iterator[Finding]:
    """Yields a finding if the latest decision's context says that a call cannot go on, as when no worker has it."""
    if pending.bug or not (decided := pending.decided):
        return
    try:
        cause = msgspec.json.decode(members_of(decided).get("executionContext", ""), type=_Context).stuck
        detail = f"{with_command_options(cause.error)} ({cause.line})"
    except (ValueError, RecursionError):  # it names no cause, or is so large that it is packed
        if not any(
            task.kind == "timer" and label_of(task.opened).endswith(STUCK_SUFFIX) for task in pending.tasks.values()
        ):
            return
        detail = "`handle.stuck()` has the cause."
    yield Finding(Kind.CALL_STUCK, f"A call cannot go on: {detail}", decided.time, True, decided.id)


def _of_idleness(pending: Pending, last: Event) -> Finding:
    """Returns the finding for a run that has nothing open."""
    if refusal := pending.refusal:
        message = f"Nothing is pending since {refusal.type}: {cause_of(refusal)}."
        return Finding(Kind.DECISION_REFUSED, message, refusal.time, True, refusal.id)
    return Finding(Kind.SIGNAL, "Nothing is pending, so only a signal can wake it.", last.time, False, last.id)


def _of_task(task: Task, now: float, heartbeat_at: float, patience: float) -> Finding:
    """Returns the finding for one open task, timer or child."""
    opened, latest = task.opened, task.started or task.opened
    # A rewind copies events with their old times, and only a timer's go on counting.
    since = max(latest.time, task.rewind.time) if task.rewind and task.kind != "timer" else latest.time
    waited = now - since

    def found(kind: Kind, message: str, is_stuck: bool = False) -> Finding:
        return Finding(kind, message, since, is_stuck, latest.id)

    if opened.type == "TimerStarted":
        delay = _seconds(opened.attributes["startToFireTimeout"]) or 0
        if task.after:
            is_stuck = task.after.in_a_row >= _REPEATED_FAILURES or delay >= patience
            return found(Kind.RETRY_WAITING, _retry_message(task.after, delay - waited), is_stuck)
        return found(Kind.TIMER, f"The timer {label_of(opened)!r} fires in {format_duration(delay - waited)}.")
    if opened.type == "StartChildWorkflowExecutionInitiated":
        child_id = opened.attributes["workflowId"]
        return found(Kind.CHILD, f"Waiting for the child {task.name!r} with the id {child_id!r}.")
    if opened.type == "LambdaFunctionScheduled":
        return found(Kind.LAMBDA_RUNNING, f"The Lambda function {task.name!r} has run for {format_duration(waited)}.")
    assert opened.type == "DecisionTaskScheduled" or opened.type == "ActivityTaskScheduled"
    is_decision = opened.type == "DecisionTaskScheduled"
    if not task.started:
        kind = Kind.DECISION_UNPOLLED if is_decision else Kind.ACTIVITY_UNPOLLED
        what, name = "the decision task" if is_decision else repr(task.name), opened.attributes["taskList"]["name"]
        if waited < patience:
            return found(kind, f"Waiting for a worker to take {what} from the list {name!r}.")
        message = (
            f"No one has polled the list {name!r} for {what} in {format_duration(waited)}. Start a worker, or add more."
        )
        return found(kind, message, True)
    worker = repr(identity) if (identity := members_of(latest).get("identity")) else "a worker"
    if opened.type == "DecisionTaskScheduled":
        message = f"The decision task has been with {worker} for {format_duration(waited)}."
        return found(Kind.DECIDING, message, waited >= _SILENCE_SECONDS)
    if task.is_reopened:  # a worker takes it without a new event
        name = opened.attributes["taskList"]["name"]
        message = f"A rewind opened {task.name!r} again {format_duration(waited)} ago. It runs, or waits on {name!r}."
        return found(Kind.ACTIVITY_REOPENED, message)
    silence = now - max(latest.time, heartbeat_at)
    if silence < _SILENCE_SECONDS:
        return found(
            Kind.ACTIVITY_RUNNING, f"The activity {task.name!r} has run on {worker} for {format_duration(waited)}."
        )
    is_endless = all(_seconds(members_of(opened).get(name)) is None for name in _ACTIVITY_TIMEOUTS)
    message = f"The activity {task.name!r} on {worker} has been silent for {format_duration(silence)}"
    return found(Kind.ACTIVITY_SILENT, message + (", and no timeout will end it." if is_endless else "."), is_endless)


def _retry_message(failed: FailedWork, left: float) -> str:
    attributes = members_of(failed.event)
    failure = Failure.from_event(attributes)
    cause = f"{attributes['timeoutType']} timeout" if "timeoutType" in attributes else failure.reason
    times = "once" if failed.in_a_row == 1 else f"{failed.in_a_row} times"
    detail = f": {failure.message[:200]}" if failure.message else ""
    return f"A retry is due in {format_duration(left)}: {failed.name!r} has failed {times} ({cause}{detail})."


def _seconds(timeout: str | None) -> int | None:
    return int(timeout) if timeout and timeout.isdecimal() else None
