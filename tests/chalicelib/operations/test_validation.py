import re

import pytest

from tests.support.decisions import (
    CLOSES,
    complete,
    continue_as_new,
    decision,
    invoke,
    marker,
    schedule,
    start_child,
    start_timer,
)
from tests.support.driver import DAY, WORKFLOW_DEFAULTS, Driver, fault
from tests.support.events import decision_completed

BAD_DURATIONS = ["-1", "1.5", "ten", "1e3", "none", "123456789"]
BAD_PRIORITIES = ["high", "1.5", "2147483648", "-2147483649"]
BAD_RUN_TIMEOUTS = ["NONE", str(365 * DAY + 1)]


@pytest.fixture
def swf(unchecked_client):
    return Driver.in_new_domain(unchecked_client)


def violation(value, path, rule):
    return f"Value {value} at '{path}' failed to satisfy constraint: Member must {rule}"


def one_violation(value, path, rule):
    return fault("ValidationException", f"1 validation error detected: {violation(value, path, rule)}")


class TestWording:
    def test_a_missing_member(self, swf):
        with one_violation("null", "name", "not be null"):
            swf.client.describe_domain()
        with one_violation("null", "workflowType.version", "not be null"):
            swf.start(workflowType={"name": "checkout"})

    def test_a_string_out_of_bounds(self, swf):
        with one_violation("''", "workflowId", "have length greater than or equal to 1"):
            swf.start("")
        with one_violation(f"'{'x' * 257}'", "taskList.name", "have length less than or equal to 256"):
            swf.poll_activity("x" * 257)

    @pytest.mark.parametrize(
        ("size", "rule"),
        [(1001, "have value less than or equal to 1000"), (-1, "have value greater than or equal to 0")],
    )
    def test_a_number_out_of_bounds(self, swf, size, rule):
        with one_violation(f"'{size}'", "maximumPageSize", rule):
            swf.poll_decision(maximumPageSize=size)

    def test_an_unknown_decision_type(self, swf):
        rule = (
            "satisfy enum value set: [CompleteWorkflowExecution, StartTimer, RequestCancelExternalWorkflowExecution, "
            "SignalExternalWorkflowExecution, CancelTimer, RecordMarker, ScheduleActivityTask, "
            "ContinueAsNewWorkflowExecution, ScheduleLambdaFunction, FailWorkflowExecution, "
            "RequestCancelActivityTask, StartChildWorkflowExecution, CancelWorkflowExecution]"
        )
        task = swf.start().take()
        with one_violation("'Dither'", "decisions.2.member.decisionType", rule):
            swf.respond(task, marker(), {"decisionType": "Dither"})

    def test_a_member_inside_a_decision(self, swf):
        task = swf.start().take()
        with one_violation("null", "decisions.1.member.startTimerDecisionAttributes.timerId", "not be null"):
            swf.respond(task, decision("StartTimer", startToFireTimeout="1"))

    def test_several_violations_are_reported_together(self, swf):
        with fault("ValidationException") as caught:
            swf.client.register_domain(name="")
        count, items = caught.value.response["Error"]["Message"].split(": ", 1)
        assert count == "2 validation errors detected"
        assert set(items.split("; ")) == {
            violation("''", "name", "have length greater than or equal to 1"),
            violation("null", "workflowExecutionRetentionPeriodInDays", "not be null"),
        }

    @pytest.mark.parametrize("close", CLOSES, ids=lambda close: close["decisionType"])
    @pytest.mark.parametrize("after", [marker(), complete()], ids=["marker", "second close"])
    def test_a_close_must_come_last(self, swf, close, after):
        run = swf.start()
        task = run.take()
        with fault("ValidationException", "Close must be last decision in list"):
            swf.respond(task, close, after)
        assert run.events(since=4) == []


def short(value):
    return re.sub(r"(.)\1{20,}", r"\1...", str(value))[:120]


@pytest.mark.parametrize(
    "given",
    [
        *({"executionStartToCloseTimeout": value} for value in BAD_DURATIONS + BAD_RUN_TIMEOUTS),
        *({"taskStartToCloseTimeout": value} for value in BAD_DURATIONS),
        *({"taskPriority": value} for value in BAD_PRIORITIES),
        {"childPolicy": "terminate"},
        {"input": "x" * 32769},
        {"tagList": list("abcdef")},
        {"tagList": ["x" * 257]},
        {"taskList": {}},
        {"lambdaRole": ""},
    ],
    ids=short,
)
def test_a_bad_start_starts_nothing(swf, given):
    with fault("ValidationException"):
        swf.start(**given)
    assert swf.list_open() == []


@pytest.mark.parametrize(
    "bad",
    [
        *(start_timer(value) for value in [*BAD_DURATIONS, ""]),
        *(schedule(taskPriority=value) for value in BAD_PRIORITIES),
        *(start_child(executionStartToCloseTimeout=value) for value in BAD_RUN_TIMEOUTS),
        *(continue_as_new(executionStartToCloseTimeout=value) for value in BAD_RUN_TIMEOUTS),
        *(invoke("echo", startToCloseTimeout=value) for value in ["0", "901", "soon"]),
        schedule(scheduleToStartTimeout="-1"),
        schedule(scheduleToCloseTimeout="-1"),
        schedule(startToCloseTimeout="-1"),
        schedule(heartbeatTimeout="-1"),
        schedule(input="x" * 32769),
        schedule(""),
        start_child(tagList=list("abcdef")),
        complete(result="x" * 32769),
        {"decisionType": "ScheduleActivityTask"},
        {"decisionType": "StartTimer", "recordMarkerDecisionAttributes": {"markerName": "m"}},
        {},
    ],
    ids=lambda bad: short(list(bad.values())[-1:]),
)
def test_one_bad_decision_voids_the_batch_and_leaves_the_task_open(swf, bad):
    run = swf.start()
    task = run.take()
    with fault("ValidationException"):
        swf.respond(task, marker(), bad)
    swf.respond(task)
    assert run.events(since=4) == [decision_completed(2, 3)]


def test_a_bad_override_timeout_leaves_the_task_open(swf):
    run = swf.start()
    task = run.take()
    with fault("ValidationException"):
        swf.respond(task, taskList={"name": "sticky"}, taskListScheduleToStartTimeout="soon")
    swf.respond(task)
    assert run.events(since=4) == [decision_completed(2, 3)]


@pytest.mark.parametrize(
    ("respond", "member", "limit"),
    [(Driver.complete, "result", 32768), (Driver.cancel, "details", 32768), (Driver.heartbeat, "details", 2048)],
)
def test_an_oversized_answer_leaves_the_activity_open(swf, respond, member, limit):
    run = swf.start().decide(schedule())
    task = swf.take_activity()
    with fault("ValidationException"):
        respond(swf, task, **{member: "x" * (limit + 1)})
    assert run.events(since=7) == []
    respond(swf, task, **{member: "x" * limit})
    assert run.open_counts() == {"openActivityTasks" if respond is Driver.heartbeat else "openDecisionTasks": 1}


@pytest.mark.parametrize("retention", ["91", "-1", "1.5", "week", ""])
def test_a_bad_retention_registers_nothing(swf, retention):
    with fault("ValidationException"):
        swf.client.register_domain(name="bad retention", workflowExecutionRetentionPeriodInDays=retention)
    with fault("UnknownResourceFault"):
        swf.client.describe_domain(name="bad retention")


@pytest.mark.parametrize(
    ("kind", "given"),
    [
        *(("workflow", {"defaultExecutionStartToCloseTimeout": value}) for value in ["soon", *BAD_RUN_TIMEOUTS]),
        ("workflow", {"defaultTaskStartToCloseTimeout": "-1"}),
        ("workflow", {"defaultTaskPriority": "high"}),
        ("workflow", {"defaultChildPolicy": "ORPHAN"}),
        ("activity", {"defaultTaskHeartbeatTimeout": "soon"}),
        ("activity", {"defaultTaskScheduleToStartTimeout": "-1"}),
        ("activity", {"defaultTaskScheduleToCloseTimeout": "1.5"}),
        ("activity", {"defaultTaskPriority": "2147483648"}),
    ],
    ids=short,
)
def test_a_bad_default_registers_nothing(swf, kind, given):
    with fault("ValidationException"):
        swf.call(f"register_{kind}_type", name="bad", version="1", **given)
    assert swf.call(f"list_{kind}_types", name="bad", registrationStatus="REGISTERED") == {"typeInfos": []}


@pytest.mark.parametrize("name", ["a:b/c|d#e", "arn", "Ünï cödé", "字" * 256, "😀" * 128], ids=short)
def test_any_name_works_everywhere(client, name):
    swf = Driver(client, name)
    named_type = {"name": name, "version": name[:32]}
    client.register_domain(name=name, workflowExecutionRetentionPeriodInDays="1")
    swf.call("register_workflow_type", **named_type, **WORKFLOW_DEFAULTS)
    run = swf.start(name, name, workflowType=named_type, tagList=[name] * 5)
    swf.start("second", workflowType=named_type, tagList=[name])

    pages = swf.pages("poll_for_decision_task", taskList={"name": name}, maximumPageSize=2)
    assert len(pages[0]["taskToken"]) <= 1024
    swf.respond(pages[-1], start_timer(0, name))
    assert run.events()[5] == ("TimerFired", {"timerId": name, "startedEventId": 5})
    assert len(swf.list_open(tagFilter={"tag": name}, maximumPageSize=1)) == 2
    assert len(swf.list_open(typeFilter=named_type, maximumPageSize=1)) == 2
    assert client.list_tags_for_resource(resourceArn=swf.arn).get("tags", []) == []


def test_names_do_not_run_into_each_other(swf):
    for separator in ":/|#":
        swf.call("register_activity_type", name=f"a{separator}b", version="c")
        swf.call("register_activity_type", name="a", version=f"b{separator}c")
    assert len(swf.call("list_activity_types", name="a", registrationStatus="REGISTERED")["typeInfos"]) == 4


def test_a_time_filter_that_ends_before_it_begins_is_no_server_error(swf, raw):
    swf.start()
    request = {"domain": swf.domain, "startTimeFilter": {"oldestDate": 2e9, "latestDate": 0}}
    reply = raw("ListOpenWorkflowExecutions", request)
    assert reply.status == 400 or reply.json() == {"executionInfos": []}
