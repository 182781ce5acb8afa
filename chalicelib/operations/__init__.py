"""One handler for each of SWF's operations, and for each of swflet's own."""

from collections.abc import Callable
from functools import partial

from chalicelib.engine.run import TaskKind
from chalicelib.operations import (
    activity_tasks,
    bindings,
    decision_tasks,
    domains,
    executions,
    leases,
    pauses,
    polling,
    starts,
    task_lists,
    types,
    visibility,
)
from chalicelib.operations.call import Call
from chalicelib.operations.rewind.handler import rewind
from chalicelib.operations.rewind.origin import describe_task_origin
from chalicelib.protocol import Json

Handler = Callable[[Call], Json | None]


def _without_reply(handler: Handler) -> Handler:
    def handle(call: Call) -> None:
        handler(call)

    return handle


def _describe_endpoint(call: Call) -> Json:
    return {"operations": sorted(EXTENSION_HANDLERS)}


def _type_operations(kind: str) -> dict[str, Handler]:
    noun = f"{kind.capitalize()}Type"
    return {
        f"Register{noun}": partial(types.register, kind),
        f"Describe{noun}": partial(types.describe, kind),
        f"List{noun}s": partial(types.list_types, kind),
        f"Deprecate{noun}": partial(types.set_status, kind, "DEPRECATED"),
        f"Undeprecate{noun}": partial(types.set_status, kind, "REGISTERED"),
        f"Delete{noun}": partial(types.delete, kind),
    }


HANDLERS: dict[str, Handler] = {
    "RegisterDomain": domains.register,
    "DescribeDomain": domains.describe,
    "ListDomains": domains.list_domains,
    "DeprecateDomain": partial(domains.set_status, "DEPRECATED"),
    "UndeprecateDomain": partial(domains.set_status, "REGISTERED"),
    "TagResource": domains.tag,
    "UntagResource": domains.untag,
    "ListTagsForResource": domains.list_tags,
    **_type_operations("workflow"),
    **_type_operations("activity"),
    "StartWorkflowExecution": starts.start,
    "SignalWorkflowExecution": _without_reply(executions.signal),
    "RequestCancelWorkflowExecution": _without_reply(executions.request_cancel),
    "TerminateWorkflowExecution": _without_reply(executions.terminate),
    "DescribeWorkflowExecution": executions.describe,
    "GetWorkflowExecutionHistory": executions.get_history,
    "PollForDecisionTask": decision_tasks.poll,
    "RespondDecisionTaskCompleted": decision_tasks.respond,
    "CountPendingDecisionTasks": partial(polling.count_pending, TaskKind.DECISION),
    "PollForActivityTask": activity_tasks.poll,
    "RecordActivityTaskHeartbeat": activity_tasks.heartbeat,
    "RespondActivityTaskCompleted": partial(activity_tasks.respond, "ActivityTaskCompleted"),
    "RespondActivityTaskFailed": partial(activity_tasks.respond, "ActivityTaskFailed"),
    "RespondActivityTaskCanceled": partial(activity_tasks.respond, "ActivityTaskCanceled"),
    "CountPendingActivityTasks": partial(polling.count_pending, TaskKind.ACTIVITY),
    "ListOpenWorkflowExecutions": partial(visibility.list_executions, False),
    "ListClosedWorkflowExecutions": partial(visibility.list_executions, True),
    "CountOpenWorkflowExecutions": partial(visibility.count_executions, False),
    "CountClosedWorkflowExecutions": partial(visibility.count_executions, True),
}
EXTENSION_HANDLERS: dict[str, Handler] = {
    "DescribeEndpoint": _describe_endpoint,
    "StartRun": starts.start_run,
    "SignalWithStartRun": starts.signal_with_start,
    "SignalRun": executions.signal,
    "RequestCancelRun": executions.request_cancel,
    "DescribeRun": executions.describe_run,
    "RewindRun": rewind,
    "DescribeTaskOrigin": describe_task_origin,
    "PollForTasks": leases.poll,
    "RenewLeases": leases.renew,
    "ReleaseLease": leases.release,
    "PauseRun": partial(pauses.set_run_paused, True),
    "UnpauseRun": partial(pauses.set_run_paused, False),
    "PauseTaskList": partial(pauses.set_list_paused, True),
    "UnpauseTaskList": partial(pauses.set_list_paused, False),
    "ListTaskLists": task_lists.list_task_lists,
    "BindTaskList": bindings.bind,
    "UnbindTaskList": bindings.unbind,
    "ListTaskListBindings": bindings.list_bindings,
}
