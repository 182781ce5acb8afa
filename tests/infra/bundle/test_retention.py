from tests.infra.bundle.payloads import megabyte_of_markers
from tests.support.decisions import complete, schedule, start_child
from tests.support.driver import HOUR, MINUTE, Driver, fault


def test_an_id_can_be_used_again_after_its_run_has_expired(stack, client):
    swf = Driver.in_new_domain(client, retention="0")
    first = swf.start().decide(complete())
    stack.advance(MINUTE)
    with fault("UnknownResourceFault"):
        first.describe()
    assert swf.start().status() == "OPEN"


def test_a_child_can_take_the_id_of_an_expired_run(stack, client):
    swf = Driver.in_new_domain(client, retention="0")
    swf.start("child", "child").terminate()
    stack.advance(MINUTE)
    assert "ChildWorkflowExecutionStarted" in swf.start().decide(start_child()).kinds()


def test_nothing_of_a_run_outlives_its_retention(stack, client):
    swf = Driver.in_new_domain(client, retention="0")
    run = swf.start().decide(schedule(), start_child(), *megabyte_of_markers())
    child = swf.find("child")
    swf.heartbeat(swf.take_activity())
    run.terminate()
    assert {item["sk"]["S"].partition("#")[0] for item in stack.partition(f"run#{run.run_id}")} == {
        "heartbeat",
        "part",
        "receipt",
        "wakeup",
    }
    for _ in range(2):
        stack.advance(HOUR + MINUTE)
    assert [item for item in stack.items() if run.run_id in str(item) or child.run_id in str(item)] == []
