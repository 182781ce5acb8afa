"""Bound task lists, one step at a time: races, refusals and outages."""

import asyncio
import json

import pytest
from msgspec import structs

from chalicelib.engine.run import SECOND, Domain, TaskKind
from chalicelib.platform import FUNCTION_ERROR, AnswerJob, DelayedJob, Invocation, ListJob
from chalicelib.protocol.wire import encode
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from emulator.persistence.folder import open_folder
from emulator.persistence.journal import DiskJournal
from emulator.runtime.queues import LocalQueues
from tests.support.bound_stage import DONE, FINISH, Stage
from tests.support.driver import ROLE
from tests.support.rig import DOMAIN, dynamodb_error


@pytest.fixture
def stage():
    table = MotoTable("table", table_schema(), lambda *written: None)
    yield Stage(table)
    table.close()


def test_a_backlog_is_served_by_priority_and_then_nothing_is_left_to_run(stage):
    stage.with_activities("1", "3", "2")
    stage.bind(taskKind="activity")
    stage.settle()
    assert [event["activityTask"]["activityId"] for event in stage.events] == ["3", "2", "1"]
    assert not any(isinstance(message, DelayedJob) for _, message in stage.delayed)
    assert "taskToken" in stage.api.poll("Decision")


def test_a_list_that_is_bound_and_served_just_before_a_task_s_entry_lands_still_gets_the_task(stage):
    execution = stage.api.start()

    def bind_and_serve():
        stage.bind()
        jobs, stage.jobs = stage.jobs, []
        stage.runner().service.receive([{"messageId": "1", "body": encode(job)} for job in jobs])

    stage.background.before_next("PutItem", bind_and_serve)
    stage.settle()
    assert stage.has_completed(execution)


def test_a_task_whose_job_is_queued_goes_to_pollers_after_an_unbinding(stage):
    stage.bind()
    execution = stage.api.start()
    stage.dispatch()
    stage.unbind()
    stage.settle()
    assert stage.events == []
    assert stage.api.poll("Decision")["workflowExecution"] == execution


def test_a_function_is_invoked_once_though_records_and_jobs_repeat(stage):
    stage.bind()
    execution = stage.api.start()
    records = list(stage.stream)
    stage.answer = lambda event: Invocation("null")
    for _ in range(2):
        stage.stream += records
        stage.dispatch()
        stage.jobs *= 2
    stage.settle()
    assert len(stage.events) == 1
    assert stage.api.event_types(execution)[-1] == "DecisionTaskStarted"


def test_a_refused_role_claims_nothing_and_one_message_waits_for_the_whole_backlog(stage):
    stage.role_is_refused = True
    stage.bind()
    executions = [stage.api.start(name) for name in "abc"]
    stage.settle()
    stage.wait(31)
    assert stage.problem() == "The function cannot take its tasks: not trusted"
    assert sum(isinstance(message, DelayedJob) for _, message in stage.delayed) == 1
    assert {stage.api.event_types(execution)[-1] for execution in executions} == {"DecisionTaskScheduled"}
    stage.role_is_refused = False
    stage.wait(31)
    assert all(map(stage.has_completed, executions))


def test_noting_a_problem_does_not_bring_back_a_binding(stage):
    stage.role_is_refused = True
    stage.bind()
    stage.api.start()
    stage.dispatch()
    stage.background.before_next("TransactWriteItems", stage.unbind)
    stage.settle()
    assert stage.api("ListTaskListBindings", **DOMAIN) == {"bindings": []}


def test_an_iam_outage_before_the_claim_only_delays_the_task(stage):
    stage.iam_is_down = True
    stage.bind()
    execution = stage.api.start()
    stage.settle()
    assert stage.events == []
    stage.iam_is_down = False
    stage.wait(6)
    assert stage.has_completed(execution)


def test_an_answer_outlasts_an_iam_outage_of_an_hour(stage):
    def answer_as_iam_fails(event):
        stage.iam_is_down = True
        return Invocation(json.dumps(FINISH))

    stage.answer = answer_as_iam_fails
    stage.bind()
    execution = stage.api.start()
    stage.settle()
    for _ in range(6):
        stage.wait(600)
    assert stage.api.event_types(execution)[-1] == "DecisionTaskStarted"
    stage.iam_is_down = False
    stage.wait(6)
    assert (stage.has_completed(execution), len(stage.events)) == (True, 1)


def test_an_answer_whose_write_only_seemed_to_fail_is_recorded_once(stage):
    def fail_once_after_writing(operation, request, send):
        reply = send()
        if operation == "PutItem":
            stage.background.tap.around = lambda operation, request, send: send()
            raise dynamodb_error("InternalServerError")
        return reply

    def answer(event):
        stage.background.tap.around = fail_once_after_writing
        return Invocation(json.dumps(DONE))

    execution, stage.answer = stage.with_activities("1"), answer
    stage.bind(taskKind="activity")
    stage.settle()
    stage.wait(6)
    assert stage.last(execution, "ActivityTaskCompleted")["result"] == "done"


def test_a_slow_activity_leaves_the_last_runner_to_decision_tasks(stage):
    stage.with_activities("2", "1")
    usual, meanwhile = stage.answer, []

    def slow(event):
        stage.answer, stage.background = usual, stage.runner()
        other = stage.api.start("other")
        stage.settle()
        meanwhile.append((stage.has_completed(other), sum("activityTask" in event for event in stage.events)))
        return Invocation("null")

    stage.answer = slow
    stage.bind()
    stage.settle()
    assert meanwhile == [(True, 1)]
    assert sum("activityTask" in event for event in stage.events) == 2


@pytest.mark.parametrize(
    ("invocation", "reason"),
    [
        (Invocation("x" * 40_000, FUNCTION_ERROR), FUNCTION_ERROR),
        (None, "FunctionTimedOut"),
        (Invocation("not JSON"), "InvalidAnswer"),
        (Invocation('"done"'), "InvalidAnswer"),
        (Invocation(json.dumps(FINISH)), "InvalidAnswer"),
        (Invocation(json.dumps({"operation": "TerminateWorkflowExecution"})), "InvalidAnswer"),
        (Invocation(json.dumps(DONE | {"request": {"taskToken": "another"}})), "InvalidAnswer"),
        (Invocation(json.dumps(DONE | {"request": {"result": "x" * 32_769}})), "InvalidAnswer"),
        (Invocation(json.dumps(DONE | {"request": {"other": "x" * 2**20}})), "InvalidAnswer"),
    ],
    ids=["error", "timeout", "not JSON", "no object", "other kind", "other operation", "other task", "long", "huge"],
)
def test_an_activity_without_a_valid_answer_fails(stage, invocation, reason):
    execution, stage.answer = stage.with_activities("1"), lambda event: invocation
    stage.bind(taskKind="activity")
    stage.settle()
    assert stage.last(execution, "ActivityTaskFailed")["reason"] == reason


def test_an_activity_that_runs_out_of_its_own_time_is_timed_out(stage):
    execution, stage.answer = stage.with_activities("1", startToCloseTimeout="5"), lambda event: None
    stage.bind(taskKind="activity")
    stage.settle()
    stage.time += 5 * SECOND
    stage.settle()
    assert stage.last(execution, "ActivityTaskTimedOut")["timeoutType"] == "START_TO_CLOSE"


def test_a_failed_decision_task_is_reported_and_comes_again_after_its_timeout(stage, caplog):
    usual, stage.answer = stage.answer, lambda event: Invocation("card number", FUNCTION_ERROR)
    stage.bind()
    execution = stage.api.start(taskStartToCloseTimeout="10")
    stage.settle()
    assert stage.problem().endswith("left to time out: UnhandledError: card number")
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert "card number" not in caplog.text
    stage.answer = usual
    stage.wait(11)
    assert stage.api.event_types(execution)[3] == "DecisionTaskTimedOut"
    assert stage.has_completed(execution)


def test_the_emulator_s_queues_keep_every_kind_of_job(tmp_path):
    job = ListJob(Domain("us-east-1", "domain"), "list", TaskKind.ACTIVITY, "1")
    twin, answer = structs.replace(job, id="2"), AnswerJob(job, ROLE, "RespondActivityTaskCompleted", b"\xff")

    async def send(database):
        journal = DiskJournal(database, on_failure=None)
        queues = LocalQueues(lambda job: None, journal)
        for each in (job, twin, answer):
            queues.send_job(each)
        queues.finish_job(twin)
        queues.send_at(5, DelayedJob(answer))
        await journal.committed()

    async def restart(database):
        queues = LocalQueues(resent.add, DiskJournal(database, on_failure=None))
        queues.resend_stored_jobs()
        resent.add(queues.pop())

    resent = set()
    for step in (send, restart):
        with open_folder(tmp_path) as database:
            asyncio.run(step(database))
    assert resent == {job, answer, DelayedJob(answer)}
