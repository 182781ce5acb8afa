"""A run's events, printed as they are read."""

import asyncio
import json
from collections.abc import AsyncIterator

import click

from swflet.cli.output import clock_time, printable
from swflet.flow.client.client import Client
from swflet.flow.failures import Failure
from swflet.inspection import readable
from swflet.swf.events import CLOSE_STATUSES, members_of, read_event
from swflet.swf.shapes import Event, Json

_SUBJECTS = ("activityType", "workflowType", "name", "signalName", "markerName", "timerId")
_DETAILS = (
    *("workflowId", "taskList", "identity", "startToFireTimeout", "timeoutType", "cause", "newExecutionRunId"),
    *("reason", "input", "result", "details"),
)
_PAYLOADS = ("input", "result", "details")
_MAX_CHARACTERS = 120
_FIRST_PAGE_SIZE = 20
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.2, 3


async def event_batches(client: Client, execution: Json, last: int | None, follow: bool) -> AsyncIterator[list[Json]]:
    """Yields a run's events, or the `last` of them, and with `follow` new ones until it closes."""
    events: list[Json] = []
    if last:
        yield (events := await _events_after(client, execution, after=0, limit=last))
    else:
        async for page in client.history_pages(execution):
            events = page or events
            yield page
    pause = _MIN_PAUSE_SECONDS
    while follow and events[-1]["eventType"] not in CLOSE_STATUSES:
        await asyncio.sleep(pause)
        new = await _events_after(client, execution, after=events[-1]["eventId"])
        events, pause = (new, _MIN_PAUSE_SECONDS) if new else (events, min(pause * 1.5, _MAX_PAUSE_SECONDS))
        yield new


async def _events_after(client: Client, execution: Json, *, after: int, limit: int | None = None) -> list[Json]:
    """Returns the events after the one with this id, or only the last `limit` of them.

    SWF cannot start a page at an event, so new ones are read from the end. As a rule there are few or none.
    """
    for size in [min(limit, 1_000)] if limit else [_FIRST_PAGE_SIZE, 1_000]:
        events: list[Json] = []
        async for page in client.history_pages(execution, reverseOrder=True, maximumPageSize=size):
            events += (event for event in page if event["eventId"] > after)
            if (page and page[-1]["eventId"] <= after + 1) or (limit and len(events) >= limit):
                return events[:limit][::-1]
            if not limit and size == _FIRST_PAGE_SIZE:
                break
    return events[::-1]


async def print_as_json(execution: Json, batches: AsyncIterator[list[Json]]) -> None:
    """Prints one document with an event on each line.

    If reading fails it stays unfinished, so it cannot pass for whole.
    """
    click.echo(f'{{"workflowExecution": {json.dumps(execution)}, "events": [')
    separator = " "
    async for events in batches:
        if events:
            click.echo(separator + "\n,".join(map(json.dumps, events)))
            separator = ","
    click.echo("]}")


async def print_as_table(client: Client, batches: AsyncIterator[list[Json]], full: bool) -> None:
    """Prints a line for each event."""
    subjects: dict[int, str] = {}  # by the event that named each, for the events that refer to it
    click.secho(f"{'ID':>5}  {'TIME':<19}  {'EVENT':<34}  DETAILS", bold=True)
    async for events in batches:
        lines = []
        for event in map(read_event, events):
            attributes = members_of(event)
            if named := next((attributes[member] for member in _SUBJECTS if member in attributes), None):
                subjects[event.id] = named["name"] if isinstance(named, dict) else named
            subject = subjects.get(attributes.get("scheduledEventId", event.id), "")
            details = " ".join(filter(None, [subject, *await _details(client, event, full)]))
            lines.append(printable(f"{event.id:>5}  {clock_time(event.time)}  {event.type:<34}  {details}".rstrip()))
        if lines:
            click.echo("\n".join(lines))


async def _details(client: Client, event: Event, full: bool) -> list[str]:
    """Returns an event's main attributes as `name=value`, or with `full` all of them, uncut."""
    attributes, details = members_of(event), []
    is_continuation = "continuedExecutionRunId" in attributes or "newExecutionRunId" in attributes
    for member in attributes if full else _DETAILS:
        if (value := attributes.get(member)) is None:
            continue
        if member == "details" and event.type.endswith("Failed") and not full:
            value = Failure.from_event(attributes).message
        elif member in _PAYLOADS:
            value = await readable(client, value, is_carried=member == "input" and is_continuation)
        elif member == "taskList":
            value = value["name"]
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        details.append(f"{member}={text if full or len(text) <= _MAX_CHARACTERS else text[:_MAX_CHARACTERS] + '...'}")
    return details
