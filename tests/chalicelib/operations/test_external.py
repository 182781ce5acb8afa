"""Signals and cancel requests from one execution to another."""

import pytest

from tests.support.decisions import cancel_external, complete, continue_as_new, signal_external
from tests.support.driver import Driver
from tests.support.events import decision_scheduled, event, signaled

BOTH_KINDS = pytest.mark.parametrize("send", [signal_external, cancel_external])


@pytest.fixture
def target(swf):
    return swf.start("target", "target").decide()


@pytest.fixture(params=["by workflow id", "by run id"])
def address(request, target):
    return {"runId": target.run_id} if request.param == "by run id" else {}


def test_a_signal_reaches_its_target_and_is_confirmed(swf, target, address):
    sender = swf.start().decide(signal_external("target", input="in", control="private", **address))
    given = {"workflowId": "target", "signalName": "poke", "input": "in", "control": "private"} | address
    assert sender.events(since=5) == [
        event("SignalExternalWorkflowExecutionInitiated", 4, **given),
        event("ExternalWorkflowExecutionSignaled", initiatedEventId=5, workflowExecution=target.reference),
        decision_scheduled(),
    ]
    assert target.events(since=5) == [
        signaled(input="in", externalWorkflowExecution=sender.reference, externalInitiatedEventId=5),
        decision_scheduled("target"),
    ]


def test_a_cancel_request_reaches_its_target_and_is_confirmed(swf, target, address):
    sender = swf.start().decide(cancel_external("target", control="private", **address))
    assert sender.events(since=5) == [
        event("RequestCancelExternalWorkflowExecutionInitiated", 4, workflowId="target", control="private", **address),
        event("ExternalWorkflowExecutionCancelRequested", initiatedEventId=5, workflowExecution=target.reference),
        decision_scheduled(),
    ]
    assert target.events(since=5) == [
        event(
            "WorkflowExecutionCancelRequested", externalWorkflowExecution=sender.reference, externalInitiatedEventId=5
        ),
        decision_scheduled("target"),
    ]
    assert (target.status(), target.info()["cancelRequested"]) == ("OPEN", True)


@BOTH_KINDS
def test_a_closed_target_fails_the_request_after_it_was_initiated(swf, target, address, send):
    target.terminate()
    request = send("target", control="private", **address)
    sender = swf.start().decide(request)
    kind = request["decisionType"]
    given = {"workflowId": "target", "control": "private"} | address
    assert sender.kinds()[4] == f"{kind}Initiated"
    assert sender.events(since=6) == [
        event(f"{kind}Failed", 4, cause="UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION", initiatedEventId=5, **given),
        decision_scheduled(),
    ]


@BOTH_KINDS
def test_a_run_id_does_not_follow_a_continuation(swf, send):
    old = swf.start("target", "target").decide(continue_as_new(taskList={"name": "target"}))
    sender = swf.start().decide(send("target", runId=old.run_id))
    assert sender.events()[5][1]["cause"] == "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION"
    assert swf.find("target").events(since=3) == []


@BOTH_KINDS
def test_a_target_in_another_domain_is_unknown(client, target, send):
    sender = Driver.in_new_domain(client).start().decide(send("target"))
    assert sender.events()[5][1]["cause"] == "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION"
    assert target.events(since=5) == []


@BOTH_KINDS
def test_a_failed_request_is_not_delivered_to_a_run_that_starts_later(swf, send):
    sender = swf.start().decide(send("latecomer"))
    latecomer = swf.start("latecomer", "latecomer")
    sender.decide()
    assert latecomer.events(since=3) == []


def test_a_run_can_signal_itself(swf):
    run = swf.start().decide(signal_external("order"))
    assert run.events(since=6) == [
        signaled(externalWorkflowExecution=run.reference, externalInitiatedEventId=5),
        decision_scheduled(),
        event("ExternalWorkflowExecutionSignaled", initiatedEventId=5, workflowExecution=run.reference),
    ]


def test_each_of_several_signals_arrives_once(swf, target):
    sender = swf.start().decide(*[signal_external("target")] * 3)
    sender.decide(complete())
    origins = [attributes.get("externalInitiatedEventId") for _, attributes in target.events(since=5)]
    assert sorted(filter(None, origins)) == [5, 6, 7]
    assert sender.kinds().count("ExternalWorkflowExecutionSignaled") == 3


def test_a_signal_sent_with_a_close_still_arrives(swf, target):
    sender = swf.start().decide(signal_external("target"), complete())
    assert sender.kinds(since=5) == ["SignalExternalWorkflowExecutionInitiated", "WorkflowExecutionCompleted"]
    assert target.kinds(since=5) == ["WorkflowExecutionSignaled", "DecisionTaskScheduled"]
