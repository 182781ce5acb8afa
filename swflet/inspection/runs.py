"""One run's payloads as their authors wrote them, and a second run like it."""

from contextlib import suppress

from botocore.exceptions import BotoCoreError, ClientError

from swflet.flow.client.client import Client
from swflet.flow.client.starting import start_run
from swflet.flow.failures import BadPayload
from swflet.flow.options import KEPT_SETTINGS
from swflet.flow.payloads import carried
from swflet.swf.shapes import Json, WorkflowExecutionStartedEventAttributes


async def readable(client: Client, text: str) -> str:
    """Unpacks a payload, and drops what an earlier run carried over. What cannot be unpacked is given as it is."""
    with suppress(BadPayload, BotoCoreError, ClientError):
        text = await client.payloads.unpack(text)
        text = carried.unwrap(text).input or ""
    return text


async def started_attributes(client: Client, execution: Json) -> WorkflowExecutionStartedEventAttributes:
    """Returns the input and the settings that a run was started with."""
    first = await client.edge_event(execution)
    assert first.type == "WorkflowExecutionStarted"
    return first.attributes


async def run_again(client: Client, execution: Json) -> Json:
    """Starts a run with the same input and settings, from the beginning. Returns its `workflowId` and `runId`.

    It keeps the workflow id, so it raises AlreadyStarted while a run with that id is open.
    """
    started = await started_attributes(client, execution)
    text = started.get("input")
    if text is not None:
        text = await client.payloads.unpack(text)
        with suppress(BadPayload):
            text = carried.unwrap(text).input  # or else a resumed run's results would be reused
    settings = {member: value for member, value in started.items() if member in KEPT_SETTINGS}
    workflow_id = execution["workflowId"]
    return {"workflowId": workflow_id, "runId": await start_run(client, workflow_id, settings, text)}
