"""Every operation and decision, tried by a principal that is allowed in one domain only."""

import pytest
from botocore.exceptions import ClientError

from tests.support.decisions import CLOSES, complete, invoke, marker, schedule, start_timer
from tests.support.driver import ACTIVITY, ALL_TIME, DAY, WORKFLOW, Driver, Execution, fault, without
from tests.support.endpoints import advance_clock
from tests.support.events import decision_scheduled, event
from tests.support.iam import (
    PSEUDO_ACTIONS,
    REQUESTS,
    RESPOND,
    allow,
    busy_run,
    domain_arn,
    not_permitted,
    prepare,
    send,
    unique,
)
from tests.support.model_coverage import modelled

# What the event of a denied decision repeats from it.
DENIED = {
    "ScheduleActivityTask": {"activityId": "a", "activityType": ACTIVITY},
    "RequestCancelActivityTask": {"activityId": "open"},
    "StartTimer": {"timerId": "t"},
    "CancelTimer": {"timerId": "open"},
    "RecordMarker": {"markerName": "m"},
    "StartChildWorkflowExecution": {"workflowId": "child", "workflowType": WORKFLOW, "initiatedEventId": 0},
    "SignalExternalWorkflowExecution": {"workflowId": "target", "initiatedEventId": 0},
    "RequestCancelExternalWorkflowExecution": {"workflowId": "target", "initiatedEventId": 0},
    **{close["decisionType"]: {} for close in CLOSES},
}
STATUSES = ("REGISTERED", "DEPRECATED")


def contents(swf):
    """All that can be read of a domain."""
    described = send(swf.client, "DescribeDomain", {"name": swf.domain})
    tags = send(swf.client, "ListTagsForResource", {"resourceArn": swf.arn})
    types = [swf.call(f"list_{k}_types", registrationStatus=s) for k in ("workflow", "activity") for s in STATUSES]
    runs = [info["execution"] for info in swf.list_open() + swf.list_closed()]
    return described, tags, types, [Execution(swf, run["workflowId"], run["runId"]).history() for run in runs]


def test_the_tables_cover_the_model(account):
    names = modelled(account.admin.meta.service_model)
    assert set(REQUESTS) == names["operations"]
    assert set(PSEUDO_ACTIONS) == set(DENIED) == names["decisions"] - {"ScheduleLambdaFunction"}
    assert (len(REQUESTS), len(PSEUDO_ACTIONS)) == (39, 12)


class TestOperations:
    @pytest.mark.parametrize("operation", sorted(REQUESTS.keys() - {"ListDomains"}))
    def test_its_own_action_is_needed_and_enough(self, account, user, operation):
        domain = unique("home")
        request = prepare(account.admin, operation, domain)
        user.grant({"Effect": "Allow", "NotAction": f"swf:{operation}", "Resource": "*"})
        with user.refused(operation, domain_arn(domain)):
            send(user.client, operation, request)
        user.grant(allow(f"swf:{operation}", domain_arn(domain)))
        answer = send(user.client, operation, request)
        assert ("taskToken" in answer) == operation.startswith("Poll")

    @pytest.mark.parametrize("operation", sorted(REQUESTS.keys() - {"ListDomains", "RegisterDomain"}))
    def test_it_is_refused_in_another_domain_and_changes_nothing(self, account, user, operation):
        home, away = Driver(account.admin, unique("home")), Driver(account.admin, unique("away"))
        at_home, abroad = (prepare(account.admin, operation, swf.domain) for swf in (home, away))
        before = contents(away)
        user.grant(allow("swf:*", home.arn))
        send(user.client, operation, at_home)
        with user.refused(operation, away.arn):
            send(user.client, operation, abroad)
        assert contents(away) == before
        # The request was good, and its task or token is unspent.
        assert ("taskToken" in send(account.admin, operation, abroad)) == operation.startswith("Poll")

    def test_registering_is_checked_against_the_new_name(self, account, user):
        home, away = unique("home"), unique("away")
        user.grant(allow("swf:*", domain_arn(home)))
        send(user.client, "RegisterDomain", prepare(account.admin, "RegisterDomain", home))
        with user.refused("RegisterDomain", domain_arn(away)):
            send(user.client, "RegisterDomain", prepare(account.admin, "RegisterDomain", away))
        assert user.client.describe_domain(name=home)["domainInfo"]["status"] == "REGISTERED"
        with fault("UnknownResourceFault"):
            account.admin.describe_domain(name=away)

    @pytest.mark.parametrize("resource", ["*", domain_arn("*")])
    def test_listing_domains_needs_all_of_them(self, user, home, resource):
        user.grant(allow("swf:*", home.arn), {"Effect": "Allow", "NotAction": "swf:ListDomains", "Resource": "*"})
        with user.refused("ListDomains", domain_arn("*")):
            user.client.list_domains(registrationStatus="REGISTERED")
        user.grant(allow("swf:ListDomains", resource))
        pages = user.client.get_paginator("list_domains").paginate(registrationStatus="REGISTERED")
        assert home.domain in pages.search("domainInfos[].name")

    @pytest.mark.parametrize(
        "operation",
        ["DescribeDomain", "DeprecateDomain", "ListTagsForResource", "DescribeWorkflowType", "StartWorkflowExecution"],
    )
    def test_a_refusal_does_not_tell_whether_the_domain_exists(self, user, home, operation):
        nowhere = Driver(home.client, unique("nowhere"))
        request = {"resourceArn": nowhere.arn} if "Tags" in operation else REQUESTS[operation](nowhere)
        user.grant(allow("swf:*", home.arn))
        with user.refused(operation, nowhere.arn):
            send(user.client, operation, request)

    def test_a_refusal_does_not_tell_whether_a_tokens_run_is_open(self, user, home, away):
        run = away.start()
        task = run.take()
        run.terminate()
        user.grant(allow("swf:*", home.arn))
        with user.refused("RespondDecisionTaskCompleted", away.arn):
            user.driver(home.domain).respond(task)

    def test_a_refused_heartbeat_leaves_no_details(self, account, user, home, away):
        run = away.start().decide(schedule(heartbeatTimeout="30"))
        task = away.take_activity()
        away.heartbeat(task, details="the worker's")
        user.grant(allow("swf:*", home.arn))
        with user.refused("RecordActivityTaskHeartbeat", away.arn):
            user.driver(home.domain).heartbeat(task, details="a stranger's")
        advance_clock(account.endpoint, 31)
        run.wait_for("ActivityTaskTimedOut")
        assert dict(run.events())["ActivityTaskTimedOut"]["details"] == "the worker's"


BAD_TOKEN = r"\(AccessDeniedException\)|\(ValidationException\).*Invalid token$"
PAGED = {
    "list_workflow_types": {"registrationStatus": "REGISTERED"},
    "list_activity_types": {"registrationStatus": "REGISTERED"},
    "list_open_workflow_executions": {"startTimeFilter": ALL_TIME},
    "list_closed_workflow_executions": {"startTimeFilter": ALL_TIME},
    "get_workflow_execution_history": {},
    "poll_for_decision_task": {"taskList": {"name": "deciders"}},
}


class TestPageTokens:
    def second_page(self, swf, operation):
        """The request for it."""
        for name in "ab":
            swf.start(name).terminate()
            run = swf.start(name)
        swf.call("register_workflow_type", name="second", version="1")
        swf.call("register_activity_type", name="second", version="1")
        request = (PAGED[operation] or {"execution": run.reference}) | {"maximumPageSize": 1}
        return request | {"nextPageToken": swf.call(operation, **request)["nextPageToken"]}

    def test_the_table_covers_the_model(self, account):
        paged = {name for name in account.admin.meta.method_to_api_mapping if account.admin.can_paginate(name)}
        assert paged == {*PAGED, "list_domains"}

    @pytest.mark.parametrize("operation", PAGED)
    def test_another_domains_token_reads_nothing(self, user, home, away, operation):
        ours, theirs = self.second_page(home, operation), self.second_page(away, operation)
        user.grant(allow("swf:*", home.arn))
        page = user.driver(home.domain).call(operation, **ours)
        varying = ("nextPageToken", "taskToken")
        assert without(page, *varying) == without(home.call(operation, **ours), *varying)

        with user.refused(user.client.meta.method_to_api_mapping[operation], away.arn):
            user.driver(away.domain).call(operation, **theirs)
        with pytest.raises(ClientError, match=BAD_TOKEN):
            user.driver(home.domain).call(operation, **ours | {"nextPageToken": theirs["nextPageToken"]})

    def test_another_domains_token_does_not_bring_its_run_along(self, user, home, away):
        theirs = self.second_page(away, "get_workflow_execution_history")
        user.grant(allow("swf:*", home.arn))
        with pytest.raises(ClientError, match=f"{BAD_TOKEN}|Unknown execution"):
            user.driver(home.domain).call("get_workflow_execution_history", **theirs)

    def test_a_token_for_the_list_of_domains_grants_nothing(self, account, user, home, away):
        request = {"registrationStatus": "REGISTERED", "maximumPageSize": 1}
        token = account.admin.list_domains(**request)["nextPageToken"]
        user.grant(allow("swf:*", [home.arn, away.arn]))
        with user.refused("ListDomains", domain_arn("*")):
            user.client.list_domains(**request, nextPageToken=token)

    def test_a_token_does_not_carry_a_decider_to_another_task_list(self, user, home):
        token = home.start("secret", "theirs").take(maximumPageSize=1)["nextPageToken"]
        user.grant(allow("swf:*", home.arn, StringEquals={"swf:taskList.name": "ours"}))
        with pytest.raises(ClientError, match=BAD_TOKEN):
            user.driver(home.domain).poll_decision("ours", maximumPageSize=1, nextPageToken=token)


class TestDecisions:
    @pytest.mark.parametrize("action", PSEUDO_ACTIONS)
    def test_it_works_in_one_domain_and_is_recorded_as_denied_in_another(self, user, home, away, action):
        decision, outcome = PSEUDO_ACTIONS[action]
        user.grant(RESPOND, allow(f"swf:{action}", home.arn))
        events = user.decide(busy_run(home), decision)
        assert (events[0][0], not_permitted(events)) == (outcome, [])

        run = busy_run(away)
        assert user.decide(run, decision) == [
            event(f"{action}Failed", 10, cause="OPERATION_NOT_PERMITTED", **DENIED[action]),
            decision_scheduled(),
        ]
        assert run.open_counts() == {"openActivityTasks": 1, "openTimers": 1, "openDecisionTasks": 1}
        assert away.find("target").kinds() == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]
        assert (len(away.list_open()), away.list_closed(), away.pending_activities()) == (2, [], 1)

    @pytest.mark.parametrize("action", PSEUDO_ACTIONS)
    def test_no_other_action_stands_in_for_it(self, user, home, action):
        user.grant({"Effect": "Allow", "NotAction": f"swf:{action}", "Resource": "*"})
        assert not_permitted(user.decide(busy_run(home), PSEUDO_ACTIONS[action][0])) == [action]

    def test_pseudo_actions_do_not_stand_in_for_the_call(self, user, home):
        run = home.start()
        task = run.take()
        user.grant(allow([f"swf:{action}" for action in PSEUDO_ACTIONS]))
        with user.refused("RespondDecisionTaskCompleted", home.arn):
            user.driver(home.domain).respond(task, marker(), complete())
        assert run.kinds(since=3) == ["DecisionTaskStarted"]

    @pytest.mark.parametrize("close", CLOSES, ids=lambda close: close["decisionType"])
    def test_a_denied_decision_blocks_a_close_but_not_its_neighbours(self, user, home, close):
        run = home.start()
        user.grant(RESPOND, allow(["swf:StartTimer", f"swf:{close['decisionType']}"]))
        assert user.decide(run, start_timer(DAY, "before"), marker(), start_timer(DAY, "after"), close) == [
            event("TimerStarted", 4, timerId="before", startToFireTimeout=str(DAY)),
            event("RecordMarkerFailed", 4, markerName="m", cause="OPERATION_NOT_PERMITTED"),
            event("TimerStarted", 4, timerId="after", startToFireTimeout=str(DAY)),
            event(f"{close['decisionType']}Failed", 4, cause="UNHANDLED_DECISION"),
            decision_scheduled(),
        ]
        assert run.status() == "OPEN"

    def test_the_principal_that_answers_is_checked_not_the_one_that_polled(self, user, home):
        run = home.start()
        user.grant(allow("swf:PollForDecisionTask"))
        home.respond(user.driver(home.domain).take_decision(), complete())
        assert run.status() == "COMPLETED"

    def test_scheduling_a_lambda_function_needs_no_pseudo_action(self, user, home):
        user.grant(RESPOND)
        events = user.decide(home.start(), invoke("echo"))
        assert events[0] == event("LambdaFunctionScheduled", 4, id="f", name="echo")
