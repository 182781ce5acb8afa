"""Writes the history that a rewound run begins with: the kept events, the rewind's record, and what is carried over."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from chalicelib.engine.rewind import markers
from chalicelib.engine.rewind.plan import Plan
from chalicelib.engine.rewind.steps import PastEvent
from chalicelib.engine.run import REWIND_MARKER, SECOND
from chalicelib.engine.views import timestamp
from chalicelib.protocol import Json
from chalicelib.protocol.shapes import EventType


class Copy(NamedTuple):
    """A rewound run's first events, and the ids of the rewinds' records among them."""

    events: list[PastEvent]
    record_ids: tuple[int, ...]


def copy_history(plan: Plan, parent_link: Json) -> Copy:
    """Returns the new history. `parent_link` replaces members of its first event."""
    cut, omitted = plan.cut, _omitted(plan)
    events = [markers.in_place_of(each) if each.id in omitted else each for each in plan.events[: cut.last_id]]
    events[0] = events[0]._replace(attributes=events[0].attributes | parent_link)
    record_ids = list(filter(cut.keeps, plan.source.record_ids))

    def add(at: int, event_type: EventType, attributes: Json) -> int:
        events.append(PastEvent(len(events) + 1, max(min(at, plan.now), events[-1].at), event_type, attributes))
        return len(events)

    for record in (*markers.moved_records(plan.events, plan.source.record_ids, cut), _record(plan)):
        for attributes in markers.record_markers(record, cut):
            marker_id = add(0, "MarkerRecorded", attributes)
            if attributes["markerName"] == REWIND_MARKER:
                record_ids.append(marker_id)
    new_ids: dict[int, int] = {}
    for old_id, at, event_type, old_attributes in _with_overdue_timers(plan, list(_carried(plan))):
        attributes = dict(old_attributes)
        if attributes.get("startedEventId") in new_ids:
            attributes["startedEventId"] = new_ids[attributes["startedEventId"]]
        if not cut.keeps(attributes.get("latestCancelRequestedEventId")):
            attributes.pop("latestCancelRequestedEventId", None)
        new_ids[old_id] = add(at, event_type, attributes)
    return Copy(events, tuple(record_ids))


def _record(plan: Plan) -> Json:
    record = {
        "runId": plan.source.run_id,
        "cut": plan.cut.last_id,
        "reopened": sorted(plan.with_action("REOPEN") + plan.with_action("REWIND")),
        "redone": plan.with_action("REDO"),
        "timestamp": timestamp(plan.now),
    }
    return record | {"note": plan.request["note"]} if "note" in plan.request else record


def _omitted(plan: Plan) -> set[int]:
    """Returns the events up to the cut that the new run must not see. No kept decision has seen them either."""
    omitted = set(plan.drop)
    for event in plan.events[plan.cut.seen_id : plan.cut.last_id]:
        step = plan.undecided.get(event.step_id)
        is_undone = step and event is not step.start and (plan.actions[step.id] != "CARRY" or event is not step.outcome)
        if is_undone or event.type == "WorkflowExecutionCancelRequested":
            omitted.add(event.id)
    return omitted


def _carried(plan: Plan) -> Iterator[PastEvent]:
    """Yields the events after the cut that the new run gets too, in their order."""
    for event in plan.events[plan.cut.last_id :]:
        if step := plan.undecided.get(event.step_id):
            stands = plan.actions[step.id] == "CARRY"
            is_carried = (stands or step.kind == "child") if event is step.start else stands and event is step.outcome
        elif event.type == "TimerFired":
            is_carried = plan.cut.keeps(event.attributes["startedEventId"])
        else:
            is_carried = event.type == "WorkflowExecutionSignaled" and event.id not in plan.drop
        if is_carried:
            yield event


def _with_overdue_timers(plan: Plan, carried: list[PastEvent]) -> Iterator[PastEvent]:
    """Yields the carried events, and among them, each at its time, the kept timers that are due but never fired."""
    unfired: dict[int, PastEvent] = {}
    for event in (*plan.events[: plan.cut.last_id], *carried):
        if event.type == "TimerStarted":
            due = event.at + int(event.attributes["startToFireTimeout"]) * SECOND
            fired = {"timerId": event.attributes["timerId"], "startedEventId": event.id}
            unfired[event.id] = PastEvent(-event.id, due, "TimerFired", fired)  # it has no old id
        elif event.type in ("TimerFired", "TimerCanceled"):
            del unfired[event.attributes["startedEventId"]]
    overdue = deque(sorted((each for each in unfired.values() if each.at <= plan.now), key=lambda each: each.at))
    for event in carried:
        while overdue and overdue[0].at <= event.at:
            yield overdue.popleft()
        yield event
    yield from overdue
