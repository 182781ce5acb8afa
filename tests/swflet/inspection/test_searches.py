"""Searches read what the narrowest filter holds, and commands make no call that they can do without."""

import asyncio
import itertools
from contextlib import closing

import pytest
from click.testing import CliRunner

from benchmarks.wide.endpoint import serving
from benchmarks.wide.host import Host
from benchmarks.wide.population import COMMON_TAG, CRON, RARE_TAG, Population
from swflet.cli import main
from swflet.inspection import listings, search
from swflet.inspection.filters import OUTCOMES
from swflet.inspection.search import Count, Filter
from swflet.swf.faults import SwfError
from tests.swflet.inspection.clients import DirectClient

PAGE = 20


@pytest.fixture(scope="module")
def stored():
    with closing(Host()) as host:
        yield Population(host, 600)


@pytest.fixture
def client(stored, monkeypatch):
    for module in (listings, search):
        monkeypatch.setattr(module, "PAGE_ROWS", PAGE)
    return DirectClient(stored.shop)


def expected(stored, wanted):
    named = {"id": wanted.workflow_id, "name": wanted.type_name, "version": wanted.type_version, "tag": wanted.tag}
    return [run.execution for run in stored.shop.matching(*wanted.statuses, **{k: v or "" for k, v in named.items()})]


async def found(client, wanted, limit=None):
    return [info["execution"] async for batch in search.executions(client, wanted, limit) for info in batch]


async def paged(client, wanted, size):
    pages = [await search.page(client, wanted, size)]
    while token := pages[-1].next_token:
        pages.append(await search.page(client, wanted, size, token))
    return [info["execution"] for page in pages for info in page.executions]


@pytest.mark.parametrize(
    "statuses", [(), ("CLOSED",), ("FAILED",), ("OPEN", "FAILED", "CONTINUED_AS_NEW"), ("COMPLETED", "CANCELED")]
)
def test_every_route_gives_the_same_runs_in_the_same_order(stored, client, statuses):
    types = [(None, None), ("order", None), ("order", "1"), (None, "1")]
    for (name, version), tag, workflow_id in itertools.product(types, (None, COMMON_TAG), (None, CRON)):
        wanted = Filter(statuses=statuses, type_name=name, type_version=version, tag=tag, workflow_id=workflow_id)
        runs = expected(stored, wanted)
        assert asyncio.run(found(client, wanted)) == runs, wanted
        assert asyncio.run(found(client, wanted, 7)) == runs[:7], wanted
        assert asyncio.run(paged(client, wanted, 13)) == runs, wanted
        assert asyncio.run(search.count(client, wanted)) == len(runs), wanted


@pytest.mark.parametrize(
    ("wanted", "calls"),
    [
        (Filter(tag=COMMON_TAG, type_name="audit"), 4),
        (Filter(tag=RARE_TAG, type_name="order"), 2),
        (Filter(tag=COMMON_TAG, statuses=("CANCELED",)), 2),
        (Filter(workflow_id=CRON, statuses=("CANCELED",)), 2),
        (Filter(statuses=("CANCELED", "TIMED_OUT", "TERMINATED")), 3),
    ],
)
def test_a_rare_condition_keeps_a_search_short(stored, client, wanted, calls):
    assert asyncio.run(found(client, wanted)) == expected(stored, wanted)
    assert len(client.calls) == calls


def test_a_route_that_a_policy_bars_is_passed_over(stored, client):
    wanted = Filter(tag=COMMON_TAG, type_name="audit")
    client.denied_member = "typeFilter"
    assert asyncio.run(found(client, wanted)) == expected(stored, wanted)
    with pytest.raises(SwfError):
        asyncio.run(found(client, Filter(type_name="audit")))


def test_a_tally_does_without_a_listing_that_a_policy_bars(stored, client):
    client.denied_member = "closeStatusFilter"
    counted = asyncio.run(search.tally(client, Filter(tag=COMMON_TAG)))["COMPLETED"]
    assert counted.truncated
    assert 0 < counted.count < len(expected(stored, Filter(tag=COMMON_TAG, statuses=("COMPLETED",))))


def test_the_next_page_repeats_no_run_though_others_have_closed_meanwhile():
    with closing(Host()) as host:
        shop = Population(host, 100).shop
        client = DirectClient(shop)
        first = asyncio.run(search.page(client, Filter(), len(shop.matching("OPEN")) + 15))
        for _ in range(len(first.executions) - 10):
            shop.call("TerminateWorkflowExecution", **shop.start().execution)
        second = asyncio.run(search.page(client, Filter(), len(first.executions), first.next_token))
    assert second.executions
    assert not [info for info in second.executions if info in first.executions]


@pytest.mark.parametrize("token", ["|", "2|||", "0|1||", "0|x||", "0||"])
def test_a_token_of_another_search_is_refused(client, token):
    with pytest.raises(ValueError, match="not a page token"):
        asyncio.run(search.page(client, Filter(), 5, token))


@pytest.mark.parametrize("filters", [{}, {"tag": COMMON_TAG}, {"type_name": "order"}, {"workflow_id": CRON}])
def test_a_tally_is_short_or_whole_and_says_which(stored, client, filters):
    truth = {status: len(expected(stored, Filter(statuses=(status,), **filters))) for status in ("OPEN", *OUTCOMES)}
    short = asyncio.run(search.tally(client, Filter(**filters)))
    assert len(client.calls) <= 8
    assert not any(call.startswith("Count") for call in client.calls)
    for status, counted in short.items():
        assert counted.count <= truth[status] if counted.truncated else counted.count == truth[status]
    assert not short["CANCELED"].truncated
    whole = asyncio.run(search.tally(client, Filter(**filters), in_full=True))
    assert whole == {status: Count(count, False) for status, count in truth.items()}


def test_a_tally_of_few_runs_takes_two_calls(client):
    counted = asyncio.run(search.tally(client, Filter(tag=RARE_TAG)))
    assert (counted["OPEN"], counted["COMPLETED"], len(client.calls)) == (Count(1, False), Count(1, False), 2)


@pytest.mark.parametrize(
    ("line", "calls"),
    [("history open-needle", 2), ("query open-needle total", 2), ("wait closed-needle", 3), ("show open-needle", 5)],
)
def test_a_commands_calls(stored, line, calls):
    with serving(stored.host) as endpoint:
        before = stored.host.calls
        result = CliRunner().invoke(main, ["workflow", *line.split(), "--domain", "shop", "--endpoint", endpoint])
    assert (result.exit_code, stored.host.calls - before) == (0, calls)
