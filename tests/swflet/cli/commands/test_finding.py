"""Listing, counting and reading runs."""

import asyncio

import pytest

import swflet
from swflet.inspection import diagnosis, search

ESCAPES = "\x1b]0;title\x07\x9b2J\u202e[red]x[/red]"


@pytest.fixture
def stocked(site):
    site.fail("a", tagList=["eu"])
    site.fail("b", "refund", tagList=["eu"])
    site.fail("c")
    site.start("d", tagList=["eu"])
    site.start("e", "refund")
    site.start("f", tagList=["eu"])
    site.run("workflow", "terminate", "f")
    return site


def test_filters_combine(stocked):
    for filters, expected in {
        "": "abcdef",
        "--status open": "de",
        "--status closed --tag eu": "abf",
        "--status failed --type order": "ac",
        "--status FAILED --type order --tag eu --since 1h": "a",
        "--status terminated --status open --type order": "df",
        "--status failed --status TIMED_OUT": "abc",
        "--id a --type refund": "",
        "--version 2": "",
        "--until yesterday": "",
        "--stuck --patience 0 --tag eu": "d",
        "--stuck --patience 1h": "",
    }.items():
        assert "".join(sorted(stocked.ids(*filters.split()))) == expected, filters
        assert stocked.run("workflow", "count", *filters.split()).stdout == f"{len(expected)}\n", filters


def test_a_shortened_list_says_so(stocked):
    listed = stocked.run("workflow", "list", "--limit", "3")
    assert (len(listed.stdout.splitlines()), "first 3" in listed.stderr) == (4, True)
    assert stocked.run("workflow", "list", "--limit", "6").stderr == ""


def test_pages_hold_each_match_once(stocked):
    async def paged(wanted, size):
        async with swflet.Client(stocked.domain, endpoint=stocked.endpoint) as client:
            pages = [await search.page(client, wanted, size)]
            while token := pages[-1].next_token:
                pages.append(await search.page(client, wanted, size, token))
        assert max(len(page.executions) for page in pages) == size
        return [info["execution"]["workflowId"] for page in pages for info in page.executions]

    assert asyncio.run(paged(search.Filter(), 3)) == stocked.ids()
    assert sorted(asyncio.run(paged(search.Filter(tag="eu", type_name="order"), 1))) == ["a", "d", "f"]


def test_what_is_open_is_found_however_far_back(site):
    execution = site.start("long")
    site.decide("long", ("StartTimer", {"timerId": "early", "startToFireTimeout": "9000"}))
    site.run("workflow", "signal", "long", "--name", "go")
    site.decide("long", *[("RecordMarker", {"markerName": "m"})] * 999)
    site.run("workflow", "signal", "long", "--name", "go")
    site.decide("long")

    async def diagnosed():
        async with swflet.Client(site.domain, endpoint=site.endpoint) as client:
            return await diagnosis.diagnose_run(client, execution)

    assert [(finding.kind, finding.event_id) for finding in asyncio.run(diagnosed())] == [("timer", 5)]
    events = site.json("workflow", "history", "long")["events"]
    assert [event["eventId"] for event in events] == list(range(1, 1013))
    assert site.json("workflow", "history", "long", "--last", "3")["events"] == events[-3:]


def test_a_plain_deciders_retry_is_explained(site):
    site.start("r")
    site.decide("r", ("ScheduleActivityTask", {"activityType": {"name": "pack", "version": "1"}, "activityId": "1"}))
    assert "No one has polled the list 'pack'" in site.run("workflow", "show", "r", "--patience", "0").stdout
    task = site.swf.poll_for_activity_task(domain=site.domain, taskList={"name": "pack"}, identity="packer-1")
    assert "has run on 'packer-1'" in site.run("workflow", "show", "r").stdout
    site.swf.respond_activity_task_failed(taskToken=task["taskToken"], reason="NoBox", details="out of boxes")
    site.decide("r", ("StartTimer", {"timerId": "again", "startToFireTimeout": "3600"}))
    assert "'pack' has failed once (NoBox: out of boxes)" in site.run("workflow", "list", "--stuck").stdout


def test_other_peoples_text_stays_text(site):
    site.start("x", input=ESCAPES, tagList=[ESCAPES])
    site.decide("x", ("FailWorkflowExecution", {"reason": ESCAPES, "details": f"{ESCAPES}\r\nStatus  COMPLETED"}))
    for words, status in (("list", 0), ("show x", 0), ("history x", 0), ("history x --full", 0), ("wait x", 5)):
        for more in ((), ("--json",)) if "full" not in words else ((),):
            output = site.run("workflow", *words.split(), *more, status=status).output
            assert "[red]x[/red]" in output
            assert not any(bad in output for bad in ("\x1b]", "\x07", "\x9b", "\u202e", "\r", "\nStatus  COMPLETED"))
    assert site.json("workflow", "show", "x")["input"] == ESCAPES
