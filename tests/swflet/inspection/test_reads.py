"""What a page reads from the table does not depend on what else is there."""

import pytest

from benchmarks.wide.domain import ORDER
from benchmarks.wide.long_runs import LongRuns
from chalicelib.engine.run import DAY, MINUTE
from tests.support.decisions import decision

ALL_TIME = {"oldestDate": 0}


def cold(domain, operation, **members):
    with domain.host.cold(), domain.host.metered() as meter:
        return domain.call(operation, **members), meter.take()


def retire(domain, versions):
    for version in versions:
        domain.register_type("Workflow", reference := {"name": "order", "version": f"0.{version:03d}"})
        domain.call("DeprecateWorkflowType", workflowType=reference)


def listed_types(domain, status, **members):
    page, usage = cold(domain, "ListWorkflowTypes", registrationStatus=status, **members)
    return [info["workflowType"] for info in page["typeInfos"]], (usage.requests, usage.bytes_read)


@pytest.mark.parametrize("members", [{}, {"name": "order"}])
def test_deprecated_types_cost_a_list_of_the_registered_nothing(domain, members):
    alone = listed_types(domain, "REGISTERED", **members)
    retire(domain, range(100))
    assert listed_types(domain, "REGISTERED", **members) == alone
    assert alone[0] == [ORDER]


@pytest.mark.parametrize("verb", ["List", "Count"])
def test_runs_that_await_their_purge_are_not_read_by_close(domain, verb):
    for _ in range(50):
        domain.close(domain.start(), "TERMINATED")
    domain.host.skip(DAY - MINUTE)
    domain.close(domain.start(), "TERMINATED")
    assert domain.call("CountClosedWorkflowExecutions", closeTimeFilter=ALL_TIME)["count"] == 51
    domain.host.skip(MINUTE)

    answer, usage = cold(domain, f"{verb}ClosedWorkflowExecutions", closeTimeFilter=ALL_TIME)
    assert (answer.get("count") or len(answer["executionInfos"])) == 1
    assert usage.bytes_read < 1_500


def test_an_ids_open_run_costs_a_page_of_its_closed_ones_no_second_query(domain):
    run = domain.start("cron")
    for _ in range(60):
        run = domain.continue_as_new(run)
    request = {"startTimeFilter": ALL_TIME, "executionFilter": {"workflowId": "cron"}, "maximumPageSize": 10}
    page, usage = cold(domain, "ListClosedWorkflowExecutions", **request)
    assert (len(page["executionInfos"]), usage.requests) == (10, 1)


def test_a_page_of_history_reads_as_much_backwards_as_forwards(host):
    runs = LongRuns(host, 2_000, is_wide=False)
    long = runs.closed

    def page_after(skipped, **members):
        request = {"execution": long.run.execution, **members}
        token = runs.domain.call("GetWorkflowExecutionHistory", **request, maximumPageSize=skipped)["nextPageToken"]
        return cold(runs.domain, "GetWorkflowExecutionHistory", **request, maximumPageSize=200, nextPageToken=token)

    forwards, forwards_usage = page_after(900)
    backwards, backwards_usage = page_after(long.events - 1_100, reverseOrder=True)
    assert backwards["events"] == forwards["events"][::-1]
    assert backwards_usage == forwards_usage
    _, described = cold(runs.domain, "DescribeWorkflowExecution", execution=long.run.execution)
    assert forwards_usage.requests == described.requests + 1


def test_the_first_event_is_one_query_of_one_item_more_than_a_description(domain):
    run = domain.start()
    domain.decide(run, *[decision("RecordMarker", markerName=domain.new_name("marker")) for _ in range(500)])
    domain.close(run, "TERMINATED")
    _, described = cold(domain, "DescribeWorkflowExecution", execution=run.execution)
    for size in (1, 2):  # the two events of the first item
        _, usage = cold(domain, "GetWorkflowExecutionHistory", execution=run.execution, maximumPageSize=size)
        assert usage.requests == described.requests + 1
        assert usage.bytes_read < described.bytes_read + 1_500


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_cold_pages_join_up_wherever_they_split_an_item(domain, size, backwards):
    run = domain.start()
    for _ in range(2):  # the second run's first events lie under the first run
        domain.decide(run, *(domain.schedule(run) for _ in range(9)))
        domain.call("SignalWorkflowExecution", **run.execution, signalName="go")
        following = domain.continue_as_new(run)
        request, events = {"execution": run.execution, "reverseOrder": backwards}, []
        whole = domain.call("GetWorkflowExecutionHistory", **request)["events"]
        while request.get("nextPageToken", "") is not None:
            page, _ = cold(domain, "GetWorkflowExecutionHistory", **request, maximumPageSize=size)
            events, request["nextPageToken"] = events + page["events"], page.get("nextPageToken")
        assert events == whole
        run = following


def test_a_cold_tail_takes_two_queries_and_ends_at_its_checkpoint(domain):
    run, most_bytes = domain.start(), 0
    for _ in range(250):
        domain.call("SignalWorkflowExecution", **run.execution, signalName="nudge", input="x" * 100)
        _, usage = cold(domain, "DescribeWorkflowExecution", execution=run.execution)
        assert usage.requests <= 2
        most_bytes = max(most_bytes, usage.bytes_read)
    assert most_bytes < 36_000
