"""swflet's own operations in the built package."""

import json

from tests.support.decisions import complete, fail, schedule, start_child
from tests.support.driver import WORKFLOW, eventually, fault
from tests.support.endpoints import own_call


def test_a_run_is_started_once_rewound_with_its_child_and_finished_under_a_lease(stack, swf):
    request = {"workflowId": "order", "workflowType": WORKFLOW, "requestId": "r"}
    assert swf.own("StartRun", **request) == swf.own("StartRun", **request)
    run = swf.find("order").decide(start_child()).decide()
    child = swf.find("child").decide(schedule())
    swf.fail(swf.take_activity())
    child.decide(fail())
    new = run.decide(fail()).rewind(requestId="rewind", note="note")

    polled = {"taskLists": [{"taskList": {"name": "workers"}, "taskKind": "activity"}], "leaseSeconds": 60}
    (task,) = eventually(lambda: swf.own("PollForTasks", **polled)["activityTasks"], "the activity")
    assert own_call(swf.client, "DescribeTaskOrigin", taskToken=task["taskToken"])["firstRunId"] == child.run_id
    assert swf.own("RenewLeases", taskTokens=[task["taskToken"]]) == {"statuses": ["RUNNING"]}
    swf.complete(task)
    swf.find("child").decide(complete())
    assert new.decide(complete()).status() == "COMPLETED"
    assert [(each["action"], each["caller"]) for each in new.describe_run()["actions"]] == [
        ("REWIND", stack.caller.caller)
    ]


def test_a_paused_list_keeps_its_task_and_shows_it(swf):
    deciders = {"taskList": {"name": "deciders"}, "taskKind": "decision"}
    swf.own("PauseTaskList", **deciders)
    run = swf.start()
    assert "taskToken" not in swf.poll_decision(identity="me")
    (shown,) = swf.own("ListTaskLists")["taskLists"]
    assert (shown["backlog"], shown["pollers"][0]["identity"], "pause" in shown) == (1, "me", True)
    swf.own("UnpauseTaskList", **deciders)
    assert (run.pause(), run.unpause()) == (True, True)
    assert run.decide(complete()).status() == "COMPLETED"


def test_a_refused_call_is_in_the_log_without_its_payload(stack, swf):
    with fault("UnknownResourceFault"):
        swf.call("signal_workflow_execution", workflowId="none", signalName="s", input="a secret")
    (line,) = eventually(lambda: [line for line in stack.functions["Api"].log_lines() if swf.domain in line], "the log")
    entry = json.loads(line)
    assert (entry["operation"], entry["caller"]) == ("SignalWorkflowExecution", stack.caller.caller)
    assert "secret" not in line
