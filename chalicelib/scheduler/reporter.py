"""SWF's CloudWatch metrics and EventBridge events. Like all that follows the stream, one may be repeated."""

from collections.abc import Iterable

from chalicelib.engine.fold import CLOSE_STATUSES
from chalicelib.engine.run import SECOND, Run
from chalicelib.engine.views import execution_detail
from chalicelib.platform import Metrics, Platform
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import (
    FAILURE_EVENTS,
    ActivityTaskScheduledEventAttributes,
    ActivityTaskTimeoutType,
    ActivityType,
    EventType,
    WorkflowType,
)
from chalicelib.store import Store
from chalicelib.store.log_items import Segment
from chalicelib.store.table import Span

_MAX_BACKLOG = 10_000  # counting costs reads, each minute
_ANNOUNCED: set[EventType] = {
    "WorkflowExecutionStarted",
    *CLOSE_STATUSES,
    *FAILURE_EVENTS.values(),
    "ActivityTaskCanceled",
    "ActivityTaskFailed",
    "ActivityTaskTimedOut",
    "DecisionTaskTimedOut",
    "TimerCanceled",
    "ChildWorkflowExecutionFailed",
    "ChildWorkflowExecutionTimedOut",
    "LambdaFunctionFailed",
    "LambdaFunctionTimedOut",
    "StartLambdaFunctionFailed",
}
_NULLABLE = {
    "executionInfo": ("closeTimestamp", "closeStatus", "parent", "parentExecutionArn", "tagList"),
    "executionConfiguration": ("taskPriority", "lambdaRole"),
}
# The metric for each way that an activity ends: by event type, timeout type and whether it had started.
_ACTIVITY_OUTCOMES: dict[tuple[EventType, ActivityTaskTimeoutType | None, bool], str] = {
    ("ActivityTaskCompleted", None, True): "ActivityTasksCompleted",
    ("ActivityTaskFailed", None, True): "ActivityTasksFailed",
    ("ActivityTaskCanceled", None, True): "ActivityTasksCanceled",
    ("ActivityTaskCanceled", None, False): "ActivityTasksCanceled",
    ("ActivityTaskTimedOut", "SCHEDULE_TO_START", False): "ScheduledActivityTasksTimedOutOnStart",
    ("ActivityTaskTimedOut", "SCHEDULE_TO_START", True): "ScheduledActivityTasksTimedOutOnStart",  # after a rewind
    ("ActivityTaskTimedOut", "SCHEDULE_TO_CLOSE", False): "ScheduledActivityTasksTimedOutOnClose",
    ("ActivityTaskTimedOut", "SCHEDULE_TO_CLOSE", True): "ScheduledActivityTasksTimedOutOnClose",
    ("ActivityTaskTimedOut", "START_TO_CLOSE", True): "StartedActivityTasksTimedOutOnClose",
    ("ActivityTaskTimedOut", "HEARTBEAT", True): "StartedActivityTasksTimedOutOnHeartbeat",
}
_WORKFLOW_OUTCOMES = {event: event.replace("WorkflowExecution", "Workflows") for event in CLOSE_STATUSES}
_DECISION_OUTCOMES: dict[EventType, str] = {
    "DecisionTaskCompleted": "DecisionTasksCompleted",
    "DecisionTaskTimedOut": "StartedDecisionTasksTimedOutOnClose",
}


class Reporter:
    """Publishes metrics and events, if the platform has somewhere to send them."""

    def __init__(self, store: Store, platform: Platform) -> None:
        self._store, self._platform = store, platform

    def report(self, log_key: str, item_keys: Iterable[str]) -> None:
        """Publishes the metrics and events of these log items."""
        metrics, bus = self._platform.metrics, self._platform.events
        if not metrics and not bus:
            return
        keys = set(item_keys)  # one batch's are neighbours, so one read serves them all
        for entry in self._store.log_items.read(Span(log_key, min(keys), max(keys)), expect=len(keys) + 1):
            if entry.key in keys:
                for segment in entry.segments:
                    run = segment.checkpoint or self._store.log.recall(log_key, entry.owner)
                    if run and bus and (details := _announcements(run, segment)):
                        bus.put(self._platform.domain_arn(*run.domain), details)
                    if run and metrics:
                        self._measure(metrics, run, segment)

    def report_backlogs(self) -> None:
        """Publishes how many tasks wait on each list that is in use."""
        if metrics := self._platform.metrics:
            now = self._platform.clock.now()
            for task_list, pending in self._store.task_lists.backlogs(now, _MAX_BACKLOG):
                names = {"Domain": task_list.domain, "TaskListName": task_list.name}
                metrics.put(
                    names | {"TaskListClassification": task_list.kind[0].upper()}, {"PendingTasks": pending}, now
                )

    def _measure(self, metrics: Metrics, run: Run, segment: Segment) -> None:
        def since(event_id: int) -> float:
            return segment.at // 1000 - round(self._store.history.timestamp(run, event_id) * 1000)

        def of_activity(scheduled_id: int) -> dict[str, str]:
            scheduled: ActivityTaskScheduledEventAttributes = self._store.history.attributes(run, scheduled_id)
            return _dimensions(run, "Activity", scheduled["activityType"])

        of_workflow = _dimensions(run, "Workflow", run.settings["workflowType"])
        for event in segment.events:
            dimensions, values = of_workflow, dict[str, float]()
            match event:
                case ("DecisionTaskStarted", decision):
                    values["DecisionTaskScheduleToStartTime"] = since(decision["scheduledEventId"])
                case ("DecisionTaskCompleted" | "DecisionTaskTimedOut" as kind, ended) if ended["startedEventId"]:
                    values = _one_of(_DECISION_OUTCOMES.values(), _DECISION_OUTCOMES[kind])
                    values["DecisionTaskStartToCloseTime"] = since(ended["startedEventId"])
                case ("ActivityTaskStarted", activity):
                    dimensions = of_activity(activity["scheduledEventId"])
                    values["ActivityTaskScheduleToStartTime"] = since(activity["scheduledEventId"])
                case (
                    "ActivityTaskCompleted" | "ActivityTaskFailed" | "ActivityTaskCanceled" | "ActivityTaskTimedOut",
                    closed,
                ):
                    dimensions, started_id = of_activity(closed["scheduledEventId"]), closed["startedEventId"]
                    timeout_type = event[1]["timeoutType"] if event[0] == "ActivityTaskTimedOut" else None
                    outcome = _ACTIVITY_OUTCOMES[event[0], timeout_type, bool(started_id)]
                    values = _one_of(_ACTIVITY_OUTCOMES.values(), outcome)
                    values["ActivityTaskScheduleToCloseTime"] = since(closed["scheduledEventId"])
                    if started_id:
                        values["ActivityTaskStartToCloseTime"] = since(started_id)
                case (event_type, _) if event_type in _WORKFLOW_OUTCOMES:
                    values = _one_of(_WORKFLOW_OUTCOMES.values(), _WORKFLOW_OUTCOMES[event_type])
                    values["WorkflowStartToCloseTime"] = (segment.at - run.started_at) * 1000 // SECOND
                    if event[0] == "WorkflowExecutionTerminated":
                        metrics.put(of_workflow | {"Cause": event[1]["cause"]}, {"WorkflowsTerminated": 1}, segment.at)
            if values:
                metrics.put(dimensions, values, segment.at)


def _one_of(outcomes: Iterable[str], outcome: str) -> dict[str, float]:
    """Returns a value for every outcome's metric.

    Documented: each outcome is sent as 0 or 1, so that its average is a ratio.
    """
    return {name: int(name == outcome) for name in outcomes}


def _dimensions(run: Run, noun: str, reference: WorkflowType | ActivityType) -> dict[str, str]:
    return {"Domain": run.domain.name, f"{noun}TypeName": reference["name"], f"{noun}TypeVersion": reference["version"]}


def _announcements(run: Run, segment: Segment) -> list[Json]:
    return [
        {"eventId": event_id, "eventType": event_type, "workflowExecutionDetail": _announced_detail(run)}
        for event_id, (event_type, _) in enumerate(segment.events, segment.first_event_id)
        if event_type in _ANNOUNCED
    ]


def _announced_detail(run: Run) -> Json:
    """Returns the run as an EventBridge event describes it.

    Documented: like Describe's answer, but in milliseconds and with explicit nulls.
    """
    detail: Json = dict.fromkeys(("latestActivityTaskTimestamp", "latestExecutionContext")) | execution_detail(run)
    for member, nullable in _NULLABLE.items():
        detail[member] = dict.fromkeys(nullable) | detail[member]
    for members in (detail, detail["executionInfo"]):
        members |= {name: round(time * 1000) for name, time in members.items() if name.endswith("Timestamp") and time}
    return detail
