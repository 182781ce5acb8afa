"""Faults that the framework's simulator found, each in its smallest form."""

import asyncio
import gc
import json
import time
from dataclasses import dataclass, field

import pydantic
import pytest

import swflet
from swflet.flow.runtime.commands import ACTIVITY, CHILD, MAX_OPEN
from swflet.swf.events import label_of
from tests.support.rig import decision


@dataclass
class Order:
    text: str


@dataclass
class LongerOrder(Order):
    note: str = "none"
    extras: list[str] = field(default_factory=list)


class Model(pydantic.BaseModel):
    text: str


class LongerModel(Model):
    note: str = "none"


def local_payer(kind, keys):
    @swflet.activity(local=True)
    async def pay(order: kind) -> None:
        keys.append(swflet.current_activity().key)
        if swflet.current_activity().attempt == 1:
            raise ConnectionError

    @swflet.workflow(decision_timeout=2)
    async def payer(text: str) -> None:
        await pay(kind(text=text))

    return payer


@pytest.mark.parametrize("length", [10, 9_000])
@pytest.mark.parametrize("is_lost", [False, True])
@pytest.mark.parametrize(("before", "after"), [(Order, LongerOrder), (Model, LongerModel)])
def test_a_local_call_keeps_its_key_when_its_input_gains_an_optional_field(bench, before, after, is_lost, length):
    keys = []
    run = bench(payer := local_payer(before, keys)).start(payer, "x" * length)
    run.decide(respond=not is_lost)
    run.deploy(local_payer(after, keys))
    assert run.work(5).story()[-1] == "WorkflowExecutionCompleted"
    assert len(set(keys)) == 1


def test_local_calls_that_differ_only_in_an_optional_field_keep_their_keys_in_any_order(bench):
    keys, notes = set(), ["none", "other"]

    @swflet.activity(local=True)
    async def pay(order: LongerOrder) -> None:
        keys.add((order.note, swflet.current_activity().key))

    @swflet.workflow(decision_timeout=2)
    async def payer() -> None:
        await asyncio.gather(*(pay(LongerOrder("x", note)) for note in notes))

    run = bench(payer).start(payer)
    run.decide(respond=False)
    notes.reverse()
    run.work(3).result()
    assert len(keys) == len({key for _, key in keys}) == 2


def test_continuing_as_new_waits_for_handlers_whose_local_activities_ran_together(bench):
    add = swflet.Signal("add", int)

    @swflet.activity(local=True)
    async def book(amount: int) -> int:
        return amount

    @swflet.workflow
    async def counter(total: int) -> int:
        async def handle(amount):
            nonlocal total
            booked = await book(amount)
            total += booked

        if total:
            return total
        add.on(handle)
        await swflet.wait_until(lambda: total)
        return counter.continue_as_new(total)

    run = bench(counter).start(counter, 0).work()
    for amount in (1, 2, 4):
        run.signal(add, amount)
    assert run.work().follow().result() == 7


@swflet.activity
def double(number: int) -> int:
    return 2 * number


@swflet.activity
def greet() -> None: ...


@swflet.workflow
async def doubler(number: int) -> int:
    return 2 * number


def work_with_replays_in_other_orders(run, numbers, *served):
    """Gives each decision to a new worker, whose set has another order."""
    for second in range(12):
        numbers.append(numbers.pop(0))
        run.deploy(*(served if second > 2 else served[:1]), twice=False)
        run.decide()
        run.rig.wait(1)
    return run.work(10)


@pytest.mark.parametrize("limit", [1_000, 2])
@pytest.mark.parametrize("callee", [double, doubler])
def test_calls_in_a_sets_order_outlast_a_type_that_is_not_yet_registered(bench, monkeypatch, callee, limit):
    monkeypatch.setitem(MAX_OPEN, ACTIVITY, limit)
    monkeypatch.setitem(MAX_OPEN, CHILD, limit)
    numbers = [1, 2, 3, 4, 5]

    @swflet.workflow
    async def payroll() -> dict[int, int]:
        return dict(zip(list(numbers), await asyncio.gather(*map(callee, numbers)), strict=True))

    run = work_with_replays_in_other_orders(bench(payroll).start(payroll), numbers, payroll, callee)
    assert run.result() == {number: 2 * number for number in numbers}
    assert "swflet.stuck" not in map(label_of, run.events())


def test_a_refusal_may_make_room_for_a_call_that_the_history_has_held_back(bench, monkeypatch):
    monkeypatch.setitem(MAX_OPEN, ACTIVITY, 2)
    numbers = [1, 2]

    @swflet.workflow
    async def payroll() -> int:
        _, *results = await asyncio.gather(greet(), *map(double, numbers))
        return sum(results)

    run = work_with_replays_in_other_orders(bench(payroll, double).start(payroll), numbers, payroll, double, greet)
    assert run.result() == 6
    assert "swflet.stuck" not in map(label_of, run.events())


def test_a_run_that_format_1_would_replay_in_another_order_records_one_fence_against_old_workers(bench):
    @swflet.workflow
    async def sleepers() -> list[float]:
        woken = []

        async def sleep(seconds):
            await asyncio.sleep(seconds)
            woken.append(seconds)

        await double(1)
        for _ in range(2):
            await asyncio.gather(sleep(0.7), sleep(0.2))  # SWF rounds both to a second, and fires the first first
        return woken

    run = bench(sleepers, double).start(sleepers).work()
    assert run.events("MarkerRecorded") == []
    assert run.work(3).result() == [0.2, 0.7] * 2
    (fence,) = run.events("MarkerRecorded")
    assert (label_of(fence), json.loads(fence.attributes["details"])["name"]) == ("swflet.local", "swflet.upgrade")


def test_a_refused_continue_as_new_does_not_stand_if_an_old_worker_has_decided_next(bench):
    add = swflet.Signal("add", int)

    @swflet.workflow
    async def counter() -> int:
        return await double(amounts[0]) if (amounts := add.drain()) else counter.continue_as_new()

    run = bench(counter, double).start(counter)
    run.decide(meanwhile=lambda: run.signal(add, 4))
    run.rig.settle()
    # What the release decides: it runs the code again from before the refusal, with the signal.
    call = decision("ScheduleActivityTask", activityType=double.type, activityId="8.1#1", input="4")
    token = run.api.poll("Decision")["taskToken"]
    run.api("RespondDecisionTaskCompleted", taskToken=token, decisions=[call], executionContext='{"queries":{}}')
    assert run.work().result() == 8


@pytest.mark.parametrize("is_first_callback", [True, False])
def test_what_the_garbage_collector_runs_is_not_blamed_on_the_workflow(bench, is_first_callback):
    times = []

    class Garbage:
        def __del__(self):
            times.append(time.time())

    def on_collection(phase, details):
        times.append(time.time())

    @swflet.workflow
    async def collector() -> int:
        garbage = Garbage()
        garbage.cycle = garbage
        del garbage
        gc.collect()
        return 1

    gc.callbacks.insert(0 if is_first_callback else len(gc.callbacks), on_collection)
    try:
        assert bench(collector).start(collector).work().result() == 1
    finally:
        gc.callbacks.remove(on_collection)
    assert len(times) >= 3


def test_a_run_that_the_release_began_may_still_return_with_a_step_unawaited(bench):
    @swflet.workflow
    async def hasty() -> int:
        result = await double(1)
        asyncio.create_task(double(2))  # noqa: RUF006
        await asyncio.sleep(0)
        return result

    run = bench(hasty, double).start(hasty)
    run.rig.settle()
    call = decision("ScheduleActivityTask", activityType=double.type, activityId="3.1#1", input="1")
    run.api.decide(call)
    assert run.work().result() == 2


def test_continuing_as_new_waits_for_a_handler_whose_step_was_queued_behind_its_own_unregistered_one(bench):
    add = swflet.Signal("add", int)

    @swflet.workflow
    async def counter(total: int) -> int:
        async def handle(amount):
            nonlocal total
            total = await double(amount)

        if not total:
            add.on(handle)
            await double(0)
            counter.continue_as_new(total)
        return total

    run = bench(counter).start(counter, 0).work()
    run.signal(add, 4)
    run.work().deploy(counter, double)
    assert run.work(3).follow().result() == 8
