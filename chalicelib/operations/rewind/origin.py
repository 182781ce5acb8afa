"""Tells the holder of a task which runs wrote the history that the task comes from."""

import msgspec

from chalicelib.engine.rewind.markers import read_record
from chalicelib.engine.run import Run
from chalicelib.operations.call import Call
from chalicelib.protocol import Json
from chalicelib.protocol.wire import encode


def describe_task_origin(call: Call) -> Json:
    token, run = call.task
    rewinds = [_record(call, run, marker_id) for marker_id in run.record_ids]
    scheduled_ids = _scheduled_with_prefix(call, run) if rewinds and "activityIdPrefix" in call.request else []
    first_id = min([token.scheduled_id, *scheduled_ids])
    return {
        "scheduledEventId": token.scheduled_id,
        "rewinds": rewinds,
        "scheduledEventIds": scheduled_ids,
        "firstRunId": next((each["runId"] for each in rewinds if each["eventId"] > first_id), run.run_id),
    }


def _record(call: Call, run: Run, marker_id: int) -> Json:
    attributes = call.store.history.attributes
    following = attributes(run, marker_id + 1) if marker_id < run.copied else {}
    return read_record(attributes(run, marker_id), following) | {"eventId": marker_id}


def _scheduled_with_prefix(call: Call, run: Run) -> list[int]:
    # Inside a payload the quotes would be escaped, so only an attribute can match, and few events need decoding.
    wanted = b'"activityId":' + encode(call.request["activityIdPrefix"]).removesuffix(b'"')
    lines = call.store.history.events(run, range(1, run.record_ids[-1]))
    events = (msgspec.json.decode(line) for line in lines if wanted in line)
    return [event["eventId"] for event in events if event["eventType"] == "ActivityTaskScheduled"]
