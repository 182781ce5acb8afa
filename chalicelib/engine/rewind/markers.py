"""The markers with which a rewind is recorded in the new run's history."""

from collections.abc import Sequence

import msgspec

from chalicelib.engine.rewind.cuts import Cut
from chalicelib.engine.rewind.steps import PastEvent
from chalicelib.engine.run import REWIND_MARKER
from chalicelib.protocol import Json

NOTE_MARKER = f"{REWIND_MARKER}.note"
OMITTED_MARKER = f"{REWIND_MARKER}.omitted"


def read_record(marker: Json, following: Json) -> Json:
    """Returns a rewind's record, from the attributes of its marker and of the next event, which may be its note."""
    record: Json = msgspec.json.decode(marker["details"])
    return record | {"note": following["details"]} if following.get("markerName") == NOTE_MARKER else record


def moved_records(events: Sequence[PastEvent], record_ids: Sequence[int], cut: Cut) -> list[Json]:
    """Returns the earlier rewinds' records that lie after the cut, clipped to it."""
    moved = []
    for marker_id in record_ids:
        if not cut.keeps(marker_id):
            following = events[marker_id].attributes if marker_id < len(events) else {}
            record = read_record(events[marker_id - 1].attributes, following)
            step_ids = {member: list(filter(cut.keeps, record[member])) for member in ("reopened", "redone")}
            moved.append({"firstCut": record["cut"]} | record | step_ids | {"cut": cut.last_id})
    return moved


def record_markers(record: Json, cut: Cut) -> list[Json]:
    """Returns the attributes of a record's markers. The note has its own, since it may fill one."""
    fields = {name: value for name, value in record.items() if name != "note"}
    markers = [_marker(REWIND_MARKER, _text(fields), cut.decision_id)]
    return [*markers, _marker(NOTE_MARKER, record["note"], cut.decision_id)] if "note" in record else markers


def in_place_of(event: PastEvent) -> PastEvent:
    """Returns the marker that holds an omitted event's id, so that the events after it keep theirs."""
    details = {"eventType": event.type} | ({"stepId": event.step_id} if event.step_id else {})
    return PastEvent(event.id, event.at, "MarkerRecorded", _marker(OMITTED_MARKER, _text(details), 0))


def _marker(name: str, details: str, decision_id: int) -> Json:
    return {"markerName": name, "details": details, "decisionTaskCompletedEventId": decision_id}


def _text(value: object) -> str:
    return msgspec.json.encode(value).decode()
