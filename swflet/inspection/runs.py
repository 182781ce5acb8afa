"""One run's payloads as their authors wrote them, and a second run like it."""

from contextlib import suppress

from botocore.exceptions import BotoCoreError, ClientError

from swflet.flow.client.client import Client
from swflet.flow.client.starting import start_run
from swflet.flow.failures import BadPayload
from swflet.flow.options import KEPT_SETTINGS
from swflet.flow.payloads import carried
from swflet.flow.replay.published import format_of
from swflet.swf.events import read_events
from swflet.swf.shapes import Json, WorkflowExecutionStartedEventAttributes


async def readable(client: Client, text: str, *, is_carried: bool = False) -> str:
    """Unpacks a payload. What cannot be unpacked is given as it is.

    With `is_carried` it is an input that an earlier run handed on, and what came along with it is dropped.
    """
    with suppress(BadPayload, BotoCoreError, ClientError):
        text = await client.payloads.unpack(text)
        text = (carried.unwrap(text).input or "") if is_carried else text
    return text


async def is_carrying(client: Client, execution: Json, started: WorkflowExecutionStartedEventAttributes) -> bool:
    """Whether an earlier run handed on this run's input. Any other input is a user's value, whatever it looks like."""
    if "continuedExecutionRunId" in started:
        return True
    # A client of format 1 resumed a run by starting one with the old results in its input.
    handed_on = carried.unwrap(await readable(client, started.get("input", "")))
    if handed_on.seed or handed_on.results:
        async for page in client.history_pages(execution, maximumPageSize=50):
            for event in read_events(page):
                if event.type == "DecisionTaskCompleted":
                    return format_of(event.attributes.get("executionContext", "")) == 1
    return False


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
        if await is_carrying(client, execution, started):
            text = carried.unwrap(text).input
    settings = {member: value for member, value in started.items() if member in KEPT_SETTINGS}
    workflow_id = execution["workflowId"]
    return {"workflowId": workflow_id, "runId": await start_run(client, workflow_id, settings, text)}
