"""100,000 open executions in one domain."""

from statistics import mean

import pytest

from chalicelib.platform import Quotas
from tests.chalicelib.limits.harness import RigClient
from tests.support.driver import ALL_TIME, WORKFLOW, WORKFLOW_DEFAULTS, Driver, fault

MOST = 100_000
RARE = {"name": "rare", "version": "1"}


def start_many(swf, count):
    request = {"domain": swf.domain, "workflowType": WORKFLOW}
    swf.client.each("StartWorkflowExecution", (request | {"workflowId": str(number)} for number in range(count)))


def start_until_refused(swf, most):
    runs = []
    with fault("LimitExceededFault"):
        runs.extend(swf.start(f"extra-{number}") for number in range(most))
    return runs


def count(swf, **filters):
    return swf.call("count_open_workflow_executions", startTimeFilter=ALL_TIME, **filters)


@pytest.mark.timeout(900)
def test_a_full_domain_is_listed_counted_and_filtered_and_then_refuses(serve):
    swf = serve(megabytes=3_000, cpu_seconds=240)
    swf.call("register_workflow_type", **RARE, **WORKFLOW_DEFAULTS)
    needle = swf.start("needle", workflowType=RARE, tagList=["rare"])
    start_many(swf, MOST - 1)

    assert count(swf) == {"count": MOST, "truncated": False}
    assert swf.pending_decisions() == MOST
    listed = [info["execution"]["workflowId"] for info in swf.list_open()]
    assert listed == [*map(str, reversed(range(MOST - 1))), "needle"]

    # So many times that reading the whole domain for each would break the cap.
    for filters in (
        {"typeFilter": RARE},
        {"tagFilter": {"tag": "rare"}},
        {"executionFilter": {"workflowId": "needle"}},
    ):
        request = {"domain": swf.domain, "startTimeFilter": ALL_TIME, **filters}
        pages = swf.client.each("ListOpenWorkflowExecutions", [request] * 1_000)
        assert pages == [{"executionInfos": [needle.info()]}] * 1_000
        assert count(swf, **filters) == {"count": 1, "truncated": False}
    assert needle.take()["startedEventId"] == 3

    # One start in 1,000 counts, at random. The chance that none of these does is 2 in a billion.
    extra = start_until_refused(swf, 20_000)
    assert count(swf) == {"count": MOST, "truncated": bool(extra)}
    with fault("LimitExceededFault"):
        swf.start("one more")


def test_the_quota_is_passed_by_about_one_percent_on_average(rig):
    quota, overshoots = 1_000, []
    swf = Driver.in_new_domain(RigClient(rig, cold=False, quotas=Quotas(open_executions=quota)))
    start_many(swf, quota - 1)
    for _ in range(30):
        extra = start_until_refused(swf, quota)
        overshoots.append((len(extra) - 1) / quota)
        for run in extra:
            run.terminate()
        swf.client.advance(10)
    assert min(overshoots) >= 0
    assert mean(overshoots) < 0.015
