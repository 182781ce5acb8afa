"""Fills in what a request leaves to its type's defaults."""

from collections.abc import Mapping
from typing import NamedTuple

from chalicelib.protocol import Json
from chalicelib.protocol.shapes import AttributeName, DecisionFailedCause


class Setting(NamedTuple):
    """A member of a request, and the member of a type's registration that is its default."""

    member: AttributeName
    default: str
    cause_if_undefined: DecisionFailedCause | None = None  # None: the member is optional


# In the order in which a missing one is reported.
WORKFLOW_SETTINGS = (
    Setting(
        "executionStartToCloseTimeout",
        "defaultExecutionStartToCloseTimeout",
        "DEFAULT_EXECUTION_START_TO_CLOSE_TIMEOUT_UNDEFINED",
    ),
    Setting("taskList", "defaultTaskList", "DEFAULT_TASK_LIST_UNDEFINED"),
    Setting(
        "taskStartToCloseTimeout", "defaultTaskStartToCloseTimeout", "DEFAULT_TASK_START_TO_CLOSE_TIMEOUT_UNDEFINED"
    ),
    Setting("childPolicy", "defaultChildPolicy", "DEFAULT_CHILD_POLICY_UNDEFINED"),
    Setting("taskPriority", "defaultTaskPriority"),
    Setting("lambdaRole", "defaultLambdaRole"),
)
ACTIVITY_SETTINGS = (
    Setting("taskList", "defaultTaskList", "DEFAULT_TASK_LIST_UNDEFINED"),
    Setting(
        "scheduleToStartTimeout", "defaultTaskScheduleToStartTimeout", "DEFAULT_SCHEDULE_TO_START_TIMEOUT_UNDEFINED"
    ),
    Setting(
        "scheduleToCloseTimeout", "defaultTaskScheduleToCloseTimeout", "DEFAULT_SCHEDULE_TO_CLOSE_TIMEOUT_UNDEFINED"
    ),
    Setting("startToCloseTimeout", "defaultTaskStartToCloseTimeout", "DEFAULT_START_TO_CLOSE_TIMEOUT_UNDEFINED"),
    Setting("heartbeatTimeout", "defaultTaskHeartbeatTimeout", "DEFAULT_HEARTBEAT_TIMEOUT_UNDEFINED"),
    Setting("taskPriority", "defaultTaskPriority"),
)
SETTINGS = {"workflow": WORKFLOW_SETTINGS, "activity": ACTIVITY_SETTINGS}


def with_defaults(kind: str, given: Mapping[str, object], defaults: Json) -> Json:
    """Returns the given members, with the type's defaults for those that are missing."""
    return {
        setting.member: defaults[setting.default] for setting in SETTINGS[kind] if setting.default in defaults
    } | dict(given)


def first_undefined(kind: str, resolved: Json) -> Setting | None:
    """Returns the first required setting that has neither a value nor a default."""
    return next((s for s in SETTINGS[kind] if s.cause_if_undefined and s.member not in resolved), None)
