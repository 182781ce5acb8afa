"""Order, pending counts and long polls."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import pytest
from botocore.exceptions import ReadTimeoutError

from swflet.emulator_process import running_emulator
from tests.support.decisions import cancel_activity, schedule, start_child, start_timer
from tests.support.driver import IDLE_ACTIVITY_POLL, IDLE_DECISION_POLL, Driver, fault
from tests.support.endpoints import advance_clock

ARRIVALS = {"a": "-2147483648", "b": "0", "c": "9", "d": None, "e": "2147483647", "f": "10", "g": "-1", "h": "9"}
BY_PRIORITY = "efchbdga"


def priority(value):
    return {} if value is None else {"taskPriority": value}


def test_activities_go_by_priority_and_then_by_arrival(swf):
    swf.start().decide(*[schedule(name, **priority(value)) for name, value in ARRIVALS.items()])
    assert "".join(swf.poll_activity()["activityId"] for _ in ARRIVALS) == BY_PRIORITY


def test_decision_tasks_go_by_priority_and_then_by_arrival(swf):
    for name, value in ARRIVALS.items():
        swf.start(name, **priority(value))
    assert "".join(swf.poll_decision()["workflowExecution"]["workflowId"] for _ in ARRIVALS) == BY_PRIORITY


def test_a_batch_is_handed_out_in_the_order_it_was_scheduled(swf):
    names = [str(number) for number in range(15, 0, -1)]
    swf.start().decide(*map(schedule, names))
    assert [swf.poll_activity()["activityId"] for _ in names] == names


def test_a_runs_priority_does_not_pass_to_its_activities(swf):
    swf.start("ordinary").decide(schedule("earlier"))
    swf.start("urgent", taskPriority="100").decide(schedule("later"))
    assert [swf.poll_activity()["activityId"] for _ in range(2)] == ["earlier", "later"]


def test_the_two_kinds_of_task_list_do_not_share_names(swf):
    run = swf.start(task_list="shared")
    assert swf.poll_activity("shared") == IDLE_ACTIVITY_POLL
    run.decide(schedule(taskList={"name": "shared"}))
    assert swf.poll_decision("shared") == IDLE_DECISION_POLL
    assert (swf.pending_decisions("shared"), swf.pending_activities("shared")) == (0, 1)


def test_pending_activities_are_those_that_can_still_start(swf, advance):
    run = swf.start().decide(*map(schedule, "abc"), schedule("d", scheduleToStartTimeout="60"))
    assert swf.call("count_pending_activity_tasks", taskList={"name": "workers"}) == {"count": 4, "truncated": False}
    assert swf.pending_activities("elsewhere") == 0
    counts = []
    for step in (swf.take_activity, lambda: advance(60), lambda: run.decide(cancel_activity("b")), run.terminate):
        step()
        counts.append(swf.pending_activities())
    assert counts == [3, 2, 1, 0]


def test_pending_decision_tasks_are_those_that_can_still_start(swf):
    first, second, third = map(swf.start, "abc")
    counts = []
    for step in (first.signal, first.take, second.terminate, third.decide, third.signal):
        step()
        counts.append(swf.pending_decisions())
    assert counts == [3, 2, 1, 0, 1]


def test_a_poll_looks_past_the_tasks_of_a_closed_run(swf):
    swf.start("closed").decide(*[schedule(str(number)) for number in range(120)]).terminate()
    swf.start().decide(schedule("live"))
    assert swf.poll_activity()["activityId"] == "live"


class TestLongPolls:
    """These use an emulator whose polls outlast the tests, and which allows one poller on a list."""

    @pytest.fixture(scope="class")
    @classmethod
    def endpoint_with_long_polls(cls):
        with running_emulator("--in-memory", "--poll-seconds", "20", "--max-pollers", "1") as endpoint:
            yield endpoint

    @pytest.fixture
    def swf(self, connect, endpoint_with_long_polls):
        return Driver.in_new_domain(connect(endpoint_with_long_polls))

    @pytest.fixture
    def park(self):
        """Sends a poll twice. The refusal of one proves that the other, which it returns, is waiting."""

        def park(poll, *arguments):
            polls = [threads.submit(poll, *arguments) for _ in range(2)]
            (refused,), (waiting,) = wait(polls, return_when=FIRST_COMPLETED)
            with fault("LimitExceededFault", "Limit on maximum concurrent poll requests per task list reached"):
                refused.result()
            return waiting

        with ThreadPoolExecutor(8) as threads:
            yield park

    def test_waiting_polls_get_the_tasks_that_arrive_on_their_own_lists(self, swf, park):
        decider, worker = park(swf.poll_decision, "shared"), park(swf.poll_activity, "shared")
        childs_decider = park(swf.poll_decision, "child")
        run = swf.start(task_list="shared")
        assert decider.result()["workflowExecution"] == run.reference
        assert not worker.done()

        swf.respond(decider.result(), schedule(taskList={"name": "shared"}), start_child())
        assert worker.result()["activityId"] == "a"
        assert childs_decider.result()["workflowExecution"]["workflowId"] == "child"

    def test_a_waiting_poll_gets_the_task_that_was_behind_a_started_one(self, swf, park):
        run = swf.start()
        held = run.take()
        run.signal()
        waiting = park(swf.poll_decision)
        swf.respond(held)
        assert waiting.result()["startedEventId"] == 7

    def test_a_waiting_poll_is_woken_by_a_timer(self, swf, park, endpoint_with_long_polls):
        swf.start().decide(start_timer(5))
        waiting = park(swf.poll_decision)
        advance_clock(endpoint_with_long_polls, 5)
        assert waiting.result()["events"][5]["eventType"] == "TimerFired"

    def test_a_poll_that_has_ended_frees_its_place(self, swf, park):
        for workflow_id in "abc":
            waiting = park(swf.poll_decision)
            run = swf.start(workflow_id)
            assert waiting.result()["workflowExecution"] == run.reference

    def test_a_poll_whose_client_has_gone_takes_nothing(self, swf, connect, endpoint_with_long_polls):
        impatient = Driver(connect(endpoint_with_long_polls, read_timeout=0.3), swf.domain)
        with pytest.raises(ReadTimeoutError):
            impatient.poll_activity(identity="gone")
        run = swf.start().decide(schedule())
        assert run.kinds(since=5) == ["ActivityTaskScheduled"]
        assert swf.poll_activity()["activityId"] == "a"
