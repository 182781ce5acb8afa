"""Leases on activities."""

import pytest

from tests.support.decisions import cancel_activity, schedule
from tests.support.driver import Driver, fault
from tests.support.endpoints import own_call

WORKERS = {"taskList": {"name": "workers"}, "taskKind": "activity"}


def lease(swf):
    reply = swf.own("PollForTasks", taskLists=[WORKERS], leaseSeconds=200, identity="w")
    assert reply["decisionTasks"] == []
    (task,) = reply["activityTasks"]
    return task


def renew(swf, *tasks):
    return swf.own("RenewLeases", taskTokens=[task["taskToken"] for task in tasks])["statuses"]


def timeouts(run):
    return [event for kind, event in run.events() if kind == "ActivityTaskTimedOut"]


def test_a_lease_that_is_not_renewed_times_the_task_out(swf, advance):
    run = swf.start().decide(schedule())
    task = lease(swf)
    swf.heartbeat(task, details="half")
    for _ in range(3):
        advance(150)
        assert renew(swf, task) == ["RUNNING"]
    advance(201)
    assert timeouts(run) == [
        {"timeoutType": "HEARTBEAT", "details": "half", "scheduledEventId": 5, "startedEventId": 6}
    ]
    assert renew(swf, task) == ["GONE"]


def test_a_renewal_is_no_heartbeat(swf, advance):
    run = swf.start().decide(schedule(heartbeatTimeout="250"))
    task = lease(swf)
    advance(150)
    renew(swf, task)
    advance(101)
    assert len(timeouts(run)) == 1


def test_one_renewal_tells_what_became_of_each_task(swf):
    run = swf.start().decide(*map(schedule, "abcd"))
    other = swf.start("other").decide(schedule())
    running, cancelled, done, unleased, orphan = lease(swf), lease(swf), lease(swf), swf.take_activity(), lease(swf)
    swf.complete(done)
    run.decide(cancel_activity("b"))
    other.terminate()
    statuses = renew(swf, running, cancelled, done, unleased, orphan)
    assert statuses == ["RUNNING", "CANCEL_REQUESTED", "GONE", "RUNNING", "GONE"]


def test_a_task_whose_lease_was_given_up_has_only_its_own_timeouts(swf, advance):
    run = swf.start().decide(schedule())
    task = lease(swf)
    for _ in range(2):
        own_call(swf.client, "ReleaseLease", taskToken=task["taskToken"])
    assert renew(swf, task) == ["RUNNING"]  # one that was on its way does not bring the lease back
    advance(1900)
    assert timeouts(run) == []
    advance(101)
    assert [event["timeoutType"] for event in timeouts(run)] == ["START_TO_CLOSE"]
    with fault("UnknownResourceFault"):
        own_call(swf.client, "ReleaseLease", taskToken=task["taskToken"])


def test_a_bad_token_renews_nothing(swf, client, advance):
    run, elsewhere = swf.start().decide(schedule()), Driver.in_new_domain(client)
    elsewhere.start().decide(schedule())
    task, foreign = lease(swf), lease(elsewhere)
    advance(150)
    for bad in (foreign, {"taskToken": "damaged"}):
        with fault("ValidationException"):
            renew(swf, task, bad)
    advance(51)
    assert len(timeouts(run)) == 1


def test_a_decision_task_comes_as_swf_s_poll_gives_it_and_so_do_its_later_pages(swf):
    run = swf.start()
    deciders = [{"taskList": {"name": "deciders"}, "taskKind": "decision"}]
    (task,) = swf.own("PollForTasks", taskLists=deciders, maximumPageSize=2, leaseSeconds=1)["decisionTasks"]
    rest = swf.poll_decision(nextPageToken=task["nextPageToken"])
    assert [event["eventType"] for event in task["events"] + rest["events"]] == run.kinds()
    assert swf.own("PollForTasks", taskLists=deciders) == {"activityTasks": [], "decisionTasks": []}


@pytest.mark.parametrize("bad", [{"taskLists": []}, {"taskLists": [WORKERS] * 2}, {"leaseSeconds": 0}])
def test_a_bad_poll_names_its_member(swf, bad):
    with fault("ValidationException") as caught:
        swf.own("PollForTasks", **{"taskLists": [WORKERS]} | bad)
    assert f"at '{next(iter(bad))}'" in str(caught.value)
