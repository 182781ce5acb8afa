"""Starting runs: SWF's own call, and swflet's, which can be repeated."""

from functools import cached_property

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change
from chalicelib.engine.defaults import first_undefined, with_defaults
from chalicelib.engine.run import ENTROPY_BYTES, Run
from chalicelib.operations import capacity, domains
from chalicelib.operations.call import Call
from chalicelib.operations.requests import change_once
from chalicelib.protocol import Json
from chalicelib.protocol.faults import (
    DefaultUndefinedFault,
    LimitExceededFault,
    TypeDeprecatedFault,
    UnknownResourceFault,
    WorkflowExecutionAlreadyCompletedFault,
    WorkflowExecutionAlreadyStartedFault,
)
from chalicelib.store.keys import log_key
from chalicelib.store.models import DomainItem, TypeItem
from chalicelib.store.registry import retention_days

_LASTING = (WorkflowExecutionAlreadyStartedFault, WorkflowExecutionAlreadyCompletedFault)


def start(call: Call) -> Json:
    starter = _Starter(call)
    run = call.store.log.change(log_key(call.domain, starter.checked[1]["workflowId"]), starter.start)
    return {"runId": run.run_id}


def start_run(call: Call) -> Json:
    starter = _Starter(call)

    def rule(change: Change) -> Json:
        if (running := change.open_run()) and call.request.get("ifOpen") == "RETURN":
            return {"runId": running.run_id, "started": False}
        if not running and (completed_id := _completed_run_to_return(call, change)):
            return {"runId": completed_id, "started": False}
        return {"runId": starter.start(change).run_id, "started": True}

    return change_once(call, rule, _LASTING)


def signal_with_start(call: Call) -> Json:
    request, starter = call.request, _Starter(call)
    signal = {"signalName": request["signalName"]} | (
        {"input": request["signalInput"]} if "signalInput" in request else {}
    )

    def rule(change: Change) -> Json:
        must_start = not change.open_run()
        if must_start and (completed_id := _completed_run_to_return(call, change)):
            return {"runId": completed_id, "started": False, "signaled": False}
        with change.batch():
            if must_start:
                starter.start(change)
            change.note(call.action("SIGNAL", change.run.last_event_id + 1))
            lifecycle.signal(change, signal)
        return {"runId": change.run.run_id, "started": must_start, "signaled": True}

    return change_once(call, rule, _LASTING)


def require_startable(call: Call, reference: Json) -> TypeItem:
    """Returns a workflow type, or raises if it is unknown or deprecated."""
    workflow_type = call.find_type(call.domain, "workflow", reference)
    if workflow_type is None:
        raise UnknownResourceFault.type("workflow", **reference)
    if workflow_type.status != "REGISTERED":
        raise TypeDeprecatedFault("workflow", workflow_type.name, workflow_type.version)
    return workflow_type


def require_room(call: Call, domain: DomainItem, starting: int = 0) -> None:
    if not capacity.has_room(call, call.domain, domain, starting):
        raise LimitExceededFault.quota("open executions in a domain", call.platform.quotas.open_executions)


def _completed_run_to_return(call: Call, change: Change) -> str | None:
    """Applies `ifCompleted`: returns the completed run's id, raises, or returns None to let the start go ahead."""
    policy, completed = call.request.get("ifCompleted", "ALLOW"), lifecycle.completed_run(change.latest, change.now)
    if policy == "ALLOW" or completed is None:
        return None
    if policy == "REFUSE":
        raise WorkflowExecutionAlreadyCompletedFault({"workflowId": change.run.workflow_id, "runId": completed.run_id})
    return completed.run_id


class _Starter:
    """Starts the request's run. What that needs is checked once, and only if a run is to be started."""

    def __init__(self, call: Call) -> None:
        self._call = call

    @cached_property
    def checked(self) -> tuple[DomainItem, Json]:
        """The domain, and the request with its type's defaults filled in."""
        call = self._call
        domain = domains.require_registered(call)
        resolved = with_defaults(
            "workflow", call.request, require_startable(call, call.request["workflowType"]).defaults
        )
        if undefined := first_undefined("workflow", resolved):
            raise DefaultUndefinedFault(undefined.member)
        require_room(call, domain)
        return domain, resolved

    def start(self, change: Change) -> Run:
        call, (domain, resolved) = self._call, self.checked
        run = lifecycle.start(
            change, call.domain, retention_days(domain), resolved, call.platform.entropy(ENTROPY_BYTES)
        )
        change.note(call.action("START", 1))
        return run
