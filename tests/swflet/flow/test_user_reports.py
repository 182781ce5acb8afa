"""Kinds of fault that users of other SWF libraries have reported. Those of resuming are in test_resume."""

import asyncio
import json
import signal
import subprocess

import pytest

import swflet
from tests.swflet.flow import served
from tests.swflet.flow.live import (
    ONCE,
    Network,
    advance,
    asynchronous,
    events,
    kinds,
    new_client,
    pending_activities,
    serving,
    until,
    worker_process,
)
from tests.swflet.flow.served import add, at_the_gate, double, finish, gated, octuple, tally, total


@asynchronous
async def test_the_client_outwaits_the_longest_poll():
    async with new_client() as client:
        assert client.transport._http.timeout.sock_read == 70
        assert client.transport._http.timeout.total is None


@pytest.mark.parametrize("during", ["poll", "activity", "decision"])
@asynchronous
async def test_sigterm_loses_no_task_and_fails_no_workflow(tmp_path, during):
    async with new_client() as client:
        with worker_process(client, "served", stderr=subprocess.PIPE) as process:
            assert any("Polling" in line for line in process.stderr)
            if during != "poll":
                handle = await client.start(gated, str(tmp_path), local=during == "decision")
                await until((tmp_path / "came").exists)
            process.send_signal(signal.SIGTERM)
            assert any("Finishing" in line for line in process.stderr)
            (tmp_path / "open").touch()
            assert process.wait(30) == 0
        if during == "poll":
            handle = await client.start(gated, str(tmp_path))
        else:
            assert {"ActivityTaskCompleted", "MarkerRecorded"} & set(await kinds(handle))
        async with swflet.Worker(client, served):
            assert await handle.result() == "through"
        assert not [kind for kind in await kinds(handle) if kind.endswith(("Failed", "TimedOut"))]


@asynchronous
async def test_an_enormous_error_is_still_reported():
    @swflet.activity(retry=ONCE)
    def wordy() -> None:
        raise type("E" * 300, (Exception,), {})('"é\ud800' * 40_000)

    @swflet.workflow
    async def listen() -> None:
        await wordy()

    async with serving(wordy, listen) as client:
        handle = await client.start(listen)
        with pytest.raises(swflet.WorkflowFailed):
            await handle.result()
        (failure,) = await events(handle, "ActivityTaskFailed")
    assert failure["reason"] == "E" * 256
    assert json.loads(failure["details"])["message"].startswith('"é')


@asynchronous
async def test_a_signal_that_races_the_close_is_handled_first():
    @swflet.workflow
    async def closing() -> list[int]:
        numbers = []
        add.on(numbers.append)
        await finish.receive()
        return numbers

    async with Network() as network, serving(closing, endpoint=network.url) as client:
        handle = await client.start(closing)
        await until(lambda: events(handle, "DecisionTaskCompleted"))
        network.faults["RespondDecisionTaskCompleted"] += ["throttle"] * 1_000
        await handle.signal(finish)
        await until(lambda: len(network.requests("RespondDecisionTaskCompleted")) > 1)
        await handle.signal(add, 9)
        network.faults.clear()

        assert await handle.result() == [9]
        assert [e["cause"] for e in await events(handle, "CompleteWorkflowExecutionFailed")] == ["UNHANDLED_DECISION"]


@asynchronous
async def test_throttling_stops_neither_registration_nor_polls_nor_reports():
    many = [double.options(name=f"type-{number}") for number in range(300)]
    async with Network() as network:
        network.faults["RegisterActivityType"] += ["throttle", *[None] * 9] * 30
        for operation in (
            "PollForTasks",
            "PollForDecisionTask",
            "RespondActivityTaskCompleted",
            "RespondDecisionTaskCompleted",
        ):
            network.faults[operation] += ["throttle", "gateway"]
        async with serving(double, octuple, *many, endpoint=network.url) as client:
            handle = await client.start(octuple, 1)
            assert (await handle.result(), len(await events(handle, "ActivityTaskStarted"))) == (8, 3)
            request = {"domain": client.domain, "registrationStatus": "REGISTERED"}
            assert len(await client.rows("ListActivityTypes", "typeInfos", **request)) == 301
    assert not any(network.faults.values())


@asynchronous
async def test_workers_that_start_together_register_the_same_types():
    async def work(client):
        async with swflet.Worker(client, served, sticky=False):
            return await client.run(octuple, 1)

    async with new_client() as client:
        assert await asyncio.gather(work(client), work(client)) == [8, 8]


@asynchronous
async def test_a_deprecated_type_raises_at_the_await_and_a_missing_one_after_the_queue_timeout():
    @swflet.workflow
    async def attempt(name: str) -> str:
        try:
            return str(await double.options(name=name, queue_timeout=1)(1))
        except swflet.ActivityFailed as failure:
            return failure.reason

    async with serving(attempt, double) as client:
        await client.call("DeprecateActivityType", domain=client.domain, activityType=double.type)
        assert await client.run(attempt, "absent") == "ACTIVITY_TYPE_DOES_NOT_EXIST"
        assert await client.run(attempt, "double") == "ACTIVITY_TYPE_DEPRECATED"


@asynchronous
async def test_ids_are_checked_before_they_are_sent():
    async with serving(served) as client:
        for bad in ("x" * 257, "a/b", "a|b", "arn"):
            with pytest.raises(ValueError, match="cannot be a workflow id"):
                octuple.options(id=bad)
            with pytest.raises(ValueError, match="cannot be a workflow id"):
                client.handle(bad)
        assert [await client.run(octuple.options(id=good), 1) for good in ("learn", "a:b")] == [8, 8]


@asynchronous
async def test_a_retry_waits_on_a_timer():
    @swflet.activity(retry=swflet.Retry(first_delay=0.001))
    async def second_time() -> int:
        return 1 // (swflet.current_activity().attempt - 1)

    @swflet.workflow
    async def persist() -> int:
        return await second_time()

    async with serving(second_time, persist) as client:
        handle = await client.start(persist)
        assert await handle.result() == 1
        steps = [kind for kind in await kinds(handle) if kind in ("ActivityTaskScheduled", "TimerStarted")]
    assert steps == ["ActivityTaskScheduled", "TimerStarted", "ActivityTaskScheduled"]


@asynchronous
async def test_changed_code_leaves_the_run_open_until_it_is_put_back():
    @swflet.workflow(name="nap")
    async def original() -> str:
        await swflet.sleep(500)
        return "rested"

    @swflet.workflow(name="nap")
    async def changed() -> int:
        return await double(1)

    async with new_client() as client:
        async with swflet.Worker(client, original, sticky=False):
            handle = await client.start(original)
            await until(lambda: events(handle, "TimerStarted"))
        await advance(client, 500)
        async with swflet.Worker(client, changed):
            stuck = await until(handle.stuck)
        assert (stuck["event"], "StartTimer" in stuck["error"], __file__ in stuck["line"]) == (5, True, True)
        await advance(client, 10)
        async with swflet.Worker(client, original):
            assert (await handle.result(), await handle.stuck()) == ("rested", None)


@asynchronous
async def test_continue_as_new_does_not_wait_for_an_abandoned_child():
    @swflet.workflow(child_policy="ABANDON")
    async def parent(again: bool) -> None:
        if again:
            await tally.options(id="orphan").start()
            parent.continue_as_new(False)

    async with serving(parent, tally) as client:
        await client.run(parent, True)
        await client.handle("orphan").signal(finish)
        assert await client.handle("orphan").result() == 0


@asynchronous
async def test_a_worker_claims_only_what_it_has_a_slot_for_and_fails_what_it_lacks(tmp_path):
    lacking = double.options(queue_timeout=2)

    @swflet.workflow
    async def three(folder: str) -> list[str]:
        outcomes = await asyncio.gather(at_the_gate(folder), at_the_gate(folder), lacking(1), return_exceptions=True)
        return [getattr(outcome, "reason", outcome) for outcome in outcomes]

    async with serving(three, at_the_gate, activity_slots=1) as client:
        await client.call("RegisterActivityType", domain=client.domain, **lacking.type)
        handle = await client.start(three, str(tmp_path))
        await until((tmp_path / "came").exists)
        waiting = await pending_activities(client)
        (tmp_path / "open").touch()
        assert (waiting, await handle.result()) == (2, ["through", "through", "UnknownActivity"])


@asynchronous
async def test_a_timer_a_child_a_signal_and_a_cancellation_work_offline():
    @swflet.workflow
    async def tour() -> None:
        await swflet.sleep(0.001)
        result = await octuple(await add.receive())
        total.answer(lambda: result)
        await finish.receive()

    async with serving(tour, served) as client:
        handle = await client.start(tour)
        await handle.signal(add, 2)
        assert await handle.query(total) == 16
        await handle.cancel()
        with pytest.raises(swflet.WorkflowFailed, match="CANCELED"):
            await handle.result()
