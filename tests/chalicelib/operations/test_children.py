"""Children and continue-as-new."""

import pytest

from tests.support.decisions import (
    CLOSES,
    cancel,
    complete,
    continue_as_new,
    decision,
    fail,
    schedule,
    start_child,
    start_timer,
)
from tests.support.driver import DAY, IDLE_ACTIVITY_POLL, ROLE, WORKFLOW, WORKFLOW_DEFAULTS, fault, without
from tests.support.events import OTHER_SETTINGS, SETTINGS, decision_scheduled, event, started

VERSION_2 = WORKFLOW | {"version": "2"}
MISSING_DEFAULT = {
    "DEFAULT_EXECUTION_START_TO_CLOSE_TIMEOUT_UNDEFINED": "defaultExecutionStartToCloseTimeout",
    "DEFAULT_TASK_START_TO_CLOSE_TIMEOUT_UNDEFINED": "defaultTaskStartToCloseTimeout",
    "DEFAULT_TASK_LIST_UNDEFINED": "defaultTaskList",
    "DEFAULT_CHILD_POLICY_UNDEFINED": "defaultChildPolicy",
}


@pytest.fixture(params=["WORKFLOW_TYPE_DOES_NOT_EXIST", "WORKFLOW_TYPE_DEPRECATED", *MISSING_DEFAULT])
def cause(request, swf):
    """Leaves VERSION_2 unusable for this cause."""
    if request.param != "WORKFLOW_TYPE_DOES_NOT_EXIST":
        defaults = without(WORKFLOW_DEFAULTS, MISSING_DEFAULT.get(request.param))
        swf.call("register_workflow_type", **VERSION_2, **defaults)
    if request.param == "WORKFLOW_TYPE_DEPRECATED":
        swf.call("deprecate_workflow_type", workflowType=VERSION_2)
    return request.param


def family(swf, child_settings=None, **parent_settings):
    """An idle parent with 9 events, and its idle child with 4."""
    parent = swf.start(**parent_settings).decide(start_child(**child_settings or {})).decide()
    return parent, swf.find("child").decide()


def child_closed(how, child, **attributes):
    ids = {"initiatedEventId": 5, "startedEventId": 6}
    names = {"workflowExecution": child.reference, "workflowType": WORKFLOW}
    return event(f"ChildWorkflowExecution{how}", **ids, **names, **attributes)


def test_a_child_takes_its_types_defaults_and_nothing_from_its_parent(swf):
    parent = swf.start(task_list="other", input="in", tagList=["tag"], **OTHER_SETTINGS)
    parent.decide(decision("StartChildWorkflowExecution", workflowId="child", workflowType=WORKFLOW))
    child = swf.find("child")
    assert parent.events(since=5) == [
        event("StartChildWorkflowExecutionInitiated", 4, workflowId="child", workflowType=WORKFLOW, **SETTINGS),
        event(
            "ChildWorkflowExecutionStarted",
            initiatedEventId=5,
            workflowExecution=child.reference,
            workflowType=WORKFLOW,
        ),
        decision_scheduled("other", startToCloseTimeout="500", taskPriority="7"),
    ]
    assert child.events() == [
        started(parentWorkflowExecution=parent.reference, parentInitiatedEventId=5),
        decision_scheduled(),
    ]
    assert child.info()["parent"] == parent.reference


def test_a_child_takes_what_its_decision_gives(swf):
    given = OTHER_SETTINGS | {"input": "in", "tagList": ["tag"]}
    parent = swf.start().decide(start_child(control="private", **given))
    names = {"workflowId": "child", "workflowType": WORKFLOW}
    assert parent.events()[4] == event("StartChildWorkflowExecutionInitiated", 4, control="private", **names, **given)
    assert swf.find("child").events()[0] == started(
        parentWorkflowExecution=parent.reference, parentInitiatedEventId=5, **given
    )


def test_several_children_start_after_the_batch(swf):
    parent = swf.start().decide(*map(start_child, "abc"))
    assert parent.kinds(since=5)[:4] == ["StartChildWorkflowExecutionInitiated"] * 3 + ["ChildWorkflowExecutionStarted"]
    children = {
        attributes["initiatedEventId"]: attributes["workflowExecution"]["workflowId"]
        for kind, attributes in parent.events()
        if kind == "ChildWorkflowExecutionStarted"
    }
    assert children == {5: "a", 6: "b", 7: "c"}
    assert parent.open_counts() == {"openChildWorkflowExecutions": 3, "openDecisionTasks": 1}


@pytest.mark.parametrize(
    ("close", "how", "attributes"),
    [
        (complete, "Completed", {"result": "42"}),
        (complete, "Completed", {}),
        (fail, "Failed", {"reason": "why", "details": "how"}),
        (cancel, "Canceled", {"details": "how"}),
    ],
)
def test_a_parent_hears_how_its_child_closed(swf, close, how, attributes):
    parent, child = family(swf)
    child.signal()
    child.decide(close(**attributes))
    assert parent.events(since=10) == [child_closed(how, child, **attributes), decision_scheduled()]
    assert parent.open_counts() == {"openDecisionTasks": 1}


def test_a_parent_hears_that_its_child_was_terminated(swf):
    parent, child = family(swf)
    child.terminate(reason="why", details="how")
    assert parent.events(since=10) == [child_closed("Terminated", child), decision_scheduled()]


def test_a_parent_hears_that_its_child_timed_out(swf, advance):
    parent, child = family(swf, {"executionStartToCloseTimeout": "100"})
    advance(100)
    assert parent.events(since=10) == [
        child_closed("TimedOut", child, timeoutType="START_TO_CLOSE"),
        decision_scheduled(),
    ]


def test_a_child_of_an_unusable_type_fails_inside_the_batch(swf, cause):
    child = {"workflowId": "child", "workflowType": VERSION_2, "control": "private"}
    parent = swf.start().decide(decision("StartChildWorkflowExecution", **child))
    assert parent.events(since=5) == [
        event("StartChildWorkflowExecutionFailed", 4, cause=cause, initiatedEventId=0, **child),
        decision_scheduled(),
    ]
    assert len(swf.list_open()) == 1


@pytest.mark.parametrize("workflow_id", ["rival", "order"], ids=["a stranger's id", "the parent's id"])
def test_a_child_whose_id_is_open_fails_after_it_was_initiated(swf, workflow_id):
    rival = swf.start("rival", "rival")
    parent = swf.start().decide(start_child(workflow_id, control="private"))
    child = {"workflowId": workflow_id, "workflowType": WORKFLOW, "control": "private"}
    assert parent.kinds()[4] == "StartChildWorkflowExecutionInitiated"
    assert parent.events(since=6) == [
        event("StartChildWorkflowExecutionFailed", 4, cause="WORKFLOW_ALREADY_RUNNING", initiatedEventId=5, **child),
        decision_scheduled(),
    ]
    assert parent.open_counts() == {"openDecisionTasks": 1}
    parent.terminate()
    assert rival.events(since=3) == []


def test_one_id_twice_in_a_batch_starts_one_child(swf):
    parent = swf.start().decide(start_child(), start_child())
    assert sorted(parent.kinds(since=7)) == [
        "ChildWorkflowExecutionStarted",
        "DecisionTaskScheduled",
        "StartChildWorkflowExecutionFailed",
    ]


def test_a_closed_childs_id_can_be_used_again(swf):
    parent, first = family(swf)
    first.terminate()
    parent.decide(start_child())
    assert swf.find("child").run_id != first.run_id
    assert parent.kinds(since=15) == ["ChildWorkflowExecutionStarted", "DecisionTaskScheduled"]


class TestChildPolicy:
    @pytest.mark.parametrize("ending", ["terminated", "terminated with an override", "timed out"])
    @pytest.mark.parametrize("policy", ["TERMINATE", "REQUEST_CANCEL", "ABANDON"])
    def test_the_parents_policy_governs_its_children(self, swf, advance, policy, ending):
        other = "TERMINATE" if policy == "ABANDON" else "ABANDON"
        override = {"childPolicy": policy} if ending == "terminated with an override" else {}
        parent, child = family(
            swf, {"childPolicy": other}, childPolicy=other if override else policy, executionStartToCloseTimeout="100"
        )
        if ending == "timed out":
            advance(100)
        else:
            parent.terminate(**override)

        assert [attributes["childPolicy"] for _, attributes in parent.events(since=10)] == [policy]
        assert [(kind, attributes.get("cause")) for kind, attributes in child.events(since=5)] == {
            "TERMINATE": [("WorkflowExecutionTerminated", "CHILD_POLICY_APPLIED")],
            "REQUEST_CANCEL": [
                ("WorkflowExecutionCancelRequested", "CHILD_POLICY_APPLIED"),
                ("DecisionTaskScheduled", None),
            ],
            "ABANDON": [],
        }[policy]

    @pytest.mark.parametrize(("policy", "status"), [("TERMINATE", "TERMINATED"), ("ABANDON", "OPEN")])
    def test_a_terminated_child_applies_its_own_policy(self, swf, policy, status):
        parent, child = family(swf, {"childPolicy": policy})
        child.signal()
        child.decide(start_child("grandchild"))
        grandchild = swf.find("grandchild")
        parent.terminate()
        assert child.events()[-1] == event(
            "WorkflowExecutionTerminated", cause="CHILD_POLICY_APPLIED", childPolicy=policy
        )
        assert grandchild.status() == status

    @pytest.mark.parametrize("close", CLOSES, ids=lambda close: close["decisionType"])
    def test_a_close_by_the_decider_leaves_children_running(self, swf, close):
        parent, child = family(swf)
        parent.signal()
        history = parent.decide(close).history()
        assert parent.status() != "OPEN"
        assert child.events(since=5) == []
        child.terminate()
        assert parent.history() == history

    def test_it_spares_a_stranger_that_took_a_closed_childs_id(self, swf):
        parent, child = family(swf)
        child.terminate()
        stranger = swf.start("child", "child")
        parent.terminate()
        assert stranger.status() == "OPEN"

    def test_an_orphan_does_not_report_to_a_later_run_of_its_parents_id(self, swf):
        parent, orphan = family(swf, childPolicy="ABANDON")
        parent.terminate()
        successor = swf.start().decide(start_child("another")).decide()
        orphan.terminate()
        assert successor.events(since=10) == []


class TestContinueAsNew:
    def test_the_new_run_takes_its_types_defaults_and_nothing_from_the_old_run(self, swf):
        old = swf.start(task_list="other", input="in", tagList=["tag"], **OTHER_SETTINGS).decide(continue_as_new())
        new = swf.find("order")
        assert old.events(since=5) == [
            event("WorkflowExecutionContinuedAsNew", 4, newExecutionRunId=new.run_id, workflowType=WORKFLOW, **SETTINGS)
        ]
        assert new.events() == [started(continuedExecutionRunId=old.run_id), decision_scheduled()]
        assert (old.status(), new.status()) == ("CONTINUED_AS_NEW", "OPEN")
        assert new.take()["previousStartedEventId"] == 0
        with fault("WorkflowExecutionAlreadyStartedFault"):
            swf.start()

    def test_the_new_run_takes_what_the_decision_gives(self, swf):
        swf.call("register_workflow_type", **VERSION_2, defaultLambdaRole=ROLE)
        given = OTHER_SETTINGS | {"input": "in", "tagList": ["tag"]}
        old = swf.start().decide(continue_as_new(workflowTypeVersion="2", **given))
        new = swf.find("order")
        assert old.events(since=5) == [
            event("WorkflowExecutionContinuedAsNew", 4, newExecutionRunId=new.run_id, workflowType=VERSION_2, **given)
        ]
        assert new.events()[0] == started(continuedExecutionRunId=old.run_id, workflowType=VERSION_2, **given)

    def test_an_unusable_type_leaves_the_old_run_open(self, swf, cause):
        run = swf.start().decide(continue_as_new(workflowTypeVersion="2"))
        assert run.events(since=5) == [
            event("ContinueAsNewWorkflowExecutionFailed", 4, cause=cause),
            decision_scheduled(),
        ]
        assert swf.find("order") == run

    def test_the_old_runs_work_and_deadlines_end_with_it(self, swf, advance):
        swf.start(executionStartToCloseTimeout="100").decide(schedule(), start_timer(50), continue_as_new())
        assert swf.poll_activity() == IDLE_ACTIVITY_POLL
        advance(DAY)
        assert swf.find("order").events(since=2) == [decision_scheduled()]

    def test_a_parent_hears_only_of_its_childs_last_run(self, swf):
        parent, first = family(swf)
        first.signal()
        first.decide(continue_as_new(taskList={"name": "child"}))
        last = swf.find("child")
        assert last.events()[0] == started(
            taskList={"name": "child"},
            continuedExecutionRunId=first.run_id,
            parentWorkflowExecution=parent.reference,
            parentInitiatedEventId=5,
        )
        assert parent.events(since=10) == []

        last.decide(complete(result="42"))
        # Which of the two runs SWF names here is not known.
        assert parent.events(since=10) in [
            [child_closed("Completed", run, result="42"), decision_scheduled()] for run in (first, last)
        ]

    def test_child_policy_reaches_a_child_that_has_continued(self, swf):
        parent, first = family(swf)
        first.signal()
        first.decide(continue_as_new())
        last = swf.find("child")
        parent.terminate()
        assert (first.status(), last.status()) == ("CONTINUED_AS_NEW", "TERMINATED")
