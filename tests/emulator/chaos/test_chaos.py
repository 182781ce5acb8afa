"""`swflet serve --chaos SEED`."""

import re
import time
from contextlib import contextmanager, suppress

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

from swflet.emulator_process import running_emulator
from tests.support.decisions import complete, marker, schedule
from tests.support.driver import ACTIVITY_DEFAULTS, ALL_TIME, Driver, event_ids
from tests.support.endpoints import advance_clock, swf_client
from tests.support.iam import Account, allow

CHAOS = ("--in-memory", "--chaos", "7")
THROTTLED = "ThrottlingException"
FAULTS = {"throttled", "late listing", "short page", "lost poll reply"}


def retrying_at_once(client):
    """Retries a throttled call once, without the SDK's pause."""

    def pause(attempts, response, **_):
        return 0 if attempts == 1 and response and response[1].get("Error", {}).get("Code") == THROTTLED else None

    client.meta.events.register_first("needs-retry.swf", pause)
    return client


@contextmanager
def serving(*options):
    with running_emulator("--poll-seconds", "0", *options) as endpoint:
        yield Driver.in_new_domain(retrying_at_once(swf_client(endpoint)))


@pytest.fixture
def swf():
    with serving(*CHAOS) as swf:
        yield swf


def advance(swf, seconds):
    advance_clock(swf.client.meta.endpoint_url, seconds)


def logged(capfd):
    return re.findall(r"emulator\.chaos:([a-z ]+): (.*)", capfd.readouterr().err)


def count(swf, state, **filters):
    return swf.call(f"count_{state}_workflow_executions", startTimeFilter=ALL_TIME, **filters)["count"]


def listed(infos):
    return [info["execution"]["workflowId"] for info in infos]


def decide(swf, timeout):
    """A correct decider: adds up the squares of 1 to 3, and tries again what timed out."""
    pages = swf.pages("poll_for_decision_task", taskList={"name": "deciders"})
    if "taskToken" in pages[0]:
        events = [event for page in pages for event in page["events"]]
        done = [event.get("activityTaskCompletedEventAttributes") for event in events]
        results = [int(attributes["result"]) for attributes in done if attributes]
        square = schedule(input=str(len(results) + 1), startToCloseTimeout=timeout)
        swf.respond(pages[0], square if len(results) < 3 else complete(result=str(sum(results))))
    return "taskToken" in pages[0]


def work(swf):
    task = swf.poll_activity()
    if "taskToken" in task:
        swf.complete(task, result=str(int(task["input"]) ** 2))
    return "taskToken" in task


def run_workflows(swf, how_many, timeout="10", wait=lambda swf: advance(swf, 11)):
    runs = [swf.start(str(number), taskStartToCloseTimeout=timeout) for number in range(how_many)]
    for _ in range(how_many * 50):
        with suppress(swf.client.exceptions.UnknownResourceFault):  # the task timed out in our hands
            if not any([decide(swf, timeout), work(swf)]):
                if all(run.status() != "OPEN" for run in runs):
                    break
                wait(swf)
    assert [run.events()[-1][1].get("result") for run in runs] == ["14"] * how_many
    return [run.kinds() for run in runs]


def test_a_seed_repeats_its_faults_and_workflows_still_give_right_results(capfd):
    def outcome(seed):
        with serving("--in-memory", "--chaos", seed) as swf:
            return run_workflows(swf, 10), logged(capfd)

    histories, faults = outcome("0")
    assert {fault for fault, _ in faults} == FAULTS
    assert outcome("0") == (histories, faults)
    assert outcome("1")[1] != faults


def test_nothing_goes_wrong_without_the_flag(capfd):
    with running_emulator("--in-memory", "--poll-seconds", "0") as endpoint:
        swf = Driver.in_new_domain(swf_client(endpoint))
        assert not [kind for kinds in run_workflows(swf, 10) for kind in kinds if kind.endswith("TimedOut")]
        for number in range(1, 21):
            swf.start(str(number))
            assert len(swf.call("list_open_workflow_executions", startTimeFilter=ALL_TIME)["executionInfos"]) == number
    assert logged(capfd) == []


def test_a_default_boto3_client_finishes_on_a_data_folder(tmp_path, capfd):
    with running_emulator("--data", str(tmp_path / "data"), "--chaos", "0", "--poll-seconds", "0") as endpoint:
        swf = Driver.in_new_domain(boto3.client("swf", endpoint_url=endpoint, config=Config(proxies={})))
        run_workflows(swf, 5, "2", lambda _: time.sleep(0.5))  # this server's clock cannot be advanced
    assert {fault for fault, _ in logged(capfd)} == FAULTS


def test_late_listings_outlast_a_restart(tmp_path):
    folder = ("--data", str(tmp_path / "data"))
    with serving(*folder, "--chaos", "7") as swf:
        for number in range(20):
            swf.start(str(number))
    with serving(*folder) as calm:
        assert count(Driver(calm.client, swf.domain), "open") == 20


def test_signed_requests_meet_every_fault(capfd):
    with running_emulator("--in-memory", "--chaos", "0", "--poll-seconds", "0", "--enforce-iam") as endpoint:
        run_workflows(Driver.in_new_domain(Account(endpoint, retrying_at_once).user(allow("swf:*")).client), 10)
    assert {fault for fault, _ in logged(capfd)} == FAULTS


def test_a_throttled_call_changes_nothing(capfd, request):
    swf = request.getfixturevalue("swf")  # capfd misses a process that was started before the test
    run, never_retries = swf.start(), swf_client(swf.client.meta.endpoint_url)
    accepted, refusals = [], []
    for name in map(str, range(150)):
        try:
            never_retries.signal_workflow_execution(domain=swf.domain, workflowId=run.workflow_id, signalName=name)
            accepted.append(name)
        except ClientError as error:
            refusals.append(error.response["Error"])
    assert 0 < len(refusals) < 20
    assert refusals == [{"Code": THROTTLED, "Message": "Rate exceeded"}] * len(refusals)
    assert [attributes["signalName"] for _, attributes in run.events(3)] == accepted
    assert logged(capfd).count(("throttled", "SignalWorkflowExecution")) == len(refusals)


def test_lists_and_counts_lag_by_up_to_three_seconds_and_describe_does_not(swf):
    names = [f"{number:02d}" for number in range(30)]
    runs = [swf.start(name, tagList=["tag"]) for name in names]
    assert count(swf, "open") < 30
    assert set(listed(swf.list_open())) < set(names)
    assert {run.status() for run in runs} == {"OPEN"}
    advance(swf, 3)
    assert (count(swf, "open"), listed(swf.list_open(reverseOrder=True))) == (30, names)

    for run in runs:
        run.terminate()
    assert count(swf, "closed") < 30
    for request in ({}, {"reverseOrder": True}, {"tagFilter": {"tag": "tag"}}):
        still_open = listed(swf.list_open(maximumPageSize=2, **request))
        assert still_open == sorted(set(still_open), reverse="reverseOrder" not in request) != []
    # Open first: a listing that catches up meanwhile is then seen twice, and never missed.
    assert {*listed(swf.list_open(maximumPageSize=2)), *listed(swf.list_closed(maximumPageSize=2))} == set(names)
    assert {run.status() for run in runs} == {"TERMINATED"}
    advance(swf, 3)
    assert (count(swf, "open"), count(swf, "closed", tagFilter={"tag": "tag"})) == (0, 30)


def test_every_paged_operation_gives_short_pages_that_add_up(swf):
    for number in range(5):
        Driver.in_new_domain(swf.client, types=False)
        swf.call("register_workflow_type", name="more", version=str(number))
        swf.call("register_activity_type", name="more", version=str(number), **ACTIVITY_DEFAULTS)
        swf.start(f"closed-{number}").terminate()
        swf.start(f"open-{number}", "elsewhere")
    run = swf.start().decide(marker(), marker())
    advance(swf, 3)
    registered, ever = {"registrationStatus": "REGISTERED"}, {"domain": swf.domain, "startTimeFilter": ALL_TIME}
    for operation, member, request, total in [
        ("list_domains", "domainInfos", registered, 6),
        ("list_workflow_types", "typeInfos", {"domain": swf.domain, **registered}, 6),
        ("list_activity_types", "typeInfos", {"domain": swf.domain, **registered}, 6),
        ("list_open_workflow_executions", "executionInfos", ever, 6),
        ("list_closed_workflow_executions", "executionInfos", ever, 5),
        ("get_workflow_execution_history", "events", {"domain": swf.domain, "execution": run.reference}, 6),
    ]:
        readings = [
            [page[member] for page in swf.client.get_paginator(operation).paginate(**request)] for _ in range(15)
        ]
        whole = min(readings, key=len)[0]
        assert len(whole) == total, operation
        assert max(map(len, readings)) > 1, operation
        assert [[row for page in pages for row in page] for pages in readings] == [whole] * 15

    page_counts = set()
    for _ in range(15):
        run.signal()
        pages = swf.pages("poll_for_decision_task", taskList={"name": "deciders"})
        ids = [event_id for page in pages for event_id in event_ids(page["events"])]
        assert ids == list(range(1, pages[0]["startedEventId"] + 1))
        page_counts.add(len(pages))
        swf.respond(pages[0])
    assert max(page_counts) > 1


def poll_100_activities(swf, *, run_seconds="3600", **timeouts):
    """Returns the run, and how many replies were lost."""
    run, off = swf.start(executionStartToCloseTimeout=run_seconds), {"scheduleToCloseTimeout": "NONE"}
    run.decide(*(schedule(str(number), **off | timeouts) for number in range(100)))
    tasks = [task for task in (swf.poll_activity() for _ in range(100)) if "taskToken" in task]
    for task in tasks:
        swf.complete(task)
    assert run.kinds().count("ActivityTaskStarted") == 100
    return run, 100 - len(tasks)


@pytest.mark.parametrize("timeout", ["startToCloseTimeout", "heartbeatTimeout"])
def test_a_lost_task_is_started_and_comes_back_only_by_its_timeout(capfd, request, timeout):
    swf = request.getfixturevalue("swf")
    run, lost = poll_100_activities(swf, **{"startToCloseTimeout": "NONE", timeout: "60"})
    assert 0 < lost == [fault for fault, _ in logged(capfd)].count("lost poll reply")
    assert (swf.pending_activities(), run.open_counts()["openActivityTasks"]) == (0, lost)
    advance(swf, 60)
    assert run.kinds().count("ActivityTaskTimedOut") == lost


@pytest.mark.parametrize(("task_seconds", "run_seconds"), [("NONE", "3600"), ("61", "3600"), ("60", "60")])
def test_an_activity_that_would_not_come_back_soon_is_never_lost(swf, task_seconds, run_seconds):
    assert poll_100_activities(swf, run_seconds=run_seconds, startToCloseTimeout=task_seconds)[1] == 0


@pytest.mark.parametrize(("timeout", "some_lost"), [("60", True), ("NONE", False)])
def test_a_decision_task_is_lost_only_if_it_has_a_timeout(swf, timeout, some_lost):
    for number in range(80):
        swf.start(str(number), taskStartToCloseTimeout=timeout)
    lost = sum("taskToken" not in swf.poll_decision() for _ in range(80))
    assert (lost > 0, swf.pending_decisions()) == (some_lost, 0)
