"""Starts a run exactly once, although SWF cannot tell a repeated start from a new one."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator

from swflet.flow.client.connection import Connection
from swflet.swf.events import members_of
from swflet.swf.faults import ALREADY_STARTED, OUTCOME_UNKNOWN, UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json

logger = logging.getLogger("swflet")

LISTING_PAUSES = (0, 0.5, 1, 2)  # SWF's lists may lag
_CLOCK_SKEW_SECONDS = 5
_MAX_UNANSWERED_STARTS = 3


class AlreadyStarted(SwfError):
    """A run with this workflow id is open, so no other was started. `workflow_id` is that id."""

    def __init__(self, workflow_id: str) -> None:
        super().__init__(ALREADY_STARTED, f"The workflow {workflow_id!r} is already running.")
        self.workflow_id, self.args = workflow_id, (workflow_id,)


class WorkflowNotFound(SwfError):
    """The workflow `workflow_id` has no such run, or, for a signal, cancellation or termination, no open one."""

    def __init__(self, workflow_id: str, message: str) -> None:
        super().__init__(UNKNOWN_RESOURCE, message)
        self.workflow_id, self.args = workflow_id, (workflow_id, message)


async def listed_runs(connection: Connection, workflow_id: str, since: float = 0) -> AsyncIterator[Json]:
    """Yields the id's open run, and then its closed ones from the latest."""
    filters = {"startTimeFilter": {"oldestDate": since}, "executionFilter": {"workflowId": workflow_id}}
    for operation in ("ListOpenWorkflowExecutions", "ListClosedWorkflowExecutions"):
        async for page in connection.each_page(operation, domain=connection.domain, maximumPageSize=20, **filters):
            for info in page["executionInfos"]:
                yield info["execution"]


async def start_run(connection: Connection, workflow_id: str, settings: Json, text: str | None) -> str:
    """Starts a run with this input, and returns its id. A start that goes unanswered is looked for, then sent again."""
    request = settings | {"domain": connection.domain, "workflowId": workflow_id}
    if text is not None:
        request["input"] = await connection.payloads.pack(text)
    began, unanswered, run_id = time.time(), 0, None
    while not run_id:
        try:
            run_id = (await connection.call("StartWorkflowExecution", **request))["runId"]
        except SwfError as error:
            unanswered += error.code == OUTCOME_UNKNOWN
            if unanswered and error.code in (OUTCOME_UNKNOWN, ALREADY_STARTED):
                run_id = await _find_started(connection, request, began)
            if run_id:
                break
            if error.code == ALREADY_STARTED:
                raise AlreadyStarted(workflow_id) from None
            if error.code != OUTCOME_UNKNOWN or unanswered == _MAX_UNANSWERED_STARTS:
                error.maybe_applied = unanswered > 0
                raise
            logger.warning("The start of %r went unanswered and left no run, so it is sent again.", workflow_id)
    connection.started_runs.append(run_id)
    return run_id


async def _find_started(connection: Connection, request: Json, began: float) -> str | None:
    """Returns the run of the same type and input that began since the first attempt, if there is one."""
    try:
        for pause in LISTING_PAUSES:
            await asyncio.sleep(pause)
            async for execution in listed_runs(connection, request["workflowId"], began - _CLOCK_SKEW_SECONDS):
                started = members_of(await connection.edge_event(execution))
                is_same = all(started.get(member) == request.get(member) for member in ("workflowType", "input"))
                if is_same and execution["runId"] not in connection.started_runs:
                    return str(execution["runId"])
    except SwfError as error:
        if error.code != UNKNOWN_RESOURCE:  # without a domain, nothing can have started
            message = f"The workflow {request['workflowId']!r} may have started, and cannot be looked for: {error}"
            raise SwfError(OUTCOME_UNKNOWN, message) from error
    return None
