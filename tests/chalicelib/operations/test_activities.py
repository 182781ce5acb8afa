import pytest

from tests.support.decisions import cancel_activity, schedule
from tests.support.driver import ACTIVITY, DAY, IDLE_ACTIVITY_POLL, Driver, fault, without
from tests.support.events import activity_scheduled, decision_scheduled, event

OUTCOMES = pytest.mark.parametrize(
    ("respond", "kind", "attributes"),
    [
        (Driver.complete, "ActivityTaskCompleted", {"result": "paid"}),
        (Driver.complete, "ActivityTaskCompleted", {}),
        (Driver.fail, "ActivityTaskFailed", {"reason": "why", "details": "how"}),
        (Driver.fail, "ActivityTaskFailed", {}),
        (Driver.cancel, "ActivityTaskCanceled", {"details": "how"}),
    ],
)


def timed_out(timeout_type, started, **attributes):
    ids = {"scheduledEventId": 5, "startedEventId": started}
    return event("ActivityTaskTimedOut", timeoutType=timeout_type, **ids, **attributes)


def test_a_worker_gets_the_task_as_it_was_scheduled(swf):
    given = {
        "input": "in",
        "control": "private",
        "taskList": {"name": "gpu"},
        "taskPriority": "3",
        "scheduleToStartTimeout": "100",
        "startToCloseTimeout": "200",
        "scheduleToCloseTimeout": "300",
        "heartbeatTimeout": "400",
    }
    run = swf.start().decide(schedule(**given))
    assert swf.poll_activity() == IDLE_ACTIVITY_POLL
    assert without(swf.poll_activity("gpu", identity="worker-1"), "taskToken") == {
        "activityId": "a",
        "activityType": ACTIVITY,
        "input": "in",
        "startedEventId": 6,
        "workflowExecution": run.reference,
    }
    assert run.events(since=5) == [
        activity_scheduled(4, **given),
        event("ActivityTaskStarted", scheduledEventId=5, identity="worker-1"),
    ]
    assert run.open_counts() == {"openActivityTasks": 1}


@OUTCOMES
def test_a_workers_answer_wakes_the_decider(swf, respond, kind, attributes):
    run = swf.start().decide(schedule())
    task = swf.take_activity()
    assert "input" not in task
    respond(swf, task, **attributes)
    events = run.events(since=5)
    # No recording shows whether this id is 0 or absent when nobody asked for the cancellation.
    assert events[2][1].pop("latestCancelRequestedEventId", 0) == 0
    assert events == [
        activity_scheduled(4),
        event("ActivityTaskStarted", scheduledEventId=5),
        event(kind, scheduledEventId=5, startedEventId=6, **attributes),
        decision_scheduled(),
    ]
    assert run.open_counts() == {"openDecisionTasks": 1}


def test_parallel_activities_close_in_any_order(swf):
    run = swf.start().decide(schedule("a"), schedule("b"))
    first, second = swf.take_activity(), swf.take_activity()
    swf.complete(second, result=second["activityId"])
    swf.complete(first, result=first["activityId"])
    assert run.events(since=9) == [
        event("ActivityTaskCompleted", scheduledEventId=6, startedEventId=8, result="b"),
        decision_scheduled(),
        event("ActivityTaskCompleted", scheduledEventId=5, startedEventId=7, result="a"),
    ]


def test_an_id_is_taken_only_while_its_task_is_open(swf):
    run = swf.start().decide(schedule(), schedule())
    assert run.events(since=5) == [
        activity_scheduled(4),
        event(
            "ScheduleActivityTaskFailed", 4, activityId="a", activityType=ACTIVITY, cause="ACTIVITY_ID_ALREADY_IN_USE"
        ),
        decision_scheduled(),
    ]
    swf.complete(swf.take_activity())
    assert run.decide(schedule()).events(since=12) == [activity_scheduled(11)]


class TestCancellation:
    def test_an_unstarted_task_is_cancelled_at_once(self, swf):
        run = swf.start().decide(schedule())
        run.signal()
        run.decide(cancel_activity())
        assert swf.poll_activity() == IDLE_ACTIVITY_POLL
        assert run.events(since=10) == [
            event("ActivityTaskCancelRequested", 9, activityId="a"),
            event("ActivityTaskCanceled", scheduledEventId=5, startedEventId=0, latestCancelRequestedEventId=10),
            decision_scheduled(),
        ]

    def test_a_task_can_be_cancelled_and_replaced_in_the_batch_that_schedules_it(self, swf):
        swf.start().decide(schedule(input="old"), cancel_activity(), schedule(input="new"))
        assert swf.poll_activity()["input"] == "new"
        assert swf.poll_activity() == IDLE_ACTIVITY_POLL

    @OUTCOMES
    def test_a_worker_hears_through_its_heartbeat_and_answers_as_it_likes(self, swf, respond, kind, attributes):
        run = swf.start().decide(schedule())
        task = swf.take_activity()
        assert swf.heartbeat(task) is False
        run.signal()
        run.decide(cancel_activity())
        assert swf.heartbeat(task) is True
        respond(swf, task, **attributes)
        link = {"latestCancelRequestedEventId": 11} if respond is Driver.cancel else {}
        assert run.events(since=11) == [
            event("ActivityTaskCancelRequested", 10, activityId="a"),
            event(kind, scheduledEventId=5, startedEventId=6, **attributes, **link),
            decision_scheduled(),
        ]

    def test_a_closed_task_is_unknown(self, swf):
        run = swf.start().decide(schedule())
        swf.complete(swf.take_activity())
        assert run.decide(cancel_activity()).events(since=11) == [
            event("RequestCancelActivityTaskFailed", 10, activityId="a", cause="ACTIVITY_ID_UNKNOWN"),
            decision_scheduled(),
        ]


class TestTimeouts:
    @pytest.mark.parametrize(
        ("member", "timeout_type"),
        [("scheduleToStartTimeout", "SCHEDULE_TO_START"), ("scheduleToCloseTimeout", "SCHEDULE_TO_CLOSE")],
    )
    def test_a_task_that_nobody_takes(self, swf, advance, member, timeout_type):
        run = swf.start().decide(schedule(startToCloseTimeout="10", heartbeatTimeout="10", **{member: "100"}))
        advance(80)
        assert run.events(since=6) == []
        advance(20)
        assert swf.poll_activity() == IDLE_ACTIVITY_POLL
        assert run.events(since=6) == [timed_out(timeout_type, 0), decision_scheduled()]

    @pytest.mark.parametrize(
        ("member", "timeout_type", "left_at_start"),
        [
            ("startToCloseTimeout", "START_TO_CLOSE", 200),
            ("heartbeatTimeout", "HEARTBEAT", 200),
            ("scheduleToCloseTimeout", "SCHEDULE_TO_CLOSE", 150),
        ],
    )
    def test_a_task_whose_worker_falls_silent(self, swf, advance, member, timeout_type, left_at_start):
        run = swf.start().decide(schedule(scheduleToStartTimeout="80", **{member: "200"}))
        advance(50)
        task = swf.take_activity()
        advance(left_at_start - 20)
        assert run.events(since=7) == []
        advance(20)
        with fault("UnknownResourceFault", "Unknown activity, scheduledEventId = 5"):
            swf.complete(task)
        assert run.events(since=7) == [timed_out(timeout_type, 6), decision_scheduled()]

    def test_each_heartbeat_restarts_its_period_and_writes_no_event(self, swf, advance):
        run = swf.start().decide(schedule(heartbeatTimeout="100"))
        task = swf.take_activity()
        for step in range(3):
            advance(80)
            swf.heartbeat(task, details=f"step {step}")
        advance(80)
        assert run.events(since=7) == []
        advance(20)
        assert run.events(since=7) == [timed_out("HEARTBEAT", 6, details="step 2"), decision_scheduled()]

    @pytest.mark.parametrize("heartbeat_timeout", ["100", "NONE"])
    def test_heartbeats_do_not_extend_the_other_timeouts(self, swf, advance, heartbeat_timeout):
        run = swf.start().decide(schedule(startToCloseTimeout="120", heartbeatTimeout=heartbeat_timeout))
        task = swf.take_activity()
        advance(80)
        swf.heartbeat(task, details="half way")
        advance(40)
        assert run.events(since=7) == [timed_out("START_TO_CLOSE", 6, details="half way"), decision_scheduled()]

    def test_a_retry_under_the_same_id_inherits_no_heartbeat(self, swf, advance):
        run = swf.start().decide(schedule(heartbeatTimeout="100"))
        task = swf.take_activity()
        swf.heartbeat(task, details="first try")
        swf.fail(task)
        run.decide(schedule(heartbeatTimeout="100"))
        swf.take_activity()
        advance(100)
        assert run.events(since=13) == [
            event("ActivityTaskTimedOut", timeoutType="HEARTBEAT", scheduledEventId=11, startedEventId=12),
            decision_scheduled(),
        ]

    def test_only_the_earliest_timeout_fires(self, swf, advance):
        run = swf.start().decide(schedule(heartbeatTimeout="300", startToCloseTimeout="200"))
        swf.take_activity()
        advance(DAY)
        assert run.events(since=7) == [timed_out("START_TO_CLOSE", 6), decision_scheduled()]

    def test_none_turns_each_timeout_off(self, swf, advance):
        off = dict.fromkeys(["scheduleToStartTimeout", "startToCloseTimeout", "scheduleToCloseTimeout"], "NONE")
        run = swf.start().decide(schedule(**off))
        advance(DAY)
        swf.take_activity()
        advance(DAY)
        assert run.events(since=5) == [activity_scheduled(4, **off), event("ActivityTaskStarted", scheduledEventId=5)]

    def test_a_finished_task_does_not_time_out(self, swf, advance):
        run = swf.start().decide(schedule(heartbeatTimeout="100"))
        swf.complete(swf.take_activity())
        advance(DAY)
        assert run.kinds(since=7) == ["ActivityTaskCompleted", "DecisionTaskScheduled"]
