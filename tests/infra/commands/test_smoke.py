"""The test workflow, against an emulator that enforces IAM."""

import pytest
from botocore.exceptions import ClientError, EndpointConnectionError

from infra.account.stage import Stage
from infra.commands.smoke import DOMAIN, SmokeTest, explain
from infra.errors import DeploymentError
from swflet.access.policies import policy_for
from swflet.emulator_process import running_emulator
from tests.support.iam import Account, allow, deny, session_with


@pytest.fixture(scope="module")
def enforcing():
    with running_emulator("--in-memory", "--enforce-iam", "--poll-seconds", "0.2") as endpoint:
        yield Account(endpoint)


def stage_of(session):
    return Stage("prod", session, sleep=lambda seconds: None)


def try_out(endpoint, session, wait_seconds=20):
    steps = []
    SmokeTest(stage_of(session), endpoint, steps.append, wait_seconds).run()
    return steps


def test_it_runs_on_the_policy_that_it_recommends_and_reuses_its_domain(enforcing):
    user = enforcing.user(*policy_for("admin", DOMAIN)["Statement"])

    try_out(enforcing.endpoint, user.session)
    enforcing.admin.deprecate_domain(name=DOMAIN)
    try_out(enforcing.endpoint, user.session)

    closed = user.client.list_closed_workflow_executions(domain=DOMAIN, startTimeFilter={"oldestDate": 0})
    assert [each["closeStatus"] for each in closed["executionInfos"]].count("COMPLETED") == 2


def test_a_missing_permission_is_named(enforcing):
    with pytest.raises(DeploymentError, match=r"(?s)swf:RegisterDomain.*swflet policy --role admin"):
        try_out(enforcing.endpoint, enforcing.user(allow("iam:*")).session)


def test_a_denied_decision_is_named(enforcing):
    user = enforcing.user(allow("swf:*"), deny("swf:ScheduleActivityTask"))

    with pytest.raises(DeploymentError, match="may not allow the decision swf:ScheduleActivityTask"):
        try_out(enforcing.endpoint, user.session, wait_seconds=0)


def test_keys_that_sts_refuses_are_not_tried_again(enforcing):
    pauses = []
    stage = Stage("prod", session_with("AKIAUNKNOWN", "secret"), sleep=pauses.append)

    with pytest.raises(DeploymentError, match="STS refused"):
        SmokeTest(stage, enforcing.endpoint, lambda step: None).run()
    assert pauses == []


def test_full_parking_slots_do_not_fail_it(account):
    throttles = [{"Error": {"Code": "ThrottlingException"}}] * 3
    account.answer("PollForDecisionTask", lambda _: throttles.pop() if throttles else None)

    assert try_out(account.endpoint, session_with("test", "test"))[-1] == "Waiting for the timer"
    assert throttles == []


@pytest.mark.parametrize(("answered", "blamed"), [(0, "not reading the table's stream"), (2, "Timers are not firing")])
def test_silence_is_blamed_on_the_part_that_was_due(account, answered, blamed):
    account.answer(
        "PollForDecisionTask", lambda _: {} if len(account.requests("PollForDecisionTask")) > answered else None
    )

    with pytest.raises(DeploymentError, match=blamed):
        try_out(account.endpoint, session_with("test", "test"), wait_seconds=0)


@pytest.mark.parametrize(
    ("code", "message", "advice"),
    [
        ("InvalidSignatureException", "Signature expired: long ago", "clock"),
        ("LimitExceededFault", "", "--max-"),
        ("429", "Too Many Requests", "--requests-per-second"),
        ("InternalFailure", "", "/aws/lambda/swflet-prod-api"),
    ],
)
def test_each_fault_has_its_advice(code, message, advice):
    error = ClientError({"Error": {"Code": code, "Message": message}}, "Operation")

    assert advice in explain(error, stage_of(session_with("test", "test")))


def test_an_unreachable_endpoint_is_not_blamed_on_the_stack():
    error = EndpointConnectionError(endpoint_url="somewhere")

    assert "this machine's network" in explain(error, stage_of(session_with("test", "test")))
