import asyncio
import inspect
import sys
import time

import pytest

import swflet
from swflet.flow.runtime import watchdog
from tests.support.rig import DOMAIN

go = swflet.Signal("go")


@swflet.activity
def first() -> int:
    return 1


@swflet.activity
def second() -> int:
    return 2


@swflet.workflow(name="flow")
async def original() -> int:
    value = await first()
    await go.receive()
    return value


@swflet.workflow(name="flow")
async def swapped() -> int:
    return await second()  # here


@swflet.workflow(name="flow")
async def added() -> int:
    await asyncio.gather(first(), second())  # here
    return 0


@swflet.workflow(name="flow")
async def removed() -> int:
    await go.receive()  # here
    return 0


@swflet.workflow(name="flow")
async def made_local() -> int:
    return await first.options(local=True)()  # here


@swflet.workflow(name="flow")  # here
async def returns_early() -> int:
    return await first()


@swflet.workflow(name="flow")
async def raises() -> int:
    await first()
    await go.receive()
    return {}["missing"]  # here


@swflet.workflow(name="flow")
async def exits() -> int:
    sys.exit(1)  # here


@swflet.workflow(name="flow")
async def uses_a_thread() -> int:
    await asyncio.to_thread(print)  # here


@swflet.workflow(name="flow")
async def never_awaits() -> int:
    for _ in range(1_000): time.sleep(0.01)  # here  # noqa: E701 # fmt: skip


@swflet.workflow(name="flow")
async def patched() -> int:
    value = await (second() if swflet.patched("second") else first())
    await go.receive()
    return value + 10 * swflet.patched("second")


def marked_line(workflow):
    lines, start = inspect.getsourcelines(workflow.function)
    return f"{__file__}:{start + next(number for number, line in enumerate(lines) if '# here' in line)}"


@pytest.mark.parametrize(
    ("changed", "event", "wording"),
    [
        (swapped, 5, "has ScheduleActivityTask first, where the code now asks for ScheduleActivityTask second"),
        (added, 4, "asks for ScheduleActivityTask, which the history lacks"),
        (removed, 5, "has ScheduleActivityTask first, which the code no longer asks for"),
        (made_local, 4, "asks for the local activity first"),
        (returns_early, 10, "has no close, where the code now comes to CompleteWorkflowExecution"),
        (raises, 13, "KeyError: 'missing'"),
        (exits, 3, "SystemExit"),
        (uses_a_thread, 3, "cannot use threads"),
        (never_awaits, 3, "without a pause"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_broken_code_leaves_the_run_open_says_where_and_mended_code_finishes_it(
    bench, monkeypatch, changed, event, wording
):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.3 if changed is never_awaits else 10)
    run = bench(original, first, second).start(original).work()
    run.deploy(changed, first, second, twice=False)
    run.signal(go)
    stuck = run.work().context()["stuck"]
    assert (stuck["event"], stuck["line"]) == (event, marked_line(changed))
    assert wording in stuck["error"]
    assert run.story()[-2:] == ["MarkerRecorded", "TimerStarted"]
    run.deploy(original, first, second)
    assert run.work(10).result() == 1
    assert "stuck" not in run.context()
    assert run.ran == {"first": 1}


def test_backing_off_reaches_an_hour_and_spends_few_events(bench):
    run = bench(exits).start(exits).work()
    for _ in range(12):
        run.signal(go)
        run.work().rig.wait(3_600)
        run.work()
    delays = [int(event.attributes["startToFireTimeout"]) for event in run.events("TimerStarted")]
    assert delays == [10, 20, 40, 80, 160, 320, 640, 1_280, 2_560, 3_600, 3_600, 3_600, 3_600]
    assert len(run.events()) < 160


def test_a_patch_keeps_old_runs_on_the_old_path_and_can_be_taken_out(bench):
    old = bench(original, first, second).start(original).work()
    old.deploy(patched, first, second)
    new = bench(patched, first, second).start(patched).work()
    for run in (old, new):
        run.signal(go)
    assert (old.work().result(), new.work().result()) == (1, 12)

    @swflet.workflow(name="flow")
    async def unpatched() -> int:
        await second()
        await go.receive()
        return 12

    new.deploy(unpatched)
    assert new.result() == 12


def test_a_close_that_swf_refuses_backs_off_rather_than_loops(bench):
    @swflet.workflow
    async def again(done: bool) -> None:
        if not done:
            again.continue_as_new(True)

    run = bench(again).start(again, False)
    run.api("DeprecateWorkflowType", **DOMAIN, workflowType=again.type)
    assert "WORKFLOW_TYPE_DEPRECATED" in run.work().context()["stuck"]["error"]
    run.api("UndeprecateWorkflowType", **DOMAIN, workflowType=again.type)
    assert run.work(10).follow().result() is None


def test_an_unknown_workflow_and_an_oversized_payload_are_named(bench):
    run = bench(original).start(original)
    run.deploy()
    assert "no workflow 'flow'" in run.work().context()["stuck"]["error"]

    @swflet.workflow
    async def huge() -> str:
        return swflet.random().randbytes(50_000).hex()

    assert "payloads='s3://BUCKET/PREFIX'" in bench(huge).start(huge).work().context()["stuck"]["error"]
