"""swflet's own operations across function instances: cold reads, races, late records and what they write."""

import logging

import pytest

from chalicelib.aws.logs import JsonFormatter
from tests.support.bound_stage import Stage
from tests.support.rig import DOMAIN, KIND, LIST, Refusal, decision, written_items

SCHEDULE = decision("ScheduleActivityTask", activityId="a", activityType=KIND)
CHILD = decision("StartChildWorkflowExecution", workflowId="child", workflowType=KIND, taskList={"name": "child"})
RUN = {**DOMAIN, "workflowId": "id"}


def started(rig, *decisions):
    api = rig.function()
    execution = api.start()
    rig.settle()
    api.decide(*decisions)
    rig.settle()
    return api, execution


def rewind(api, execution, keep=4, **members):
    reply = api("RewindRun", **DOMAIN, execution=execution, decisionTaskCompletedEventId=keep, **members)
    return execution | {"runId": reply["runId"]}


def close_child(api, closing="CompleteWorkflowExecution"):
    task = api("PollForDecisionTask", **DOMAIN, taskList={"name": "child"})
    api("RespondDecisionTaskCompleted", taskToken=task["taskToken"], decisions=[decision(closing)])
    return task["workflowExecution"]


def lease(api):
    return api("PollForTasks", **DOMAIN, taskLists=[{"taskList": LIST, "taskKind": "activity"}], leaseSeconds=60)


def test_cold_functions_read_a_rewound_history_with_pauses_in_it(rig):
    api, execution = started(rig, SCHEDULE)
    api.poll("Activity")
    new = rewind(api, execution)
    for _ in range(3):
        for _ in range(3):
            rig.function()("PauseRun", **RUN)
            rig.function()("UnpauseRun", **RUN)
        api.signal()
    rig.settle()
    task = rig.function().poll("Activity")
    rig.function()("RespondActivityTaskCompleted", taskToken=task["taskToken"])
    whole = list(api.history(new))
    assert [event["eventId"] for event in whole] == list(range(1, 13))
    for reverse in (False, True):
        assert (
            list(rig.function().history(new, maximumPageSize=1, reverseOrder=reverse)) == whole[:: -1 if reverse else 1]
        )
    assert len(rig.function()("DescribeRun", **DOMAIN, execution=new)["actions"]) == 22


def test_a_result_that_arrives_during_a_rewind_is_carried_and_the_lost_copy_is_cleared_away(rig):
    api, execution = started(rig, SCHEDULE)
    token = api.poll("Activity")["taskToken"]
    api.before_next("TransactWriteItems", lambda: rig.function()("RespondActivityTaskCompleted", taskToken=token))
    new = rewind(api, execution, requestId="r")
    assert "ActivityTaskCompleted" in api.event_types(new)
    assert api("DescribeRun", **DOMAIN, execution=execution)["rewoundTo"] == [new["runId"]]
    lost, kept = (item for each in api.tap.requests for item in written_items(*each) if item["sk"]["S"][:5] == "copy#")
    for _ in range(2):
        rig.wait(86_400)
    keys = [{"pk": item["pk"], "sk": item["sk"]} for item in (lost, kept)]
    stored = [rig.dynamodb.dispatch("GetItem", {"TableName": rig.table_name, "Key": key}) for key in keys]
    assert ["Item" in each for each in stored] == [False, True]


def test_a_child_that_closes_while_it_is_being_adopted_is_still_heard(rig):
    api, execution = started(rig, CHILD)
    api("TerminateWorkflowExecution", **RUN, childPolicy="ABANDON")
    api.before_next("PutItem", lambda: (close_child(rig.function()), rig.settle()))
    new = rewind(api, execution)
    rig.settle()
    assert "ChildWorkflowExecutionCompleted" in api.event_types(new)


def test_a_late_record_of_an_adopted_child_s_earlier_run_is_no_news(rig):
    api, execution = started(rig, CHILD)
    api("TerminateWorkflowExecution", **RUN, childPolicy="ABANDON")
    child = close_child(api, "FailWorkflowExecution")
    late = rig.stream[-1]
    rewind(api, child, 0, detach=True)
    new = rewind(api, execution)
    rig.stream.append(late)
    rig.settle()
    assert "ChildWorkflowExecutionFailed" not in api.event_types(new)


def test_a_rewind_waits_for_the_child_policy(rig):
    api, execution = started(rig, CHILD)
    api("TerminateWorkflowExecution", **RUN)
    with pytest.raises(Refusal, match="on its way") as caught:
        rewind(api, execution)
    assert caught.value.status == 503
    rig.settle()
    assert len(api("RewindRun", **DOMAIN, execution=execution)["runs"]) == 2


def test_a_copy_of_a_request_that_overtakes_it_gives_both_one_answer(rig):
    api, request, answers = rig.function(), {**RUN, "workflowType": KIND, "requestId": "r"}, []
    api.before_next("TransactWriteItems", lambda: answers.append(rig.function()("StartRun", **request)))
    assert [api("StartRun", **request)] == answers


def test_an_acknowledged_renewal_is_not_overruled_and_a_later_one_is_refused(rig):
    api, execution = started(rig, SCHEDULE)
    renewal, statuses = {**DOMAIN, "taskTokens": [lease(api)["activityTasks"][0]["taskToken"]]}, []
    rig.settle()
    rig.background.before_next("PutItem", lambda: statuses.extend(api("RenewLeases", **renewal)["statuses"]))
    rig.wait(61)
    assert (statuses, api.event_types(execution)[-1]) == (["RUNNING"], "ActivityTaskStarted")

    def renew_after_the_seal():
        rig.background.before_next("PutItem", lambda: statuses.extend(api("RenewLeases", **renewal)["statuses"]))

    rig.background.before_next("PutItem", renew_after_the_seal)
    rig.wait(61)
    assert (statuses[1], api.event_types(execution)[-2]) == ("GONE", "ActivityTaskTimedOut")


def test_a_poll_that_saw_the_pause_does_not_drop_the_task_after_it(rig):
    api, _ = started(rig, SCHEDULE)
    api("PauseRun", **RUN)
    slow = rig.function()
    slow.before_next("DeleteItem", lambda: (api("UnpauseRun", **RUN), rig.settle()))
    assert "taskToken" not in slow.poll("Activity")
    assert "taskToken" in api.poll("Activity")


def test_a_list_stays_paused_when_it_gets_more_lanes(rig):
    rig.function()("PauseTaskList", **DOMAIN, taskList=LIST)
    wide = rig.background = rig.function(lanes=4)
    for name in "abcdef":
        wide.start(name)
    rig.settle()
    assert "taskToken" not in wide.poll("Decision")
    assert wide("ListTaskLists", **DOMAIN)["taskLists"][1]["backlog"] == 6


@pytest.mark.parametrize("shortcut", [False, True])
@pytest.mark.parametrize(("subject", "members"), [("Run", RUN), ("TaskList", {**DOMAIN, "taskList": LIST})])
def test_a_bound_function_gets_no_task_during_a_pause(emulated, subject, members, shortcut):
    stage = Stage(emulated, shortcut=shortcut)
    stage.bind()
    execution = stage.api.start()
    stage.api(f"Pause{subject}", **members)
    stage.wait(100)
    assert stage.events == []
    stage.api(f"Unpause{subject}", **members)
    stage.settle()
    assert stage.has_completed(execution)


def test_polls_write_once_a_minute_however_many_functions_serve_them(fast_rig):
    functions = [fast_rig.function() for _ in range(10)]
    for _ in range(180):
        for function in functions:
            function.poll("Activity")
        fast_rig.sleep(1)
    requests = [each for function in functions for each in function.tap.requests]
    written = [item["pk"]["S"].partition("#")[0] for each in requests for item in written_items(*each)]
    assert written == ["lists", "pollers", "pollers", "pollers"]


def test_a_refused_call_is_logged_without_its_payload(fast_rig, caplog):
    caplog.set_level(logging.INFO, "chalicelib.refusals")
    api = fast_rig.function()
    for members in ({"input": "secret" * 9_000}, {"input": "secret"}):
        with pytest.raises(Refusal):
            api.signal(**members)
    invalid, unknown = map(JsonFormatter().format, caplog.records)
    assert '"fault": "ValidationException"' in invalid
    assert all(part in unknown for part in ("SignalWorkflowExecution", "UnknownResourceFault", "127.0.0.1", '"domain"'))
    assert "secret" not in invalid + unknown
