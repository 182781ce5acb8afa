"""Pausing runs and task lists."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from swflet.access.policies import sticky_prefix
from swflet.emulator_process import running_emulator
from tests.support.decisions import continue_as_new, invoke, schedule, start_timer
from tests.support.driver import HOUR, IDLE_ACTIVITY_POLL, IDLE_DECISION_POLL, ROLE, Driver, eventually, fault
from tests.support.endpoints import swf_client


def set_list(swf, verb, name="workers", **members):
    return swf.own(f"{verb}TaskList", taskList={"name": name}, **members)["changed"]


@pytest.fixture(params=["run", "list"])
def switch(request):
    """Pauses or unpauses whatever holds a run's activities back."""
    if request.param == "run":
        return lambda run, verb: getattr(run, verb.lower())()
    return lambda run, verb: set_list(run.driver, verb)


def timeouts(run):
    return [event["timeoutType"] for _, event in run.events() if "timeoutType" in event]


def test_no_task_is_handed_out_while_those_in_progress_may_finish(swf, switch):
    run = swf.start().decide(schedule("a"), schedule("b"))
    task, before = swf.take_activity(), run.kinds()
    assert (switch(run, "Pause"), switch(run, "Pause"), run.kinds()) == (True, False, before)
    assert swf.poll_activity() == IDLE_ACTIVITY_POLL
    swf.complete(task)
    assert (switch(run, "Unpause"), switch(run, "Unpause"), swf.pending_activities()) == (True, False, 1)
    assert swf.take_activity()["activityId"] == "b"


def test_paused_time_does_not_count_towards_a_waiting_task_s_timeout(swf, switch, advance):
    run = swf.start().decide(schedule(scheduleToStartTimeout="1000"))
    for _ in range(2):
        advance(300)
        switch(run, "Pause")
        advance(5 * HOUR)
        switch(run, "Unpause")
    advance(350)
    assert timeouts(run) == []
    advance(50 + 61)
    assert timeouts(run) == ["SCHEDULE_TO_START"]


def test_paused_time_does_not_count_against_the_task_once_it_has_started(swf, switch, advance):
    run = swf.start().decide(schedule(scheduleToCloseTimeout="500"))
    switch(run, "Pause")
    advance(HOUR)
    switch(run, "Unpause")
    swf.take_activity()
    advance(450)
    assert timeouts(run) == []
    advance(50 + 61)
    assert timeouts(run) == ["SCHEDULE_TO_CLOSE"]


def test_unpausing_wakes_the_polls_that_are_waiting(switch):
    with running_emulator("--in-memory", "--poll-seconds", "50") as endpoint, ThreadPoolExecutor() as pool:
        swf = Driver.in_new_domain(swf_client(endpoint, read_timeout=20))
        run = swf.start().decide(schedule("a"), schedule("b"))
        switch(run, "Pause")
        polls = [pool.submit(swf.poll_activity, identity=name) for name in "xy"]
        listing = {"taskList": {"name": "workers"}}
        eventually(lambda: len(swf.own("ListTaskLists", **listing)["taskLists"][0]["pollers"]) == 2, "the polls")
        switch(run, "Unpause")
        assert sorted(poll.result()["activityId"] for poll in polls) == ["a", "b"]


def test_a_paused_run_records_signals_and_timers_and_times_out(swf, advance):
    run = swf.start(executionStartToCloseTimeout="1000").decide(start_timer(100))
    run.pause(reason="bad deploy")
    run.signal()
    advance(101)
    assert run.kinds(since=6) == ["WorkflowExecutionSignaled", "DecisionTaskScheduled", "TimerFired"]
    assert (swf.poll_decision(), run.describe_run()["pause"]["reason"]) == (IDLE_DECISION_POLL, "bad deploy")
    advance(900)
    assert (run.status(), "pause" in run.describe_run()) == ("TIMED_OUT", False)
    with fault("UnknownResourceFault", run.unknown):
        run.unpause()


def test_a_run_s_pause_covers_its_lambda_tasks(swf):
    run = swf.start(lambdaRole=ROLE)
    task = run.take()
    run.pause()
    swf.respond(task, invoke("echo"))
    swf.start("other", "others", lambdaRole=ROLE).decide(invoke("echo")).wait_for("LambdaFunctionCompleted")
    assert run.kinds()[-1] == "LambdaFunctionScheduled"
    run.unpause()
    run.wait_for("LambdaFunctionCompleted")


def test_a_run_s_pause_survives_continue_as_new_and_a_rewind(swf):
    run = swf.start()
    task = run.take()
    run.pause()
    swf.respond(task, continue_as_new())
    rewound = swf.find("order").rewind()
    assert swf.poll_decision() == IDLE_DECISION_POLL
    assert rewound.unpause()
    assert rewound.take()["startedEventId"] == 4


@pytest.mark.parametrize("name", ["deciders", "long" * 60])
def test_a_list_s_pause_covers_its_sticky_lists(swf, name):
    sticky = sticky_prefix(name) + "0123456789abcdef"
    run = swf.start(task_list=name).decide(taskList={"name": sticky}, taskListScheduleToStartTimeout="500")
    set_list(swf, "Pause", name, taskKind="decision")
    run.signal()
    assert swf.poll_decision(sticky) == IDLE_DECISION_POLL
    set_list(swf, "Unpause", name)
    assert swf.take_decision(sticky)["workflowExecution"] == run.reference


def test_a_list_s_pause_can_cover_one_kind_and_comes_before_its_tasks(swf):
    set_list(swf, "Pause", "both", taskKind="activity")
    swf.start(task_list="both").decide(schedule(taskList={"name": "both"}))
    assert (swf.poll_activity("both"), swf.pending_activities("both")) == (IDLE_ACTIVITY_POLL, 1)
    with fault("UnknownResourceFault", "Unknown domain: none"):
        set_list(Driver(swf.client, "none"), "Pause")
