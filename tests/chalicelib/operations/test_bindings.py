"""Bound task lists, on an emulator that keeps its data and enforces IAM."""

import json
from pathlib import Path

import pytest

from swflet import AccessError
from swflet.bindings import Bindings
from swflet.emulator_process import running_emulator
from tests.support.decisions import complete, marker, schedule, start_child
from tests.support.driver import ACTIVITY, ROLE, Driver, eventually
from tests.support.endpoints import advance_clock, swf_client
from tests.support.iam import Account, allow, deny, not_permitted

SUPPORT = Path(__file__).parents[2] / "support"
OPTIONS = ("--poll-seconds", "0.1", "--function", "scripted=bound_handlers:scripted")


@pytest.fixture(scope="module")
def account():
    with running_emulator("--in-memory", "--enforce-iam", *OPTIONS, cwd=SUPPORT) as endpoint:
        yield Account(endpoint)


@pytest.fixture(scope="module")
def owner(account):
    return account.user(allow(["swf:*", "iam:PassRole"]))


@pytest.fixture
def role(account):
    return account.role(allow("swf:*"))


@pytest.fixture
def bindings(account, owner, home):
    return Bindings(account.endpoint, home.domain, owner.session)


def script(**members):
    return json.dumps(members)


def saved_event(folder):
    eventually((folder / "event.json").exists, "the function")
    return json.loads((folder / "event.json").read_text())


def problem(bindings):
    (found,) = eventually(lambda: [each for each in bindings if "latestProblem" in each], "a problem")
    return found["latestProblem"]["message"]


def test_a_workflow_runs_with_no_poller(home, bindings, role):
    for task_list in ("deciders", "workers"):
        bindings.bind(task_list, "scripted", role.arn)
    run = home.start(input=script(decisions=[schedule(input=script())]))
    run.wait_for("DecisionTaskCompleted", 2)
    decided = ["DecisionTaskScheduled", "DecisionTaskStarted", "DecisionTaskCompleted"]
    worked = ["ActivityTaskScheduled", "ActivityTaskStarted", "ActivityTaskCompleted"]
    assert run.kinds() == ["WorkflowExecutionStarted", *decided, *worked, *decided]
    assert dict(run.events())["ActivityTaskStarted"]["identity"] == "scripted"


def test_an_activity_arrives_as_a_poll_s_reply_and_can_be_answered_later(account, home, bindings, role, tmp_path):
    given = script(folder=str(tmp_path), later=True)
    run = home.start().decide(schedule(input=given))
    bindings.bind("workers", "scripted", role.arn)
    event = saved_event(tmp_path)
    home.complete({"taskToken": event["activityTask"].pop("taskToken")}, result="approved")
    task = {"activityId": "a", "activityType": ACTIVITY, "input": given, "startedEventId": 6}
    assert event == {
        "activityTask": task | {"workflowExecution": run.reference},
        "domain": home.domain,
        "taskList": "workers",
        "endpoint": account.endpoint,
    }
    assert dict(run.events())["ActivityTaskCompleted"]["result"] == "approved"


def test_further_history_pages_come_from_the_endpoint(home, bindings, role, tmp_path):
    bindings.bind("deciders", "scripted", role.arn, maximumPageSize=2)
    home.start(input=script(folder=str(tmp_path), later=True))
    task = saved_event(tmp_path)["decisionTask"]
    rest = home.poll_decision(nextPageToken=task["nextPageToken"])
    assert [event["eventId"] for event in task["events"] + rest["events"]] == [1, 2, 3]


@pytest.mark.parametrize(
    ("function", "reason", "cause"),
    [("scripted", "UnhandledError", "card declined"), ("absent", "ResourceNotFoundException", "--function absent")],
)
def test_a_function_error_fails_the_activity_with_its_cause(home, bindings, role, function, reason, cause):
    bindings.bind("workers", function, role.arn)
    run = home.start().decide(schedule(input=script(fail="card declined")))
    run.wait_for("ActivityTaskFailed")
    failed = dict(run.events())["ActivityTaskFailed"]
    assert failed["reason"] == reason
    assert cause in failed["details"]


def test_bindings_are_listed_replaced_and_removed(home, bindings, role):
    for name in ("b", "a", "c"):
        bindings.bind(name, "old", role.arn)
    bindings.bind("a", "new", role.arn, "decision", reverseOrder=True)
    bindings.unbind("b", "decision")
    bindings.unbind("c")
    a, b = ({"taskList": {"name": name}, "lambdaRole": role.arn} for name in "ab")
    assert list(bindings) == [
        a | {"taskKind": "activity", "functionName": "old"},
        a | {"taskKind": "decision", "functionName": "new", "reverseOrder": True},
        b | {"taskKind": "activity", "functionName": "old"},
    ]
    with pytest.raises(AccessError, match="UnknownResourceFault: Unknown binding, taskList = c"):
        bindings.unbind("c")


def test_a_request_is_validated_like_any_other(account, owner, bindings, role):
    with pytest.raises(AccessError, match=r"2 validation errors .* at 'functionName' .* at 'taskKind'"):
        bindings.bind("list", "", role.arn, "lambda")
    with pytest.raises(AccessError, match="Unknown domain: absent"):
        Bindings(account.endpoint, "absent", owner.session).bind("list", "f", role.arn)


def test_binding_needs_its_own_action_for_that_list_and_pass_role(account, home, role):
    own_list = allow("swf:*indTaskList", home.arn, StringEquals={"swf:taskList.name": "mine"})
    user = account.user(allow("swf:Poll*"), own_list)
    bindings = Bindings(account.endpoint, home.domain, user.session)
    with pytest.raises(AccessError, match="perform: iam:PassRole"):
        bindings.bind("mine", "f", role.arn)
    user.grant(own_list, allow("iam:PassRole", role.arn))
    bindings.bind("mine", "f", role.arn)
    with pytest.raises(AccessError, match="perform: swf:BindTaskList"):
        bindings.bind("theirs", "f", role.arn)
    with pytest.raises(AccessError, match="perform: swf:UnbindTaskList"):
        bindings.unbind("theirs")
    with pytest.raises(AccessError, match="perform: swf:ListTaskListBindings"):
        list(bindings)
    bindings.unbind("mine")


def test_a_denied_poll_claims_nothing_until_it_is_allowed(account, home, bindings, role):
    role.grant(allow("swf:*"), deny("swf:PollForDecisionTask", StringEquals={"swf:taskList.name": "deciders"}))
    bindings.bind("deciders", "scripted", role.arn)
    run = home.start(input=script(decisions=[complete()]))
    assert "not authorized to perform: swf:PollForDecisionTask" in problem(bindings)
    assert (run.kinds()[-1], home.pending_decisions()) == ("DecisionTaskScheduled", 1)
    role.grant(allow("swf:*"))
    advance_clock(account.endpoint, 31)
    run.wait_for("WorkflowExecutionCompleted")


def test_a_role_of_another_account_is_not_taken_for_its_namesake(home, bindings, role):
    bindings.bind("deciders", "scripted", role.arn.replace("123456789012", "210987654321"))
    home.start()
    assert "is not an IAM role of this account" in problem(bindings)


def test_decisions_and_pass_role_are_decided_as_the_binding_s_role(home, bindings, role):
    role.grant(allow("swf:*"), deny("swf:RecordMarker"))
    bindings.bind("deciders", "scripted", role.arn)
    run = home.start(input=script(decisions=[marker(), start_child(lambdaRole=ROLE), schedule()]))
    run.wait_for("ActivityTaskScheduled")
    assert not_permitted(run.events()) == ["RecordMarker", "StartChildWorkflowExecution"]


def test_a_denied_answer_is_not_recorded(home, bindings, role):
    role.grant(allow("swf:PollForActivityTask"))
    bindings.bind("workers", "scripted", role.arn)
    run = home.start().decide(schedule(input=script()))
    assert "not authorized to perform: swf:RespondActivityTaskCompleted" in problem(bindings)
    assert run.kinds()[-1] == "ActivityTaskStarted"


def test_a_binding_survives_a_restart(tmp_path):
    options = ("--data", str(tmp_path / "data"), *OPTIONS)
    with running_emulator(*options, cwd=SUPPORT) as endpoint:
        domain = Driver.in_new_domain(swf_client(endpoint)).domain
        Bindings(endpoint, domain).bind("deciders", "scripted", ROLE)
    with running_emulator(*options, cwd=SUPPORT) as endpoint:
        run = Driver(swf_client(endpoint), domain).start(input=script(decisions=[complete()]))
        run.wait_for("WorkflowExecutionCompleted")
        assert run.status() == "COMPLETED"
