import asyncio
import json
import sys
import threading
import time

import pytest

import swflet
from tests.swflet.flow.live import ONCE, Network, asynchronous, boto, events, new_client, serving, until
from tests.swflet.flow.served import double, octuple


def calling(activity, *arguments):
    @swflet.workflow
    async def caller():
        return await activity(*arguments)

    return caller


@asynchronous
async def test_attempts_share_a_key_that_other_calls_lack():
    seen = []

    @swflet.activity(retry=swflet.Retry(first_delay=0), heartbeat_timeout=60)
    def flaky() -> None:
        context = swflet.current_activity()
        seen.append((context.workflow_id, context.attempt, context.key))
        if len(seen) == 1:
            raise OSError("reset")

    @swflet.workflow(id="twice")
    async def twice() -> None:
        await flaky()
        await flaky()

    async with serving(flaky, twice) as client:
        await client.run(twice)
        await client.run(twice)

    assert [entry[:2] for entry in seen] == [("twice", attempt) for attempt in (1, 2, 1, 1, 1)]
    assert seen[0][2] == seen[1][2]
    assert len({key for *_, key in seen}) == 4
    with pytest.raises(RuntimeError, match="only in an activity"):
        swflet.current_activity()


@asynchronous
async def test_every_slot_has_a_thread():
    together = threading.Barrier(40)

    @swflet.activity(retry=ONCE)
    def meet() -> int:
        return together.wait(30)

    @swflet.workflow
    async def crowd() -> list[int]:
        return sorted(await asyncio.gather(*(meet() for _ in range(40))))

    async with serving(meet, crowd, activity_slots=40) as client:
        assert await client.run(crowd) == list(range(40))


async def _exits():
    sys.exit(3)


async def _cancels_itself():
    raise asyncio.CancelledError


def _exhausts():
    next(iter(()))


def _returns_no_json():
    return object()


async def _exits_in_a_task():
    await asyncio.gather(_exits())


@pytest.mark.parametrize(
    ("function", "arguments", "reason"),
    [
        (_exits, (), "SystemExit"),
        (_cancels_itself, (), "CancelledError"),
        (_exhausts, (), "StopIteration"),
        (_exits_in_a_task, (), "RuntimeError"),
        (_returns_no_json, (), "BadResult"),
    ],
)
@pytest.mark.parametrize("local", [False, True])
@asynchronous
async def test_whatever_goes_wrong_fails_only_the_task(function, arguments, reason, local):
    activity = swflet.activity(retry=ONCE, local=local)(function)
    workflow = calling(activity, *arguments)
    async with serving(activity, workflow, octuple, double) as client:
        with pytest.raises(swflet.WorkflowFailed) as failure:
            await client.run(workflow)
        assert (failure.value.reason, await client.run(octuple, 1)) == (reason, 8)


@asynchronous
async def test_the_worker_heartbeats_for_a_timeout_that_only_the_call_names():
    @swflet.activity(retry=ONCE)
    def slow() -> str:
        time.sleep(2.6)
        return "alive"

    workflow = calling(slow.options(heartbeat_timeout=2))
    async with serving(slow, workflow) as client:
        assert await client.run(workflow) == "alive"


@asynchronous
async def test_heartbeats_are_coalesced():
    @swflet.activity
    async def chatty() -> None:
        for number in range(1_000):
            swflet.current_activity().heartbeat({"done": number})
        await until(lambda: network.requests("RecordActivityTaskHeartbeat"))

    workflow = calling(chatty)
    async with Network() as network, serving(chatty, workflow, endpoint=network.url) as client:
        await client.run(workflow)
    assert [beat["details"] for beat in network.requests("RecordActivityTaskHeartbeat")] == ['{"done":999}']


@pytest.mark.parametrize("ending", ["cancel", "terminate"])
@pytest.mark.parametrize("kind", ["sync", "async"])
@asynchronous
async def test_a_cancellation_or_a_closed_run_reaches_the_activity(kind, ending):
    notes = []

    def in_thread() -> None:
        notes.append("began")
        try:
            while True:
                swflet.current_activity().heartbeat()
                time.sleep(0.01)
        finally:
            notes.append(swflet.current_activity().cancel_requested)

    async def on_loop() -> None:
        notes.append("began")
        try:
            await asyncio.Event().wait()
        finally:
            notes.append(swflet.current_activity().cancel_requested)

    activity = swflet.activity(heartbeat_timeout=2, wait_for_cancel=True)(in_thread if kind == "sync" else on_loop)
    workflow = calling(activity)
    async with serving(activity, workflow) as client:
        handle = await client.start(workflow)
        await until(lambda: notes)
        await getattr(handle, ending)()
        with pytest.raises(swflet.WorkflowFailed):
            await handle.result()
        assert len(await events(handle, "ActivityTaskCanceled")) == (ending == "cancel")
    assert notes == ["began", True]


@asynchronous
async def test_a_person_completes_or_fails_an_activity_by_its_token():
    tokens = asyncio.Queue()

    @swflet.activity(retry=swflet.Retry(first_delay=0))
    async def approve() -> bool:
        tokens.put_nowait(swflet.current_activity().token)
        swflet.current_activity().complete_later()

    workflow = calling(approve)
    async with serving(approve, workflow, activity_slots=1) as client:
        handle = await client.start(workflow)
        await client.fail(await tokens.get(), OSError("the form broke"))
        await client.complete(await tokens.get(), approve, False)
        assert await handle.result() is False

        handle = await client.start(workflow)
        await client.fail(await tokens.get(), swflet.Failure("too dear"))
        with pytest.raises(swflet.WorkflowFailed, match="too dear"):
            await handle.result()


@asynchronous
async def test_fakes_replace_remote_and_local_activities():
    async def by_name(number):
        return -number

    @swflet.workflow
    async def both() -> list[int]:
        return [await double(1), await double.options(local=True)(2)]

    for fake, expected in [(lambda n: n + 100, [101, 102]), (by_name, [-1, -2])]:
        async with serving(both, fakes={double: fake}) as client:
            assert await client.run(both) == expected


@asynchronous
async def test_a_plain_decider_calls_our_activity_with_its_registered_defaults():
    def decide(domain):
        swf, foreign = boto("swf"), {"name": "foreign", "version": "1"}
        swf.register_workflow_type(domain=domain, **foreign, defaultChildPolicy="TERMINATE")
        settings = {"executionStartToCloseTimeout": "60", "taskStartToCloseTimeout": "60"}
        where = {"domain": domain, "taskList": {"name": "theirs"}}
        swf.start_workflow_execution(workflowId="w", workflowType=foreign, **where, **settings)
        attributes = {"activityType": double.type, "activityId": "a", "input": "21"}
        swf.respond_decision_task_completed(
            taskToken=swf.poll_for_decision_task(**where)["taskToken"],
            decisions=[{"decisionType": "ScheduleActivityTask", "scheduleActivityTaskDecisionAttributes": attributes}],
        )
        return swf.poll_for_decision_task(**where)["events"][-3]["activityTaskCompletedEventAttributes"]["result"]

    async with serving(double) as client:
        assert await asyncio.to_thread(decide, client.domain) == "42"


@asynchronous
async def test_our_workflow_calls_a_plain_worker():
    def work(domain):
        for _ in range(3):
            task = boto("swf").poll_for_activity_task(domain=domain, taskList={"name": "default"})
            result = json.dumps(json.loads(task["input"]) + 1)
            boto("swf").respond_activity_task_completed(taskToken=task["taskToken"], result=result)

    async with new_client() as client, swflet.Worker(client, octuple):
        boto("swf").register_activity_type(domain=client.domain, **double.type)
        result, _ = await asyncio.gather(client.run(octuple, 10), asyncio.to_thread(work, client.domain))
    assert result == 13
