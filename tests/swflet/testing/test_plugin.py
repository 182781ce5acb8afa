"""The pytest plugin, its time skipping, and the emulator's control for that."""

import asyncio
import inspect
import queue
import subprocess
import sys
import threading
import time
from datetime import timedelta

import pytest

import swflet
from swflet.emulator_process import EmulatorFailed
from swflet.testing import AsyncWorkflows, Stalled
from swflet.testing.controls import control

pytest_plugins = ["pytester"]

DAY = timedelta(days=1)
impatient = pytest.mark.swflet(patience=0.3)
GO = swflet.Signal("go", str)
DAYS = swflet.Query("days", int)


@swflet.activity(timeout=5 * DAY, retry=swflet.Retry(attempts=1))
def work(day: int) -> int:
    return day


@swflet.workflow
async def month() -> int:
    done = []
    DAYS.answer(lambda: len(done))
    for day in range(30):
        await swflet.sleep(DAY)
        done.append(await work(day))
    return sum(done)


@swflet.workflow
async def race(task_list: str = "default") -> str:
    try:
        async with asyncio.timeout(3600):
            await work.options(task_list=task_list)(1)
    except TimeoutError:
        return "timer"
    return "activity"


@swflet.workflow
async def one_step(task_list: str = "default") -> int:
    return await work.options(task_list=task_list)(1)


@swflet.workflow
async def listener() -> str:
    return await GO.receive()


@swflet.workflow
async def buggy() -> float:
    await swflet.sleep(DAY)
    return 1 / 0


@swflet.workflow
async def parent() -> float:
    return await buggy()


def last_line(workflow):
    lines, first = inspect.getsourcelines(workflow.function)
    return f"{__file__}:{first + len(lines) - 1}"


def test_a_month_is_skipped_and_no_more(workflows):
    workflows.serve(month, work)
    began = workflows.now()
    run = workflows.start(month)
    workflows.advance(10.5 * DAY)
    assert run.query(DAYS) == 10

    workflows.advance(0.25 * DAY)
    other = workflows.start(month)
    assert run.result() == 435
    assert (workflows.now() - began).days == 30
    assert other.query(DAYS) == 19


@impatient
def test_no_skip_while_an_activity_runs(workflows):
    workflows.serve(race, fakes={work: lambda day: time.sleep(0.6) or day})

    assert workflows.run(race) == "activity"


def test_no_skip_while_a_task_waits_for_a_foreign_worker(workflows, swf_client):
    def serve_slowly():
        for _ in range(2):
            time.sleep(0.3)
            task = swf_client.poll_for_activity_task(domain="default", taskList={"name": "foreign"})
            time.sleep(0.1)
            swf_client.respond_activity_task_completed(taskToken=task["taskToken"], result="1")

    workflows.serve(race, work)
    runs = [workflows.start(race, "foreign") for _ in range(2)]
    worker = threading.Thread(target=serve_slowly, daemon=True)
    worker.start()

    assert [run.result() for run in runs] == ["activity"] * 2
    worker.join()


@impatient
def test_a_list_that_nobody_serves_does_not_hold_time(workflows):
    workflows.serve(race, one_step, work)

    assert workflows.run(race, "nobody") == "timer"
    with pytest.raises(Stalled, match="a worker to take activity tasks from the list 'nobody'"):
        workflows.run(one_step, "nobody")


@impatient
def test_a_missing_signal_fails_with_the_line_and_skips_no_year(workflows):
    workflows.serve(listener)
    began, run = workflows.now(), workflows.start(listener)

    with pytest.raises(Stalled) as stalled:
        run.result()

    assert f"(event 4, {last_line(listener)}) waits for a signal" in str(stalled.value)
    assert workflows.now() - began < DAY
    run.signal(GO, "late")
    assert run.result() == "late"


@impatient
def test_other_timers_do_not_carry_a_waiting_run_to_its_year(workflows):
    workflows.serve(listener, month, work)
    workflows.call(swflet.schedule(workflows.client, listener, cron="0 0 1 1 *", overlap="allow"))

    with pytest.raises(Stalled, match="waits for a signal"):
        workflows.run(listener)


def test_a_timeout_that_was_chosen_is_skipped_to(workflows):
    workflows.serve(listener)

    with pytest.raises(swflet.WorkflowFailed, match="timed out"):
        workflows.run(listener.options(timeout=DAY))


def test_a_stuck_child_fails_the_wait_until_it_is_mended(workflows):
    worker = workflows.serve(parent, buggy, sticky=False)
    run = workflows.start(parent)
    with pytest.raises(swflet.WorkflowBug, match="is stuck: ZeroDivisionError") as bug:
        run.result()
    assert bug.value.line == last_line(buggy)

    @swflet.workflow(name="buggy")
    async def mended() -> float:
        await swflet.sleep(DAY)
        return 1

    workflows.stop(worker)
    workflows.serve(parent, mended)
    assert run.result() == 1


@impatient
def test_an_activity_that_is_completed_later(workflows):
    tokens = queue.Queue()

    def ask(day):
        tokens.put(swflet.current_activity().token)
        swflet.current_activity().complete_later()

    workflows.serve(one_step, fakes={work: ask})
    answered = workflows.start(one_step)
    with pytest.raises(Stalled, match="completed later"):
        answered.result()
    workflows.advance(4 * DAY)
    workflows.complete(tokens.get(), work, 7)
    assert answered.result() == 7

    forgotten = workflows.start(one_step)
    workflows.advance(6 * DAY)
    with pytest.raises(swflet.WorkflowFailed, match="START_TO_CLOSE"):
        forgotten.result()
    resumed = forgotten.resume()
    tokens.get()
    workflows.complete(tokens.get(), work, 8)
    assert resumed.result() == 8


@pytest.mark.swflet(time_skipping=False, timeout=0.6, patience=0.2)
def test_skipping_can_be_turned_off(workflows):
    workflows.serve(month, work)
    run = workflows.start(month)

    with pytest.raises(Stalled, match=r"(?s)still open after 0\.6 real seconds.*a timer"):
        run.result()
    assert run.query(DAYS) == 0
    with pytest.raises(ValueError, match="cannot advance"):
        workflows.advance(-1)


def test_the_async_core(swf_endpoint):
    async def scenario():
        async with AsyncWorkflows(swf_endpoint) as workflows:
            await workflows.serve(month, listener, fakes={work: lambda _: 2})
            cancelled = await workflows.start(listener)
            await cancelled.cancel()
            with pytest.raises(swflet.WorkflowFailed, match="CANCELED"):
                await cancelled.result()
            return await asyncio.gather(workflows.run(month), workflows.run(month))

    assert asyncio.run(scenario()) == [60, 60]


def test_the_control_with_nothing_to_do_and_with_bad_requests(swf_endpoint):
    report = control(swf_endpoint, "skip")
    assert (report["state"], report["next"], report["runs"]) == ("idle", None, [])
    for members in ({"until": "soon"}, {"until": 1e300}, {"wait": 1e9}, {"advance": 1}):
        with pytest.raises(EmulatorFailed, match="status 400"):
            control(swf_endpoint, "skip", **members)


def test_loading_the_plugin_imports_nothing_heavy():
    script = "import sys, swflet.testing.plugin; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert {name for name in loaded if name.startswith(("swflet", "boto", "aiohttp", "msgspec"))} == {
        "swflet",
        "swflet.testing",
        "swflet.testing.plugin",
    }


PROJECT = """
import os, boto3, pytest, swflet

@swflet.workflow(lambda_role="arn:aws:iam::123456789012:role/any")
async def call(name: str) -> int:
    await swflet.sleep(86400)
    return await swflet.run_lambda(name, 21)

@pytest.mark.parametrize("round", range(4))
def test_each_test_starts_empty(swf_client, swf_endpoint, round):
    swf_client.register_domain(name="mine", workflowExecutionRetentionPeriodInDays="1")
    assert boto3.client("s3").meta.endpoint_url == swf_endpoint
    assert boto3.DEFAULT_SESSION.get_credentials().access_key == "test"
    assert "AWS_PROFILE" not in os.environ

def test_a_function_from_the_settings(workflows):
    workflows.serve(call)
    assert workflows.run(call, "double") == 42

@pytest.mark.swflet("--function", "marked=handlers:double")
def test_a_function_from_a_marker(workflows):
    workflows.serve(call)
    assert workflows.run(call, "marked") == 42

def test_other_tests_keep_their_environment():
    assert (os.environ["AWS_PROFILE"], os.environ.get("AWS_ENDPOINT_URL")) == ("production", None)
"""


@pytest.mark.parametrize("options", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_project_needs_no_set_up(pytester, monkeypatch, options):
    monkeypatch.setenv("AWS_PROFILE", "production")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-of-the-project")
    pytester.makeini("[pytest]\nswflet_options = --function double=handlers:double")
    pytester.makepyfile(test_project=PROJECT, handlers="def double(event, context): return 2 * event")

    pytester.runpytest_subprocess("--strict-markers", "-W", "error", *options).assert_outcomes(passed=7)
