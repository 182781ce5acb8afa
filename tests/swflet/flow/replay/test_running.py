import asyncio
import logging
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pydantic
import pytest

import swflet
from swflet.flow.payloads import values
from tests.support.rig import DOMAIN

number = swflet.Signal("number", int)
total = swflet.Query("total", int)


@swflet.activity
def double(x: int) -> int:
    return 2 * x


@swflet.activity
def broken(kind: str) -> None:
    raise swflet.Failure("no use") if kind == "final" else ConnectionError("down")


@swflet.workflow
async def echo(x: int) -> int:
    if x < 0:
        raise swflet.Failure("negative", reason="Refused")
    return x


class Model(pydantic.BaseModel):
    when: datetime
    size: int = pydantic.Field(alias="Size")


@dataclass
class Parcel:
    models: list[Model]
    wait: timedelta
    raw: bytes


def test_declared_types_round_trip_as_plain_json(bench):
    @swflet.activity
    def relabel(parcel: Parcel, label: swflet.Text = "") -> Parcel:
        return parcel

    @swflet.workflow
    async def send(parcel: Parcel) -> Parcel:
        return await relabel(parcel, label="x")

    parcel = Parcel([Model(when=datetime(2030, 1, 2, tzinfo=UTC), Size=3)], timedelta(hours=1), b"\xff")
    run = bench(send, relabel).start(send, parcel).work()
    assert run.result() == parcel
    plain = {"models": [{"when": "2030-01-02T00:00:00Z", "Size": 3}], "wait": "PT3600S", "raw": "/w=="}
    assert values.decode(run.events("ActivityTaskScheduled")[0].attributes["input"]) == {"parcel": plain, "label": "x"}


@pytest.mark.parametrize("text", ['"five"', "{", None, '{"$packed": 1}', '{"$carried": "x"}'])
def test_input_that_does_not_fit_fails_the_run_by_name(bench, text):
    close = bench(echo).start(echo, input=text).work().events()[-1]
    assert (close.type, close.attributes["reason"]) == ("WorkflowExecutionFailed", "BadInput")


def test_retries_back_off_and_share_one_key(bench):
    @swflet.workflow
    async def insist() -> list[str]:
        reasons = []
        for kind in ("passing", "final"):
            try:
                await broken.options(retry=swflet.Retry(attempts=4, first_delay=2, longest_delay=5))(kind)
            except swflet.ActivityFailed as failed:
                reasons.append(str(failed))
        return reasons

    run = bench(insist, broken).start(insist).work(12)
    assert run.result() == ["ConnectionError: down", "Failure: no use"]
    assert [event.attributes["startToFireTimeout"] for event in run.events("TimerStarted")] == ["2", "4", "5"]
    assert [event.attributes["activityId"] for event in run.events("ActivityTaskScheduled")][:4] == [
        f"3.1@600#{n}" for n in (1, 2, 3, 4)
    ]


@pytest.mark.parametrize(("signal_after", "expected"), [(4, 7), (6, -1)])
def test_a_signal_beats_a_timeout_only_if_it_came_first_however_late_the_decider(bench, signal_after, expected):
    @swflet.workflow
    async def wait() -> int:
        try:
            async with asyncio.timeout(5):
                return await number.receive()
        except TimeoutError:
            return -1

    run = bench(wait).start(wait).work()
    run.rig.wait(signal_after)
    run.signal(number, 7)
    run.rig.wait(60)
    assert run.work().result() == expected


def test_a_signal_that_races_the_close_is_handled_before_the_return(bench):
    @swflet.workflow
    async def add() -> int:
        seen = []
        number.on(seen.append)
        await double(1)
        return sum(seen)

    run = bench(add, double).start(add)
    run.decide()
    run.perform(run.take())
    run.decide(meanwhile=lambda: run.signal(number, 5))
    assert run.story()[-1] == "CompleteWorkflowExecutionFailed"
    assert run.work().result() == 5


def test_async_handlers_finish_before_the_close_and_bad_signals_are_dropped(bench):
    @swflet.workflow
    async def add() -> None:
        number.on(double)
        total.answer(lambda: 3)

    run = bench(add, double).start(add)
    for text in ("1", '"one"', '{"$packed": "zlib", "data": "junk"}', "2"):
        run.signal(number, text=text)
    assert run.work().result() is None
    assert (run.ran["double"], run.context()) == (2, {"format": 2, "queries": {"total": "3"}})


def test_cancellation_cleans_up_and_a_second_request_does_not_interrupt_that(bench):
    @swflet.workflow
    async def guarded() -> None:
        try:
            await asyncio.gather(asyncio.sleep(100), double(1))
        finally:
            await double(2)

    run = bench(guarded, double).start(guarded)
    run.decide()
    run.take()
    for _ in range(2):
        run.cancel()
        run.decide()
    assert run.work().story()[4:] == [
        "WorkflowExecutionCancelRequested",
        "TimerCanceled",
        "ActivityTaskCancelRequested",
        "ActivityTaskScheduled",
        "WorkflowExecutionCancelRequested",
        "ActivityTaskStarted",
        "ActivityTaskCompleted",
        "WorkflowExecutionCanceled",
    ]


def test_children_complete_fail_and_are_cancelled_but_never_a_stranger(bench):
    @swflet.workflow
    async def waiter() -> int:
        return await number.receive()

    @swflet.workflow
    async def parent() -> list[object]:
        child = await waiter.options(id="taken").start()
        clash = asyncio.create_task(waiter.options(id="taken")())
        await double(1)
        clash.cancel()
        await number.send(child.id, 4)
        doomed = await waiter.start()
        doomed.cancel()
        calls = (child.result(), child.result(), echo(-1), doomed.result(), clash, number.send("nobody", 1))
        return [getattr(outcome, "reason", outcome) for outcome in await asyncio.gather(*calls, return_exceptions=True)]

    run = bench(parent, waiter, echo, double).start(parent).work()
    assert run.result() == [
        4,
        4,
        "Refused",
        "CANCELED",
        "WORKFLOW_ALREADY_RUNNING",
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
    ]


def test_continuing_as_new_keeps_unread_signals_and_the_runs_settings(bench):
    @swflet.workflow
    async def add(so_far: int) -> int:
        if taken := await number.receive():
            add.continue_as_new(so_far + taken)
        return so_far

    run = bench(add).start(add.options(tags=["kept"], priority=4), 0)
    for value in (1, 2, 0):
        run.signal(number, value)
    assert run.work().follow().follow().result() == 3
    assert [run.events()[0].attributes[member] for member in ("tagList", "taskPriority")] == [["kept"], "4"]


def test_a_lambda_task_runs_once_and_needs_a_role(bench):
    @swflet.workflow
    async def call() -> dict[str, int]:
        return await swflet.run_lambda("echo", {"a": 1}, returns=dict[str, int])

    assert bench(call).start(call.options(lambda_role="role")).work().work().result() == {"a": 1}
    assert bench(call).start(call).work().work().events()[-1].attributes["reason"] == "ASSUME_ROLE_FAILED"


def test_time_randomness_and_logs_are_safe_in_replay(bench, caplog):
    @swflet.workflow
    async def draw() -> tuple[float, bool]:
        began, drawn = swflet.now(), swflet.uuid4()
        swflet.logger.warning("drew %s", drawn)
        await swflet.sleep(timedelta(seconds=2.5))
        return (swflet.now() - began).total_seconds(), drawn == swflet.uuid4()

    run = bench(draw)
    run.deploy(draw, twice=False)
    run.start(draw).work()
    run.deploy(draw, twice=False)
    assert run.work(3).result() == (3, False)
    assert [(record.levelno, record.workflow_id) for record in caplog.records] == [(logging.WARNING, "id")]


def test_local_activities_run_once_and_spill_into_further_tasks(bench):
    calls = []

    @swflet.activity(local=True)
    async def pad(x: int) -> str:
        calls.append(x)
        return str(x).rjust(20_000)

    @swflet.workflow
    async def many() -> int:
        return sum([int(await pad(x)) for x in range(10)]) + sum(map(int, await asyncio.gather(*map(pad, range(9)))))

    run = bench(many)
    run.deploy(many, twice=False)
    run.start(many).decide()
    run.deploy(many, twice=False)
    assert run.work().result() == 45 + 36
    assert calls == [*range(10), *range(9)]
    assert len(run.events("DecisionTaskCompleted")) > 3


def test_fan_out_stays_under_the_limits_on_open_tasks_and_request_size(bench):
    @swflet.activity
    def measure(text: str) -> int:
        return len(text)

    @swflet.workflow
    async def wide() -> int:
        return sum(await asyncio.gather(*(measure("😀" * 250) for _ in range(1_100))))

    run = bench(wide, measure).start(wide).work()
    assert (run.result(), run.most_pending) == (1_100 * 250, 1_000)
    assert not [event for event in run.story() if event.endswith("Failed")]


def test_a_fan_out_too_long_for_one_history_goes_to_children(bench):
    @swflet.workflow
    async def wide() -> list[int]:
        return await swflet.fan_out(double.options(timeout=timedelta(minutes=1), retry=swflet.Retry()), range(1_200))

    run = bench(wide, double)
    run.deploy(wide, double, twice=False)
    assert run.start(wide).work().result() == [2 * x for x in range(1_200)]
    assert len(run.events("ChildWorkflowExecutionCompleted")) == 3


def test_a_cached_step_needs_no_earlier_event(bench):
    @swflet.workflow
    async def steps() -> int:
        return sum([await double(x) for x in range(50)])

    run = bench(steps, double)
    run.deploy(steps, double, twice=False)
    assert (run.start(steps).work().result(), run.full_replays) == (2_450, 0)


def test_an_evicted_workflows_clean_up_touches_no_other(bench):
    @swflet.workflow
    async def guarded() -> None:
        try:
            await number.receive()
        finally:
            await double(1)

    run = bench(guarded, double).start(guarded).work()
    run.close()
    assert run.work().api("CountPendingActivityTasks", **DOMAIN, taskList={"name": "list"})["count"] == 0
    run.signal(number, 1)
    assert (run.work().result(), run.ran["double"]) == (None, 1)


@pytest.mark.parametrize("bad", ["", "x" * 257, "a/b", "a|b", "arn", " a", "a\n"])
def test_ids_are_checked_before_they_are_sent(bad):
    with pytest.raises(ValueError, match="cannot be a workflow id"):
        echo.options(id=bad)
    assert echo.options(id="learn:1").chosen_options["id"] == "learn:1"
