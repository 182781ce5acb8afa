from datetime import timedelta

import pytest

from tests.support.decisions import cancel, complete, continue_as_new, fail, start_child
from tests.support.driver import ALL_TIME, WORKFLOW, WORKFLOW_DEFAULTS, Driver, fault
from tests.support.endpoints import advance_clock, raw_call

VERSION_2 = WORKFLOW | {"version": "2"}
OTHER_TYPE = {"name": "checkout-express", "version": "1"}
FILTERS = {
    "executionFilter": ("WorkflowExecutionFilter", {"workflowId": "a"}),
    "typeFilter": ("WorkflowTypeFilter", WORKFLOW),
    "tagFilter": ("TagFilter", {"tag": "red"}),
    "closeStatusFilter": ("CloseStatusFilter", {"status": "FAILED"}),
}


def ids(infos):
    return "".join(info["execution"]["workflowId"] for info in infos)


def query(swf, state, **request):
    """The workflow ids that a list gives, after checking that the count agrees."""
    if "closeTimeFilter" not in request:
        request.setdefault("startTimeFilter", ALL_TIME)
    found = ids(swf.call(f"list_{state}_workflow_executions", **request)["executionInfos"])
    assert swf.call(f"count_{state}_workflow_executions", **request) == {"count": len(found), "truncated": False}
    return found


def raw_query(swf, state, member, bounds):
    # boto3 may drop the milliseconds of a timestamp that it sends.
    request = {"domain": swf.domain, member: {name: moment.timestamp() for name, moment in bounds.items()}}
    reply = raw_call(swf.client.meta.endpoint_url, f"List{state.title()}WorkflowExecutions", request)
    return ids(reply.json()["executionInfos"])


@pytest.fixture(scope="module")
def stocked(client, endpoint):
    """A domain where a to d were started in that order and closed as c, a, d, b, then started again."""
    swf = Driver.in_new_domain(client)
    for workflow_type in (VERSION_2, OTHER_TYPE):
        swf.call("register_workflow_type", **workflow_type, **WORKFLOW_DEFAULTS)

    def start_all():
        runs = {}
        for name, workflow_type, tags in [
            ("a", WORKFLOW, ["red", "big"]),
            ("b", VERSION_2, ["Red", "reddish"]),
            ("c", OTHER_TYPE, ["small", "red"]),
            ("d", WORKFLOW, []),
        ]:
            runs[name] = swf.start(name, workflowType=workflow_type, tagList=tags)
            advance_clock(endpoint, 10)
        return runs

    runs = start_all()
    for name in "cadb":
        runs[name].terminate()
        advance_clock(endpoint, 10)
    start_all()
    return swf


@pytest.mark.parametrize("state", ["open", "closed"])
class TestBothLists:
    @pytest.mark.parametrize(
        ("filters", "expected"),
        [
            ({}, "dcba"),
            ({"executionFilter": {"workflowId": "b"}}, "b"),
            ({"executionFilter": {"workflowId": "z"}}, ""),
            ({"typeFilter": {"name": "checkout"}}, "dba"),
            ({"typeFilter": WORKFLOW}, "da"),
            ({"typeFilter": OTHER_TYPE}, "c"),
            ({"tagFilter": {"tag": "red"}}, "ca"),
            ({"tagFilter": {"tag": "Red"}}, "b"),
            ({"tagFilter": {"tag": "re"}}, ""),
        ],
        ids=str,
    )
    def test_filters_match_exactly_and_list_newest_first(self, stocked, state, filters, expected):
        assert query(stocked, state, **filters) == expected

    @pytest.mark.parametrize(
        ("paging", "expected"),
        [
            ({"maximumPageSize": 0}, ["dcba"]),
            ({"maximumPageSize": 3}, ["dcb", "a"]),
            ({"maximumPageSize": 2}, ["dc", "ba"]),
            ({"maximumPageSize": 3, "reverseOrder": True}, ["abc", "d"]),
            ({"maximumPageSize": 1, "tagFilter": {"tag": "red"}}, ["c", "a"]),
            ({"maximumPageSize": 1, "typeFilter": OTHER_TYPE}, ["c"]),
        ],
        ids=str,
    )
    def test_paging(self, stocked, state, paging, expected):
        pages = stocked.pages(f"list_{state}_workflow_executions", startTimeFilter=ALL_TIME, **paging)
        assert [ids(page["executionInfos"]) for page in pages] == expected

    def test_an_entry_is_what_describe_says(self, stocked, state):
        infos = getattr(stocked, f"list_{state}")()
        details = [stocked.call("describe_workflow_execution", execution=info["execution"]) for info in infos]
        assert infos == [detail["executionInfo"] for detail in details]
        assert [info["executionStatus"] for info in infos] == [state.upper()] * 4

    def test_a_start_time_filter_includes_its_bounds(self, stocked, state):
        _, c, b, _ = (info["startTimestamp"] for info in getattr(stocked, f"list_{state}")())
        second = timedelta(seconds=1)
        assert query(stocked, state, startTimeFilter={"oldestDate": b - second}) == "dcb"
        assert query(stocked, state, startTimeFilter={"oldestDate": b + second, "latestDate": c + second}) == "c"
        assert query(stocked, state, startTimeFilter={"oldestDate": b + second, "latestDate": c - second}) == ""
        exact = {"oldestDate": b, "latestDate": c}
        assert raw_query(stocked, state, "startTimeFilter", exact) == "cb"


def test_a_close_time_filter_selects_and_sorts_by_close_time(stocked):
    assert query(stocked, "closed", closeTimeFilter=ALL_TIME) == "bdac"
    assert query(stocked, "closed", closeTimeFilter=ALL_TIME, tagFilter={"tag": "red"}) == "ac"
    assert ids(stocked.list_closed(closeTimeFilter=ALL_TIME, reverseOrder=True, maximumPageSize=1)) == "cadb"
    _, d, a, _ = (info["closeTimestamp"] for info in stocked.list_closed(closeTimeFilter=ALL_TIME))
    assert raw_query(stocked, "closed", "closeTimeFilter", {"oldestDate": a, "latestDate": d}) == "da"


def test_each_close_status_can_be_selected(swf, advance):
    for name, close in zip("abcd", [complete(), fail(), cancel(), continue_as_new()], strict=True):
        swf.start(name, name).decide(close)
    swf.start("e").terminate()
    swf.start("f", executionStartToCloseTimeout="60")
    advance(60)
    statuses = ["COMPLETED", "FAILED", "CANCELED", "CONTINUED_AS_NEW", "TERMINATED", "TIMED_OUT"]
    assert [query(swf, "closed", closeStatusFilter={"status": status}) for status in statuses] == list("abcdef")
    assert query(swf, "open") == "d"


def test_every_run_of_an_id_is_listed(swf):
    runs = [swf.start().decide(complete()) for _ in range(3)]
    infos = swf.list_closed(executionFilter={"workflowId": "order"}, reverseOrder=True)
    assert [info["execution"] for info in infos] == [run.reference for run in runs]


def test_an_entry_shows_the_parent_and_a_cancel_request(swf):
    parent = swf.start().decide(start_child())
    swf.find("child").request_cancel()
    (info,) = swf.list_open(executionFilter={"workflowId": "child"})
    assert (info["parent"], info["cancelRequested"]) == (parent.reference, True)


def test_paging_survives_starts_and_closes(swf):
    runs = {name: swf.start(name) for name in "abcd"}
    request = {"startTimeFilter": ALL_TIME, "maximumPageSize": 2}
    first = swf.call("list_open_workflow_executions", **request)
    runs["c"].terminate()
    runs["d"].terminate()
    swf.start("e")
    second = swf.call("list_open_workflow_executions", **request, nextPageToken=first["nextPageToken"])
    assert (ids(first["executionInfos"]), ids(second["executionInfos"])) == ("dc", "ba")


@pytest.mark.parametrize("verb", ["list", "count"])
class TestRefusedQueries:
    @pytest.mark.parametrize(
        ("state", "members"),
        [
            ("open", ["executionFilter", "tagFilter"]),
            ("closed", ["executionFilter", "tagFilter"]),
            ("open", ["typeFilter", "tagFilter"]),
            ("closed", ["typeFilter", "closeStatusFilter"]),
        ],
    )
    def test_two_exclusive_filters(self, stocked, verb, state, members):
        filters = {member: FILTERS[member][1] for member in members}
        with fault("ValidationException") as caught:
            stocked.call(f"{verb}_{state}_workflow_executions", startTimeFilter=ALL_TIME, **filters)
        shapes = [FILTERS[member][0] for member in members]
        # Only one pair's order has been recorded.
        orders = [shapes] if "executionFilter" in members else [shapes, shapes[::-1]]
        assert caught.value.response["Error"]["Message"] in [
            f"Cannot specify more than one exclusive filters in the same query: [{', '.join(order)}]"
            for order in orders
        ]

    def test_no_time_filter(self, stocked, verb):
        with fault("ValidationException", "Must specify time filter"):
            stocked.call(f"{verb}_closed_workflow_executions")

    def test_both_time_filters(self, stocked, verb):
        with fault("ValidationException", "Cannot specify both a startTimeFilter and a closeTimeFilter"):
            stocked.call(f"{verb}_closed_workflow_executions", startTimeFilter=ALL_TIME, closeTimeFilter=ALL_TIME)
