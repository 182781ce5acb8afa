"""Whoever names a Lambda role must be allowed to pass it to SWF."""

import pytest

from tests.support.decisions import continue_as_new, marker, start_child
from tests.support.driver import ROLE, WORKFLOW_DEFAULTS, fault
from tests.support.iam import PSEUDO_ACTIONS, allow, deny, not_permitted

ALL_OF_SWF = allow("swf:*")
TO_SWF = allow("iam:PassRole", ROLE, StringEquals={"iam:PassedToService": "swf.amazonaws.com"})
WITH_ROLE = {"name": "checkout", "version": "with role"}

NOT_ENOUGH = pytest.mark.parametrize(
    "statements",
    [
        pytest.param([], id="no statement"),
        pytest.param([allow("iam:PassRole", f"{ROLE}2")], id="another role"),
        pytest.param(
            [allow("iam:PassRole", ROLE, StringEquals={"iam:PassedToService": "lambda.amazonaws.com"})],
            id="another service",
        ),
        pytest.param([allow("iam:*"), deny("iam:PassRole", ROLE)], id="denied"),
    ],
)
BOTH_DECISIONS = pytest.mark.parametrize("decide", [start_child, continue_as_new])


def register(swf):
    swf.call("register_workflow_type", **WITH_ROLE, **WORKFLOW_DEFAULTS, defaultLambdaRole=ROLE)


def role_of(run):
    return run.describe()["executionConfiguration"].get("lambdaRole")


@NOT_ENOUGH
def test_registering_a_type(user, home, statements):
    swf = user.grant(ALL_OF_SWF, *statements).driver(home.domain)
    with fault("OperationNotPermittedFault"):
        register(swf)
    with fault("UnknownResourceFault"):
        home.call("describe_workflow_type", workflowType=WITH_ROLE)
    user.grant(ALL_OF_SWF, TO_SWF)
    register(swf)
    assert home.call("describe_workflow_type", workflowType=WITH_ROLE)["configuration"]["defaultLambdaRole"] == ROLE


@NOT_ENOUGH
def test_starting_a_run(user, home, statements):
    swf = user.grant(ALL_OF_SWF, *statements).driver(home.domain)
    with fault("OperationNotPermittedFault"):
        swf.start(lambdaRole=ROLE)
    assert home.list_open() == []
    user.grant(ALL_OF_SWF, TO_SWF)
    assert role_of(swf.start(lambdaRole=ROLE)) == ROLE


@NOT_ENOUGH
@BOTH_DECISIONS
def test_deciding_to_start_a_run(user, home, statements, decide):
    run, decision = home.start(), decide(lambdaRole=ROLE)
    user.grant(ALL_OF_SWF, *statements)
    events = user.decide(run, marker(), decision)
    assert (events[0][0], not_permitted(events)) == ("MarkerRecorded", [decision["decisionType"]])
    assert [info["execution"] for info in home.list_open()] == [run.reference]
    user.grant(ALL_OF_SWF, TO_SWF)
    kind, attributes = user.decide(run, decision)[0]
    assert (kind, attributes["lambdaRole"]) == (PSEUDO_ACTIONS[decision["decisionType"]][1], ROLE)


def test_each_role_in_a_batch_is_checked(user, home):
    user.grant(ALL_OF_SWF, TO_SWF)
    events = user.decide(home.start(), start_child("a", lambdaRole=ROLE), start_child("b", lambdaRole=f"{ROLE}2"))
    assert [(kind, attributes["workflowId"]) for kind, attributes in events[:2]] == [
        ("StartChildWorkflowExecutionInitiated", "a"),
        ("StartChildWorkflowExecutionFailed", "b"),
    ]


@BOTH_DECISIONS
def test_the_right_to_pass_a_role_does_not_stand_in_for_the_pseudo_action(user, home, decide):
    decision = decide(lambdaRole=ROLE)
    user.grant(allow("swf:Respond*"), TO_SWF)
    assert not_permitted(user.decide(home.start(), decision)) == [decision["decisionType"]]


def test_the_call_is_checked_before_the_role(user, home):
    user.grant(allow("swf:Describe*"))
    with user.refused("StartWorkflowExecution", home.arn):
        user.driver(home.domain).start(lambdaRole=ROLE)


def test_a_types_default_role_was_passed_by_whoever_registered_it(user, home):
    register(home)
    run = user.grant(ALL_OF_SWF).driver(home.domain).start(workflowType=WITH_ROLE)
    run.decide(start_child(workflowType=WITH_ROLE))
    run.wait_for("ChildWorkflowExecutionStarted")
    assert run.decide(continue_as_new()).status() == "CONTINUED_AS_NEW"
    assert [role_of(it) for it in (run, home.find("child"), home.find("order"))] == [ROLE] * 3


def test_naming_a_role_is_checked_even_if_it_is_the_default(user, home):
    register(home)
    with fault("OperationNotPermittedFault"):
        user.grant(ALL_OF_SWF).driver(home.domain).start(workflowType=WITH_ROLE, lambdaRole=ROLE)
