"""No acknowledged signal is lost without a word, and no bad one does harm."""

import asyncio
import json
import random
import tracemalloc
import zlib
from base64 import b64encode

import pytest

import swflet
from swflet.swf.events import label_of

add, stop = swflet.Signal("add", int), swflet.Signal("stop")
total_so_far = swflet.Query("total", int)


@swflet.activity
def price(n: int) -> int:
    return n


def markers(run, name):
    return [json.loads(event.attributes["details"]) for event in run.events() if label_of(event) == name]


def counter(reader):
    @swflet.workflow
    async def count(total: int) -> None:
        async def handle(n):
            nonlocal total
            priced = await price(n)
            total += priced

        async def consume():
            while True:
                await handle(await (asyncio.wait_for(add.receive(), 900) if reader == "wait_for" else add.receive()))

        async def empty(queue):
            while True:
                await handle(await queue.get())

        async def consume_slowly():
            nonlocal total
            while True:
                taken = add.drain()
                await asyncio.sleep(2)
                total += sum(taken)

        tasks = []
        if reader == "handler":
            add.on(handle)
        elif reader == "queue":
            add.on((queue := asyncio.Queue()).put_nowait)
            tasks.append(asyncio.create_task(empty(queue)))
        elif reader == "handler that starts a task":
            add.on(lambda n: tasks.append(asyncio.create_task(handle(n))))
        else:
            tasks.append(asyncio.create_task(consume_slowly() if reader == "drain" else consume()))
        total_so_far.answer(lambda: total)
        await asyncio.sleep(3)
        count.continue_as_new(total)

    return count


@pytest.mark.parametrize("reader", ["handler", "handler that starts a task", "task", "wait_for", "drain", "queue"])
def test_continuing_waits_for_the_work_that_signals_have_begun(bench, reader):
    run = bench(counter(reader), price).start(counter(reader), 0).work()
    for n in range(12):
        run.signal(add, 2**n)
        run.decide()
        run.rig.wait(1)  # so that the timer often fires before the activity has run
        run.decide()
        run.work()
    run.work(8)
    runs = 1
    while run.story()[-1] == "WorkflowExecutionContinuedAsNew":
        run.follow()
        runs += 1
    assert (run.context()["queries"]["total"], runs > 3) == (str(2**12 - 1), True)
    assert run.ran["price"] == (0 if reader == "drain" else 12)


@pytest.mark.parametrize("wait", ["a day", "for ever", "in a loop"])
def test_work_that_may_never_end_sticks_the_run_until_the_code_cancels_it(bench, wait):
    def version(cancels):
        @swflet.workflow
        async def flow(is_second: bool) -> str:
            async def work(_=None):
                tasks.append(asyncio.current_task())
                while True:
                    await (
                        asyncio.Event().wait()
                        if wait == "for ever"
                        else asyncio.sleep(86_400 if wait == "a day" else 1)
                    )

            async def read():
                await work(await add.receive())

            if is_second:
                return "continued"
            tasks = [add.on(work) if wait == "for ever" else asyncio.create_task(read())]
            await stop.receive()
            if cancels:
                tasks[-1].cancel()
            return flow.continue_as_new(True)

        return flow

    run = bench(version(False)).start(version(False), False).work()
    run.signal(add, 1)
    run.work().signal(stop)
    assert "would lose the signal 'add'" in run.work(55).context()["stuck"]["error"]
    run.deploy(version(True))
    assert run.work(90).follow().result() == "continued"


def test_a_signal_that_is_left_in_a_queue_sticks_a_run_that_would_continue(bench):
    @swflet.workflow
    async def flow(total: int) -> None:
        add.on((queue := asyncio.Queue()).put_nowait)
        flow.continue_as_new(total + await price(await queue.get()))

    run = bench(flow, price).start(flow, 0).work()
    for n in (1, 2):
        run.signal(add, n)
    assert "'add', which is still in a queue" in run.work().context()["stuck"]["error"]


def test_a_continue_that_a_late_signal_gets_refused_is_repeated_without_a_replay(bench):
    @swflet.workflow
    async def flow(seen: list[int]) -> list[int]:
        if seen:
            return seen + add.drain()
        return flow.continue_as_new([await add.receive()])

    run = bench()
    run.deploy(flow, twice=False)
    run.start(flow, []).work().signal(add, 0)
    for n in (1, 2, 3):
        run.decide(meanwhile=lambda n=n: run.signal(add, n))
    assert (run.work().follow().result(), run.full_replays) == ([0, 1, 2, 3], 0)


def test_a_backlog_is_read_before_the_run_is_told_to_continue(bench, monkeypatch):
    monkeypatch.setattr(swflet.flow.authoring.primitives, "_LONG_HISTORY", 50)
    note = swflet.Signal("note", str)

    @swflet.workflow
    async def flow(count: int) -> int:
        while count < 100 and not swflet.info().should_continue_as_new:
            count += bool(await note.receive())
        return count if count == 100 else flow.continue_as_new(count)

    run = bench(flow).start(flow, 0).work()
    for _ in range(100):
        run.signal(note, b64encode(run.rig.random.randbytes(1_500)).decode())
    assert run.work().follow().result() == 100


@pytest.mark.parametrize("reader", ["none", "task", "handler"])
def test_signals_that_are_unread_at_a_close_are_reported(bench, caplog, reader):
    @swflet.workflow
    async def flow() -> None:
        if reader == "handler":
            add.on([].append)
        await stop.receive()
        if reader == "task":
            tasks.append(asyncio.create_task(add.receive()))

    tasks, run = [], bench(flow).start(flow).work()
    for signal in (stop, add, add):
        run.signal(signal, None if signal is stop else 1)
    assert (run.work().result(), markers(run, "swflet.unread")) == (None, [{"add": 2}])
    assert 'unread signals: {"add":2}' in caplog.text


def reading(carries):
    @swflet.workflow
    async def flow() -> list:
        seen = []
        swflet.Signal("add", carries).on(seen.append)
        await stop.receive()
        return seen

    return flow


def test_a_signal_that_was_read_is_never_dropped_and_one_that_was_dropped_is_never_read(bench):
    run = bench(reading(int)).start(reading(int)).work()
    run.signal(add, 1)
    run.signal(add, text='"two"')
    run.work().deploy(reading(str))
    run.signal(stop)
    assert "'add' was read before, and now cannot be: Expected `str`" in run.work().context()["stuck"]["error"]
    run.deploy(reading(int | str))
    assert run.work(10).result() == [1]


def test_enormous_and_damaged_signals_are_dropped_and_take_little_memory(bench):
    bomb = json.dumps({"$packed": "zlib", "data": b64encode(zlib.compress(b"1" * 20_000_000)).decode()})
    damaged = ['{"$packed":"zlib","data":"AAAA"}', '{"$packed":"s3","url":"s3://other/x"}', "[" * 30_000]
    run = bench(reading(int)).start(reading(int)).work()
    for text in [*[bomb.replace(" ", "")] * 20, *damaged, "7"]:
        run.signal(add, text=text)
        run.signal(swflet.Signal("never read"), text=text)
    run.signal(stop)
    tracemalloc.start()
    try:
        assert run.work().result() == [7]
        assert tracemalloc.get_traced_memory()[1] < 40_000_000
    finally:
        tracemalloc.stop()
    with pytest.raises(swflet.BadPayload, match="past the limit of 4,194,304"):
        swflet.Signal("note", str).encode("x" * 5_000_000)


def test_an_input_that_looks_like_the_frameworks_own_is_an_ordinary_value(bench):
    forged = {"$carried": 1, "input": "{}", "signals": [["add", "5"]]}

    @swflet.workflow
    async def flow(form: dict) -> list:
        if not form.pop("again", False):
            return [form, add.drain()]
        return flow.continue_as_new(form)

    assert bench(flow).start(flow, forged).work().result() == [forged, []]
    assert bench(flow).start(flow, forged | {"again": True}).work().follow().result() == [forged, []]


@pytest.mark.parametrize(("count", "size"), [(7, 10), (9, 20_000), (5, 31_000)])
def test_a_fan_outs_size_is_no_limit_on_its_inputs_or_results(bench, monkeypatch, count, size):
    monkeypatch.setattr(swflet.flow.builtin.fan_out, "_MAX_IN_OWN_RUN", 4)

    def noise(seed):
        return b64encode(random.Random(seed).randbytes(size)).decode()[:size]

    @swflet.activity
    def grow(seed: int) -> str:
        return noise(seed)

    @swflet.activity
    def measure(text: str) -> int:
        return len(text)

    @swflet.workflow
    async def flow() -> list[int]:
        texts = await swflet.fan_out(grow, range(count))
        assert texts == list(map(noise, range(count)))
        return await swflet.fan_out(measure, texts)

    run = bench(flow, grow, measure).start(flow).work()
    assert (run.result(), markers(run, "swflet.unread")) == ([size] * count, [])
