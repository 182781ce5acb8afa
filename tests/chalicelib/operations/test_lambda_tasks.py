import json

import pytest

from tests.support.decisions import complete, invoke
from tests.support.driver import ROLE, eventually
from tests.support.events import decision_scheduled, event


class Gate:
    """The test's side of the `gated` function."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "calls").touch()

    def invoke(self, task_id="f", **attributes):
        return invoke("gated", task_id, input=json.dumps({"folder": str(self.folder), "id": task_id}), **attributes)

    def calls(self):
        return sorted((self.folder / "calls").read_text().split())

    def open(self):
        (self.folder / "open").touch()


@pytest.fixture
def gate(tmp_path):
    gate = Gate(tmp_path)
    yield gate
    gate.open()


@pytest.fixture
def run(swf):
    return swf.start(lambdaRole=ROLE)


def outcome(run, kind):
    """Checks the events around the end of a run's only Lambda task, and returns what is left of its attributes."""
    run.wait_for("DecisionTaskScheduled", 2)
    began, (actual_kind, attributes), *rest = run.events(since=6)
    assert (began, actual_kind, rest) == (
        event("LambdaFunctionStarted", scheduledEventId=5),
        kind,
        [decision_scheduled()],
    )
    assert (attributes.pop("scheduledEventId"), attributes.pop("startedEventId")) == (5, 6)
    return attributes


@pytest.mark.parametrize(
    ("given", "received"),
    [({"input": '{"n": 1}', "control": "private", "startToCloseTimeout": "900"}, {"n": 1}), ({}, {})],
)
def test_a_function_gets_the_input_and_its_response_is_the_result(run, given, received):
    run.decide(invoke("echo", **given))
    assert json.loads(outcome(run, "LambdaFunctionCompleted")["result"]) == {"received": received}
    assert run.events()[4] == event("LambdaFunctionScheduled", 4, id="f", name="echo", **given)


def test_a_function_that_raises_fails_its_task(run):
    run.decide(invoke("explode"))
    error = json.loads(outcome(run, "LambdaFunctionFailed")["details"])
    assert (error["errorType"], error["errorMessage"]) == ("ValueError", "card declined")


def test_a_missing_function_fails_its_task_after_it_started(run):
    run.decide(invoke("missing"))
    assert outcome(run, "LambdaFunctionFailed")["reason"] == "ResourceNotFoundException"


def test_without_a_role_the_task_does_not_start(swf, gate):
    run = swf.start().decide(gate.invoke())
    run.wait_for("StartLambdaFunctionFailed")
    message = "No IAM role is attached to the current workflow execution."
    assert run.events(since=6) == [
        event("StartLambdaFunctionFailed", scheduledEventId=5, cause="ASSUME_ROLE_FAILED", message=message),
        decision_scheduled(),
    ]
    assert run.open_counts() == {"openDecisionTasks": 1}
    assert gate.calls() == []


def test_each_task_invokes_its_function_once_however_busy_the_run(run, gate, advance):
    run.decide(gate.invoke("a"), gate.invoke("b"))
    run.wait_for("LambdaFunctionStarted", 2)
    for _ in range(3):
        run.signal()
        run.decide()
        advance(120)
    assert run.open_counts() == {"openLambdaFunctions": 2}

    gate.open()
    run.wait_for("LambdaFunctionCompleted", 2)
    assert run.decide(complete()).kinds().count("LambdaFunctionStarted") == 2
    assert gate.calls() == ["a", "b"]


@pytest.mark.parametrize(("given", "seconds"), [({"startToCloseTimeout": "100"}, 100), ({}, 900)])
def test_a_task_times_out_and_is_not_invoked_again(run, gate, advance, given, seconds):
    run.decide(gate.invoke(**given))
    eventually(gate.calls, "the function to be called")
    advance(seconds - 40)
    assert run.kinds(since=6) == ["LambdaFunctionStarted"]
    advance(40)
    assert outcome(run, "LambdaFunctionTimedOut") == {"timeoutType": "START_TO_CLOSE"}

    gate.open()
    run.decide(gate.invoke("next"))
    run.wait_for("LambdaFunctionCompleted")
    assert [attributes["result"] for _, attributes in run.events() if "result" in attributes] == ['"next"']
    assert gate.calls() == ["f", "next"]


def test_an_id_is_taken_only_while_its_task_is_open(run):
    run.decide(invoke("echo"), invoke("explode"))
    run.wait_for("LambdaFunctionCompleted")
    assert run.events(since=5)[:3] == [
        event("LambdaFunctionScheduled", 4, id="f", name="echo"),
        event("ScheduleLambdaFunctionFailed", 4, id="f", name="explode", cause="ID_ALREADY_IN_USE"),
        decision_scheduled(),
    ]
    assert run.decide(invoke("echo")).events()[11] == event("LambdaFunctionScheduled", 11, id="f", name="echo")
