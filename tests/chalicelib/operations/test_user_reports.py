"""Situations in which users of SWF libraries and of other emulators have reported trouble."""

import time
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest

from tests.support.decisions import CLOSES, complete, continue_as_new, marker, schedule, start_child, start_timer
from tests.support.driver import (
    ACTIVITY,
    IDLE_ACTIVITY_POLL,
    IDLE_DECISION_POLL,
    WORKFLOW,
    Driver,
    fault,
)
from tests.support.events import decision_completed, decision_scheduled, decision_started, event, signaled


@pytest.mark.parametrize(
    ("operation", "expected"),
    [
        ("PollForDecisionTask", b'{"previousStartedEventId":0,"startedEventId":0}'),
        ("PollForActivityTask", b'{"startedEventId":0}'),
    ],
)
def test_an_idle_poll_has_no_task_token(swf, raw, operation, expected):
    reply = raw(operation, {"domain": swf.domain, "taskList": {"name": "quiet"}})
    assert (reply.status, reply.body) == (200, expected)


def test_the_previous_started_event_id_moves_on(swf):
    run = swf.start()
    first = run.take()
    swf.respond(first, schedule())
    swf.complete(swf.take_activity())
    assert (first["previousStartedEventId"], run.take()["previousStartedEventId"]) == (0, 3)


@pytest.mark.parametrize("release", ["answer", "timeout"])
def test_a_second_decider_waits_for_the_first(swf, connect, endpoint, advance, release):
    second = Driver(connect(endpoint), swf.domain)
    run = swf.start()
    held = run.take()
    run.signal()
    assert second.poll_decision() == IDLE_DECISION_POLL
    if release == "answer":
        swf.respond(held)
    else:
        advance(600)
    assert second.poll_decision()["startedEventId"] == 7


def test_a_workflow_id_alone_addresses_the_open_run(swf):
    swf.start().terminate()
    run = swf.start()
    swf.call("signal_workflow_execution", workflowId="order", signalName="poke")
    swf.call("request_cancel_workflow_execution", workflowId="order")
    swf.call("terminate_workflow_execution", workflowId="order")
    assert run.kinds(since=3) == [
        "WorkflowExecutionSignaled",
        "WorkflowExecutionCancelRequested",
        "WorkflowExecutionTerminated",
    ]


def test_describe_shows_how_and_when_a_run_closed(swf):
    run = swf.start().decide(complete())
    info = run.info()
    assert (info["executionStatus"], info["closeStatus"]) == ("CLOSED", "COMPLETED")
    assert info["closeTimestamp"] == run.history()[-1]["eventTimestamp"]


def test_a_zero_timer_forces_a_new_decision(swf):
    run = swf.start().decide(marker(), start_timer(0))
    assert swf.poll_decision()["startedEventId"] == 9
    assert run.events(since=5) == [
        event("MarkerRecorded", 4, markerName="m"),
        event("TimerStarted", 4, timerId="t", startToFireTimeout="0"),
        event("TimerFired", timerId="t", startedEventId=6),
        decision_scheduled(),
        decision_started(8),
    ]


def test_a_default_client_sees_an_idle_poll_block_and_then_return(swf, endpoint):
    default = Driver(boto3.client("swf", endpoint_url=endpoint), swf.domain)
    began = time.monotonic()
    assert default.poll_activity() == IDLE_ACTIVITY_POLL
    assert time.monotonic() - began >= 0.09, "the poll did not wait out --poll-seconds"


@pytest.mark.parametrize(("member", "limit"), [("reason", 256), ("details", 32768)])
def test_an_overlong_failure_names_the_field_and_can_be_sent_again(swf, member, limit):
    run = swf.start().decide(schedule())
    task = swf.take_activity()
    with fault("ValidationException") as caught:
        swf.fail(task, **{member: "x" * (limit + 1)})
    assert caught.value.response["Error"]["Message"].endswith(
        f"at '{member}' failed to satisfy constraint: Member must have length less than or equal to {limit}"
    )
    swf.fail(task, **{member: "x" * limit})
    assert run.events(since=7) == [
        event("ActivityTaskFailed", scheduledEventId=5, startedEventId=6, **{member: "x" * limit}),
        decision_scheduled(),
    ]


@pytest.mark.parametrize("close", CLOSES, ids=lambda close: close["decisionType"])
def test_a_close_that_raced_a_signal_can_be_made_again(swf, close):
    run = swf.start()
    task = run.take()
    run.signal()
    swf.respond(task, close)
    assert run.events(since=4) == [
        signaled(),
        decision_scheduled(),
        decision_completed(2, 3),
        event(f"{close['decisionType']}Failed", 6, cause="UNHANDLED_DECISION"),
    ]
    assert run.status() == "OPEN"
    assert run.decide(close).info()["executionStatus"] == "CLOSED"


def test_get_or_create_can_tell_its_faults_apart(client):
    swf = Driver.in_new_domain(client, types=False)
    with fault("UnknownResourceFault", "Unknown type: WorkflowType=[name=checkout, version=1]"):
        swf.call("describe_workflow_type", workflowType=WORKFLOW)
    swf.call("register_workflow_type", **WORKFLOW)
    with pytest.raises(client.exceptions.TypeAlreadyExistsFault):
        swf.call("register_workflow_type", **WORKFLOW)


@pytest.mark.parametrize(
    ("activity_type", "cause"),
    [(ACTIVITY | {"version": "2"}, "ACTIVITY_TYPE_DOES_NOT_EXIST"), (ACTIVITY, "ACTIVITY_TYPE_DEPRECATED")],
)
def test_scheduling_an_unusable_type_wakes_the_decider(swf, activity_type, cause):
    swf.call("deprecate_activity_type", activityType=ACTIVITY)
    run = swf.start().decide(schedule(activityType=activity_type))
    run.take()
    assert run.events(since=5) == [
        event("ScheduleActivityTaskFailed", 4, activityId="a", activityType=activity_type, cause=cause),
        decision_scheduled(),
        decision_started(6),
    ]


def test_an_id_made_from_user_data_is_refused_only_for_its_length(swf):
    with fault("ValidationException"):
        swf.start("x" * 257)
    accepted = {"x" * 256, "a:b", "a/b", "a|b", "arn", "learn"}
    for workflow_id in accepted:
        swf.start(workflow_id)
    assert {info["execution"]["workflowId"] for info in swf.list_open()} == accepted


def test_a_closing_run_is_always_in_one_of_the_lists(swf):
    runs = [swf.start(str(number)) for number in range(20)]
    with ThreadPoolExecutor(1) as thread:
        closing = [thread.submit(run.decide, complete()) for run in runs]
        while True:
            finished = closing[-1].done()
            listed = swf.list_open() + swf.list_closed()
            assert {info["execution"]["runId"] for info in listed} == {run.run_id for run in runs}
            if finished:
                break
    assert [future.result().status() for future in closing] == ["COMPLETED"] * 20
    assert swf.list_open() == []


def test_continue_as_new_does_not_wait_for_an_abandoned_child(swf):
    old = swf.start(childPolicy="ABANDON").decide(start_child()).decide(continue_as_new())
    assert old.status() == "CONTINUED_AS_NEW"
    assert swf.find("child").decide(complete()).status() == "COMPLETED"
    assert swf.find("order").events(since=2) == [decision_scheduled()]
