"""swflet's own operations under IAM, and the record of who did what."""

import pytest

from swflet.access.policies import policy_for
from tests.support.decisions import fail, schedule, start_child
from tests.support.driver import ROLE, WORKFLOW, fault
from tests.support.endpoints import own_call
from tests.support.iam import allow, deny

START = {"workflowId": "new", "workflowType": WORKFLOW}
RUN, WORKERS = {"workflowId": "order"}, {"taskList": {"name": "workers"}}
HEARTBEAT = ["RecordActivityTaskHeartbeat"]
# The actions that each operation needs, and its members, given a run and the token of its activity.
CASES = {
    "StartRun": (["StartWorkflowExecution"], lambda run, token: START),
    "SignalRun": (["SignalWorkflowExecution"], lambda run, token: RUN | {"signalName": "s"}),
    "SignalWithStartRun": (
        ["StartWorkflowExecution", "SignalWorkflowExecution"],
        lambda run, token: START | {"signalName": "s"},
    ),
    "RequestCancelRun": (["RequestCancelWorkflowExecution"], lambda run, token: RUN),
    "RewindRun": (
        ["RewindRun", "StartWorkflowExecution", "TerminateWorkflowExecution"],
        lambda run, token: {"execution": run.reference, "decisionTaskCompletedEventId": 4},
    ),
    "DescribeRun": (["DescribeWorkflowExecution"], lambda run, token: {"execution": run.reference}),
    "PollForTasks": (["PollForActivityTask"], lambda run, token: {"taskLists": [WORKERS | {"taskKind": "activity"}]}),
    "RenewLeases": (HEARTBEAT, lambda run, token: {"taskTokens": [token]}),
    "ReleaseLease": (HEARTBEAT, lambda run, token: {"taskToken": token}),
    "DescribeTaskOrigin": (HEARTBEAT, lambda run, token: {"taskToken": token}),
    **{name: ([name], lambda run, token: RUN) for name in ("PauseRun", "UnpauseRun")},
    **{name: ([name], lambda run, token: WORKERS) for name in ("PauseTaskList", "UnpauseTaskList", "ListTaskLists")},
}


def request_in(home, operation):
    run = home.start().decide(schedule())
    return CASES[operation][1](run, home.take_activity()["taskToken"])


def test_any_caller_may_ask_for_the_operations_and_each_has_a_case_here(user):
    operations = own_call(user.grant().client, "DescribeEndpoint")["operations"]
    assert {name for name in operations if "bind" not in name.lower()} == {*CASES, "DescribeEndpoint"}


@pytest.mark.parametrize("operation", CASES)
def test_an_operation_needs_each_of_its_actions_and_no_other(user, home, operation):
    actions, request = CASES[operation][0], request_in(home, operation)
    for missing in actions:
        user.grant(allow("swf:*"), deny(f"swf:{missing}"))
        with fault("AccessDeniedException") as caught:
            user.driver(home.domain).own(operation, **request)
        assert f"swf:{missing} on resource: {home.arn}" in str(caught.value)
    user.grant(allow([f"swf:{action}" for action in actions], home.arn)).driver(home.domain).own(operation, **request)


@pytest.mark.parametrize(
    ("role", "operations"),
    [
        ("worker", ["PollForTasks", "RenewLeases", "ReleaseLease", "DescribeTaskOrigin"]),
        ("starter", ["StartRun", "SignalRun", "SignalWithStartRun", "RequestCancelRun", "DescribeRun"]),
        ("viewer", ["DescribeRun", "ListTaskLists"]),
        (
            "operator",
            [name for name, (actions, _) in CASES.items() if actions not in (HEARTBEAT, ["PollForActivityTask"])],
        ),
    ],
)
def test_a_ready_made_policy_allows_its_own_operations(user, home, role, operations):
    run = home.start().decide(schedule())
    token, swf = home.take_activity()["taskToken"], user.driver(home.domain)
    user.grant(*policy_for(role, home.domain)["Statement"])
    for operation, (_, members) in sorted(CASES.items(), key=lambda case: (case[0] == "RewindRun", "With" in case[0])):
        if operation in operations:
            swf.own(operation, **members(run, token))
        else:
            with fault("AccessDeniedException"):
                swf.own(operation, **members(run, token))


@pytest.mark.parametrize("operation", ["PollForTasks", "PauseTaskList", "UnpauseTaskList"])
def test_the_task_list_is_a_condition_key(user, home, operation):
    user.grant(allow("swf:*"), deny("swf:*", StringEquals={"swf:taskList.name": "workers"}))
    with fault("AccessDeniedException"):
        user.driver(home.domain).own(operation, **CASES[operation][1](None, None))


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_rewind_needs_what_starting_and_terminating_each_child_needs(user, home, dry_run):
    parent = home.start().decide(start_child(lambdaRole=ROLE, tagList=["secret"])).decide()
    parent.terminate(childPolicy="REQUEST_CANCEL")
    child = home.find("child")
    for denial, code in [
        (deny("swf:StartWorkflowExecution", StringEquals={"swf:taskList.name": "child"}), "AccessDeniedException"),
        (deny("swf:StartWorkflowExecution", StringEquals={"swf:tagList.member.0": "secret"}), "AccessDeniedException"),
        (deny("swf:TerminateWorkflowExecution"), "AccessDeniedException"),
        (deny("iam:PassRole"), "OperationNotPermittedFault"),
    ]:
        user.grant(allow(["swf:*", "iam:PassRole"]), denial)
        with fault(code):
            user.driver(home.domain).own("RewindRun", execution=parent.reference, dryRun=dry_run, requestId="r")
    assert [info["execution"] for info in home.list_open()] == [child.reference]


def test_a_starter_may_rewind_a_closed_run(user, home):
    run = home.start().decide(fail())
    user.grant(*policy_for("starter", home.domain)["Statement"])
    assert user.driver(home.domain).own("RewindRun", execution=run.reference)["runId"] == home.find("order").run_id


def test_a_request_id_belongs_to_its_caller(user, home):
    run = home.start()
    for swf in (home, user.grant(allow("swf:*")).driver(home.domain)) * 2:
        swf.own("SignalRun", **RUN, signalName="s", requestId="r")
    assert run.kinds().count("WorkflowExecutionSignaled") == 2


def test_each_action_is_kept_with_its_caller_and_reason(account, home):
    role = account.role(allow("swf:*"), session_name="ada")
    swf = role.driver(home.domain)
    swf.start().terminate()
    run = swf.start()
    run.signal()
    run.pause(reason="look")
    run.unpause()
    swf.own("RequestCancelRun", **RUN, reason="refunded")
    run.request_cancel()
    run.decide(schedule()).terminate(reason="enough")
    swf.start().signal()

    actions = run.describe_run()["actions"]
    assert [(each["action"], each.get("eventId"), each.get("reason")) for each in actions] == [
        ("START", 1, None),
        ("SIGNAL", 3, None),
        ("PAUSE", None, "look"),
        ("UNPAUSE", None, None),
        ("CANCEL", 4, "refunded"),
        ("CANCEL", 5, None),
        ("TERMINATE", 9, "enough"),
    ]
    assert {each["caller"] for each in actions} == {role.caller}
    first = run.describe_run(maximumPageSize=3)
    assert first["actions"] + run.describe_run(nextPageToken=first["nextPageToken"])["actions"] == actions
    assert [each["caller"] for each in swf.own("ListTaskLists")["taskLists"][0]["pollers"]] == [role.caller]
