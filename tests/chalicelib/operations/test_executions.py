"""Starting, signalling, cancelling, terminating, closing and describing one execution."""

import re

import pytest

from tests.support.decisions import cancel, complete, fail, schedule, start_child, start_timer
from tests.support.driver import IDLE_ACTIVITY_POLL, IDLE_DECISION_POLL, WORKFLOW, Execution, event_ids, fault
from tests.support.events import (
    OTHER_SETTINGS,
    SETTINGS,
    decision_completed,
    decision_scheduled,
    decision_started,
    event,
    signaled,
    started,
)

ADDRESSED_CALLS = pytest.mark.parametrize(
    ("operation", "extra"),
    [
        ("signal_workflow_execution", {"signalName": "poke"}),
        ("request_cancel_workflow_execution", {}),
        ("terminate_workflow_execution", {}),
    ],
)


def test_a_start_takes_the_defaults_of_its_type(swf):
    run = swf.start()
    assert re.fullmatch(r"22[A-Za-z0-9+/]{43}=", run.run_id)
    assert run.events() == [started(), decision_scheduled()]
    assert run.describe() == {
        "executionInfo": {
            "execution": run.reference,
            "workflowType": WORKFLOW,
            "startTimestamp": run.history()[0]["eventTimestamp"],
            "executionStatus": "OPEN",
            "cancelRequested": False,
        },
        "executionConfiguration": SETTINGS,
        "openCounts": {
            "openActivityTasks": 0,
            "openDecisionTasks": 1,
            "openTimers": 0,
            "openChildWorkflowExecutions": 0,
            "openLambdaFunctions": 0,
        },
    }


def test_a_start_overrides_each_default(swf):
    run = swf.start(input="{}", tagList=["b", "a"], **OTHER_SETTINGS)
    assert run.events() == [
        started(input="{}", tagList=["b", "a"], **OTHER_SETTINGS),
        decision_scheduled("other", startToCloseTimeout="500", taskPriority="7"),
    ]
    assert run.describe()["executionConfiguration"] == OTHER_SETTINGS
    assert run.info()["tagList"] == ["b", "a"]


@pytest.mark.parametrize("text", ["", ' "\\\n\x00\u2028 ', "😀 é 字"], ids=["empty", "escapes", "unicode"])
def test_data_comes_back_as_it_was_sent(swf, text):
    assert swf.start(input=text).events()[0] == started(input=text)


def test_a_workflow_id_has_one_open_run_at_a_time(swf):
    first = swf.start()
    with fault("WorkflowExecutionAlreadyStartedFault"):
        swf.start(input="again")
    first.decide(complete())
    finished = first.history()

    second = swf.start()
    assert second.run_id != first.run_id
    assert second.events() == [started(), decision_scheduled()]
    assert (first.status(), first.history()) == ("COMPLETED", finished)


@pytest.mark.parametrize(
    ("close", "kind", "status", "attributes"),
    [
        (complete, "WorkflowExecutionCompleted", "COMPLETED", {"result": "42"}),
        (fail, "WorkflowExecutionFailed", "FAILED", {"reason": "why", "details": "how"}),
        (cancel, "WorkflowExecutionCanceled", "CANCELED", {"details": "how"}),
    ],
)
@pytest.mark.parametrize("bare", [False, True])
def test_a_decider_closes_the_run(swf, close, kind, status, attributes, bare):
    decision = {"decisionType": close()["decisionType"]} if bare else close(**attributes)
    run = swf.start().decide(decision)
    assert run.events(since=3) == [
        decision_started(2),
        decision_completed(2, 3),
        event(kind, 4, **{} if bare else attributes),
    ]
    assert run.status() == status


def test_signals_are_recorded_in_order_and_share_a_decision_task(swf):
    run = swf.start().decide()
    run.signal("first", input="1")
    run.signal("second")
    assert run.events(since=5) == [signaled("first", input="1"), decision_scheduled(), signaled("second")]


def test_a_cancel_request_only_asks(swf):
    run = swf.start().decide()
    run.request_cancel()
    assert run.events(since=5) == [
        event("WorkflowExecutionCancelRequested", externalInitiatedEventId=0),
        decision_scheduled(),
    ]
    assert (run.status(), run.info()["cancelRequested"]) == ("OPEN", True)

    run.decide(cancel())
    assert (run.status(), run.info()["cancelRequested"]) == ("CANCELED", False)


@pytest.mark.parametrize("given", [{}, {"reason": "why", "details": "how", "childPolicy": "ABANDON"}])
def test_termination_closes_the_run_at_once(swf, given):
    run = swf.start()
    run.terminate(**given)
    attributes = {"cause": "OPERATOR_INITIATED", "childPolicy": "TERMINATE"} | given
    assert run.events(since=3) == [event("WorkflowExecutionTerminated", **attributes)]
    assert run.status() == "TERMINATED"


def test_a_closed_run_hands_out_nothing_fires_nothing_and_keeps_its_counts(swf, advance):
    run = swf.start().decide(schedule(), start_timer(60), start_child())
    counts = {"openActivityTasks": 1, "openDecisionTasks": 1, "openTimers": 1, "openChildWorkflowExecutions": 1}
    assert run.open_counts() == counts
    run.terminate(childPolicy="ABANDON")
    history = run.history()

    assert (swf.poll_decision(), swf.poll_activity()) == (IDLE_DECISION_POLL, IDLE_ACTIVITY_POLL)
    advance(5000)
    assert run.history() == history
    assert run.open_counts() == counts


def test_a_run_times_out(swf, advance):
    run = swf.start(executionStartToCloseTimeout="100", childPolicy="ABANDON").decide()
    advance(80)
    assert run.status() == "OPEN"
    advance(20)
    assert run.events(since=5) == [
        event("WorkflowExecutionTimedOut", timeoutType="START_TO_CLOSE", childPolicy="ABANDON")
    ]
    assert run.status() == "TIMED_OUT"


def test_the_deadlines_of_one_run_do_not_touch_the_next(swf, advance):
    swf.start(executionStartToCloseTimeout="100").decide(start_timer(50)).terminate()
    second = swf.start().decide(start_timer(500))
    advance(200)
    assert second.kinds(since=5) == ["TimerStarted"]


@ADDRESSED_CALLS
def test_a_call_needs_an_open_run(swf, operation, extra):
    with fault("UnknownResourceFault", "Unknown execution, workflowId = order"):
        swf.call(operation, workflowId="order", **extra)
    closed = swf.start().decide(complete())
    with fault("UnknownResourceFault", "Unknown execution, workflowId = order"):
        swf.call(operation, workflowId="order", **extra)
    with fault("UnknownResourceFault", closed.unknown):
        swf.call(operation, **closed.reference, **extra)


@ADDRESSED_CALLS
def test_a_call_for_another_run_leaves_the_open_one_alone(swf, operation, extra):
    closed = swf.start().decide(complete())
    current = swf.start()
    for other in (closed, Execution(swf, "order", "no-such-run")):
        with fault("UnknownResourceFault", other.unknown):
            swf.call(operation, **other.reference, **extra)
    assert current.events() == [started(), decision_scheduled()]


@pytest.mark.parametrize("read", [Execution.describe, Execution.history])
def test_a_run_id_means_nothing_under_another_workflow_id(swf, read):
    swf.start("other")
    stranger = Execution(swf, "other", swf.start().run_id)
    with fault("UnknownResourceFault", stranger.unknown):
        read(stranger)


def test_the_latest_execution_context_is_the_last_one_given(swf):
    run = swf.start()
    assert "latestExecutionContext" not in run.describe()
    for given, latest in [({"executionContext": "one"}, "one"), ({}, "one"), ({"executionContext": ""}, "")]:
        run.decide(**given)
        kind, attributes = run.events()[-1]
        assert (kind, attributes.get("executionContext")) == ("DecisionTaskCompleted", given.get("executionContext"))
        assert run.describe()["latestExecutionContext"] == latest
        run.signal()


def test_the_latest_activity_timestamp_follows_the_task(swf, advance):
    run = swf.start()
    assert "latestActivityTaskTimestamp" not in run.describe()
    run.decide(schedule())
    moments = [run.describe()["latestActivityTaskTimestamp"]]
    advance(10)
    task = swf.take_activity()
    moments.append(run.describe()["latestActivityTaskTimestamp"])
    advance(10)
    swf.complete(task)
    moments.append(run.describe()["latestActivityTaskTimestamp"])
    assert moments == [each["eventTimestamp"] for each in run.history(since=5)[:3]]


@pytest.mark.parametrize(
    ("paging", "expected"),
    [
        ({"maximumPageSize": 0}, [[1, 2, 3, 4, 5, 6]]),
        ({"maximumPageSize": 4}, [[1, 2, 3, 4], [5, 6]]),
        ({"maximumPageSize": 3}, [[1, 2, 3], [4, 5, 6]]),
        ({"maximumPageSize": 4, "reverseOrder": True}, [[6, 5, 4, 3], [2, 1]]),
        ({"maximumPageSize": 3, "reverseOrder": True}, [[6, 5, 4], [3, 2, 1]]),
    ],
)
def test_history_is_paged(swf, paging, expected):
    swf.start().terminate()
    run = swf.start().decide(start_timer(60), complete())
    swf.start()
    pages = swf.pages("get_workflow_execution_history", execution=run.reference, **paging)
    assert [event_ids(page["events"]) for page in pages] == expected
