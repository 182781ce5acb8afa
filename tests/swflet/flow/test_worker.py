import asyncio
import signal
import subprocess

import pytest
from click.testing import CliRunner

import swflet
from swflet.cli import main
from swflet.flow.replay.catalogue import Catalogue
from swflet.flow.worker.activity_runner import ActivityRunner
from swflet.flow.worker.decision_runner import DecisionRunner
from tests.swflet.flow import served
from tests.swflet.flow.live import (
    HERE,
    Network,
    asynchronous,
    emulator,
    events,
    kinds,
    new_client,
    pending_activities,
    serving,
    until,
    worker_process,
)
from tests.swflet.flow.served import add, double, finish, gated, medley, medley_result, octuple, tally, total

POLLS = ("PollForDecisionTask", "PollForTasks")


@pytest.mark.parametrize(("things", "polls"), [([double], [0, 1]), ([octuple], [1, 0]), ([served], [1, 1])])
@asynchronous
async def test_an_idle_worker_holds_one_poll_for_each_kind_that_it_has(things, polls):
    async with Network() as network, serving(*things, endpoint=network.url) as client:
        await until(lambda: [network.open[poll] for poll in POLLS] == polls)
        await client.call("DescribeDomain", name=client.domain)
    assert [len(network.requests(poll)) for poll in POLLS] == polls


@asynchronous
async def test_a_backlog_brings_more_polls():
    @swflet.workflow
    async def wide() -> int:
        return sum(await asyncio.gather(*map(double, range(60))))

    async with Network() as network, serving(wide, double, endpoint=network.url) as client:
        assert await client.run(wide) == 3_540
    assert 1 < network.most_open["PollForTasks"] <= 8


@asynchronous
async def test_tasks_that_last_leave_no_free_slot_without_a_poll():
    everyone = asyncio.Barrier(32)

    @swflet.activity
    async def meet() -> None:
        await everyone.wait()

    @swflet.workflow
    async def meeting() -> None:
        await asyncio.gather(*(meet() for _ in range(everyone.parties)))

    async with serving(meeting, meet) as client:
        await asyncio.wait_for(client.run(meeting), 30)


@asynchronous
async def test_things_are_served_on_the_lists_that_they_name_unless_one_is_chosen():
    render = double.options(task_list="gpu")

    @swflet.workflow(task_list="orders")
    async def order() -> int:
        return await double(await render(1))

    async with new_client() as client:
        everywhere, chosen = (swflet.Worker(client, order, double, render, task_list=name) for name in (None, "gpu"))
        assert (everywhere.decision_lists, everywhere.activity_lists) == (["orders"], ["gpu", "orders"])
        assert (chosen.decision_lists, chosen.activity_lists) == (["gpu"], ["gpu"])
        async with everywhere:
            assert await client.run(order) == 4


@pytest.mark.parametrize(
    ("things", "error", "words"),
    [
        ([], ValueError, "no workflow or activity"),
        ([double.function], TypeError, "decorator"),
        ([double, served.mix.options(name="double")], ValueError, "both the activity 'double'"),
    ],
)
def test_what_cannot_be_served_is_refused(things, error, words):
    with pytest.raises(error, match=words):
        swflet.Worker(new_client(), *things)


@pytest.mark.parametrize("sticky", [True, False])
@asynchronous
async def test_later_decisions_come_to_the_sticky_list_with_only_new_events(sticky):
    async with Network() as network, serving(served, sticky=sticky, endpoint=network.url) as client:
        handle = await client.start(octuple, 1)
        await handle.result()
        lists = [event["taskList"]["name"] for event in await events(handle, "DecisionTaskScheduled")]

    assert [name.startswith("default.swflet-sticky.") for name in lists] == [False, sticky, sticky, sticky]
    for poll in network.requests("PollForDecisionTask"):
        assert poll.get("startAtPreviousStartedEvent", False) == (poll["taskList"]["name"] != "default")


@asynchronous
async def test_a_run_leaves_the_sticky_list_of_a_worker_that_has_gone():
    async with new_client() as client:
        async with swflet.Worker(client, tally, sticky_timeout=1):
            handle = await client.start(tally)
            await handle.signal(add, 2)
            await handle.query(total)
        await handle.signal(finish)
        async with swflet.Worker(client, tally):
            assert await handle.result() == 2
        assert [event["timeoutType"] for event in await events(handle, "DecisionTaskTimedOut")] == ["SCHEDULE_TO_START"]


@asynchronous
async def test_a_draining_worker_hands_its_runs_back():
    async with new_client() as client:
        async with swflet.Worker(client, tally, sticky_timeout=3_600) as worker:
            await (handle := await client.start(tally)).query(total)
            await asyncio.sleep(0.05)  # for the sticky poll to be sent
            worker.stop()
            await handle.signal(add, 2)
        await handle.signal(finish)
        async with swflet.Worker(client, tally):
            assert await handle.result() == 2


@asynchronous
async def test_workers_that_come_and_go_lose_no_task():
    async with new_client() as client:
        handles = [await client.start(octuple, number) for number in range(12)]
        results = asyncio.gather(*(handle.result() for handle in handles))
        for turn in range(12):
            async with swflet.Worker(client, double, octuple, sticky=False):
                await asyncio.sleep(turn / 500)
        async with swflet.Worker(client, double, octuple):
            assert await results == [8 * number for number in range(12)]
        assert not [kind for handle in handles for kind in await kinds(handle) if kind.endswith("TimedOut")]


@asynchronous
async def test_busy_spans_a_task_and_a_drain_can_be_limited(tmp_path):
    async with new_client() as client:
        async with swflet.Worker(client, served, drain_timeout=0.1) as worker:
            assert not worker.busy
            handle = await client.start(gated, str(tmp_path))
            await until((tmp_path / "came").exists)
            assert worker.busy
        (tmp_path / "open").touch()
        assert (worker.busy, (await kinds(handle))[-1]) == (False, "ActivityTaskStarted")


@asynchronous
async def test_finished_work_outlasts_an_outage(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("swflet.transport.http._OUTAGE_PATIENCE_SECONDS", 0)
    async with Network() as network, new_client(network.url) as client:
        await network.go_down()
        running = asyncio.create_task((worker := swflet.Worker(client, served)).run())
        await until(lambda: "cannot start yet" in caplog.text)
        await network.come_back()
        handle = await client.start(gated, str(tmp_path))
        await until((tmp_path / "came").exists)
        await network.go_down()
        (tmp_path / "open").touch()
        await asyncio.sleep(0.3)
        network.faults["RespondActivityTaskCompleted"].append("lose")
        await network.come_back()

        assert await handle.result() == "through"
        assert len(await events(handle, "ActivityTaskStarted")) == 1
        worker.stop()
        await running


@asynchronous
async def test_chaos_changes_no_result():
    async with serving(served, endpoint=emulator("--chaos", "7")) as client:
        handles = [await client.start(medley, value) for value in range(2)]
        results = [await client.handle(handle.id).result() for handle in handles]
    assert results == [medley_result(value) for value in range(2)]


@asynchronous
async def test_tasks_can_be_run_without_a_worker():
    async with serving(double, octuple, task_list="elsewhere") as client:
        catalogue, handle = Catalogue([served]), await client.start(octuple, 1)
        poll = {"domain": client.domain, "taskList": {"name": "default"}}
        for step in range(7):
            if step % 2:
                answer = await ActivityRunner(client, catalogue).run(await client.call("PollForActivityTask", **poll))
            else:
                task = await client.call("PollForDecisionTask", **poll, maximumPageSize=2)
                answer = await DecisionRunner(client, catalogue, cache_size=0).run(task)
            await client.call(answer[0], **answer[1])
        assert await handle.result() == 8


@asynchronous
async def test_the_command_serves_a_file_and_a_second_signal_ends_it_at_once(tmp_path):
    async with new_client() as client:
        arguments = str(HERE / "served.py"), "--slots", "1", "--region", "us-east-1"
        with worker_process(client, *arguments, cwd=tmp_path, stderr=subprocess.PIPE) as process:
            for _ in range(2):
                await client.start(gated, str(tmp_path))
            await until((tmp_path / "came").exists)
            assert await until(lambda: pending_activities(client)) == 1
            process.send_signal(signal.SIGINT)
            log = "".join(iter(lambda: "" if "Signal again" in (line := process.stderr.readline()) else line, ""))
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
    assert "Activities: at_the_gate, double, mix" in log
    assert "Polling 'default' for decisions and 'default' for activities" in log


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["no_such_module"], "No module named 'no_such_module'"),
        (["missing.py"], "There is no file missing.py"),
        (["json"], "no workflow or activity"),
        (["tests.swflet.flow.served", "--payloads", "bucket"], "must be s3://"),
        (["tests.swflet.flow.served", "--task-list", "a/b"], "cannot be a task list's name"),
        (["tests.swflet.flow.served", "--profile", "nobody"], "(nobody) could not be found"),
    ],
)
def test_the_command_explains_bad_arguments(arguments, words):
    result = CliRunner().invoke(main, ["worker", "--endpoint", emulator(), *arguments])
    assert (result.exit_code, words in result.stderr) == (2, True)
