"""Pauses, rewinds and starts that only a swflet has, on runs of a plain SDK decider."""

import pytest

from swflet.swf.faults import UNKNOWN_OPERATION, SwfError
from swflet.transport.http import Transport

PACK = {"name": "pack", "version": "1"}
COMPLETE = ("CompleteWorkflowExecution", {"result": "1"})


def pack(site, workflow_id, activity_id):
    """Has the run schedule an activity, and completes that."""
    site.decide(workflow_id, ("ScheduleActivityTask", {"activityId": activity_id, "activityType": PACK}))
    task = site.swf.poll_for_activity_task(domain=site.domain, taskList={"name": "pack"})
    site.swf.respond_activity_task_completed(taskToken=task["taskToken"])


def kinds(site, workflow_id):
    return [each["kind"] for each in site.json("workflow", "show", workflow_id, "--patience", "0s")["findings"]]


def test_a_paused_run_is_shown_as_paused_and_not_as_stuck(site):
    site.start("a")
    assert "own timeout go on" in site.run("workflow", "pause", "a", "--reason", "bad\x1b[2J\nStatus x").stderr
    assert site.run("workflow", "pause", "a").stdout == "a was already paused.\n"
    shown = site.run("workflow", "show", "a").stdout
    assert ("OPEN, paused" in shown, r"pause: bad\x1b[2J\nStatus x" in shown, "\x1b[2J" in shown) == (True, True, False)
    assert (kinds(site, "a"), site.ids("--stuck", "--patience", "0s")) == (["paused"], [])
    assert [each["changed"] for each in site.json("workflow", "unpause", "--all", "--yes")] == [True]
    assert kinds(site, "a") == ["decision_unpolled"]


def test_task_lists_are_listed_and_paused(site):
    site.start("a"), site.start("b")
    site.swf.poll_for_decision_task(domain=site.domain, taskList={"name": "b"}, identity="host-1")
    assert "'typo' is not in use" in site.run("task-list", "pause", "a", "typo", "--kind", "decision").stderr
    rows = {line.split()[0]: line for line in site.run("task-list", "list").stdout.splitlines()}
    assert (rows["a"].split()[1:3], "since" in rows["a"], "host-1" in rows["b"]) == (["decision", "1"], True, True)
    assert (kinds(site, "a"), "1 (paused)" in site.run("tasks", "a").stdout) == (["paused"], True)
    site.run("task-list", "unpause", "--all", status=2)
    site.run("task-list", "unpause", status=2)
    assert [each["taskList"]["name"] for each in site.json("task-list", "unpause", "--all", "-y")] == ["a", "typo"]
    assert kinds(site, "a") == ["decision_unpolled"]


def test_a_start_can_refuse_or_return_an_earlier_run(site):
    run, start = site.start("a"), ("workflow", "start", "order", "--id", "a")
    assert site.json(*start, "--if-open", "return") == run | {"started": False}
    site.decide("a", COMPLETE)
    site.run(*start, "--if-completed", "refuse", status=4)
    found = site.run(*start, "--if-completed", "return", "--wait")
    assert (found.stdout, "Started nothing" in found.stderr) == ("1\n", True)
    site.run(*start[:3], "--if-completed", "refuse", status=2)


def test_signal_with_start_and_reasons(site):
    words = ("workflow", "signal-with-start", "order", "--id", "a", "--name", "add", "--signal-input")
    assert site.run(*words, "1", "--reason", "first").stdout.startswith("Started and signalled a")
    assert site.run(*words, "2").stdout.startswith("Signalled a")
    site.run(*words, "not json", status=2)
    site.run("workflow", "signal", "a", "--name", "add", "--input", "3", "--reason", "third")
    site.run("workflow", "cancel", "a", "--reason", "enough")
    shown = site.json("workflow", "show", "a")
    signals = [
        each.get("workflowExecutionSignaledEventAttributes")
        for each in site.events(shown["executionInfo"]["execution"])
    ]
    assert [signal["input"] for signal in signals if signal] == ["1", "2", "3"]
    reasons = {(action["action"], action.get("reason")) for action in shown["actions"]}
    assert reasons >= {("START", "first"), ("SIGNAL", "third"), ("CANCEL", "enough")}


def test_a_signal_carries_a_request_id_so_that_a_repeat_is_recorded_once(site, monkeypatch):
    run, call = site.start("a"), Transport.call

    async def twice(self, operation, members):
        await call(self, operation, members)
        return await call(self, operation, members)

    monkeypatch.setattr(Transport, "call", twice)
    site.run("workflow", "signal", "a", "--name", "add")
    site.run("workflow", "start", "order", "--id", "b", "--reason", "once")
    assert [event["eventType"] for event in site.events(run)].count("WorkflowExecutionSignaled") == 1


def test_a_rewind_asks_first_and_links_the_runs(site):
    old = site.start("a")
    pack(site, "a", "1")
    site.decide("a", COMPLETE)
    rewind = ("workflow", "rewind", "a", "--to")
    assert "pack (succeeded, event 5)" in site.run(*rewind, "7", status=2).stderr
    assert "no event 99" in site.run(*rewind, "99", "-y", status=4).stderr
    assert "It called: " in site.run(*rewind, "last", "--redo", "pick", "-y", status=4).stderr
    (previewed,) = site.json(*rewind, "last", "--redo", "5", "--dry-run")
    assert [step["name"] for step in previewed["preview"]["anew"]] == ["pack"]
    new = site.json(*rewind, "7", "-y")["newRunId"]
    assert site.json("workflow", "show", "a")["rewoundFrom"] == old["runId"]
    assert new in site.run("workflow", "show", "a", "--run-id", old["runId"]).stdout
    assert kinds(site, "a") == ["activity_unpolled"]
    assert "--latest-run-id" in site.run(*rewind, "7", "--run-id", old["runId"], "-y", status=4).stderr


def test_a_batch_is_rewound_once(site):
    site.start("a")
    site.decide("a", COMPLETE)
    site.run("workflow", "rewind", "--all", "--to", "3", "-y", status=2)
    assert len(site.json("workflow", "rewind", "--all", "--to", "last", "-y")) == 1
    site.decide("a", COMPLETE)
    assert site.json("workflow", "rewind", "--all", "--to", "last", "-y") == []


def test_a_refusal_names_the_commands_options(site):
    site.start("a")
    site.swf.request_cancel_workflow_execution(domain=site.domain, workflowId="a")
    pack(site, "a", "undo")
    site.decide("a", ("CancelWorkflowExecution", {}))
    refusal = site.run("workflow", "resume", "a", status=4).stderr
    assert ("--cleanup" in refusal, "`" in refusal) == (True, False)
    assert "1 would be refused" in site.run("workflow", "resume", "--all", "--dry-run").stderr
    site.run("workflow", "resume", "a", "--keep", "pack", "--redo", "pack", status=2)
    assert site.json("workflow", "resume", "a", "--cleanup", "pack", "--allow-new", "pack")["newRunId"].startswith("rw")


def test_an_input_that_only_looks_carried_is_left_whole(site):
    text = '{"$carried":1,"input":"7"}'
    site.fail("a", input=text)
    site.run("workflow", "rerun", "a")
    assert site.json("workflow", "show", "a")["input"] == text
    site.decide("a", ("ContinueAsNewWorkflowExecution", {"input": text}))
    assert site.json("workflow", "show", "a")["input"] == "7"
    site.fail("old", input='{"$carried":1,"input":"7","seed":"s"}')  # as a client of format 1 resumed a run
    assert (
        site.events({"workflowId": "old", "runId": site.json("workflow", "rerun", "old")["newRunId"]})[0][
            "workflowExecutionStartedEventAttributes"
        ]["input"]
        == "7"
    )


@pytest.mark.parametrize(
    "words",
    [
        "workflow resume a",
        "workflow rewind a --to 1 -y",
        "workflow pause --all -y",
        "workflow cancel a --reason why",
        "workflow start order --id b --if-completed refuse",
        "workflow signal-with-start order --id a --name add",
        "task-list list",
        "task-list pause a",
    ],
)
def test_an_older_swflet_says_why_it_cannot(site, monkeypatch, words):
    call = Transport.call

    async def older(self, operation, members):
        if operation == "DescribeEndpoint":
            raise SwfError(UNKNOWN_OPERATION, "")
        return await call(self, operation, members)

    site.start("a")
    monkeypatch.setattr(Transport, "call", older)
    assert "is an older swflet" in site.run(*words.split(), status=9).stderr
    site.run("workflow", "signal", "a", "--name", "add")
    assert kinds(site, "a") == ["decision_unpolled"]
