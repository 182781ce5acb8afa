import pytest

from tests.support.decisions import (
    CLOSES,
    cancel_activity,
    cancel_timer,
    complete,
    marker,
    schedule,
    start_timer,
)
from tests.support.driver import DAY, IDLE_DECISION_POLL, WORKFLOW, event_ids, without
from tests.support.events import (
    activity_scheduled,
    decision_completed,
    decision_scheduled,
    decision_started,
    event,
    signaled,
)

STICKY = {"taskList": {"name": "sticky"}, "taskListScheduleToStartTimeout": "30"}


def timed_out(timeout_type, scheduled, started):
    return event("DecisionTaskTimedOut", timeoutType=timeout_type, scheduledEventId=scheduled, startedEventId=started)


def test_a_task_carries_the_history_up_to_its_own_start(swf):
    run = swf.start()
    task = swf.poll_decision(identity="decider-1")
    assert without(task, "taskToken") == {
        "workflowExecution": run.reference,
        "workflowType": WORKFLOW,
        "startedEventId": 3,
        "previousStartedEventId": 0,
        "events": run.history(),
    }
    assert run.events(since=3) == [decision_started(2, identity="decider-1")]
    assert run.open_counts() == {}


def test_no_decisions_leave_the_run_idle(swf, client):
    run = swf.start()
    client.respond_decision_task_completed(taskToken=run.take()["taskToken"])
    assert swf.poll_decision() == IDLE_DECISION_POLL
    assert run.events(since=4) == [decision_completed(2, 3)]


def test_events_during_a_task_are_written_at_once_and_their_task_waits_its_turn(swf):
    run = swf.start()
    first = run.take()
    run.signal("one")
    run.signal("two")
    assert run.open_counts() == {"openDecisionTasks": 1}
    assert swf.poll_decision() == IDLE_DECISION_POLL

    swf.respond(first, marker())
    second = swf.poll_decision()
    assert (second["previousStartedEventId"], second["startedEventId"]) == (3, 9)
    assert run.events(since=3) == [
        decision_started(2),
        signaled("one"),
        decision_scheduled(),
        signaled("two"),
        decision_completed(2, 3),
        event("MarkerRecorded", 7, markerName="m"),
        decision_started(5),
    ]


def test_a_batch_keeps_its_order_has_one_timestamp_and_schedules_one_task(swf):
    run = swf.start().decide(cancel_timer("x"), schedule(), cancel_activity("y"), marker())
    assert run.events(since=4) == [
        decision_completed(2, 3),
        event("CancelTimerFailed", 4, timerId="x", cause="TIMER_ID_UNKNOWN"),
        activity_scheduled(4),
        event("RequestCancelActivityTaskFailed", 4, activityId="y", cause="ACTIVITY_ID_UNKNOWN"),
        event("MarkerRecorded", 4, markerName="m"),
        decision_scheduled(),
    ]
    assert len({each["eventTimestamp"] for each in run.history(since=4)}) == 1


def test_a_task_that_times_out_is_scheduled_again_and_does_not_count_as_previous(swf, advance):
    run = swf.start().decide()
    run.signal()
    advance(1000)  # the timeout runs from the start of the task
    run.take()
    advance(580)
    assert run.kinds(since=7) == ["DecisionTaskStarted"]
    advance(20)
    assert run.events(since=8) == [timed_out("START_TO_CLOSE", 6, 7), decision_scheduled()]
    task = run.take()
    assert (task["previousStartedEventId"], task["startedEventId"]) == (3, 10)


def test_a_timeout_releases_the_task_that_was_waiting(swf, advance):
    run = swf.start()
    run.take()
    run.signal()
    advance(600)
    run.take()
    assert run.events(since=4) == [
        signaled(),
        decision_scheduled(),
        timed_out("START_TO_CLOSE", 2, 3),
        decision_started(5),
    ]


def test_a_task_without_a_timeout_can_be_held_for_days(swf, advance):
    run = swf.start(taskStartToCloseTimeout="NONE")
    task = run.take()
    advance(2 * DAY)
    swf.respond(task)
    assert run.events(since=2) == [
        decision_scheduled(startToCloseTimeout="NONE"),
        decision_started(2),
        decision_completed(2, 3),
    ]


@pytest.mark.parametrize("close", CLOSES, ids=lambda close: close["decisionType"])
class TestUnhandledDecision:
    def test_an_unseen_event_refuses_the_close_and_keeps_the_rest(self, swf, close):
        run = swf.start()
        task = run.take()
        run.signal()
        swf.respond(task, schedule(), close)
        assert run.events(since=4) == [
            signaled(),
            decision_scheduled(),
            decision_completed(2, 3),
            activity_scheduled(6),
            event(f"{close['decisionType']}Failed", 6, cause="UNHANDLED_DECISION"),
        ]
        assert swf.poll_activity()["activityId"] == "a"

    def test_a_failed_decision_in_the_batch_refuses_the_close(self, swf, close):
        run = swf.start().decide(cancel_timer(), close)
        assert run.events(since=5) == [
            event("CancelTimerFailed", 4, timerId="t", cause="TIMER_ID_UNKNOWN"),
            event(f"{close['decisionType']}Failed", 4, cause="UNHANDLED_DECISION"),
            decision_scheduled(),
        ]


def test_cancelling_an_unstarted_activity_refuses_the_close(swf):
    run = swf.start().decide(schedule())
    run.signal()
    run.decide(cancel_activity(), complete())
    assert run.kinds(since=10) == [
        "ActivityTaskCancelRequested",
        "ActivityTaskCanceled",
        "CompleteWorkflowExecutionFailed",
        "DecisionTaskScheduled",
    ]


def test_what_wakes_no_decider_does_not_stop_a_close(swf):
    run = swf.start().decide(schedule("a"), schedule("b"), start_timer(60, "t"), start_timer(60, "u"))
    run.signal()
    task = run.take()
    swf.take_activity()
    swf.respond(task, cancel_activity("a"), cancel_timer("t"), complete())
    assert run.kinds(since=11) == [
        "DecisionTaskStarted",
        "ActivityTaskStarted",
        "DecisionTaskCompleted",
        "ActivityTaskCancelRequested",
        "TimerCanceled",
        "WorkflowExecutionCompleted",
    ]


@pytest.mark.parametrize(
    ("paging", "expected"),
    [
        ({"maximumPageSize": 0}, [[1, 2, 3, 4, 5, 6, 7, 8]]),
        ({"maximumPageSize": 3}, [[1, 2, 3], [4, 5, 6], [7, 8]]),
        ({"maximumPageSize": 4}, [[1, 2, 3, 4], [5, 6, 7, 8]]),
        ({"maximumPageSize": 5, "reverseOrder": True}, [[8, 7, 6, 5, 4], [3, 2, 1]]),
        ({"startAtPreviousStartedEvent": True}, [[3, 4, 5, 6, 7, 8]]),
        ({"startAtPreviousStartedEvent": True, "maximumPageSize": 4}, [[3, 4, 5, 6], [7, 8]]),
        ({"startAtPreviousStartedEvent": True, "maximumPageSize": 3, "reverseOrder": True}, [[8, 7, 6], [5, 4, 3]]),
    ],
)
def test_a_task_is_paged(swf, paging, expected):
    run = swf.start().decide(marker())
    run.signal()
    pages = swf.pages("poll_for_decision_task", taskList={"name": "deciders"}, **paging)
    assert [event_ids(page["events"]) for page in pages] == expected
    header = {
        "workflowExecution": run.reference,
        "workflowType": WORKFLOW,
        "startedEventId": 8,
        "previousStartedEventId": 3,
    }
    assert [without(page, "events", "taskToken", "nextPageToken") for page in pages] == [header] * len(pages)


def test_the_first_task_has_no_previous_start_to_begin_at(swf):
    assert event_ids(swf.start().take(startAtPreviousStartedEvent=True)["events"]) == [1, 2, 3]


@pytest.mark.parametrize("answered_page", [0, 1])
def test_a_later_page_shows_no_later_event_and_starts_no_other_task(swf, answered_page):
    run = swf.start()
    first = run.take(maximumPageSize=2)
    run.signal()
    bystander = swf.start("bystander")
    second = swf.poll_decision(maximumPageSize=2, nextPageToken=first["nextPageToken"])
    assert event_ids(second["events"]) == [3]
    assert "nextPageToken" not in second
    assert bystander.kinds(since=2) == ["DecisionTaskScheduled"]

    swf.respond([first, second][answered_page])
    assert run.events(since=6) == [decision_completed(2, 3)]


def test_a_page_holds_a_thousand_events_unless_told_otherwise(swf):
    run = swf.start().decide(*[marker()] * 1000)
    run.signal()
    for pages in (
        swf.pages("poll_for_decision_task", taskList={"name": "deciders"}),
        swf.pages("get_workflow_execution_history", execution=run.reference),
    ):
        assert [len(page["events"]) for page in pages] == [1000, 7]


class TestTaskListOverride:
    def test_without_a_timeout_it_lasts(self, swf, advance):
        run = swf.start().decide(taskList={"name": "moved"})
        run.signal()
        advance(1000)
        assert swf.poll_decision() == IDLE_DECISION_POLL
        swf.respond(swf.take_decision("moved"))
        run.signal()
        swf.take_decision("moved")
        advance(600)
        assert run.events(since=4) == [
            decision_completed(2, 3, taskList={"name": "moved"}),
            signaled(),
            decision_scheduled("moved"),
            decision_started(6),
            decision_completed(6, 7),
            signaled(),
            decision_scheduled("moved"),
            decision_started(10),
            timed_out("START_TO_CLOSE", 10, 11),
            decision_scheduled("moved"),
        ]

    def test_it_applies_to_the_task_that_its_own_batch_schedules(self, swf):
        run = swf.start().decide(cancel_timer(), **STICKY)
        assert run.events(since=6) == [decision_scheduled("sticky", scheduleToStartTimeout="30")]

    def test_a_task_not_started_in_time_goes_back_to_the_original_list(self, swf, advance):
        run = swf.start().decide(**STICKY)
        advance(100)  # the timeout runs from the scheduling of the task
        run.signal()
        advance(30)
        assert swf.poll_decision("sticky") == IDLE_DECISION_POLL
        run.decide()
        run.signal()
        assert run.events(since=4) == [
            decision_completed(2, 3, **STICKY),
            signaled(),
            decision_scheduled("sticky", scheduleToStartTimeout="30"),
            timed_out("SCHEDULE_TO_START", 6, 0),
            decision_scheduled(),
            decision_started(8),
            decision_completed(8, 9),
            signaled(),
            decision_scheduled(),
        ]

    def test_a_task_started_and_then_dropped_goes_back_too(self, swf, advance):
        run = swf.start().decide(**STICKY)
        run.signal()
        swf.take_decision("sticky")
        advance(100)
        assert run.kinds(since=7) == ["DecisionTaskStarted"]
        advance(500)
        assert run.events(since=8) == [timed_out("START_TO_CLOSE", 6, 7), decision_scheduled()]

    def test_a_task_waiting_behind_a_dropped_one_reaches_the_original_list(self, swf, advance):
        run = swf.start().decide(**STICKY)
        run.signal()
        swf.take_decision("sticky")
        run.signal()
        advance(700)
        assert run.decide(complete()).status() == "COMPLETED"
