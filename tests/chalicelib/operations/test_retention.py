import pytest

from tests.support.decisions import complete, continue_as_new, start_child
from tests.support.driver import ALL_TIME, DAY, HOUR, Driver, fault
from tests.support.events import decision_scheduled, started

NO_RETENTION = pytest.mark.parametrize("retention", ["0", "NONE"])


def assert_forgotten(run):
    for read in (run.describe, run.history):
        with fault("UnknownResourceFault", run.unknown):
            read()
    listed = run.driver.list_closed() + run.driver.list_closed(closeTimeFilter=ALL_TIME) + run.driver.list_open()
    assert run.reference not in [info["execution"] for info in listed]


def count_closed(swf):
    return swf.call("count_closed_workflow_executions", startTimeFilter=ALL_TIME)["count"]


@NO_RETENTION
def test_without_retention_a_run_is_gone_when_it_closes(client, retention):
    swf = Driver.in_new_domain(client, retention)
    assert_forgotten(swf.start().decide(complete()))
    assert count_closed(swf) == 0
    assert swf.start().events() == [started(), decision_scheduled()]


@NO_RETENTION
def test_without_retention_a_childs_result_still_reaches_its_parent(client, retention):
    swf = Driver.in_new_domain(client, retention)
    parent = swf.start().decide(start_child())
    assert_forgotten(swf.find("child").decide(complete(result="42")))
    kind, attributes = parent.events()[-1]
    assert (kind, attributes["result"]) == ("ChildWorkflowExecutionCompleted", "42")


def test_without_retention_child_policy_still_applies(client):
    swf = Driver.in_new_domain(client, "0")
    swf.start().decide(start_child()).terminate()
    assert swf.list_open() == []


@pytest.mark.parametrize("days", [1, 90])
def test_retention_runs_from_the_close(client, advance, days):
    swf = Driver.in_new_domain(client, str(days))
    run = swf.start()
    advance(2 * DAY)
    history = run.decide(complete()).history()
    advance(days * DAY - HOUR)
    assert (run.history(), count_closed(swf)) == (history, 1)
    advance(HOUR)
    assert_forgotten(run)
    assert count_closed(swf) == 0


@pytest.mark.parametrize("wait", [DAY, 30 * DAY], ids=["just expired", "long expired"])
def test_an_expired_runs_id_can_be_used_again(client, advance, wait):
    swf = Driver.in_new_domain(client, "1")
    old = swf.start().decide(complete())
    advance(wait)
    new = swf.start()
    with fault("WorkflowExecutionAlreadyStartedFault"):
        swf.start()
    advance(5 * DAY)
    assert_forgotten(old)
    assert new.events() == [started(), decision_scheduled()]
    assert new.decide(complete()).status() == "COMPLETED"


@pytest.mark.parametrize("retention", ["0", "1"])
def test_a_continued_run_outlives_the_record_of_its_predecessor(client, advance, retention):
    swf = Driver.in_new_domain(client, retention)
    old = swf.start().decide(continue_as_new())
    advance(5 * DAY)
    assert_forgotten(old)
    new = swf.find("order")
    assert new.events() == [started(continuedExecutionRunId=old.run_id), decision_scheduled()]
    assert new.take()["startedEventId"] == 3


def test_runs_of_one_id_expire_one_by_one(client, advance):
    swf = Driver.in_new_domain(client, "10")
    first = swf.start().decide(complete())
    advance(8 * DAY)
    second = swf.start().decide(complete())
    history = second.history()
    advance(8 * DAY)
    assert_forgotten(first)
    assert (second.history(), count_closed(swf)) == (history, 1)
