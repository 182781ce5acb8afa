"""What the tests of rewinds share."""

import json
from contextlib import contextmanager

from tests.support.driver import fault

DECIDED = ["DecisionTaskScheduled", "DecisionTaskStarted", "DecisionTaskCompleted"]


@contextmanager
def refused(*phrases):
    """Asserts that the block's rewind is refused with a message that has these phrases."""
    with fault("RewindRefusedFault") as caught:
        yield
    message = caught.value.response["Error"]["Message"]
    assert all(phrase in message for phrase in phrases), message


def records(run):
    """The records of rewinds in a run's history, without their times."""
    markers = [event for kind, event in run.events() if kind == "MarkerRecorded"]
    found = [json.loads(marker["details"]) for marker in markers if marker["markerName"] == "swflet.rewound"]
    return [{name: value for name, value in record.items() if name != "timestamp"} for record in found]


def actions(preview):
    return {step["name"]: step["action"] for step in preview["steps"]}


def take_activities(swf, count):
    """Takes this many activities, and returns them by id."""
    return {task["activityId"]: task for task in (swf.take_activity() for _ in range(count))}
