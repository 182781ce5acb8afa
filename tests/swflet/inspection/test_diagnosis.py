"""Findings, from histories alone."""

import pytest

from swflet.inspection.diagnosis import diagnose, format_duration

LIST = {"taskList": {"name": "main"}}
BEGUN = [("WorkflowExecutionStarted", {}), ("DecisionTaskScheduled", LIST)]
DECIDING = [*BEGUN, ("DecisionTaskStarted", {"scheduledEventId": 2})]
DECIDED = [*DECIDING, ("DecisionTaskCompleted", {"scheduledEventId": 2})]
TIMED_OUT = [*DECIDING, ("DecisionTaskTimedOut", {"scheduledEventId": 2}), ("DecisionTaskScheduled", LIST)]
TWICE = [*TIMED_OUT, *((f"DecisionTask{step}", {"scheduledEventId": 5}) for step in ("Started", "TimedOut"))]
TIMER = ("TimerStarted", {"timerId": "t", "startToFireTimeout": "5"})
CHILD = ("StartChildWorkflowExecutionInitiated", {"workflowId": "kid", "workflowType": {"name": "part"}})
BUG = [
    *DECIDED,
    ("MarkerRecorded", {"markerName": "swflet.stuck", "details": '{"error":"KeyError","event":3,"line":"a.py:7"}'}),
    ("TimerStarted", {"timerId": "swflet.retry.3", "startToFireTimeout": "10"}),
]


def running(**timeouts):
    scheduled = ("ActivityTaskScheduled", LIST | {"activityType": {"name": "pack"}} | timeouts)
    return [*DECIDED, scheduled, ("ActivityTaskStarted", {"scheduledEventId": 5})]


def decided_again(history):
    steps = ((f"DecisionTask{step}", {"scheduledEventId": len(history) + 1}) for step in ("Started", "Completed"))
    return [*history, ("DecisionTaskScheduled", LIST), *steps]


def wire(history):
    return [
        {"eventId": n, "eventType": kind, "eventTimestamp": 0, f"{kind[0].lower()}{kind[1:]}EventAttributes": members}
        for n, (kind, members) in enumerate(history, 1)
    ]


@pytest.mark.parametrize(
    ("history", "now", "expected"),
    [
        (BEGUN, 5, [("decision_unpolled", False)]),
        (BEGUN, 61, [("decision_unpolled", True)]),
        (DECIDING, 5, [("deciding", False)]),
        (TIMED_OUT, 5, [("decision_unpolled", False)]),
        ([*TWICE, ("DecisionTaskScheduled", LIST)], 5, [("decider_timing_out", True), ("decision_unpolled", False)]),
        (decided_again(TWICE), 5, [("signal", False)]),
        (DECIDED, 10**6, [("signal", False)]),
        ([*DECIDED, ("StartTimerFailed", {"cause": "OPERATION_NOT_PERMITTED"})], 5, [("decision_refused", True)]),
        (running()[:-1], 61, [("activity_unpolled", True)]),
        (running(), 61, [("activity_running", False)]),
        (running(startToCloseTimeout="NONE"), 1_000, [("activity_silent", True)]),
        (running(startToCloseTimeout="7200"), 1_000, [("activity_silent", False)]),
        (
            [*decided_again([*running(), ("ActivityTaskFailed", {"scheduledEventId": 5})]), TIMER],
            1,
            [("retry_waiting", False)],
        ),
        ([*DECIDED, TIMER, CHILD], 1, [("child", False), ("timer", False)]),
        ([*DECIDED, TIMER, ("TimerCanceled", {"startedEventId": 5})], 1, [("signal", False)]),
        ([*DECIDED, ("LambdaFunctionScheduled", {"name": "f"})], 1, [("lambda_running", False)]),
        ([*running(), ("MarkerRecorded", {"markerName": "swflet.rewound"})], 1, [("activity_reopened", False)]),
        (BUG, 1, [("bug", True)]),
        (decided_again([*BUG, ("TimerFired", {"startedEventId": 6})]), 1, [("signal", False)]),
        ([*DECIDED, ("MarkerRecorded", {"markerName": "swflet.stuck", "details": "[]"})], 1, [("bug", True)]),
        ([*BEGUN, ("WorkflowExecutionTerminated", {})], 61, []),
    ],
)
def test_findings(history, now, expected):
    assert [(finding.kind, finding.is_stuck) for finding in diagnose(wire(history), now)] == expected


def test_a_bug_names_its_event_and_line():
    (finding,) = diagnose(wire(BUG), 1)
    assert (finding.event_id, "KeyError (event 3, a.py:7)" in finding.message) == (3, True)


@pytest.mark.parametrize("timers", [0, 1])
def test_a_call_that_cannot_go_on_is_stuck_with_its_cause(timers):
    context = '{"format":2,"stuck":{"error":"No worker has pack","event":5,"line":"a.py:7"}}'
    decided = ("DecisionTaskCompleted", {"scheduledEventId": 2, "executionContext": context})
    timer = ("TimerStarted", {"timerId": "3.1.stuck", "startToFireTimeout": "60"})
    (finding,) = diagnose(wire([*DECIDING, decided, *[timer] * timers]), 1)
    assert (finding.kind, finding.is_stuck) == ("call_stuck", True)
    assert "No worker has pack (a.py:7)" in finding.message


def test_a_heartbeat_ends_the_silence():
    assert diagnose(wire(running()), 1_000, heartbeat_at=990)[0].kind == "activity_running"


def test_spans():
    assert [format_duration(seconds) for seconds in (-1, 59.9, 3_601, 90_061)] == ["0s", "59s", "1h", "1d 1h"]
