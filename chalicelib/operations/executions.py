"""Starting, describing and interrupting executions."""

from collections.abc import Callable

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change
from chalicelib.engine.defaults import first_undefined, with_defaults
from chalicelib.engine.run import ENTROPY_BYTES, Run
from chalicelib.engine.views import execution_detail
from chalicelib.operations import capacity, domains, types
from chalicelib.operations.call import Call
from chalicelib.operations.history import HistoryPage, history_page, resume
from chalicelib.protocol import Json
from chalicelib.protocol.faults import (
    DefaultUndefinedFault,
    LimitExceededFault,
    TypeDeprecatedFault,
    UnknownResourceFault,
)
from chalicelib.store.keys import log_key
from chalicelib.store.registry import retention_days


def start(call: Call) -> Json:
    domain = domains.require_registered(call)
    workflow_type = types.require("workflow", call)
    if workflow_type.status != "REGISTERED":
        raise TypeDeprecatedFault("workflow", workflow_type.name, workflow_type.version)
    resolved = with_defaults("workflow", call.request, workflow_type.defaults)
    if undefined := first_undefined("workflow", resolved):
        raise DefaultUndefinedFault(undefined.member)
    if not capacity.has_room(call, call.domain, domain):
        raise LimitExceededFault.quota("open executions in a domain", call.platform.quotas.open_executions)
    entropy = call.platform.entropy(ENTROPY_BYTES)
    run = call.store.log.change(
        log_key(call.domain, resolved["workflowId"]),
        lambda change: lifecycle.start(change, call.domain, retention_days(domain), resolved, entropy),
    )
    return {"runId": run.run_id}


def signal(call: Call) -> None:
    _change_open_run(call, lambda change: lifecycle.signal(change, call.request))


def request_cancel(call: Call) -> None:
    _change_open_run(call, lifecycle.request_cancel)


def terminate(call: Call) -> None:
    _change_open_run(call, lambda change: lifecycle.terminate(change, call.request, "OPERATOR_INITIATED"))


def describe(call: Call) -> Json:
    return execution_detail(_retained_run(call))


def get_history(call: Call) -> Json:
    run, descending = _retained_run(call), call.request.get("reverseOrder", False)
    if "nextPageToken" in call.request:
        page = resume(call, HistoryPage, run)
    else:
        page = HistoryPage(call.now(), run.last_event_id if descending else 1, descending)
    ids = range(page.next_id, 0, -1) if page.descending else range(page.next_id, run.last_event_id + 1)
    return history_page(call, run, page, ids)


def _change_open_run(call: Call, rule: Callable[[Change], None]) -> None:
    def decide(change: Change) -> None:
        lifecycle.require_open(change, call.request["workflowId"], call.request.get("runId"))
        rule(change)

    call.store.log.change(log_key(call.domain, call.request["workflowId"]), decide)


def _retained_run(call: Call) -> Run:
    """Returns the run that the request names, or raises if it is unknown or has expired."""
    workflow_id, run_id = call.request["execution"]["workflowId"], call.request["execution"]["runId"]
    run = call.store.log.run(log_key(call.domain, workflow_id), run_id)
    if run is None or run.has_expired(call.now()):
        raise UnknownResourceFault.execution(workflow_id, run_id)
    return run
