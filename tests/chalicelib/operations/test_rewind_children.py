"""Rewinding a run that has children, or that is one."""

import pytest

from tests.support.decisions import (
    cancel,
    cancel_external,
    complete,
    continue_as_new,
    fail,
    schedule,
    signal_external,
    start_child,
    start_timer,
)
from tests.support.driver import DAY, Driver, attributes_key
from tests.support.rewinds import actions, records, refused


@pytest.fixture
def parent(swf):
    """A run whose decision 4 started a child (event 5), and whose decision 9 saw it start."""
    return swf.start().decide(start_child()).decide()


def test_a_failed_child_is_rewound_with_its_parent_and_reports_to_the_new_run(swf, parent):
    child = swf.find("child").decide(schedule("charge"))
    swf.complete(swf.take_activity())
    child.decide(schedule("ship"))
    swf.fail(swf.take_activity())
    child.decide(fail())
    parent.decide(fail())
    (preview,) = parent.preview()["children"]
    assert (preview["initiatedEventId"], actions(preview)) == (5, {"ship": "REOPEN"})

    reply = swf.own("RewindRun", execution=parent.reference, children=[{"initiatedEventId": 5, "note": "n"}])
    new, new_child = swf.find("order"), swf.find("child")
    assert reply["runs"] == [
        new.reference | {"rewoundFrom": parent.run_id},
        new_child.reference | {"rewoundFrom": child.run_id},
    ]
    assert (new_child.info()["parent"], new_child.events()[-1][1]["details"]) == (new.reference, "n")
    task = swf.take_activity()
    assert task["activityId"] == "ship"
    swf.complete(task)
    new_child.decide(complete(result="shipped"))
    assert dict(new.events())["ChildWorkflowExecutionCompleted"]["result"] == "shipped"
    assert "ChildWorkflowExecutionFailed" not in new.kinds()


def test_a_child_that_completed_after_its_parent_closed_is_carried(swf, parent):
    parent.terminate(childPolicy="ABANDON")
    swf.find("child").decide(continue_as_new(taskList={"name": "child"}))
    last = swf.find("child").decide(complete(result="late"))
    told = dict(parent.rewind().events())["ChildWorkflowExecutionCompleted"]
    assert (told["result"], told["workflowExecution"], told["startedEventId"]) == ("late", last.reference, 6)


def test_an_open_child_is_adopted_however_often_its_parent_is_rewound(swf, parent):
    child = swf.find("child")
    assert actions(parent.preview()) == {"child": "ADOPT"}
    new = parent.rewind(9).rewind(9)
    assert child.kinds() == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]
    child.decide(signal_external("order", runId=parent.run_id)).decide(complete())
    assert {"WorkflowExecutionSignaled", "ChildWorkflowExecutionCompleted"} <= set(new.kinds())


def test_an_adopted_child_gets_the_new_run_s_child_policy(swf, parent):
    child = swf.find("child")
    parent.rewind(9).terminate()
    assert child.status() == "TERMINATED"


def test_a_child_that_was_started_after_the_cut_gets_the_old_run_s_policy(swf, parent):
    child = swf.find("child")
    new = parent.rewind(0).decide(start_child())
    assert (child.status(), swf.find("child").info()["parent"]) == ("TERMINATED", new.reference)


def test_children_that_were_terminated_with_the_run_are_rewound_at_every_depth(swf, parent):
    swf.find("child").decide(start_child("grandchild")).decide()
    swf.find("grandchild").decide(schedule())
    swf.complete(swf.take_activity(), result="once")
    parent.terminate()
    new = parent.rewind()
    grandchild = swf.find("grandchild")
    assert (dict(grandchild.events())["ActivityTaskCompleted"]["result"], swf.pending_activities()) == ("once", 0)
    grandchild.decide(complete())
    swf.find("child").decide(complete())
    assert new.decide(complete()).status() == "COMPLETED"


def test_a_child_that_is_being_cancelled_with_the_run_is_rewound_and_takes_messages_for_its_old_id(swf, parent):
    child = swf.find("child").decide(start_timer(DAY))
    parent.terminate(childPolicy="REQUEST_CANCEL")
    new = parent.rewind()
    new_child = swf.find("child")
    assert (child.status(), new_child.info()["cancelRequested"]) == ("TERMINATED", False)
    assert new.open_counts() == {"openChildWorkflowExecutions": 1}
    new.signal()
    new.decide(signal_external("child", runId=child.run_id))
    assert "WorkflowExecutionSignaled" in new_child.kinds()


def test_a_child_that_a_kept_decision_cancelled_stays_cancelled(swf, parent):
    parent.signal()
    parent.decide(cancel_external("child")).decide().terminate(childPolicy="ABANDON")
    swf.find("child").decide(cancel())
    assert "ChildWorkflowExecutionCanceled" in parent.rewind().kinds()
    assert len(swf.list_open()) == 1


def test_a_redone_child_starts_from_nothing_and_a_later_rewind_finds_it(swf, parent):
    swf.find("child").decide(complete(result="bad"))
    new = parent.decide(complete()).rewind(redo=[5])
    child = swf.find("child")
    assert (child.kinds(), child.run_id[:2]) == (["WorkflowExecutionStarted", "DecisionTaskScheduled"], "22")
    assert records(new)[0]["redone"] == [5]
    newest = new.rewind(9)
    child.decide(complete(result="good"))
    assert dict(newest.events())["ChildWorkflowExecutionCompleted"]["result"] == "good"


def test_a_child_that_could_not_start_is_started_again(swf):
    squatter = swf.start("child", "others")
    run = swf.start().decide(start_child()).decide(fail())
    squatter.terminate()
    new = run.rewind()
    assert swf.find("child").info()["parent"] == new.reference


def test_the_parent_of_a_rewound_child_hears_only_how_the_new_run_ends(swf, parent):
    new_child = swf.find("child").rewind()
    assert parent.kinds()[-1] == "DecisionTaskCompleted"
    new_child.decide(complete())
    assert dict(parent.events())["ChildWorkflowExecutionCompleted"]["workflowExecution"] == new_child.reference


def test_a_child_that_nobody_waits_for_is_rewound_only_if_detached_and_its_parent_s_rewind_keeps_its_result(
    swf, parent
):
    child = swf.find("child").decide(fail())
    parent.decide(fail())
    with refused("its parent 'order' no longer waits", "detach"):
        child.rewind()
    child.rewind(detach=True).decide(complete(result="mended"))
    assert dict(parent.rewind().events())["ChildWorkflowExecutionCompleted"]["result"] == "mended"


def test_an_obstacle_in_a_child_refuses_the_whole_rewind(swf, parent):
    swf.find("child").decide(fail())
    parent.decide(fail())
    stranger = swf.start("child", "others")
    with refused("Cannot rewind 'child'", stranger.run_id):
        parent.rewind()
    with refused("unrelated run", stranger.run_id):
        parent.rewind(redo=[5])
    with refused("is not a run of the child"):
        parent.rewind(children=[{"initiatedEventId": 5, "runId": stranger.run_id}])
    assert [info["execution"] for info in swf.list_open()] == [stranger.reference]


@pytest.mark.parametrize(("choice", "open_runs"), [("redo", 2), ("carry", 1)])
def test_a_failed_child_that_has_expired_must_be_named(client, advance, choice, open_runs):
    swf = Driver.in_new_domain(client, retention="1")
    parent = swf.start().decide(start_child()).decide()
    swf.find("child").decide(fail())
    advance(2 * DAY)
    parent.decide(fail())
    with refused("child 'child' (event 5) has expired"):
        parent.rewind()
    parent.rewind(**{choice: [5]})
    assert len(swf.list_open()) == open_runs


def test_one_call_rewinds_99_runs_and_refuses_more(swf):
    parent = swf.start().decide(*(start_child(f"child-{number}") for number in range(99))).decide()
    last = swf.find("child-98")
    parent.terminate()
    with refused("at most 99 runs", "detach"):
        parent.rewind()
    last.rewind(detach=True)
    assert parent.rewind().open_counts() == {"openChildWorkflowExecutions": 99}
    assert len(swf.list_open()) == 100


def decide_from_history(task):
    """A decider that knows nothing of rewinds: a child and a timer, then an activity."""
    events = {event["eventType"]: event[attributes_key(event["eventType"])] for event in task["events"]}
    if "ActivityTaskFailed" in events or "ChildWorkflowExecutionFailed" in events:
        return [fail()]
    if "ActivityTaskCompleted" in events:
        return [complete()]
    is_child = "parentWorkflowExecution" in events["WorkflowExecutionStarted"]
    if "TimerStarted" not in events:
        return [start_timer(100), *([] if is_child else [start_child(taskList={"name": "deciders"})])]
    is_ready = "TimerFired" in events and (is_child or "ChildWorkflowExecutionCompleted" in events)
    return [schedule(input=task["workflowExecution"]["workflowId"])] if is_ready else []


def test_a_plain_decider_finishes_a_rewound_run_with_children_and_timers(swf, advance):
    done = []

    def work_until_closed(run, answer):
        while run.status() == "OPEN":
            if swf.pending_decisions():
                task = swf.take_decision()
                swf.respond(task, *decide_from_history(task))
            elif swf.pending_activities():
                answer(task := swf.take_activity())
                done.append(task["input"])
            else:
                advance(101)
        return run.status()

    run = swf.start()
    assert work_until_closed(run, swf.fail) == "FAILED"
    new = run.rewind()
    assert work_until_closed(new, swf.complete) == "COMPLETED"
    assert (done, new.kinds().count("TimerStarted")) == (["child", "child", "order"], 1)
