"""When the stream's records never reach the scheduler."""

from chalicelib.engine.run import Domain, TaskKind
from chalicelib.store.task_lists import task_list_key
from infra.account.stacks import Stack
from infra.account.stage import Stage
from infra.commands.repair import Repair
from tests.infra.bundle.stand_in.stack import STAGE
from tests.support.decisions import invoke, schedule, start_child, start_timer
from tests.support.driver import MINUTE, Driver
from tests.support.iam import REGION, session_with


def test_records_that_lambda_gave_up_on_are_dispatched_by_the_timers_function(stack, client):
    swf = Driver.in_new_domain(client, retention="0")
    swf.start("child", "child").terminate()
    stack.advance(MINUTE)
    scheduler = stack.functions["Scheduler"].processes[0]
    calls_before, stack.stream.deliver = len(scheduler.usage), stack.stream.give_up

    run = swf.start(lambdaRole=stack.lambda_role).decide(schedule(), start_child(), invoke("echo"), start_timer(0))
    for kind in ("ChildWorkflowExecutionStarted", "LambdaFunctionCompleted", "TimerFired"):
        run.wait_for(kind)
    assert swf.take_activity()["workflowExecution"] == run.reference
    assert swf.find("child").status() == "OPEN"
    assert len(scheduler.usage) == calls_before


def test_repair_restores_task_lists_listings_and_timers(stack, swf, monkeypatch):
    closed, busy = swf.start("closed", "closed"), swf.start("busy", "busy")
    task = busy.take()
    stack.stream.deliver = stack.stream.drop
    closed.terminate()
    new = swf.start("new", "new")
    swf.respond(task, schedule(), start_timer(0))
    stack.stream.deliver = stack.stream.invoke
    stack.advance(0)
    for kind, name in ((TaskKind.DECISION, "new"), (TaskKind.ACTIVITY, "workers")):
        stack.empty_partition(task_list_key(Domain(REGION, swf.domain), kind, name))  # as if the shortcut had failed
    assert (swf.pending_decisions("new"), swf.pending_activities(), swf.list_closed()) == (0, 0, [])
    assert busy.kinds()[-1] == "TimerStarted"

    for variable, endpoint in stack.endpoint_variables.items():
        monkeypatch.setenv(variable, endpoint)
    deployed = Stack(
        id="stack", status="CREATE_COMPLETE", parameters={"TaskListLanes": "1"}, outputs=stack.template.outputs()
    )
    Repair(Stage(STAGE, session_with("test", "test")), deployed).run()
    stack.settle()

    busy.wait_for("TimerFired")
    assert new.take()["startedEventId"] == 3
    assert swf.take_activity()["workflowExecution"] == busy.reference
    assert [info["execution"] for info in swf.list_open()] == [new.reference, busy.reference]
    assert [info["execution"] for info in swf.list_closed()] == [closed.reference]
