"""Runs and events as the API shows them."""

from chalicelib.engine.change import pick
from chalicelib.engine.defaults import WORKFLOW_SETTINGS
from chalicelib.engine.run import Pause, Run
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import EventType, ExecutionStatus


def timestamp(at: int) -> float:
    """Returns a time in microseconds as epoch seconds, to the millisecond."""
    return at // 1000 / 1000


def present(**members: object) -> Json:
    """Returns those of the members that have a value."""
    return {name: value for name, value in members.items() if value is not None}


def pause_info(pause: Pause | None) -> Json | None:
    return pause and present(timestamp=timestamp(pause.at), caller=pause.caller, reason=pause.reason)


def event_member(event_type: EventType) -> str:
    """Returns the name of the member that holds this type of event's attributes."""
    return f"{event_type[0].lower()}{event_type[1:]}EventAttributes"


def history_event(event_id: int, at: int, event_type: EventType, attributes: object) -> Json:
    return {
        "eventId": event_id,
        "eventTimestamp": timestamp(at),
        "eventType": event_type,
        event_member(event_type): attributes,
    }


def execution_info(run: Run) -> Json:
    """Returns the run as listings show it."""
    status: ExecutionStatus = "OPEN" if run.is_open else "CLOSED"
    info: Json = pick(run.settings, "workflowType", "tagList") | {
        "execution": run.execution,
        "startTimestamp": timestamp(run.started_at),
        "executionStatus": status,
        "cancelRequested": run.cancel_requested,
    }
    if parent := run.settings.get("parentWorkflowExecution"):
        info["parent"] = parent
    if not run.is_open:
        info |= {"closeStatus": run.close_status, "closeTimestamp": timestamp(run.updated_at)}
    return info


def execution_detail(run: Run) -> Json:
    """Returns the run as DescribeWorkflowExecution shows it."""
    detail: Json = {
        "executionInfo": execution_info(run),
        "executionConfiguration": pick(run.settings, *(setting.member for setting in WORKFLOW_SETTINGS)),
        "openCounts": {
            "openActivityTasks": len(run.activities),
            "openChildWorkflowExecutions": len(run.children),
            "openDecisionTasks": int(run.waiting_decision is not None),  # recorded: a started one is not counted
            "openLambdaFunctions": len(run.lambdas),
            "openTimers": len(run.timers),
        },
    }
    if run.latest_activity_at:
        detail["latestActivityTaskTimestamp"] = timestamp(run.latest_activity_at)
    if run.latest_context is not None:
        detail["latestExecutionContext"] = run.latest_context
    return detail
