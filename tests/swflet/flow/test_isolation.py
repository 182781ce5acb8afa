"""An attempt that has timed out is stopped, and no activity, query or deployment harms the rest."""

import asyncio
import functools
import io
import pdb
import random
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import make_dataclass

import pytest

import swflet
from swflet.flow.runtime import watchdog
from swflet.flow.worker import heartbeats
from swflet.transport import caller
from tests.swflet.flow.live import ONCE, asynchronous, events, new_client, serving, until


def calling(*calls, **options):
    @swflet.workflow(**options)
    async def flow() -> list:
        outcomes = await asyncio.gather(*(call() for call in calls), return_exceptions=True)
        return [getattr(outcome, "reason", outcome) for outcome in outcomes]

    return flow


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("kind", ["sync", "async"])
@asynchronous
async def test_an_attempt_is_stopped_before_its_retry_begins(kind, local):
    notes = []

    def in_thread() -> None:
        notes.append("began")
        while not swflet.current_activity().cancel_requested:
            time.sleep(0.01)
        notes.append("stopped")

    async def in_task() -> None:
        notes.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            notes.append("stopped")

    hang = swflet.activity(local=local)(in_thread if kind == "sync" else in_task)
    flow = calling(hang.options(timeout=1, retry=swflet.Retry(attempts=2)))
    async with serving(flow, hang) as client:
        assert await client.run(flow) == ["START_TO_CLOSE"]
        await until(lambda: len(notes) == 4)
    assert notes == ["began", "stopped"] * 2


@asynchronous
async def test_a_thread_that_ignores_its_timeout_gives_up_its_slot(monkeypatch):
    monkeypatch.setattr(heartbeats, "_GRACE_SECONDS", 0.1)
    release = threading.Event()

    @swflet.activity(timeout=1)
    def hang_once() -> int:
        release.wait(60 if swflet.current_activity().attempt == 1 else 0)
        return swflet.current_activity().attempt

    async with serving(flow := calling(hang_once), hang_once, activity_slots=1) as client:
        assert await client.run(flow) == [2]
    release.set()


@asynchronous
async def test_an_activity_can_ask_to_time_out_when_its_own_heartbeats_stop():
    stopped_after = []

    @swflet.activity(heartbeat_timeout=1, auto_heartbeat=False, retry=ONCE)
    async def stall() -> None:
        for beats in range(100):
            try:
                swflet.current_activity().heartbeat()
                await asyncio.sleep(0.2 if beats < 8 else 60)
            except asyncio.CancelledError:
                stopped_after.append(beats)
                raise

    async with serving(flow := calling(stall), stall) as client:
        assert await client.run(flow) == ["HEARTBEAT"]
        assert await until(lambda: stopped_after) == [8]


@pytest.mark.parametrize("harm", ["blocks the loop", "fills the thread pool"])
@asynchronous
async def test_an_activity_does_not_cost_the_others_their_heartbeats_or_results(harm):
    running = threading.Semaphore(0)

    @swflet.activity(heartbeat_timeout=2, retry=ONCE)
    async def long() -> str:
        running.release()
        return await asyncio.sleep(3.5, "long")

    @swflet.activity(timeout=3, retry=ONCE)
    def short() -> str:
        running.release()
        time.sleep(0.5)
        return "short"

    @swflet.activity
    async def harmful() -> None:
        for _ in range(2):
            await until(lambda: running.acquire(blocking=False))
        if harm == "blocks the loop":
            time.sleep(3.2)
        else:
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
            await asyncio.to_thread(time.sleep, 3.2)

    async with serving(flow := calling(long, short, harmful), long, short, harmful) as client:
        assert await client.run(flow) == ["long", "short", None]


@asynchronous
async def test_a_query_that_raises_or_is_misspelt_or_too_large_is_an_error_for_its_caller_alone():
    mean, size, huge, late = (swflet.Query(name, object) for name in ("mean", "size", "huge", "late"))
    go = swflet.Signal("go")

    @swflet.workflow
    async def flow() -> str:
        mean.answer(lambda: 1 / 0)
        size.answer(lambda: 0)
        huge.answer(lambda: random.Random(1).randbytes(40_000))
        await go.receive()
        late.answer(lambda: "now")
        return "done"

    async with serving(flow) as client:
        handle = await client.start(flow)
        waiting = asyncio.create_task(handle.query(late))
        for query, cause in [
            (mean, "ZeroDivisionError"),
            (huge, "does not fit"),
            (swflet.Query("szie", int), "no query 'szie'. It has 'huge', 'late', 'mean', 'size'"),
        ]:
            with pytest.raises(swflet.QueryFailed, match=cause):
                await handle.query(query)
        await handle.signal(go)
        assert (await handle.query(size), await waiting, await handle.result()) == (0, "now", "done")


@asynchronous
async def test_a_missing_run_has_its_own_exception():
    async with serving(flow := calling()) as client:
        closed = await client.start(flow)
        await closed.result()
        unknown = client.handle(closed.id + "x", closed.run_id)
        for call in (closed.cancel, unknown.result, unknown.describe, unknown.history, unknown.terminate):
            with pytest.raises(swflet.WorkflowNotFound) as error:
                await call()
            assert (error.value.code, error.value.workflow_id[:36]) == ("UnknownResourceFault", closed.id)


@asynchronous
async def test_a_breakpoint_does_not_trip_the_watchdog(monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.7)

    class SlowTypist(io.StringIO):
        def readline(self):
            time.sleep(1.6)
            return "continue\n"

    @swflet.workflow
    async def flow() -> str:
        pdb.Pdb(stdin=SlowTypist(), stdout=io.StringIO(), nosigint=True, readrc=False).set_trace()
        return "done"

    async with serving(flow) as client:
        handle = await client.start(flow)
        assert (await handle.result(), await events(handle, "MarkerRecorded")) == ("done", [])


@asynchronous
async def test_the_client_says_when_it_creates_a_domain_on_amazon_swf(monkeypatch, caplog):
    assert caller._AMAZON_HOST.fullmatch("swf.eu-west-1.amazonaws.com")
    assert not caller._AMAZON_HOST.fullmatch("abc.execute-api.eu-west-1.amazonaws.com")
    async with new_client() as client:
        await client.register()
    monkeypatch.setattr(caller, "_AMAZON_HOST", re.compile(".*"))
    async with new_client() as client:
        await client.register()
        await client.register()
        assert caplog.messages == [
            f"Creating the domain {client.domain!r} on Amazon SWF, at {client.endpoint}. "
            "To use a swflet, set AWS_ENDPOINT_URL_SWF."
        ]


def test_workers_may_start_in_any_order_and_be_replaced_one_by_one(workflows):
    @swflet.activity(name="step", task_list="steps")
    def old_step(cents: int) -> str:
        return "old"

    @swflet.activity(name="step", task_list="steps")
    def new_step(cents: int, currency: str) -> str:
        return f"new, attempt {swflet.current_activity().attempt}"

    @swflet.workflow(task_list="children")
    async def child() -> str:
        return await new_step(5, "EUR")

    workflows.serve(flow := calling(child, child, child))
    run = workflows.start(flow)
    workflows.advance(10)
    workflows.serve(child)
    workflows.advance(10)
    old = workflows.serve(old_step)
    with pytest.raises(swflet.WorkflowBug, match="BadInput: The argument `cents` of old_step cannot be read"):
        run.result()
    workflows.serve(new_step)
    workflows.stop(old)
    assert run.result() == ["new, attempt 1"] * 3


def test_an_old_worker_does_not_take_an_input_with_a_field_that_it_would_drop(workflows):
    def version(*fields):
        order_class = make_dataclass("Order", ["cents", *fields])

        @swflet.activity
        def pay(order: order_class) -> str:
            return getattr(order, "currency", "dollars")

        return pay, order_class

    (old, _), (new, order_class) = version(), version(("currency", str, "dollars"))
    worker = workflows.serve(flow := calling(lambda: new(order_class(5, "yen"))), old)
    run = workflows.start(flow)
    with pytest.raises(swflet.WorkflowBug, match="has the field `currency`"):
        run.result()
    workflows.stop(worker)
    workflows.serve(flow, new)
    assert run.result() == ["yen"]


@pytest.mark.parametrize("local", [False, True])
def test_an_async_activity_behind_a_plain_decorator_is_run(workflows, local):
    async def charge() -> str:
        return await asyncio.sleep(0, f"attempt {swflet.current_activity().attempt}")

    decorated = swflet.activity(local=local)(functools.wraps(charge)(lambda: charge()))
    workflows.serve(flow := calling(decorated), decorated)
    assert workflows.run(flow) == ["attempt 1"]


def test_the_fixture_finds_code_that_depends_on_a_sets_order_or_on_a_global(workflows):
    counter = iter(range(100))

    @swflet.activity
    def pay(who: str) -> None: ...

    @swflet.workflow
    async def payroll(people: set[str], how: str) -> None:
        for who in sorted(people) if how != "set" else people:
            await pay(str(next(counter)) if how == "global" else who)

    workflows.serve(payroll, pay)
    workflows.run(payroll, {"ada", "bob"}, "sorted")
    for how in ("set", "global"):
        with pytest.raises(swflet.WorkflowBug, match=r"would not survive a worker's restart.* pay with the input"):
            workflows.run(payroll, {"ada", "bob"}, how)
