"""swflet's own signed operations, modelled as botocore would. Shapes that are not here are SWF's.

A structure that `extends` another has that one's members too.
"""

from typing import Any

TARGET_PREFIX = "Swflet."


def _structure(required: dict[str, str], **optional: str) -> dict[str, Any]:
    members = {name: {"shape": shape} for name, shape in (required | optional).items()}
    return {"type": "structure", "required": list(required), "members": members}


def _extending(base: str, required: dict[str, str], **optional: str) -> dict[str, Any]:
    return _structure(required, **optional) | {"extends": base}


def _list(member: str, **bounds: int) -> dict[str, Any]:
    return {"type": "list", "member": {"shape": member}, **bounds}


def _enum(*values: str) -> dict[str, Any]:
    return {"type": "string", "enum": list(values)}


_DOMAIN = {"domain": "DomainName"}
_EXECUTION = {**_DOMAIN, "execution": "WorkflowExecution"}
_TASK_LIST = {**_DOMAIN, "taskList": "TaskList"}
_TASK = {"taskToken": "TaskToken"}
_PAGING = {"nextPageToken": "PageToken", "maximumPageSize": "PageSize"}
_HISTORY_PAGING = {
    "maximumPageSize": "PageSize",
    "reverseOrder": "ReverseOrder",
    "startAtPreviousStartedEvent": "StartAtPreviousStartedEvent",
}
_REPEATABLE = {"requestId": "RequestId", "reason": "ActionReason"}
_RUN_PAUSE = _structure({**_DOMAIN, "workflowId": "WorkflowId"}, runId="WorkflowRunIdOptional", reason="ActionReason")
_LIST_PAUSE = _structure(_TASK_LIST, taskKind="TaskKind", reason="ActionReason")

_INPUTS = {
    "DescribeEndpoint": _structure({}),
    "StartRun": _extending(
        "StartWorkflowExecutionInput", {}, **_REPEATABLE, ifCompleted="IfCompleted", ifOpen="IfOpen"
    ),
    "SignalRun": _extending("SignalWorkflowExecutionInput", {}, **_REPEATABLE),
    "SignalWithStartRun": _extending(
        "StartWorkflowExecutionInput",
        {"signalName": "SignalName"},
        **_REPEATABLE,
        signalInput="Data",
        ifCompleted="IfCompleted",
    ),
    "RequestCancelRun": _extending("RequestCancelWorkflowExecutionInput", {}, **_REPEATABLE),
    "RewindRun": _extending("RewindPlan", _EXECUTION, **_REPEATABLE, dryRun="Flag", detach="Flag"),
    "DescribeTaskOrigin": _structure(_TASK, activityIdPrefix="ActivityId"),
    "PollForTasks": _structure(
        {**_DOMAIN, "taskLists": "PolledLists"}, identity="Identity", leaseSeconds="LeaseSeconds", **_HISTORY_PAGING
    ),
    "RenewLeases": _structure({**_DOMAIN, "taskTokens": "TaskTokens"}),
    "ReleaseLease": _structure(_TASK),
    "PauseRun": _RUN_PAUSE,
    "UnpauseRun": _RUN_PAUSE,
    "PauseTaskList": _LIST_PAUSE,
    "UnpauseTaskList": _LIST_PAUSE,
    "DescribeRun": _structure(_EXECUTION, **_PAGING),
    "ListTaskLists": _structure(_DOMAIN, taskList="TaskList", **_PAGING),
    "BindTaskList": _structure(
        {**_TASK_LIST, "functionName": "BoundFunction", "lambdaRole": "Arn"}, taskKind="TaskKind", **_HISTORY_PAGING
    ),
    "UnbindTaskList": _structure(_TASK_LIST, taskKind="TaskKind"),
    "ListTaskListBindings": _structure(_DOMAIN, **_PAGING),
}

OPERATIONS = {operation: {"input": {"shape": f"{operation}Input"}} for operation in _INPUTS}
SHAPES: dict[str, dict[str, Any]] = {
    **{f"{operation}Input": shape for operation, shape in _INPUTS.items()},
    "RewindPlan": _structure(
        {},
        decisionTaskCompletedEventId="EventNumber",
        redo="EventNumbers",
        carry="EventNumbers",
        drop="EventNumbers",
        note="Data",
        children="ChildRewindPlans",
        latestRunId="WorkflowRunId",
        lastEventId="EventNumber",
    ),
    "ChildRewindPlan": _extending("RewindPlan", {"initiatedEventId": "EventNumber"}, runId="WorkflowRunId"),
    "ChildRewindPlans": _list("ChildRewindPlan"),
    "EventNumber": {"type": "integer", "min": 0},
    "EventNumbers": _list("EventNumber"),
    "PolledList": _structure({"taskList": "TaskList", "taskKind": "TaskKind"}),
    "PolledLists": _list("PolledList", min=1, max=1),
    "TaskTokens": _list("TaskToken", max=1_000),
    "LeaseSeconds": {"type": "integer", "min": 1, "max": 3_600},
    "RequestId": {"type": "string", "min": 1, "max": 256},
    "ActionReason": {"type": "string", "max": 1_024},
    "BoundFunction": {"type": "string", "min": 1, "max": 256},  # SWF's FunctionName is too short for an ARN
    "Flag": {"type": "boolean"},
    "IfCompleted": _enum("ALLOW", "REFUSE", "RETURN"),
    "IfOpen": _enum("REFUSE", "RETURN"),
    "TaskKind": _enum("decision", "activity"),
}
