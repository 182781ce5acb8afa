"""Repeated starts and signals, pauses and leases, and what the client does where the endpoint lacks them."""

import asyncio
import traceback

import pytest

import swflet
from swflet.transport import http
from tests.swflet.flow import served
from tests.swflet.flow.live import ONCE, Network, asynchronous, events, new_client, serving, until
from tests.swflet.flow.served import add, octuple, tally, total


async def runs(client):
    filters = {"domain": client.domain, "startTimeFilter": {"oldestDate": 0}}
    return sum(
        [(await client.call(f"Count{kind}WorkflowExecutions", **filters))["count"] for kind in ("Open", "Closed")]
    )


@pytest.mark.parametrize("faults", [["lose"], ["drop"], ["throttle", "gateway", "lose", "lose"]], ids=str)
@asynchronous
async def test_a_start_and_a_signal_take_effect_once_through_lost_messages(faults):
    async with Network() as network, serving(served, endpoint=network.url) as client:
        await client.run(octuple.options(id="once"), 2)
        for operation in ("StartRun", "SignalRun"):
            network.faults[operation] += faults
        handle = await client.start(tally.options(id="once"))
        await handle.signal(add, 5)
        assert (await handle.query(total), await runs(client), any(network.faults.values())) == (5, 2, False)


@pytest.mark.parametrize(("id", "fault", "count"), [(None, "lose", 1), (None, "drop", 0), ("chosen", "lose", 1)])
@asynchronous
async def test_without_request_ids_only_a_run_that_can_be_no_one_elses_is_taken(monkeypatch, id, fault, count):
    monkeypatch.setattr("swflet.flow.client.starting.LISTING_PAUSES", (0,))
    async with Network(is_plain=True) as network, serving(served, endpoint=network.url) as client:
        network.faults["StartWorkflowExecution"].append(fault)
        try:
            outcome = await client.run(octuple.options(id=id) if id else octuple, 1)
        except swflet.SwfError as error:
            outcome = error.code, error.workflow_id in error.message
        assert (outcome, await runs(client)) == (8 if count and not id else ("OutcomeUnknown", True), count)


@asynchronous
async def test_what_plain_swf_cannot_do_is_refused_with_the_reason():
    async with Network(is_plain=True) as network, serving(served, endpoint=network.url) as client:
        handle, once = await client.start(tally), tally.options(id="a", if_completed="return")
        for call in (
            handle.resume(),
            handle.pause(),
            client.task_lists(),
            client.start(once),
            client.signal_with_start(add, 1, once),
        ):
            with pytest.raises(swflet.Unsupported, match="is an older swflet"):
                await call
        await handle.signal(add, 1)
        assert (await handle.query(total), len(network.requests("DescribeEndpoint"))) == (1, 1)


@asynchronous
async def test_a_retried_request_charges_once():
    async with serving(served) as client:
        once = octuple.options(id="order", if_open="return", if_completed="return")
        assert await asyncio.gather(client.run(once, 1), client.run(once, 1)) == [8, 8]
        assert (await client.run(once, 2), await runs(client)) == (8, 1)
        with pytest.raises(swflet.AlreadyCompleted) as refusal:
            await client.start(once.options(if_completed="refuse"), 1)
        assert refusal.value.workflow_id == "order"


@asynchronous
async def test_signal_with_start_starts_one_run_that_gets_every_signal():
    async with serving(served) as client:
        handles = await asyncio.gather(*(client.signal_with_start(add, n, tally.options(id="t")) for n in range(1, 6)))
        await until(lambda: is_total(handles[0], 15))
        assert len({handle.run_id for handle in handles}) == 1


async def is_total(handle, expected):
    return await handle.query(total) == expected


@asynchronous
async def test_waiting_for_a_result_outlasts_an_outage_and_errors_name_the_workflow(monkeypatch):
    monkeypatch.setattr(http, "_OUTAGE_PATIENCE_SECONDS", 0.1)
    async with Network() as network, new_client(network.url) as client:
        waiting = asyncio.create_task(client.run(octuple, 1))
        await until(lambda: network.requests("GetWorkflowExecutionHistory"))
        await network.go_down()
        with pytest.raises(swflet.SwfError) as outage:
            await client.run(octuple, 1)
        await asyncio.sleep(0.5)
        await network.come_back()
        async with swflet.Worker(client, served):
            assert await waiting == 8
    assert outage.value.workflow_id in "".join(traceback.format_exception_only(outage.value))


@pytest.mark.parametrize("what", ["run", "list"])
@asynchronous
async def test_a_pause_holds_tasks_back_until_it_is_lifted(what):
    async with new_client() as client:
        handle = await client.start(octuple, 1)
        await (handle.pause("incident") if what == "run" else client.pause_task_lists("default", reason="incident"))
        async with swflet.Worker(client, served, identity="me"):
            await asyncio.sleep(0.3)
            assert not await events(handle, "DecisionTaskStarted")
            (listed,) = [row for row in await client.task_lists() if row.kind == "decision"]
            assert (listed.paused, listed.backlog, listed.pollers[0].identity) == (what == "list", what == "list", "me")
            await (handle.unpause() if what == "run" else client.unpause_task_lists("default"))
            assert await handle.result() == 8


def calling(activity):
    @swflet.workflow
    async def flow() -> object:
        return await activity()

    return flow


@pytest.mark.parametrize("ending", ["cancel", "terminate"])
@asynchronous
async def test_a_lease_is_renewed_and_tells_of_a_cancellation_or_a_close(ending):
    notes = []

    @swflet.activity(retry=ONCE)
    async def wait() -> None:
        notes.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            notes.append("stopped")

    async with serving(flow := calling(wait), wait, lease=2) as client:
        handle = await client.start(flow)
        await until(lambda: notes)
        await asyncio.sleep(2.5)
        assert (notes, await events(handle, "ActivityTaskTimedOut")) == (["began"], [])
        await getattr(handle, ending)()
        await until(lambda: notes == ["began", "stopped"])


@pytest.mark.parametrize("leaves_it_open", [False, True])
def test_a_dead_workers_activity_is_retried_in_a_minute_unless_it_is_completed_later(workflows, leaves_it_open):
    tokens = []

    @swflet.activity
    async def work() -> int:
        context = swflet.current_activity()
        tokens.append(context.token)
        if leaves_it_open:
            context.complete_later()
        return await asyncio.sleep(600 if context.attempt == 1 else 0, context.attempt)

    dying = workflows.serve(flow := calling(work), work, drain_timeout=0.3, sticky=False)
    run = workflows.start(flow)
    workflows.call(until(lambda: tokens))
    workflows.stop(dying)
    workflows.jump(61)
    workflows.serve(flow, work)
    if leaves_it_open:
        workflows.complete(tokens[0], work, 1)
    assert run.result() == (1 if leaves_it_open else 2)
