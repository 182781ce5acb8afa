import pytest

import swflet
from examples import interpreter
from examples.interpreter import PROGRAM, Call, interpret, parse
from tests.examples.histories import activity_names, scheduled


@pytest.mark.parametrize(("quantity", "total", "branch"), [(1, 30, []), (4, 90, ["multiply"])])
def test_the_program_decides_what_runs(workflows, quantity, total, branch):
    workflows.serve(interpreter)

    run = workflows.start(
        interpret, parse(PROGRAM), {"price": 24, "postage": 6, "quantity": quantity, "discount": 0.75}
    )

    assert run.result()["total"] == total
    assert activity_names(run) == ["multiply", "multiply", "add", *branch]
    assert [task["decisionTaskCompletedEventId"] for task in scheduled(run)[:2]] == [4, 4]
    assert [event["eventType"] for event in run.history()].count("TimerFired") == len(branch)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Call("divide", [], "x"), "BadProgram: 'divide'"),
        (Call("add", ["unset"], "x"), "BadProgram: 'unset'"),
    ],
)
def test_a_bad_program_fails_its_run(workflows, step, message):
    workflows.serve(interpreter)

    with pytest.raises(swflet.WorkflowFailed, match=message):
        workflows.run(interpret, [step], {})


def test_an_unknown_step_is_refused_at_the_start(workflows):
    with pytest.raises(swflet.BadPayload, match="goto"):
        workflows.start(interpret, [{"type": "goto"}], {})
