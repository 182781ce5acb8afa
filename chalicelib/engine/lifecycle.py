"""Starting, signalling, cancelling and terminating a run."""

from chalicelib.engine.change import Change, pick
from chalicelib.engine.defaults import WORKFLOW_SETTINGS
from chalicelib.engine.run import Completion, Domain, Run, new_identity
from chalicelib.protocol import Json
from chalicelib.protocol.faults import UnknownResourceFault, WorkflowExecutionAlreadyStartedFault
from chalicelib.protocol.shapes import AttributeName, WorkflowExecutionTerminatedCause

_STARTED_MEMBERS: tuple[AttributeName, ...] = (
    *(setting.member for setting in WORKFLOW_SETTINGS),
    "workflowType",
    "input",
    "tagList",
    "parentWorkflowExecution",
    "parentInitiatedEventId",
    "continuedExecutionRunId",
)


def require_open(change: Change, workflow_id: str, run_id: str | None) -> Run:
    """Returns the open run, or raises UnknownResourceFault."""
    if run := change.open_run(run_id):
        return run
    raise UnknownResourceFault.execution(workflow_id, run_id)


def start(change: Change, domain: Domain, retention_days: int, resolved: Json, entropy: bytes) -> Run:
    """Starts a run, or raises if one is open. `resolved` is the request with the type's defaults filled in."""
    if running := change.open_run():
        raise WorkflowExecutionAlreadyStartedFault(running.execution)
    run_id, secret = new_identity(change.latest.ordinal + 1 if change.latest else 1, entropy)
    run = Run(domain, resolved["workflowId"], run_id, run_id, secret, retention_days)
    run.completed = completed_run(change.latest, change.now)
    return _begin(change, run, resolved)


def completed_run(latest: Run | None, now: int) -> Completion | None:
    """Returns the last run of an id that completed, if it is still retained."""
    if latest is None or latest.has_expired(now):
        return None
    completed = Completion(latest.run_id, latest.expires_at) if latest.close_status == "COMPLETED" else latest.completed
    return completed if completed and now < completed.expires_at else None


def continue_as_new(change: Change, resolved: Json, entropy: bytes) -> None:
    """Closes the run and starts its successor, in one change."""
    old = change.run
    run_id, secret = new_identity(old.ordinal + 1, entropy)
    change.record("WorkflowExecutionContinuedAsNew", **resolved, newExecutionRunId=run_id)
    inherited = pick(old.settings, "parentWorkflowExecution", "parentInitiatedEventId")
    new = Run(old.domain, old.workflow_id, run_id, old.first_run_id, secret, old.retention_days)
    new.pause, new.completed = old.pause, completed_run(old, change.now)
    _begin(change, new, resolved | inherited | {"continuedExecutionRunId": old.run_id})


def _begin(change: Change, run: Run, resolved: Json) -> Run:
    change.latest = run
    change.record("WorkflowExecutionStarted", **pick({"parentInitiatedEventId": 0} | resolved, *_STARTED_MEMBERS))
    return run


def signal(change: Change, request: Json) -> None:
    change.record("WorkflowExecutionSignaled", **pick(request, "signalName", "input"), externalInitiatedEventId=0)


def request_cancel(change: Change) -> None:
    change.record("WorkflowExecutionCancelRequested", externalInitiatedEventId=0)


def terminate(change: Change, request: Json, cause: WorkflowExecutionTerminatedCause) -> None:
    attributes = pick(change.run.settings, "childPolicy") | pick(request, "reason", "details", "childPolicy")
    change.record("WorkflowExecutionTerminated", **attributes, cause=cause)
