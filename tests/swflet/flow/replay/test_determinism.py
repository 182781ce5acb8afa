"""Code that would not replay as it ran is stopped with the cause, and code that would is left alone."""

import asyncio
import datetime
import decimal
import logging
import os
import random
import secrets
import socket
import time
import uuid
import zoneinfo
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, make_dataclass
from pathlib import Path
from time import time as imported_time

import pytest

import swflet

go = swflet.Signal("go")


@swflet.activity
def echo(text: str) -> str:
    return text


def stuck(run):
    return run.work().context()["stuck"]


def workflow_of(body, **options):
    @swflet.workflow(**options)
    async def flow():
        return await body()

    return flow


def restarted(bench, before, after, *things):
    """Runs `before` until it waits for `go`, and then has `after` take the run over."""
    run = bench(workflow_of(before), echo, *things).start(workflow_of(before)).work()
    run.deploy(workflow_of(after), echo, *things)
    run.signal(go)
    return run.work(1)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: uuid.uuid4(), r"uuid.uuid4(), which is random. Use swflet.random() or swflet.uuid4()"),
        (lambda: random.choice("ab"), "swflet.random()"),
        (lambda: random.random(), "swflet.random()"),
        (lambda: random.Random(), "swflet.random()"),
        (lambda: secrets.token_hex(), "swflet.random()"),
        (lambda: datetime.datetime.now(datetime.UTC), "datetime.now(), which reads the clock. Use swflet.now()"),
        (lambda: datetime.date.today(), "swflet.now()"),  # noqa: DTZ011
        (lambda: imported_time(), "swflet.now()"),
        (lambda: time.strftime("%H"), "swflet.now()"),
        (lambda: time.localtime(), "swflet.now()"),
        (lambda: time.monotonic(), "swflet.now()"),
        (lambda: time.sleep(0), "await swflet.sleep"),
        (lambda: Path(os.devnull).read_text(), "uses files. Do that in an activity"),
        (lambda: socket.getaddrinfo("127.0.0.1", 9), "reaches outside the workflow"),
    ],
)
def test_the_usual_causes_stick_the_first_run_even_if_the_code_catches_everything(bench, call, advice):
    async def body():
        with suppress(BaseException):
            call()
        return await echo("went on")

    run = bench(workflow_of(body), echo).start(workflow_of(body))
    assert advice in stuck(run)["error"]
    assert stuck(run)["line"] == f"{__file__}:{call.__code__.co_firstlineno}"
    assert not run.ran


def test_logging_imports_time_zones_and_unchecked_blocks_are_left_alone(bench, tmp_path, monkeypatch):
    (tmp_path / "imported_late.py").write_text("import time\nLOADED = time.time()")
    monkeypatch.syspath_prepend(tmp_path)
    zoneinfo.ZoneInfo.clear_cache()

    async def body():
        logging.getLogger(__name__).error("hello", stack_info=True)
        swflet.logger.error("hello")
        time.strftime("%H", time.gmtime(0))
        import imported_late

        with swflet.unchecked():
            time.time()
        local = swflet.now().astimezone(zoneinfo.ZoneInfo("Asia/Tokyo"))
        return [local.tzname(), random.Random(1).randrange(9), imported_late.LOADED > 0, len(str(swflet.uuid4()))]

    assert bench(workflow_of(body)).start(workflow_of(body)).work().result() == ["JST", 2, True, 36]


async def forgets_a_step():
    echo("skipped")


async def forgets_a_sleep():
    asyncio.sleep(5)


async def keeps_a_step_in_a_variable():
    receipt = echo("skipped")
    return type(receipt).__name__


async def forgets_its_own_helper():
    forgets_a_step()


@pytest.mark.parametrize("body", [forgets_a_step, forgets_a_sleep, keeps_a_step_in_a_variable, forgets_its_own_helper])
def test_a_forgotten_await_is_a_bug(bench, body):
    bug = stuck(bench(workflow_of(body), echo).start(workflow_of(body)))
    assert ("never awaited" in bug["error"], bug["line"]) == (True, f"{__file__}:{body.__code__.co_firstlineno + 1}")


async def uses_a_call_as_a_condition():
    approved = go.receive()
    return await echo("paid") if approved else ""


async def forgets_a_gather():
    asyncio.gather(echo("a"), echo("b"))


@pytest.mark.parametrize(
    ("body", "words"), [(uses_a_call_as_a_condition, "not its result"), (forgets_a_gather, "without awaiting")]
)
def test_a_call_that_is_tested_or_gathered_without_await_is_a_bug_before_anything_runs(bench, body, words):
    run = bench(workflow_of(body), echo).start(workflow_of(body))
    assert (words in stuck(run)["error"], stuck(run)["line"].startswith(__file__), run.ran) == (True, True, {})


def test_a_step_cannot_be_called_outside_a_workflow():
    with pytest.raises(RuntimeError, match="only in a workflow"):
        echo("skipped")


def test_one_workflows_decimal_settings_are_its_own(bench):
    async def body():
        total = decimal.Decimal("12345.67") + decimal.Decimal("0.01")
        decimal.getcontext().prec = 4
        return str(total)

    decimal.getcontext()
    run = bench(workflow_of(body))
    assert [run.start(workflow_of(body)).work().result() for _ in range(2)] == ["12345.68"] * 2


def test_steps_that_are_made_ahead_may_be_awaited_later_or_dropped_after_a_failure(bench):
    @swflet.activity
    def refuse() -> None:
        raise swflet.Failure

    async def body():
        with suppress(swflet.ActivityFailed):
            for call in [echo("a"), refuse(), echo("b")]:
                await call
        return "done"

    run = bench(workflow_of(body), echo, refuse).start(workflow_of(body)).work()
    assert (run.result(), run.ran["echo"]) == ("done", 1)


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("count", [3, 11])
def test_another_order_of_the_same_calls_gives_each_its_own_result(bench, monkeypatch, local, count):
    monkeypatch.setitem(swflet.flow.runtime.commands.MAX_OPEN, "ScheduleActivityTask", 5)

    def version(order):
        async def body():
            names = order([str(number) for number in range(count)])
            results = await asyncio.gather(*map(echo.options(local=local), names))
            await go.receive()
            return dict(zip(names, results, strict=True))

        return body

    run = restarted(bench, version(list), version(lambda names: names[::-1]))
    assert run.result() == {str(number): str(number) for number in range(count)}


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (lambda: echo("ada"), lambda: echo("bob"), 'echo with the input "ada", where the code now has "bob"'),
        (lambda: echo.options(local=True)("ada"), lambda: echo.options(local=True)("bob"), '"ada", where the code'),
        (
            lambda: echo.options(local=True)("a" * 9_000),
            lambda: echo.options(local=True)("b"),
            "too long to be recorded",
        ),
        (
            lambda: echo("a"),
            lambda: echo.options(task_list="other")("a"),
            "taskList list, where the code now has other",
        ),
        (lambda: asyncio.sleep(5), lambda: asyncio.sleep(9), "startToFireTimeout 5, where the code now has 9"),
        (lambda: go.send("id"), lambda: go.send("other"), "workflowId id, where the code now has other"),
    ],
)
def test_a_call_that_differs_from_the_recorded_one_sticks_the_run_and_shows_both(bench, before, after, shown):
    def version(call):
        async def body():
            await call()
            await swflet.wait_until(lambda: False)

        return body

    assert shown in stuck(restarted(bench, version(before), version(after)))["error"]


@pytest.mark.parametrize("local", [False, True])
def test_code_may_say_that_it_changes_an_input(bench, local):
    def version(text, **options):
        async def body():
            result = await echo.options(local=local, **options)(text)
            await go.receive()
            return result

        return body

    assert restarted(bench, version("old"), version("new", compare_input=False)).result() == "old"


@dataclass
class Order:
    cents: int
    tags: dict[str, int]


def paying(order_class, tags, result_class=Order):
    @swflet.activity
    def pay(order: order_class) -> result_class:
        return Order(order.cents, {})

    async def body():
        with suppress(Exception):
            await pay(order_class(5, tags))
        await go.receive()
        return "paid"

    return workflow_of(body), pay


def test_a_new_optional_field_and_another_order_of_keys_are_no_difference(bench):
    flow, pay = paying(Order, {"a": 1, "b": 2})
    run = bench(flow, pay).start(flow).work()
    run.deploy(*paying(make_dataclass("Order", [("note", str, "")], bases=(Order,)), {"b": 2, "a": 1}))
    run.signal(go)
    assert (run.work().result(), run.ran["pay"]) == ("paid", 1)


def test_a_stored_result_with_a_renamed_field_sticks_the_run_and_names_it(bench):
    flow, pay = paying(Order, {})
    run = bench(flow, pay).start(flow).work()
    run.deploy(*paying(Order, {}, make_dataclass("Order", [("tags", dict), ("amount", int, 0)])))
    run.signal(go)
    assert "has `cents`, which Order lacks, and lacks `amount`" in stuck(run)["error"]


@pytest.mark.parametrize("other_tasks", range(9))
def test_asyncio_takes_tasks_in_the_order_in_which_they_were_made(bench, other_tasks):
    async def body():
        await asyncio.gather(*(asyncio.sleep(0) for _ in range(other_tasks)))
        cancelled = []

        async def wait(number):
            try:
                await go.receive()
            finally:
                cancelled.append(number)

        with suppress(TimeoutError):
            async with asyncio.timeout(1), asyncio.TaskGroup() as group:
                for number in range(6):
                    group.create_task(wait(number))
        tasks = [asyncio.create_task(asyncio.sleep(0, number)) for number in range(6)]
        done, _ = await asyncio.wait(set(tasks))
        ended = [await task for task in asyncio.as_completed(tasks[::-1])]
        started = [await call for call in asyncio.as_completed([asyncio.sleep(0, number) for number in range(6)])]
        return [
            cancelled,
            [task.result() for task in done - {None}],
            ended,
            started,
            [done.pop().result() for _ in tasks],
        ]

    assert bench(workflow_of(body)).start(workflow_of(body)).work(1).result() == [list(range(6))] * 5


async def exit_stack(refund, ship):
    async with AsyncExitStack() as undo:
        undo.push_async_callback(refund)
        await ship()
        undo.pop_all()


async def except_and_raise(refund, ship):
    try:
        await ship()
    except Exception as error:
        await asyncio.gather(refund())
        raise RuntimeError from error


async def task_group(refund, ship):
    async def hold():
        try:
            await asyncio.sleep(100)
        except asyncio.CancelledError:
            await refund()

    async with asyncio.TaskGroup() as group:
        group.create_task(hold())
        group.create_task(ship())


@pytest.mark.parametrize("local", [False, True])
@pytest.mark.parametrize("saga", [exit_stack, except_and_raise, task_group])
def test_a_bug_whose_clean_up_has_run_fails_the_run(bench, saga, local):
    refunds = []

    @swflet.activity(local=local)
    def refund() -> None:
        refunds.append(1)

    async def ship():
        return {}[await echo("charged")]

    flow = workflow_of(lambda: saga(refund, ship))
    run = bench(flow, echo, refund)
    run.deploy(flow, echo, refund, twice=False)
    close = run.start(flow).work(30).events()[-1]
    assert (close.type, "KeyError" in close.attributes["details"], refunds) == ("WorkflowExecutionFailed", True, [1])


def test_a_bug_that_new_code_brings_to_an_old_step_sticks_though_the_history_fits_its_clean_up(bench):
    def version(table):
        async def body():
            try:
                table[await echo("key")]
            finally:
                await go.receive()
            return "done"

        return body

    run = restarted(bench, version({"key": 1}), version({}))
    assert stuck(run)["error"] == "KeyError: 'key'"
    run.deploy(workflow_of(version({"key": 1})), echo)
    assert run.work(30).result() == "done"


def test_a_local_activity_does_not_run_again_while_its_run_is_stuck(bench):
    keys, table = [], {}

    @swflet.activity(local=True)
    def charge() -> None:
        keys.append(swflet.current_activity().key)

    async def body():
        await charge()
        await charge()
        return table["result"]

    run = bench()
    run.deploy(workflow_of(body), charge, twice=False)
    run.start(workflow_of(body)).work(35)
    table["result"] = "done"
    assert (run.work(60).result(), len(keys), len(set(keys))) == ("done", 2, 2)


def test_timers_fire_in_the_order_of_their_times_however_many_there_are(bench):
    lengths = random.Random(1).sample(range(1, 3_000), 1_100)

    async def body():
        woken = []

        async def nap(length):
            woken.append(await asyncio.sleep(length / 1_000, length))

        naps = asyncio.gather(*map(nap, lengths[:1_000]))
        await echo("a decision apart")
        await asyncio.gather(naps, *map(nap, lengths[1_000:]))
        return woken

    assert bench(workflow_of(body), echo).start(workflow_of(body)).work(4).result() == sorted(lengths)


class Declined(ValueError):
    pass


@pytest.mark.parametrize(
    ("never", "attempts"), [([ValueError], 1), (Declined, 1), (["ValueError"], 1), ("Declined", 1), ([KeyError], 3)]
)
def test_never_takes_classes_and_covers_their_subclasses(bench, never, attempts):
    @swflet.activity(retry=swflet.Retry(never=never))
    def charge() -> None:
        raise Declined

    run = bench(workflow_of(charge), charge).start(workflow_of(charge)).work(5)
    assert (run.story()[-1], run.ran["charge"]) == ("WorkflowExecutionFailed", attempts)
