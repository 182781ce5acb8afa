"""Starts a run at most once, and finds the runs of a workflow id."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import suppress

from swflet.flow.client.connection import Connection
from swflet.swf.faults import ALREADY_STARTED, OUTCOME_UNKNOWN, UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json

LISTING_PAUSES = (0, 0.5, 1, 2)  # SWF's lists may lag
_ALREADY_COMPLETED = "WorkflowExecutionAlreadyCompletedFault"


class AlreadyStarted(SwfError):
    """A run with this workflow id is open, so no other was started. `workflow_id` is that id."""

    def __init__(self, workflow_id: str) -> None:
        super().__init__(ALREADY_STARTED, f"The workflow {workflow_id!r} is already running.")
        self.workflow_id, self.args = workflow_id, (workflow_id,)


class AlreadyCompleted(SwfError):
    """A run with this workflow id has completed, and `if_completed` refuses another. `workflow_id` is that id."""

    def __init__(self, workflow_id: str) -> None:
        super().__init__(_ALREADY_COMPLETED, f"The workflow {workflow_id!r} has already completed.")
        self.workflow_id, self.args = workflow_id, (workflow_id,)


class WorkflowNotFound(SwfError):
    """The workflow `workflow_id` has no such run, or, for a signal, cancellation or termination, no open one."""

    def __init__(self, workflow_id: str, message: str) -> None:
        super().__init__(UNKNOWN_RESOURCE, message)
        self.workflow_id, self.args = workflow_id, (workflow_id, message)


async def listed_runs(connection: Connection, workflow_id: str) -> AsyncIterator[Json]:
    """Yields the id's open run, and then its closed ones from the latest."""
    filters = {"startTimeFilter": {"oldestDate": 0}, "executionFilter": {"workflowId": workflow_id}}
    for operation in ("ListOpenWorkflowExecutions", "ListClosedWorkflowExecutions"):
        async for page in connection.each_page(operation, domain=connection.domain, maximumPageSize=20, **filters):
            for info in page["executionInfos"]:
                yield info["execution"]


async def find_run(connection: Connection, workflow_id: str) -> str | None:
    """Returns the id of the open run, or else of the latest closed one. It waits a little for one to be listed."""
    for pause in LISTING_PAUSES:
        await asyncio.sleep(pause)
        async for execution in listed_runs(connection, workflow_id):
            return str(execution["runId"])
    return None


async def start_run(
    connection: Connection,
    workflow_id: str,
    settings: Json,
    text: str | None,
    *,
    own_members: Json | None = None,
    is_new_id: bool = False,
) -> str:
    """Starts a run with this input, and returns its id.

    Args:
        connection: An open connection.
        workflow_id: The run's workflow id.
        settings: StartWorkflowExecution's other members.
        text: The input.
        own_members: Those that only StartRun or SignalWithStartRun has, such as `ifCompleted` or `signalName`.
        is_new_id: Whether the id was made up for this start, so that a run with it can be no one else's.
    """
    request, own = settings | {"domain": connection.domain, "workflowId": workflow_id}, own_members or {}
    if text is not None:
        request["input"] = await connection.payloads.pack(text)
    operation = "SignalWithStartRun" if "signalName" in own else "StartRun"
    try:
        if own.keys() - {"reason"} or await connection.supports(operation):
            return str((await connection.call(operation, **request, **own, requestId=uuid.uuid4().hex))["runId"])
        return str((await connection.call("StartWorkflowExecution", **request))["runId"])
    except SwfError as error:
        if error.code in (ALREADY_STARTED, _ALREADY_COMPLETED):
            raise (AlreadyStarted if error.code == ALREADY_STARTED else AlreadyCompleted)(workflow_id) from None
        if not error.maybe_applied or not error.is_transient:
            raise
        with suppress(SwfError):
            if is_new_id and (run_id := await find_run(connection, workflow_id)):
                return run_id
        raise SwfError(OUTCOME_UNKNOWN, f"The workflow {workflow_id!r} may have started: {error.message}") from error
