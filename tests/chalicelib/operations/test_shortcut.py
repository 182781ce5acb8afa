"""With the shortcut, as on AWS: tasks move without the stream, which still covers whatever the shortcut leaves."""

import json

import pytest

from chalicelib.platform import Invocation, LambdaJob, ListJob
from chalicelib.protocol.wire import encode
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.support.bound_stage import DONE, FINISH, Stage
from tests.support.rig import DOMAIN, KIND, LIST, decision, dynamodb_error, written_items


@pytest.fixture
def stage():
    return Stage(MotoTable("table", table_schema(), lambda pk, sk, attributes: None), shortcut=True)


def activity(name, **attributes):
    return decision("ScheduleActivityTask", activityType=KIND, activityId=name, **attributes)


def pending_activities(stage):
    return stage.api("CountPendingActivityTasks", **DOMAIN, taskList=LIST)["count"]


def run_next_job(stage):
    message = {"messageId": "1", "body": encode(stage.jobs.pop(0))}
    assert stage.background.service.receive([message]) == {"batchItemFailures": []}


def bind_steps(stage, steps, during_activity=lambda: None):
    """The bound function runs that many activities in turn."""

    def answer(event):
        if "activityTask" in event:
            during_activity()
            return Invocation(json.dumps(DONE))
        done = sum(each["eventType"] == "ActivityTaskCompleted" for each in event["decisionTask"]["events"])
        return Invocation(
            json.dumps(FINISH | ({"request": {"decisions": [activity(str(done))]}} if done < steps else {}))
        )

    stage.answer = answer
    stage.bind()
    stage.settle()


def test_pollers_finish_a_workflow_while_the_stream_stands_still(stage):
    execution = stage.api.start()
    stage.api.decide(activity("only"))
    stage.api("RespondActivityTaskCompleted", taskToken=stage.api.poll("Activity")["taskToken"])
    stage.api.decide(decision("CompleteWorkflowExecution"))

    assert stage.has_completed(execution)
    stage.settle()
    assert pending_activities(stage) == 0


def test_a_lambda_task_and_a_child_s_first_task_take_it_too(stage):
    stage.api.start()
    child = decision("StartChildWorkflowExecution", workflowType=KIND, workflowId="child", taskList={"name": "young"})
    stage.api.decide(decision("ScheduleLambdaFunction", id="1", name="f"), child)
    assert list(map(type, stage.jobs)) == [LambdaJob]

    stage.dispatch()
    task = stage.api("PollForDecisionTask", **DOMAIN, taskList={"name": "young"})
    assert task["workflowExecution"]["workflowId"] == "child"


def test_of_a_large_batch_the_most_urgent_go_at_once_and_the_stream_brings_the_rest(stage):
    stage.api.start()
    stage.api.decide(*(activity(str(number), taskPriority=str(number)) for number in range(40)))

    assert pending_activities(stage) == 16
    assert stage.api.poll("Activity")["activityId"] == "39"
    stage.settle()
    assert pending_activities(stage) == 39


def test_a_failed_offer_fails_no_call_and_loses_no_task(stage):
    def refuse_entries(operation, request, send):
        if any(item["pk"]["S"].startswith("tasks#") for item in written_items(operation, request)):
            raise dynamodb_error("InternalServerError")
        return send()

    stage.api.tap.around = refuse_entries
    execution = stage.api.start()
    assert "taskToken" not in stage.api.poll("Decision")
    stage.settle()
    assert stage.api.poll("Decision")["workflowExecution"] == execution


def test_a_binding_that_the_api_has_not_noticed_yet_gets_its_task_from_the_stream(stage):
    stage.api.start("earlier")
    stage.api.decide()
    bind_steps(stage, 0)

    execution = stage.api.start()
    assert stage.jobs == []
    stage.settle()
    assert stage.has_completed(execution)


def test_one_job_runs_a_short_bound_workflow_without_entries(stage):
    bind_steps(stage, 3)
    execution = stage.api.start()
    stage.background.tap.requests.clear()

    run_next_job(stage)

    assert stage.has_completed(execution)
    assert (len(stage.events), stage.jobs) == (7, [])
    written = [
        item["pk"]["S"].partition("#")[0] for each in stage.background.tap.requests for item in written_items(*each)
    ]
    assert written == ["lists", "pollers"] + ["log"] * 14  # the list and its function are noted once a minute at most


def test_a_runner_stops_following_after_two_seconds(stage):
    bind_steps(stage, 3, during_activity=lambda: stage.sleep(1.5))
    execution = stage.api.start()

    run_next_job(stage)

    assert (len(stage.events), list(map(type, stage.jobs))) == (4, [ListJob])
    stage.settle()
    assert stage.has_completed(execution)
    assert len(stage.events) == 7


def test_a_following_task_does_not_pass_one_that_is_waiting(stage):
    bind_steps(stage, 1, during_activity=lambda: len(stage.events) == 2 and stage.api.start("waiting"))
    stage.api.start("first")

    run_next_job(stage)
    run_next_job(stage)

    assert stage.events[2]["decisionTask"]["workflowExecution"]["workflowId"] == "waiting"


def test_a_task_that_is_scheduled_after_an_unbinding_goes_to_pollers(stage):
    bind_steps(stage, 1, during_activity=stage.unbind)
    execution = stage.api.start()

    stage.settle()

    assert len(stage.events) == 2
    assert stage.api.poll("Decision")["workflowExecution"] == execution


def test_an_activity_that_found_the_slot_held_by_a_following_runner_does_not_wait_for_its_retry(stage):
    def meanwhile():
        if len(stage.events) == 2:
            stage.api.start("second")
            following, stage.background = stage.background, stage.runner()
            run_next_job(stage)
            run_next_job(stage)
            stage.background = following

    bind_steps(stage, 1, during_activity=meanwhile)
    began, first = stage.time, stage.api.start("first")
    run_next_job(stage)
    while stage.jobs:
        run_next_job(stage)

    assert stage.has_completed(first)
    assert (len(stage.events), stage.time) == (6, began)


def test_a_slow_decider_that_follows_an_activity_holds_up_no_other(stage):
    bind_steps(stage, 1)
    answer, meanwhile = stage.answer, []

    def slow_second_decision(event):
        if len(stage.events) == 3:
            other = stage.api.start("other")
            following, stage.background = stage.background, stage.runner()
            run_next_job(stage)
            meanwhile.append(stage.has_completed(other))
            stage.background = following
        return answer(event)

    stage.answer = slow_second_decision
    stage.api.start()
    run_next_job(stage)

    assert meanwhile == [True]


def test_the_stream_reads_a_binding_once_for_a_whole_batch_and_notices_an_unbinding_in_time(stage):
    stage.api.start()
    task = stage.api.poll("Decision")
    stage.bind(taskKind="activity")
    decisions = [activity(str(number)) for number in range(40)]
    stage.api("RespondDecisionTaskCompleted", taskToken=task["taskToken"], decisions=decisions)
    stage.background.tap.requests.clear()

    stage.dispatch()

    assert sum("bindings#" in str(request) for request in stage.background.tap.requests) == 1
    stage.unbind()
    stage.settle()
    assert (stage.events, pending_activities(stage)) == ([], 40)
