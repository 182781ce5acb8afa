import json

from swflet.emulator_process import running_emulator
from tests.emulator.harness import Application, reply_on


def test_a_parked_poll_gets_a_task_that_comes_later(application):
    with application.parked_poll() as poll:
        execution = application.start()

        assert json.loads(reply_on(poll).text)["workflowExecution"] == execution


def test_a_poll_whose_client_hung_up_claims_nothing(application):
    with application.parked_poll():
        pass
    application.let_the_emulator_catch_up()

    execution = application.start()

    application.let_the_emulator_catch_up()
    assert application.event_types(execution) == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]
    assert application.poll()["workflowExecution"] == execution


def test_the_task_goes_to_the_poller_that_is_still_there(application):
    with application.parked_poll() as before, application.parked_poll() as alive, application.parked_poll() as after:
        before.close()
        after.close()
        application.let_the_emulator_catch_up()

        execution = application.start()

        assert json.loads(reply_on(alive).text)["workflowExecution"] == execution


def test_poll_seconds_ends_an_idle_poll():
    with running_emulator("--in-memory", "--poll-seconds", "0.1") as endpoint:
        task = Application(endpoint).poll()

    assert "taskToken" not in task
    assert task["startedEventId"] == 0
