"""These tests have an emulator to themselves, so that what they leave open slows no other test's clock."""

import pytest

from swflet.emulator_process import running_emulator
from tests.support.decisions import (
    cancel_activity,
    cancel_timer,
    complete,
    continue_as_new,
    invoke,
    marker,
    schedule,
    start_child,
    start_timer,
)
from tests.support.driver import ACTIVITY, DAY, WORKFLOW, Driver, attributes_key, fault
from tests.support.endpoints import advance_clock, post
from tests.support.events import decision_scheduled, event


class TestAccountQuotas:
    @pytest.fixture(scope="class")
    @classmethod
    def small_account(cls):
        quotas = ["--max-domains", "2", "--max-types", "2", "--max-open-executions", "2"]
        with running_emulator("--in-memory", "--poll-seconds", "0.1", *quotas) as endpoint:
            yield endpoint

    @pytest.fixture
    def swf(self, connect, small_account):
        assert post(small_account, "/_swflet/reset").status == 200
        return Driver.in_new_domain(connect(small_account))

    def test_deprecated_domains_count(self, swf):
        Driver.in_new_domain(swf.client)
        swf.client.deprecate_domain(name=swf.domain)
        with fault("LimitExceededFault"):
            Driver.in_new_domain(swf.client)
        assert len(swf.client.list_domains(registrationStatus="REGISTERED")["domainInfos"]) == 1

    def test_registering_again_at_the_quota_still_says_that_it_exists(self, swf):
        Driver.in_new_domain(swf.client)
        swf.call("register_workflow_type", name="second", version="1")
        with fault("DomainAlreadyExistsFault"):
            swf.client.register_domain(name=swf.domain, workflowExecutionRetentionPeriodInDays="1")
        with fault("TypeAlreadyExistsFault"):
            swf.call("register_workflow_type", **WORKFLOW)

    @pytest.mark.parametrize("kind", ["workflow", "activity"])
    def test_types_count_until_they_are_deleted(self, swf, kind):
        second, third = ({"name": name, "version": "1"} for name in ("second", "third"))
        swf.call(f"register_{kind}_type", **second)
        swf.call(f"deprecate_{kind}_type", **{f"{kind}Type": second})
        with fault("LimitExceededFault"):
            swf.call(f"register_{kind}_type", **third)
        Driver.in_new_domain(swf.client)

        swf.call(f"delete_{kind}_type", **{f"{kind}Type": second})
        swf.call(f"register_{kind}_type", **third)
        assert len(swf.call(f"list_{kind}_types", registrationStatus="REGISTERED")["typeInfos"]) == 2

    def test_open_executions_are_counted_per_domain_with_children(self, swf):
        swf.start().decide(start_child())
        with fault("LimitExceededFault"):
            swf.start("third")
        assert Driver.in_new_domain(swf.client).start().status() == "OPEN"
        swf.find("child").terminate()
        assert swf.start("third").status() == "OPEN"

    def test_a_full_domain_refuses_a_child(self, swf):
        swf.start("other", "other")
        parent = swf.start().decide(start_child())
        child = {"workflowId": "child", "workflowType": WORKFLOW, "initiatedEventId": 0}
        assert parent.events(since=5) == [
            event("StartChildWorkflowExecutionFailed", 4, cause="OPEN_WORKFLOWS_LIMIT_EXCEEDED", **child),
            decision_scheduled(),
        ]

    def test_a_full_domain_lets_a_run_continue(self, swf):
        swf.start("other", "other")
        assert swf.start().decide(continue_as_new()).status() == "CONTINUED_AS_NEW"


class TestRunQuotas:
    @pytest.fixture(scope="class")
    @classmethod
    def roomy_account(cls):
        with running_emulator("--in-memory", "--poll-seconds", "0.1") as endpoint:
            yield endpoint

    @pytest.fixture
    def swf(self, connect, roomy_account):
        assert post(roomy_account, "/_swflet/reset").status == 200
        return Driver.in_new_domain(connect(roomy_account))

    @pytest.mark.parametrize(
        ("open_one", "opened", "refusal"),
        [
            (
                schedule,
                "ActivityTaskScheduled",
                {"cause": "OPEN_ACTIVITIES_LIMIT_EXCEEDED", "activityId": "1000", "activityType": ACTIVITY},
            ),
            (
                lambda name: start_timer(DAY, name),
                "TimerStarted",
                {"cause": "OPEN_TIMERS_LIMIT_EXCEEDED", "timerId": "1000"},
            ),
            (
                start_child,
                "StartChildWorkflowExecutionInitiated",
                {
                    "cause": "OPEN_CHILDREN_LIMIT_EXCEEDED",
                    "workflowId": "1000",
                    "workflowType": WORKFLOW,
                    "initiatedEventId": 0,
                },
            ),
            (
                lambda name: invoke("missing", name),
                "LambdaFunctionScheduled",
                {"cause": "OPEN_LAMBDA_FUNCTIONS_LIMIT_EXCEEDED", "id": "1000", "name": "missing"},
            ),
        ],
        ids=["activities", "timers", "children", "Lambda tasks"],
    )
    def test_a_run_has_at_most_a_thousand_open(self, swf, open_one, opened, refusal):
        decisions = [open_one(str(number)) for number in range(1001)]
        run = swf.start(lambdaRole="arn:aws:iam::123456789012:role/invoker").decide(*decisions)
        events = run.events(since=5)
        assert [kind for kind, _ in events[:1000]] == [opened] * 1000
        assert events[1000:1002] == [event(f"{decisions[0]['decisionType']}Failed", 4, **refusal), decision_scheduled()]

    def test_each_kind_has_its_own_thousand_and_closing_one_makes_room(self, swf):
        names = [str(number) for number in range(1000)]
        run = swf.start().decide(*map(schedule, names), *[start_timer(DAY, name) for name in names])
        run.signal()
        run.decide(cancel_activity("0"), cancel_timer("0"), schedule("new"), start_timer(DAY, "new"))
        assert run.open_counts() == {"openActivityTasks": 1000, "openTimers": 1000, "openDecisionTasks": 1}

    def test_a_run_is_terminated_at_25000_events(self, swf):
        def latest(count):
            request = {"execution": run.reference, "reverseOrder": True, "maximumPageSize": count}
            return swf.call("get_workflow_execution_history", **request)["events"]

        run = swf.start().decide(start_child())
        child = swf.find("child")
        for markers in (8000, 8000, 8980):
            swf.respond(run.take(maximumPageSize=1), *[marker()] * markers)
            run.signal()
        assert (latest(1)[0]["eventId"], run.status()) == (24999, "OPEN")

        run.signal()
        last, signal = latest(2)
        assert (signal["eventId"], signal["eventType"]) == (25000, "WorkflowExecutionSignaled")
        assert last[attributes_key("WorkflowExecutionTerminated")] == {
            "cause": "EVENT_LIMIT_EXCEEDED",
            "childPolicy": "TERMINATE",
        }
        assert (run.status(), child.status()) == ("TERMINATED", "TERMINATED")

    def test_a_run_may_last_a_year(self, swf, roomy_account):
        run = swf.start(executionStartToCloseTimeout=str(365 * DAY))
        advance_clock(roomy_account, 364 * DAY)
        assert run.status() == "OPEN"
        advance_clock(roomy_account, DAY)
        assert run.status() == "TIMED_OUT"

    @pytest.mark.parametrize("character", ["x", "字"])
    def test_data_is_measured_in_characters(self, swf, character):
        data = character * 32768
        run = swf.start(input=data).decide(schedule(input=data, control=data))
        task = swf.take_activity()
        swf.complete(task, result=task["input"])
        run.decide(complete(result=data))
        assert [attributes["result"] for _, attributes in run.events() if "result" in attributes] == [data, data]

    def test_a_request_may_approach_a_megabyte_but_not_pass_it(self, swf):
        markers = [marker(str(number), details=f"{number:02}" * 16384) for number in range(33)]
        run = swf.start()
        task = run.take()
        with fault("ValidationException"):
            swf.respond(task, *markers)
        swf.respond(task, *markers[:30])
        assert run.events(since=5) == [
            event("MarkerRecorded", 4, **each["recordMarkerDecisionAttributes"]) for each in markers[:30]
        ]
