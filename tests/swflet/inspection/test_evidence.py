"""Diagnosing and following a run read little of a long history, and miss nothing by it."""

import asyncio
import random

import pytest

from benchmarks.wide.domain import MONTH
from benchmarks.wide.long_runs import LongRuns
from swflet.cli.views.history import event_batches
from swflet.flow.markers import STUCK_MARKER
from swflet.inspection import evidence
from swflet.inspection.diagnosis import diagnose, diagnose_run
from tests.support.decisions import decision
from tests.swflet.inspection.clients import DirectClient


def test_a_long_sequential_run_is_diagnosed_from_its_last_hundred_events(host):
    runs = LongRuns(host, 2_000, is_wide=False)
    client = DirectClient(runs.domain)
    (finding,) = asyncio.run(diagnose_run(client, runs.open().run.execution))
    assert (finding.kind, client.events_read) == ("activity_unpolled", 100)
    assert client.calls[2:] == ["DescribeEndpoint", "DescribeRun", "ListTaskLists"]  # which look for a pause


@pytest.mark.parametrize("seed", range(20))
def test_a_short_look_finds_what_the_whole_history_shows(domain, monkeypatch, seed):
    chance, run, client = random.Random(seed), domain.start(), DirectClient(domain)
    timers, waiting, running, deciding = [], 0, [], None

    def decisions():
        nonlocal waiting
        yield from (decision("CancelTimer", timerId=timers.pop()) for _ in list(timers) if chance.random() < 0.8)
        yield from [decision("RecordMarker", markerName="note")] * chance.choice([0, 0, 0, 12])
        if chance.random() < 0.1:
            yield decision("RecordMarker", markerName=STUCK_MARKER)
        if chance.random() < 0.5:
            timers.append(domain.new_name("timer"))
            yield decision("StartTimer", timerId=timers[-1], startToFireTimeout=MONTH)
        if not waiting and chance.random() < 0.4:
            waiting += 1
            yield domain.schedule(run)

    for _ in range(120):
        match chance.choice(["decide", "decide", "work", "signal"]):
            case "decide" if deciding:
                domain.host.call("RespondDecisionTaskCompleted", taskToken=deciding, decisions=list(decisions()))
                deciding = None
            case "decide":
                deciding = domain.call("PollForDecisionTask", taskList={"name": run.task_list}).get("taskToken")
            case "work" if running:
                domain.host.call(
                    f"RespondActivityTask{chance.choice(['Failed', 'Completed'])}", taskToken=running.pop()
                )
            case "work" if waiting:
                waiting -= 1
                running.append(domain.take_activity(run))
            case _:
                domain.call("SignalWorkflowExecution", **run.execution, signalName="nudge")
        monkeypatch.setattr(evidence, "_FIRST_PAGE_SIZE", chance.randrange(1, 30))
        whole = domain.call("GetWorkflowExecutionHistory", execution=run.execution)["events"]
        assert asyncio.run(diagnose_run(client, run.execution, now=0)) == diagnose(whole, 0)


@pytest.mark.parametrize(("markers", "most_read"), [(0, 20), (300, 1_020), (2_500, 3_020)])
def test_following_reads_a_few_events_unless_many_are_new(domain, markers, most_read):
    run, client = domain.start(), DirectClient(domain)
    domain.decide(run, *[decision("RecordMarker", markerName="old")] * 1_500)

    async def followed():
        batches = event_batches(client, run.execution, 1, follow=True)
        (last,) = await anext(batches)
        domain.call("SignalWorkflowExecution", **run.execution, signalName="nudge")
        domain.decide(run, *[decision("RecordMarker", markerName="new")] * markers)
        client.events_read = 0
        return [event["eventId"] - last["eventId"] for event in await anext(batches)]

    assert asyncio.run(followed()) == list(range(1, markers + 5))
    assert client.events_read == most_read
