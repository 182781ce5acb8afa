"""Reads histories as the AWS CLI and boto3 print them, and checks them against workflow code."""

import asyncio
import json
from datetime import datetime
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any, NamedTuple

import msgspec

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.failures import WorkflowBug
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.catalogue import Catalogue
from swflet.flow.replay.decider import Decider
from swflet.swf.events import read_event
from swflet.swf.shapes import Json

_HOW_TO_SAVE = "Save it with: aws swf get-workflow-execution-history --output json --domain ... --execution ..."
_UNKNOWN = "unknown"
RUN_ID_NOTE = (
    "The file names no run id. If the workflow uses swflet.random(), uuid4() or info(), the "
    "difference may come from that alone."
)


class BadHistory(ValueError):
    """A file does not hold one whole history."""


class _Execution(msgspec.Struct, rename="camel"):
    workflow_id: str | None = None
    run_id: str | None = None


class _Page(msgspec.Struct, rename="camel"):
    events: list[Json]
    workflow_execution: _Execution = msgspec.field(default_factory=_Execution)  # a decision task has it
    next_page_token: str | None = None
    next_token: str | None = msgspec.field(default=None, name="NextToken")  # the CLI's own, after --max-items


class _EventHead(msgspec.Struct, rename="camel"):
    event_id: int
    event_type: Annotated[str, msgspec.Meta(min_length=1)]
    event_timestamp: float | str


class _Named(msgspec.Struct):
    name: str


class _Started(msgspec.Struct, rename="camel"):
    """The members of the first event that workflow code reads. It would be blamed if they were missing."""

    workflow_type: _Named
    task_list: _Named


class SavedHistory(NamedTuple):
    """A history that was read from a file, with the run's ids if they are known."""

    events: list[Json]  # in order, with epoch timestamps
    workflow_id: str | None = None
    run_id: str | None = None

    async def check(self, decider: Decider) -> None:
        """Replays it, and raises WorkflowBug if the decider's code could not have made it."""
        execution = {"workflowId": self.workflow_id or _UNKNOWN, "runId": self.run_id or _UNKNOWN}
        try:
            await decider.check(execution, self.events)
        except WorkflowBug as bug:
            if not self.run_id and bug.event_id > 1:
                bug.add_note(RUN_ID_NOTE)
            raise
        except (LookupError, TypeError, AttributeError) as error:  # the workflow's own errors come as WorkflowBug
            raise BadHistory(f"An event lacks something that SWF always sends: {error!r}.") from error


def read_history(saved: bytes, workflow_id: str | None = None, run_id: str | None = None) -> SavedHistory:
    """Parses and checks a saved history. The ids are used where the text has none."""
    try:
        document = json.loads(saved)  # which also knows PowerShell's UTF-16
    except (ValueError, RecursionError) as error:
        raise BadHistory(f"This is not one JSON document: {error}. {_HOW_TO_SAVE}") from None
    try:
        page = msgspec.convert({"events": document} if isinstance(document, list) else document, _Page)
        heads = msgspec.convert(page.events, list[_EventHead])
    except msgspec.ValidationError as error:
        raise BadHistory(f"This is not a history: {error}. {_HOW_TO_SAVE}") from None
    if page.next_page_token or page.next_token:
        raise BadHistory("This is only one page of a history. Save it again without --no-paginate and --max-items.")
    events = [event | {"eventTimestamp": _epoch(head)} for event, head in zip(page.events, heads, strict=True)]
    events.sort(key=lambda event: event["eventId"])
    _check_whole(events)
    named = page.workflow_execution
    return SavedHistory(events, named.workflow_id or workflow_id, named.run_id or run_id)


def _epoch(head: _EventHead) -> float:
    """Returns an event's time. Version 1 of the AWS CLI prints epoch seconds, and version 2 prints ISO 8601."""
    given = head.event_timestamp
    try:
        if isinstance(given, float):
            if 0 <= given < 10**11:
                return given
        elif (moment := datetime.fromisoformat(given)).tzinfo:
            return moment.timestamp()
    except ValueError:
        pass
    raise BadHistory(
        f"The time of event {head.event_id}, {given!r:.60}, is neither epoch seconds nor ISO 8601 with an offset."
    )


def _check_whole(events: list[Json]) -> None:
    if not events:
        raise BadHistory("The history has no events.")
    for expected, event in enumerate(map(read_event, events), 1):
        if event.id < expected:
            raise BadHistory(f"Event {event.id} is there twice, or its id is wrong. Keep one run in each file.")
        if event.id > expected:
            raise BadHistory(f"Event {expected} is missing, so this is only part of a history. {_HOW_TO_SAVE}")
        is_bare = not event.attributes and event.type != "WorkflowExecutionCancelRequested"  # which needs none
        if is_bare or not isinstance(event.attributes, dict):
            raise BadHistory(f"Event {event.id} lacks its attributes. Save the history without --query.")
    try:
        msgspec.convert(read_event(events[0]).attributes, _Started)
    except msgspec.ValidationError as error:
        raise BadHistory(f"Event 1 is not a whole WorkflowExecutionStarted: {error}.") from None


def check_history(
    file: str | PathLike[str],
    *workflows: Workflow[..., Any] | ModuleType,
    workflow_id: str | None = None,
    run_id: str | None = None,
    payloads: Payloads | None = None,
) -> None:
    """Replays a saved history, to show that today's code can take over runs like it. No activity runs.

    Args:
        file: The history, as the AWS CLI or boto3 gives it.
        workflows: Workflows, or modules that hold them.
        workflow_id: The workflow's id, if the file has none and the code uses `swflet.info()`.
        run_id: The run's id, if the file has none and the code uses `swflet.random()` or `swflet.uuid4()`.
        payloads: Reads the values that are kept in S3.

    Raises:
        WorkflowBug: The code could not have made this history.
        BadHistory: The file is not one whole history.
    """
    history = read_history(Path(file).read_bytes(), workflow_id, run_id)
    asyncio.run(history.check(Decider(Catalogue(workflows).workflows.values(), payloads or Payloads())))
