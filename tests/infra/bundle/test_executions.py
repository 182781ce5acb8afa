from tests.support.decisions import complete, schedule, signal_external, start_child, start_timer
from tests.support.driver import ACTIVITY, HOUR, MINUTE, WORKFLOW, Driver, fault
from tests.support.endpoints import swf_client
from tests.support.iam import allow


def seconds_between(run, earlier, later):
    times = {event["eventType"]: event["eventTimestamp"] for event in run.history()}
    return (times[later] - times[earlier]).total_seconds()


def test_calls_go_to_three_processes_in_turn(stack, swf):
    before = [len(process.usage) for process in stack.api.processes[:3]]
    for _ in range(3):
        swf.list_open()
    assert [len(process.usage) - 1 for process in stack.api.processes[:3]] == before


def test_a_child_is_started_signalled_and_heard_from(swf):
    parent = swf.start().decide(start_child(), signal_external("child"))
    child = swf.find("child").decide(complete(result="done"))
    assert child.kinds().count("WorkflowExecutionSignaled") == 1
    assert dict(parent.events())["ChildWorkflowExecutionCompleted"]["result"] == "done"


def test_children_end_with_their_parent(swf):
    parent = swf.start().decide(start_child())
    child = swf.find("child")
    parent.terminate()
    assert child.status() == "TERMINATED"


def test_heartbeats_keep_an_activity_alive_until_they_stop(stack, swf):
    run = swf.start().decide(schedule(heartbeatTimeout="60"))
    task = swf.take_activity()
    for beat in range(2):
        swf.heartbeat(task, details=str(beat))
        stack.advance(40)
    assert run.kinds()[-1] == "ActivityTaskStarted"
    stack.advance(40)
    run.wait_for("ActivityTaskTimedOut")
    timeout = dict(run.events())["ActivityTaskTimedOut"]
    assert (timeout["timeoutType"], timeout["details"]) == ("HEARTBEAT", "1")


def test_near_timers_fire_through_the_queue_and_never_early(swf):
    runs = {n: swf.start(str(n), str(n)).decide(start_timer(n)) for n in (2, 1, 0)}
    for seconds, run in runs.items():
        run.wait_for("TimerFired")
        assert seconds_between(run, "TimerStarted", "TimerFired") >= seconds


def test_a_far_timer_fires_through_the_sweep_and_never_early(stack, swf):
    run = swf.start().decide(start_timer(HOUR))
    stack.advance(HOUR - MINUTE)
    assert run.kinds()[-1] == "TimerStarted"
    stack.advance(MINUTE + 15)
    run.wait_for("TimerFired")
    assert seconds_between(run, "TimerStarted", "TimerFired") >= HOUR


def test_a_deleted_type_is_gone(swf):
    swf.call("deprecate_activity_type", activityType=ACTIVITY)
    swf.call("delete_activity_type", activityType=ACTIVITY)
    with fault("UnknownResourceFault"):
        swf.call("describe_activity_type", activityType=ACTIVITY)


def test_every_filter_lists_open_and_closed_runs(swf):
    tags = ["a", "b"]
    run = swf.start(tagList=tags)
    filters = [{}, {"executionFilter": {"workflowId": "order"}}, {"typeFilter": {"name": "checkout"}}]
    filters += [{"typeFilter": WORKFLOW}, *({"tagFilter": {"tag": tag}} for tag in tags)]
    found = [swf.list_open(**wanted) for wanted in filters]
    run.terminate()
    for wanted in [*filters, {"closeStatusFilter": {"status": "TERMINATED"}}]:
        found += [swf.list_closed(**wanted), swf.list_closed(closeTimeFilter={"oldestDate": 0}, **wanted)]
    assert [[info["execution"] for info in infos] for infos in found] == [[run.reference]] * len(found)


def test_a_role_may_do_only_what_its_policy_allows(stack, swf):
    reader = stack.account.role(allow("swf:List*"))
    driver = Driver(stack.connect(reader), swf.domain)
    assert driver.list_open() == []
    with reader.refused("StartWorkflowExecution", swf.arn):
        driver.start()


def test_keys_that_the_deployment_did_not_issue_are_refused(stack, swf):
    with fault("UnrecognizedClientException"):
        Driver(swf_client(stack.endpoint), swf.domain).list_open()
