"""Amazon Simple Workflow Service that you run yourself, and workflows as async Python."""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded on first use, so that the command line and `import swflet` stay quick.
_EXPORTS = {
    "access.connections": ("connect", "deployment_region", "refreshing_credentials"),
    "access.errors": ("AccessError",),
    "flow.attempts.context": ("ActivityContext", "current_activity"),
    "flow.builtin.fan_out": ("fan_out",),
    "flow.authoring.calls": ("Child",),
    "flow.client.client": ("Client",),
    "flow.client.starting": ("AlreadyCompleted", "AlreadyStarted", "WorkflowNotFound"),
    "flow.client.schedule": ("Schedule", "schedule"),
    "flow.builtin.cron": ("ScheduleStatus",),
    "flow.authoring.definitions": ("Activity", "Workflow", "activity", "workflow"),
    "flow.failures": ("ActivityFailed", "BadPayload", "Failure", "QueryFailed", "WorkflowBug", "WorkflowFailed"),
    "flow.client.handle": ("Handle",),
    "flow.authoring.primitives": (
        "info",
        "logger",
        "now",
        "patched",
        "random",
        "run_lambda",
        "sleep",
        "unchecked",
        "uuid4",
        "wait_until",
    ),
    "flow.authoring.messages": ("Query", "Signal"),
    "flow.recovery.preview": ("Preview", "RewindRefused"),
    "flow.client.task_lists": ("TaskList",),
    "flow.options": ("Retry",),
    "flow.worker.serverless": ("lambda_handler",),
    "swf.faults": ("SwfError", "Unsupported"),
    "flow.payloads.values": ("Text",),
    "flow.worker.worker": ("Worker",),
}

if TYPE_CHECKING:
    from swflet.access.connections import (
        connect as connect,
        deployment_region as deployment_region,
        refreshing_credentials as refreshing_credentials,
    )
    from swflet.access.errors import AccessError as AccessError
    from swflet.flow.attempts.context import ActivityContext as ActivityContext, current_activity as current_activity
    from swflet.flow.authoring.calls import Child as Child
    from swflet.flow.authoring.definitions import (
        Activity as Activity,
        Workflow as Workflow,
        activity as activity,
        workflow as workflow,
    )
    from swflet.flow.authoring.messages import Query as Query, Signal as Signal
    from swflet.flow.authoring.primitives import (
        info as info,
        logger as logger,
        now as now,
        patched as patched,
        random as random,
        run_lambda as run_lambda,
        sleep as sleep,
        unchecked as unchecked,
        uuid4 as uuid4,
        wait_until as wait_until,
    )
    from swflet.flow.builtin.cron import ScheduleStatus as ScheduleStatus
    from swflet.flow.builtin.fan_out import fan_out as fan_out
    from swflet.flow.client.client import Client as Client
    from swflet.flow.client.handle import Handle as Handle
    from swflet.flow.client.schedule import Schedule as Schedule, schedule as schedule
    from swflet.flow.client.starting import (
        AlreadyCompleted as AlreadyCompleted,
        AlreadyStarted as AlreadyStarted,
        WorkflowNotFound as WorkflowNotFound,
    )
    from swflet.flow.client.task_lists import TaskList as TaskList
    from swflet.flow.failures import (
        ActivityFailed as ActivityFailed,
        BadPayload as BadPayload,
        Failure as Failure,
        QueryFailed as QueryFailed,
        WorkflowBug as WorkflowBug,
        WorkflowFailed as WorkflowFailed,
    )
    from swflet.flow.options import Retry as Retry
    from swflet.flow.payloads.values import Text as Text
    from swflet.flow.recovery.preview import Preview as Preview, RewindRefused as RewindRefused
    from swflet.flow.worker.serverless import lambda_handler as lambda_handler
    from swflet.flow.worker.worker import Worker as Worker
    from swflet.swf.faults import SwfError as SwfError, Unsupported as Unsupported
else:
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'swflet' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"swflet.{_MODULES[name]}"), name)
        return value
