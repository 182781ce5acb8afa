"""Starts, signals and cancel requests that can be repeated, and DescribeEndpoint."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.decisions import complete, continue_as_new, fail
from tests.support.driver import DAY, HOUR, WORKFLOW, Driver, fault
from tests.support.endpoints import own_call


def start(swf, operation="StartRun", **members):
    return swf.own(operation, **{"workflowId": "order", "workflowType": WORKFLOW} | members)


def signal_with_start(swf, **members):
    return start(swf, "SignalWithStartRun", signalName="add", **members)


def signal(swf, **members):
    return swf.own("SignalRun", workflowId="order", signalName="paid", **members)


def test_the_endpoint_lists_operations_that_the_reference_describes(client):
    operations = own_call(client, "DescribeEndpoint")["operations"]
    reference = (Path(__file__).parents[3] / "docs/reference/operations.md").read_text()
    assert {"StartRun", "RewindRun", "BindTaskList"} <= set(operations)
    assert [name for name in operations if f"`{name}`" not in reference] == []


def test_a_repeated_start_gets_its_own_run_whatever_has_happened_since(client, advance):
    swf = Driver.in_new_domain(client, retention="0")
    first = start(swf, requestId="r")
    assert first == start(swf, requestId="r") == {"runId": swf.find("order").run_id, "started": True}
    swf.find("order").decide(complete())
    swf.start().terminate()
    swf.call("deprecate_workflow_type", workflowType=WORKFLOW)
    advance(23 * HOUR)
    assert (start(swf, requestId="r"), swf.list_open()) == (first, [])


def test_a_request_id_is_forgotten_after_a_day(swf, advance):
    run = swf.start()
    signal(swf, requestId="r")
    advance(DAY + HOUR)
    signal(swf, requestId="r")
    assert run.kinds().count("WorkflowExecutionSignaled") == 2


def test_a_request_id_is_refused_with_other_members(swf):
    start(swf, requestId="r", input="1")
    for other in ({"input": "2"}, {"input": "1", "workflowId": "other"}):
        with fault("RequestIdReusedFault", "The request id 'r' was already used for a request with other members."):
            start(swf, requestId="r", **other)
    assert len(swf.list_open()) == 1


def test_a_late_copy_of_a_refused_request_is_refused_too(swf):
    with fault("UnknownResourceFault"):
        signal(swf, requestId="signal")
    run = swf.start()
    with fault("UnknownResourceFault"):
        signal(swf, requestId="signal")
    with fault("WorkflowExecutionAlreadyStartedFault"):
        start(swf, requestId="start")
    run.terminate()
    with fault("WorkflowExecutionAlreadyStartedFault") as caught:
        start(swf, requestId="start")
    assert caught.value.response["workflowExecution"] == run.reference


def test_a_start_of_an_unknown_type_leaves_its_id_unused(swf):
    new_type = {"name": "new", "version": "1"}
    members = {"workflowType": new_type, "requestId": "r", "taskList": {"name": "l"}, "childPolicy": "ABANDON"}
    members |= {"executionStartToCloseTimeout": "100", "taskStartToCloseTimeout": "100"}
    with fault("UnknownResourceFault"):
        start(swf, **members)
    swf.call("register_workflow_type", **new_type)
    assert start(swf, **members)["started"]


def test_an_open_run_can_be_returned(swf):
    run = swf.start()
    assert start(swf, ifOpen="RETURN", requestId="r") == {"runId": run.run_id, "started": False}
    run.terminate()
    assert start(swf, ifOpen="RETURN", requestId="r") == {"runId": run.run_id, "started": False}


def test_an_id_that_completed_is_refused_or_returned_while_that_run_is_retained(client, advance):
    swf = Driver.in_new_domain(client, retention="2")
    swf.start().decide(fail())
    assert start(swf, ifCompleted="REFUSE")["started"]
    done = swf.find("order").decide(complete())
    advance(DAY)
    swf.start().decide(continue_as_new())
    swf.find("order").decide(fail())
    with fault("WorkflowExecutionAlreadyCompletedFault", "A run of 'order' has already completed.") as caught:
        start(swf, ifCompleted="REFUSE")
    assert caught.value.response["workflowExecution"] == done.reference
    assert start(swf, ifCompleted="RETURN") == {"runId": done.run_id, "started": False}
    assert signal_with_start(swf, ifCompleted="RETURN") == {"runId": done.run_id, "started": False, "signaled": False}
    advance(DAY + HOUR)
    assert start(swf, ifCompleted="REFUSE")["started"]


def test_a_repeated_signal_arrives_once_across_continue_as_new_and_the_close(swf):
    run = swf.start()
    assert signal(swf, requestId="r") == signal(swf, requestId="r") == {"runId": run.run_id}
    run.decide(continue_as_new())
    assert signal(swf, requestId="r") == {"runId": run.run_id}
    successor = swf.find("order").decide(complete())
    assert signal(swf, requestId="r") == {"runId": run.run_id}
    assert [each.kinds().count("WorkflowExecutionSignaled") for each in (run, successor)] == [1, 0]


def test_a_repeated_cancel_request_does_not_reach_a_later_run(swf):
    run = swf.start()
    swf.own("RequestCancelRun", workflowId="order", requestId="r")
    assert run.info()["cancelRequested"]
    run.terminate()
    later = swf.start()
    assert swf.own("RequestCancelRun", workflowId="order", requestId="r") == {"runId": run.run_id}
    assert not later.info()["cancelRequested"]


def test_signal_with_start_starts_once_and_delivers_each_signal_once(swf):
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(lambda n: signal_with_start(swf, requestId=str(n), signalInput=str(n)), [*range(8)] * 2)
        )
    run = swf.find("order")
    assert (replies[:8], sum(reply["started"] for reply in replies[:8])) == (replies[8:], 1)
    assert run.kinds()[:3] == ["WorkflowExecutionStarted", "WorkflowExecutionSignaled", "DecisionTaskScheduled"]
    assert sorted(event["input"] for _, event in run.events() if "signalName" in event) == list("01234567")


@pytest.mark.parametrize(
    "bad", [{"requestId": ""}, {"reason": "r" * 1025}, {"ifCompleted": "maybe"}, {"executionStartToCloseTimeout": "x"}]
)
def test_a_bad_member_is_named(swf, bad):
    with fault("ValidationException") as caught:
        start(swf, **bad)
    assert (f"at '{next(iter(bad))}'" in str(caught.value), swf.list_open()) == (True, [])
