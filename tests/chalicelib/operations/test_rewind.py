"""Rewinding one run: its cut, its tasks, timers and signals, and the record that it leaves."""

import json

import pytest

from tests.support.decisions import (
    cancel,
    cancel_activity,
    cancel_timer,
    complete,
    continue_as_new,
    fail,
    invoke,
    marker,
    schedule,
    signal_external,
    start_timer,
)
from tests.support.driver import ACTIVITY, DAY, HOUR, ROLE, WORKFLOW, Driver, fault
from tests.support.endpoints import own_call
from tests.support.rewinds import DECIDED, actions, records, refused, take_activities


@pytest.fixture
def failed(swf):
    """A run that charged (event 5), and failed when shipping (event 11, of decision 10) did."""
    run = swf.start(input="order 7").decide(schedule("charge"))
    swf.complete(swf.take_activity(), result="paid")
    run.decide(schedule("ship", input="parcel"))
    swf.fail(swf.take_activity(), reason="bad deploy")
    return run.decide(fail())


def test_the_new_run_begins_as_the_old_one_did_and_repeats_only_what_failed(swf, failed):
    new = failed.rewind()
    assert new.history()[:11] == failed.history()[:11]
    assert new.kinds(since=12) == ["MarkerRecorded"]
    assert records(new) == [{"runId": failed.run_id, "cut": 11, "reopened": [11], "redone": []}]
    task = swf.take_activity()
    assert (task["activityId"], task["input"], task["workflowExecution"]) == ("ship", "parcel", new.reference)
    assert swf.pending_activities() == 0
    swf.complete(task)
    new.decide(complete())
    assert (failed.status(), new.status()) == ("FAILED", "COMPLETED")
    assert (failed.run_id[:2], new.run_id[:2]) == ("22", "rw")


def test_the_runs_link_to_each_other_and_are_both_listed(swf, failed):
    new = failed.rewind(reason="fixed")
    assert (failed.describe_run()["rewoundTo"], new.describe_run()["rewoundFrom"]) == ([new.run_id], failed.run_id)
    (action,) = new.describe_run()["actions"]
    assert (action["action"], action["reason"], action["eventId"]) == ("REWIND", "fixed", 12)
    assert [info["execution"] for info in swf.list_open() + swf.list_closed()] == [new.reference, failed.reference]


def test_a_dry_run_tells_the_plan_and_changes_nothing(swf, failed):
    ship = {"eventId": 11, "kind": "activity", "name": "ship", "started": True, "outcome": "ActivityTaskFailed"}
    assert failed.preview(requestId="r") == {
        "execution": failed.reference,
        "isOpen": False,
        "lastEventId": 17,
        "decisionTaskCompletedEventId": 10,
        "cut": 11,
        "steps": [ship | {"action": "REOPEN"}],
        **{empty: [] for empty in ("dropped", "signals", "lateSignals", "children", "obstacles")},
    }
    assert failed.preview(decisionTaskCompletedEventId=4)["dropped"] == [ship]
    assert (swf.list_open(), failed.describe_run()["rewoundTo"]) == ([], [])
    assert failed.rewind(requestId="r").status() == "OPEN"


def test_a_success_after_the_cut_is_carried_with_its_time_and_a_named_one_is_redone(swf):
    run = swf.start().decide(schedule("a"), schedule("b"), schedule("c"))
    tasks = take_activities(swf, 3)
    swf.fail(tasks["a"])
    swf.complete(tasks["b"], result="B")
    swf.complete(tasks["c"], result="C")
    run.decide(fail())
    new = run.rewind(redo=[7])
    assert new.kinds(since=8) == ["MarkerRecorded", "ActivityTaskStarted", "ActivityTaskCompleted", DECIDED[0]]
    assert new.events(since=10)[0][1] == {"result": "B", "scheduledEventId": 6, "startedEventId": 9}
    assert new.history()[9]["eventTimestamp"] == run.history()[12]["eventTimestamp"]
    assert records(new) == [{"runId": run.run_id, "cut": 7, "reopened": [5], "redone": [7]}]
    assert sorted(take_activities(swf, 2)) == ["a", "c"]


def test_a_failure_can_be_carried(swf, failed):
    new = failed.rewind(carry=[11])
    assert new.kinds(since=13) == ["ActivityTaskStarted", "ActivityTaskFailed", DECIDED[0]]
    assert swf.pending_activities() == 0


def test_a_completed_run_can_be_rewound_to_its_start(swf):
    run = swf.start(input="order").decide(complete(result="wrong"))
    new = run.rewind(0)
    assert new.kinds() == ["WorkflowExecutionStarted", "MarkerRecorded", DECIDED[0]]
    assert new.decide(complete(result="right")).events()[-1][1]["result"] == "right"


def test_an_open_run_is_terminated_and_its_tokens_do_not_answer_the_new_one(swf):
    run = swf.start().decide(schedule())
    old_task = swf.take_activity()
    run.signal()
    run.decide(marker())
    new = run.rewind(10, reason="why")
    assert run.events()[-1][1]["details"] == "why"
    assert run.status() == "TERMINATED"
    task = swf.take_activity()
    with fault("UnknownResourceFault", run.unknown):
        swf.complete(old_task)
    swf.complete(task)
    assert task["startedEventId"] == old_task["startedEventId"] == 6
    assert new.kinds().count("ActivityTaskStarted") == 1
    assert dict(new.events())["ActivityTaskCompleted"] == {"scheduledEventId": 5, "startedEventId": 6}
    assert swf.poll_activity() == {"startedEventId": 0}


def test_a_failure_that_came_during_the_kept_decision_gives_its_id_to_a_marker(swf):
    run = swf.start().decide(schedule("a"))
    activity = swf.take_activity()
    run.signal()
    deciding = run.take()
    swf.fail(activity)
    run.request_cancel()
    swf.respond(deciding, schedule("b"))
    run.decide(fail())
    new = run.rewind()
    omitted = [json.loads(event["details"]) for _, event in (new.events()[9], new.events()[11])]
    assert omitted == [
        {"eventType": "ActivityTaskFailed", "stepId": 5},
        {"eventType": "WorkflowExecutionCancelRequested"},
    ]
    assert new.history()[12:14] == run.history()[12:14]
    assert (sorted(take_activities(swf, 2)), new.info()["cancelRequested"]) == (["a", "b"], False)


def test_an_activity_that_a_kept_decision_cancelled_does_not_run_again(swf):
    run = swf.start().decide(schedule("running"), schedule("waiting", taskList={"name": "other"}))
    swf.take_activity()
    run.signal()
    run.decide(cancel_activity("running"), cancel_activity("waiting")).terminate()
    assert actions(run.preview()) == {"running": "CARRY", "waiting": "CARRY"}
    new = run.rewind()
    assert new.kinds().count("ActivityTaskCanceled") == 2
    assert new.open_counts() == {"openDecisionTasks": 1}


def test_a_cancelled_run_is_cut_before_it_saw_the_request_and_its_clean_up_is_an_obstacle(swf):
    run = swf.start().decide(start_timer(DAY))
    run.request_cancel()
    run.decide(schedule("refund"))
    swf.complete(swf.take_activity())
    run.decide(cancel())
    with refused("activity 'refund' (event 10)", "decisionTaskCompletedEventId"):
        run.rewind()
    assert (run.preview()["cut"], len(run.preview()["obstacles"])) == (5, 1)
    new = run.rewind(4)
    assert (new.kinds(since=5), new.info()["cancelRequested"]) == (["TimerStarted", "MarkerRecorded"], False)


def test_timeouts_start_again_and_timers_keep_their_time(swf, advance):
    run = swf.start(executionStartToCloseTimeout=str(HOUR))
    run.decide(schedule(scheduleToStartTimeout="4000", scheduleToCloseTimeout="4000"), start_timer(HOUR + 2000))
    advance(HOUR + 100)
    assert run.status() == "TIMED_OUT"
    new = run.rewind()
    advance(1800)
    assert new.open_counts() == {"openActivityTasks": 1, "openTimers": 1}
    advance(200)
    assert new.kinds()[-2:] == ["TimerFired", DECIDED[0]]
    advance(HOUR)
    assert new.status() == "TIMED_OUT"


def test_signals_follow_the_cut_in_order_and_behind_the_timers_that_were_due_first(swf, advance):
    run = swf.start().decide(start_timer(100, "fired"), start_timer(300, "cancelled"))
    run.signal("early")
    run.decide(cancel_timer("cancelled"))
    for name in ("between", "poison", "after"):
        advance(120)
        run.signal(name)
    poison = run.preview(decisionTaskCompletedEventId=4)["signals"][2]
    new = run.rewind(4, drop=[poison])
    labels = [event.get("signalName") or event.get("timerId") for _, event in new.events(since=8)]
    assert labels == ["early", "fired", "between", "cancelled", "after", None]


def test_a_signal_that_came_after_a_dropped_timer_must_be_named(swf, advance):
    run = swf.start().decide(start_timer(100))
    advance(200)
    run.signal("approve")
    run.decide(complete())
    assert run.preview(decisionTaskCompletedEventId=0)["lateSignals"] == [8]
    with refused("signals [8]", "`carry` or `drop`"):
        run.rewind(0)
    assert "WorkflowExecutionSignaled" in run.rewind(0, carry=[8]).kinds()


def test_a_signal_that_was_sent_is_not_sent_again_and_one_that_failed_is(swf):
    known = swf.start("known", "others")
    run = swf.start().decide(signal_external("known"), signal_external("later")).decide(fail())
    later = swf.start("later", "others")
    assert actions(run.preview()) == {"known": "CARRY", "later": "REOPEN"}
    new = run.rewind()
    assert [each.kinds().count("WorkflowExecutionSignaled") for each in (known, later)] == [1, 1]
    assert new.kinds().count("ExternalWorkflowExecutionSignaled") == 2


def test_a_failed_lambda_task_runs_again(swf):
    run = swf.start(lambdaRole=ROLE).decide(invoke("explode", "bad"), invoke("echo", "good"))
    run.wait_for("LambdaFunctionFailed")
    run.wait_for("LambdaFunctionCompleted")
    run.decide(fail())
    assert actions(run.preview()) == {"bad": "REOPEN", "good": "CARRY"}
    new = run.rewind()
    new.wait_for("LambdaFunctionFailed")
    assert new.kinds().count("LambdaFunctionStarted") == 2


def test_the_decision_task_does_not_wait_on_a_sticky_list(swf):
    run = swf.start().decide(taskList={"name": "sticky"}, taskListScheduleToStartTimeout="9000")
    run.signal()
    deciding = swf.take_decision("sticky")
    run.signal()
    swf.respond(deciding)
    run.terminate()
    assert run.rewind().take()["previousStartedEventId"] == deciding["startedEventId"]


def test_a_run_with_a_later_run_is_rewound_only_if_that_is_named(swf, failed):
    second = failed.rewind()
    with refused(second.run_id, "would be terminated", "latestRunId"):
        failed.rewind()
    third = failed.rewind(latestRunId=second.run_id)
    assert (second.status(), third.status()) == ("TERMINATED", "OPEN")
    assert failed.describe_run()["rewoundTo"] == [second.run_id, third.run_id]


def test_a_run_that_continued_as_new_has_a_later_run(swf):
    run = swf.start().decide(continue_as_new())
    with refused("latestRunId"):
        run.rewind()
    assert run.rewind(latestRunId=swf.find("order").run_id).status() == "OPEN"


def test_a_repeat_of_a_rewind_gets_the_same_run(swf, failed):
    new = failed.rewind(requestId="r")
    new.terminate()
    assert (failed.rewind(requestId="r"), swf.list_open()) == (new, [])
    with fault("RequestIdReusedFault"):
        new.rewind(requestId="r")


def test_records_and_notes_outlast_later_rewinds_even_to_an_earlier_cut(swf, failed):
    note = "é" * 32_768
    second = failed.rewind(note=note)
    third = second.rewind(10)
    fourth = third.rewind(4, redo=[5], note="again")
    moved = {"cut": 5, "reopened": [], "redone": []}
    assert records(fourth) == [
        {"runId": failed.run_id, "firstCut": 11} | moved,
        {"runId": second.run_id, "firstCut": 13} | moved,
        {"runId": third.run_id, "cut": 5, "reopened": [], "redone": [5]},
    ]
    assert {event["decisionTaskCompletedEventId"] for _, event in fourth.events(since=5)} == {4}
    origin = own_call(swf.client, "DescribeTaskOrigin", taskToken=swf.take_activity()["taskToken"])
    assert [(each["eventId"], each.get("note")) for each in origin["rewinds"]] == [(6, note), (8, None), (9, "again")]
    assert (origin["scheduledEventId"], origin["firstRunId"]) == (5, failed.run_id)


def test_a_worker_learns_which_run_first_scheduled_its_call(swf):
    def origin(prefix):
        token = swf.take_activity()["taskToken"]
        reply = own_call(swf.client, "DescribeTaskOrigin", taskToken=token, activityIdPrefix=prefix)
        return reply["firstRunId"], reply["scheduledEventIds"]

    run = swf.start().decide(schedule("1#1", input='"activityId":"2#'))
    swf.fail(swf.take_activity())
    new = run.decide(fail()).rewind(carry=[5]).decide(schedule("1#2"), schedule("2#1"))
    assert [origin("1#"), origin("2#")] == [(run.run_id, [5]), (new.run_id, [])]


def test_a_decider_cannot_forge_a_record(swf):
    run = swf.start().decide(marker("swflet.rewound"), marker("swflet.rewound.note"))
    assert [event["cause"] for _, event in run.events()[4:6]] == ["OPERATION_NOT_PERMITTED"] * 2


@pytest.mark.parametrize("size", [1, 4, 1000])
@pytest.mark.parametrize("reverse", [False, True])
def test_pages_run_across_the_cut(swf, failed, size, reverse):
    new = failed.rewind()
    new.signal()
    pages = swf.pages(
        "get_workflow_execution_history", execution=new.reference, maximumPageSize=size, reverseOrder=reverse
    )
    assert [event for page in pages for event in page["events"]] == new.history()[:: -1 if reverse else 1]


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"keep": 5}, "event 5 is not a DecisionTaskCompleted. The nearest cut before it is 4."),
        ({"keep": 999}, "event 999 is not a DecisionTaskCompleted"),
        ({"keep": 16}, "decision 16 closed the run. The latest cut is 10."),
        ({"redo": [5]}, "activity 'charge' (event 5), whose outcome a kept decision depends on. Cut at 4 or earlier"),
        ({"redo": [6]}, "event 6, which opens no step"),
        ({"keep": 4, "carry": [11]}, "activity 'ship' (event 11), which lies after the cut"),
        ({"redo": [11], "carry": [11]}, "event 11 twice"),
        ({"drop": [11]}, "no signal"),
        ({"children": [{"initiatedEventId": 11}]}, "no child"),
        ({"lastEventId": 12}, "ends at event 17, not 12"),
        ({"latestRunId": "other"}, "latestRunId"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause_and_changes_nothing(swf, failed, plan, cause):
    with refused("Cannot rewind 'order'", cause):
        failed.rewind(**plan)
    assert (swf.list_open(), failed.describe_run()["rewoundTo"]) == ([], [])


def test_a_plan_is_validated(swf, failed):
    deep = {"initiatedEventId": 1}
    for _ in range(280):
        deep = {"initiatedEventId": 1, "children": [deep]}
    for plan in ({"redo": [-1]}, {"note": "n" * 32_769}, {"children": [{}]}, {"children": [deep]}):
        with fault("ValidationException"):
            failed.rewind(**plan)


def test_a_rewind_is_refused_where_a_start_would_be(swf, failed):
    swf.call("deprecate_workflow_type", workflowType=WORKFLOW)
    with fault("TypeDeprecatedFault"):
        failed.rewind()
    swf.call("undeprecate_workflow_type", workflowType=WORKFLOW)
    swf.call("deprecate_activity_type", activityType=ACTIVITY)
    assert failed.rewind().status() == "OPEN"


def test_a_rewound_run_outlives_its_source(client, advance):
    swf = Driver.in_new_domain(client, retention="1")
    run = swf.start().decide(marker(details="kept"), start_timer(5 * DAY))
    new = run.rewind(4)
    advance(2 * DAY)
    with fault("UnknownResourceFault", run.unknown):
        run.rewind()
    assert new.events()[4][1]["details"] == "kept"
