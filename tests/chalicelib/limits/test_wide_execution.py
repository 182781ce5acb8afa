"""1,000 activities, 1,000 timers and 1,000 children, all open in one execution."""

from collections import Counter

import pytest

from tests.support.decisions import complete, schedule, start_child, start_timer
from tests.support.driver import ALL_TIME

MOST = 1_000
FULL = {"openActivityTasks": MOST, "openTimers": MOST, "openChildWorkflowExecutions": MOST, "openDecisionTasks": 1}


def opening(name, number):
    return schedule(name), start_timer(100 + number // 2, name), start_child(name, taskList={"name": "children"})


def fill(swf, name=str):
    run = swf.start()
    for first in range(0, MOST, 250):
        run.decide(*(it for number in range(first, first + 250) for it in opening(name(number), number)))
    assert run.open_counts() == FULL
    return run


def take_all(swf, operation, task_list):
    tasks = swf.client.each(operation, [{"domain": swf.domain, "taskList": {"name": task_list}}] * MOST)
    return [{"taskToken": task["taskToken"]} for task in tasks]


def count(swf, state, **filters):
    return swf.call(f"count_{state}_workflow_executions", startTimeFilter=ALL_TIME, **filters)["count"]


def test_one_more_of_each_is_refused_and_all_finish(serve):
    swf = serve(megabytes=300, cpu_seconds=20)
    run = fill(swf).decide(*opening("one more", 0))
    assert [attributes["cause"] for _, attributes in run.events() if "cause" in attributes] == [
        f"OPEN_{things}_LIMIT_EXCEEDED" for things in ("ACTIVITIES", "TIMERS", "CHILDREN")
    ]

    swf.client.each("RespondActivityTaskCompleted", take_all(swf, "PollForActivityTask", "workers"))
    children = take_all(swf, "PollForDecisionTask", "children")
    swf.client.each("RespondDecisionTaskCompleted", (task | {"decisions": [complete()]} for task in children))
    swf.client.advance(700)
    assert run.open_counts() == {"openDecisionTasks": 1}
    kinds = Counter(run.decide(complete()).kinds())
    assert kinds["ActivityTaskCompleted"] == kinds["TimerFired"] == kinds["ChildWorkflowExecutionCompleted"] == MOST
    assert (count(swf, "open"), count(swf, "closed")) == (0, MOST + 1)


@pytest.mark.parametrize(
    ("policy", "left_open", "asked_to_cancel"),
    [("TERMINATE", 0, 0), ("REQUEST_CANCEL", MOST, MOST), ("ABANDON", MOST, 0)],
)
def test_the_parent_is_terminated(serve, policy, left_open, asked_to_cancel):
    swf = serve(megabytes=300, cpu_seconds=8)
    fill(swf).terminate(childPolicy=policy)
    children = swf.list_open()
    assert (len(children), sum(info["cancelRequested"] for info in children)) == (left_open, asked_to_cancel)
    assert count(swf, "closed", closeStatusFilter={"status": "TERMINATED"}) == 1 + MOST - left_open
    assert (swf.pending_activities(), swf.pending_decisions("children")) == (0, left_open)


def test_cold_functions_carry_a_state_that_outgrows_an_item(cold, rig):
    """Each name is 1 KB that does not compress, so a checkpoint needs several parts."""
    run = fill(cold, lambda _: "".join(chr(rig.random.randrange(0x10000, 0x110000)) for _ in range(256)))
    assert cold.client.table_requests <= 15
    cold.complete(cold.take_activity())
    cold.client.advance(100)
    assert run.open_counts() == FULL | {"openActivityTasks": MOST - 1, "openTimers": MOST - 2}
    run.terminate()
    assert (count(cold, "open"), count(cold, "closed")) == (0, MOST + 1)
