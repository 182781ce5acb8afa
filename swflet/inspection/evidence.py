"""Reads a run's history from the end, and only as far back as a diagnosis needs."""

from dataclasses import dataclass

from swflet.flow.client.client import Client
from swflet.inspection.pending import FAILURES, OpenCounts, Pending
from swflet.swf.events import CLOSE_STATUSES, read_event, read_events
from swflet.swf.shapes import Event, Json

_FIRST_PAGE_SIZE = 100
_OPEN_COUNTS = {
    "decision": "openDecisionTasks",
    "activity": "openActivityTasks",
    "lambda": "openLambdaFunctions",
    "child": "openChildWorkflowExecutions",
    "timer": "openTimers",
}


@dataclass(frozen=True)
class Evidence:
    """What a diagnosis is made from."""

    events: list[Json]  # the latest, in order
    heartbeat_at: float = 0  # the time of the latest heartbeat, where that matters


async def gather_evidence(client: Client, execution: Json, description: Json | None) -> Evidence:
    """Reads back through a history until it has seen all that the run has open.

    It begins with one short page. SWF wants all pages of a reading alike, so if that is not enough it starts again with
    long pages.
    """
    for is_first_page, size in ((True, _FIRST_PAGE_SIZE), (False, 1_000)):
        events, found = list[Json](), OpenCounts()
        async for page in client.history_pages(execution, reverseOrder=True, maximumPageSize=size):
            events[:0] = reversed(page)
            for event in page:
                found.add_earlier(read_event(event))
            if not events:
                continue
            is_whole = events[0]["eventId"] == 1
            if events[-1]["eventType"] in CLOSE_STATUSES or (is_whole and not found.has_running_activity):
                return Evidence(events)  # most runs need just the one call
            description = description or await client.call(
                "DescribeWorkflowExecution", domain=client.domain, execution=execution
            )
            is_in_doubt = is_first_page and _may_go_further_back(read_events(events))
            if is_whole or (_is_all_that_is_open(found, description) and not is_in_doubt):
                return Evidence(events, description.get("latestActivityTaskTimestamp", 0))
            if is_first_page:
                break
    return Evidence(events)


def _is_all_that_is_open(found: OpenCounts, description: Json) -> bool:
    """Whether the events read so far account for every open thing that SWF's description counts."""
    counts = description["openCounts"]
    return found.has_decision and all(found.by_kind[kind] >= counts.get(name, 0) for kind, name in _OPEN_COUNTS.items())


def _may_go_further_back(events: list[Event]) -> bool:
    """Whether earlier events could show a bug's beginning, a timer's cause, or a decision task that has started."""
    whole_decisions = [
        event.id
        for event in events
        if event.type == "DecisionTaskCompleted" and event.attributes["scheduledEventId"] >= events[0].id
    ]
    pending = Pending(events)
    if pending.bug or not whole_decisions:
        return True
    timers = [opened_id for opened_id, task in pending.tasks.items() if task.kind == "timer"]
    # A decision answers what came after the start of the one before it.
    has_all_answered = len(whole_decisions) > 1 and all(opened_id > whole_decisions[1] for opened_id in timers)
    return bool(timers) and (not has_all_answered or any(event.type in FAILURES for event in events))
