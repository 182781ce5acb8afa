import pytest

from tests.support.decisions import cancel_timer, complete, marker, start_timer
from tests.support.driver import DAY, HOUR
from tests.support.events import decision_scheduled, event


@pytest.mark.parametrize("seconds", [60, HOUR, 3 * DAY])
def test_a_timer_fires_when_it_is_due(swf, advance, seconds):
    run = swf.start().decide(start_timer(seconds, control="private"))
    advance(seconds - 20)
    assert run.open_counts() == {"openTimers": 1}
    advance(20)
    assert run.events(since=5) == [
        event("TimerStarted", 4, timerId="t", startToFireTimeout=str(seconds), control="private"),
        event("TimerFired", timerId="t", startedEventId=5),
        decision_scheduled(),
    ]
    started, fired, scheduled = (each["eventTimestamp"] for each in run.history(since=5))
    assert (fired - started).total_seconds() >= seconds
    assert scheduled == fired
    assert run.open_counts() == {"openDecisionTasks": 1}


def test_a_timer_fires_with_nobody_moving_the_clock(swf):
    run = swf.start().decide(start_timer(1))
    assert [each["eventType"] for each in run.take()["events"][4:]] == [
        "TimerStarted",
        "TimerFired",
        "DecisionTaskScheduled",
        "DecisionTaskStarted",
    ]


def test_a_zero_timer_fires_after_its_batch(swf):
    run = swf.start().decide(start_timer(0), marker())
    assert run.kinds(since=5) == ["TimerStarted", "MarkerRecorded", "TimerFired", "DecisionTaskScheduled"]


def test_a_zero_timer_does_not_stop_a_close_in_its_batch(swf):
    run = swf.start().decide(start_timer(0), complete())
    assert run.kinds(since=5) == ["TimerStarted", "WorkflowExecutionCompleted"]


def test_deadlines_pass_in_order_of_time(swf, advance):
    run = swf.start(executionStartToCloseTimeout="250")
    run.decide(start_timer(300, "too late"), start_timer(200, "second"), start_timer(100, "first"))
    advance(HOUR)
    assert run.events(since=8) == [
        event("TimerFired", timerId="first", startedEventId=7),
        decision_scheduled(),
        event("TimerFired", timerId="second", startedEventId=6),
        event("WorkflowExecutionTimedOut", timeoutType="START_TO_CLOSE", childPolicy="TERMINATE"),
    ]


def test_a_short_timer_started_later_overtakes_a_long_one(swf, advance):
    run = swf.start().decide(start_timer(HOUR, "long"))
    run.signal()
    run.decide(start_timer(60, "short"))
    advance(60)
    assert run.events(since=11) == [event("TimerFired", timerId="short", startedEventId=10), decision_scheduled()]
    advance(HOUR)
    assert run.events(since=13) == [event("TimerFired", timerId="long", startedEventId=5)]


def test_a_cancelled_timer_neither_fires_nor_wakes_the_decider(swf, advance):
    run = swf.start().decide(start_timer(60))
    run.signal()
    run.decide(cancel_timer())
    advance(HOUR)
    assert run.events(since=10) == [event("TimerCanceled", 9, timerId="t", startedEventId=5)]
    assert run.open_counts() == {}


def test_a_fired_timer_cannot_be_cancelled_and_its_id_is_free(swf):
    run = swf.start().decide(start_timer(0)).decide(cancel_timer(), start_timer(60))
    assert run.events(since=10) == [
        event("CancelTimerFailed", 9, timerId="t", cause="TIMER_ID_UNKNOWN"),
        event("TimerStarted", 9, timerId="t", startToFireTimeout="60"),
        decision_scheduled(),
    ]


def test_an_open_timers_id_is_taken(swf):
    run = swf.start().decide(start_timer(60), start_timer(30))
    assert run.events(since=6) == [
        event("StartTimerFailed", 4, timerId="t", cause="TIMER_ID_ALREADY_IN_USE"),
        decision_scheduled(),
    ]


def test_a_restarted_timer_forgets_its_first_deadline(swf, advance):
    run = swf.start().decide(start_timer(60), cancel_timer(), start_timer(200))
    advance(100)
    assert run.events(since=8) == []
    advance(100)
    assert run.events(since=8) == [event("TimerFired", timerId="t", startedEventId=7), decision_scheduled()]


def test_markers_may_share_a_name_and_wake_nobody(swf):
    run = swf.start().decide(marker(details="one"), marker(details=""), marker())
    assert run.events(since=5) == [
        event("MarkerRecorded", 4, markerName="m", details="one"),
        event("MarkerRecorded", 4, markerName="m", details=""),
        event("MarkerRecorded", 4, markerName="m"),
    ]
