"""The rules for what a rewound run begins with, stated on the two histories alone."""

import json
import zlib

from tests.chalicelib.simulation.kernel import require

_SUCCESSES = ("Completed", "ExternalWorkflowExecutionSignaled", "ExternalWorkflowExecutionCancelRequested")
_LINK = ("parentWorkflowExecution", "parentInitiatedEventId")


def stored_copy(items, run_id):
    """A rewound run's first events, as (type, attributes, timestamp)."""
    keys = sorted(key for key in items if key[0] == f"run#{run_id}" and key[1].startswith("copy#"))
    shown = [json.loads(line) for key in keys for line in zlib.decompress(items[key]["body"]["B"]).splitlines()]
    require([event["eventId"] for event in shown] == list(range(1, len(shown) + 1)), "a copy has a gap")
    return [
        (kind := event["eventType"], event[f"{kind[0].lower()}{kind[1:]}EventAttributes"], _microseconds(event))
        for event in shown
    ]


def last_record(events):
    """The latest rewind's record, with its note."""
    record = None
    for _, event, _ in events:
        if event.get("markerName") == "swflet.rewound":
            record = json.loads(event["details"])
        elif event.get("markerName") == "swflet.rewound.note":
            record["note"] = event["details"]
    require(record, "a rewind left no record")
    return record


def check_copy(old, new, record):
    cut = record["cut"]
    seen = max((event["startedEventId"] for kind, event, _ in old[:cut] if kind == "DecisionTaskCompleted"), default=0)
    for event_id, (was, now) in enumerate(zip(old[:cut], new[:cut], strict=True), 1):
        is_omitted = event_id > seen and now[1].get("markerName") == "swflet.rewound.omitted"
        require(is_omitted or (was[0], _unlinked(was[1])) == (now[0], _unlinked(now[1])), "a kept event changed")
        require(was[2] // 1000 == now[2] // 1000, "a kept event's time changed")
    # A child may complete between the preview and the rewind, whose plan then names it.
    children = {each for each in record["reopened"] if old[each - 1][0] == "StartChildWorkflowExecutionInitiated"}
    succeeded = {step_id for step_id in _succeeded(old) if step_id <= cut}
    require(succeeded - set(record["redone"]) - children <= _succeeded(new), "a success was lost")
    require(not _succeeded(new) & {*record["redone"], *record["reopened"]}, "a step is both done and open")
    arrivals = _arrivals(old, cut)
    require(
        [each for each in _arrivals(new, cut) if each in arrivals] == arrivals, "signals and timers lost their order"
    )


def _microseconds(event):
    return round(event["eventTimestamp"] * 1000) * 1000


def _unlinked(attributes):
    return {name: value for name, value in attributes.items() if name not in _LINK}


def _succeeded(events):
    done = (event for kind, event, _ in events if kind.endswith(_SUCCESSES) and not kind.startswith("Decision"))
    return {event.get("scheduledEventId") or event.get("initiatedEventId") for event in done} - {None}


def _arrivals(events, cut):
    """The signals, and the firings of the timers that were started before the cut."""
    return [
        (kind, event)
        for kind, event, _ in events
        if kind == "WorkflowExecutionSignaled" or (kind == "TimerFired" and event["startedEventId"] <= cut)
    ]
