"""Where a run could hang, lose a signal or give a wrong result without a word."""

import asyncio

import pytest

import swflet
from swflet.flow.runtime.commands import CHILD, Command, Commands
from swflet.swf.shapes import EventOf

number = swflet.Signal("number", int)


@swflet.activity
def double(x: int) -> int:
    return 2 * x


@swflet.workflow
async def waiter() -> int:
    return await number.receive()


def stuck_on(run):
    return run.work().context()["stuck"]["error"]


def test_a_bug_in_a_background_task_stops_the_run_where_mended_code_can_go_on(bench):
    table, tasks = {}, set()

    @swflet.workflow
    async def flow() -> int:
        async def background():
            results.append(await double(table[await double(1)]))

        results = []
        tasks.add(task := asyncio.create_task(background()))
        task.add_done_callback(tasks.discard)
        await swflet.wait_until(lambda: results)
        return results[0]

    run = bench(flow, double).start(flow)
    assert stuck_on(run) == "KeyError: 2"
    table[2] = 4
    assert run.work(10).result() == 8


def test_errors_that_a_workflow_is_waiting_for_and_failures_are_its_own_business(bench):
    async def refuse(error):
        raise error

    @swflet.workflow
    async def flow() -> list[str]:
        later = asyncio.create_task(refuse(swflet.Failure("later")))
        watched = asyncio.create_task(refuse(ValueError("watched")))
        await asyncio.wait([watched, asyncio.create_task(double(1))])
        return [str(watched.exception()), str(later.exception())]

    assert bench(flow, double).start(flow).work().result() == ["watched", "later"]


def test_signals_that_come_after_the_call_to_continue_go_to_the_next_run(bench):
    @swflet.workflow
    async def collect(seen: list[int]) -> list[int]:
        is_first = not seen
        number.on(seen.append)
        await swflet.wait_until(lambda: seen)
        if is_first:
            collect.continue_as_new(seen)
        return seen

    run = bench(collect).start(collect, []).work()
    for value in (1, 2, 3):
        run.signal(number, value)
    assert run.work().follow().result() == [1, 2, 3]


@pytest.mark.parametrize("where", ["sync handler", "async handler", "task", "group"])
def test_a_workflow_can_continue_from_anywhere(bench, where):
    @swflet.workflow
    async def collect(seen: list[int]) -> list[int]:
        async def add(value):
            collect.continue_as_new([*seen, value])

        async def receive():
            await add(await number.receive())

        if len(seen) == 3:
            return seen
        if where == "group":
            async with asyncio.TaskGroup() as group:
                group.create_task(receive())
        elif where == "task":
            await asyncio.sleep(100, asyncio.create_task(receive()))
        number.on(add if where == "async handler" else lambda value: collect.continue_as_new([*seen, value]))
        return await asyncio.sleep(100, [])

    run = bench(collect).start(collect, []).work()
    for value in (1, 2, 3):
        run.signal(number, value)
    assert run.work().follow().follow().follow().result() == [1, 2, 3]


def test_a_sync_handler_can_fail_the_run(bench):
    def refuse(value):
        raise swflet.Failure(reason="Refused")

    @swflet.workflow
    async def flow() -> None:
        number.on(refuse)
        await asyncio.sleep(100)

    run = bench(flow).start(flow).work()
    run.signal(number, 1)
    assert run.work().events()[-1].attributes.get("reason") == "Refused"


@pytest.mark.parametrize(
    ("ending", "cancel", "last"),
    [
        ("waits", True, "WorkflowExecutionCanceled"),
        ("returns", True, "WorkflowExecutionCompleted"),
        ("fails", False, "WorkflowExecutionFailed"),
        ("has a bug", False, "TimerStarted"),
    ],
)
def test_a_waiting_handler_cleans_up_and_does_not_hold_a_run_that_must_end(bench, ending, cancel, last):
    async def handle(value):
        try:
            await swflet.wait_until(lambda: False)
        finally:
            await double(value)

    @swflet.workflow
    async def flow() -> None:
        number.on(handle)
        await asyncio.sleep(100 if ending == "waits" else 1)
        if ending != "returns":
            raise swflet.Failure if ending == "fails" else KeyError

    run = bench(flow, double).start(flow)
    run.signal(number, 1)
    run.work(1)
    if cancel:
        run.cancel()
    assert (run.work().story()[-1], run.ran["double"]) == (last, ending != "has a bug")


def test_a_childs_outcome_can_be_read_after_a_wait_for_it_timed_out(bench):
    @swflet.workflow
    async def parent() -> str:
        child = await waiter.start()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(child.result(), 1)
        with pytest.raises(swflet.WorkflowFailed) as failed:
            await child.result()
        return failed.value.reason

    assert bench(parent, waiter).start(parent).work(2).result() == "CANCELED"


def test_a_timer_that_waited_for_room_starts_when_others_are_cancelled(bench, monkeypatch):
    monkeypatch.setitem(swflet.flow.runtime.commands.MAX_OPEN, "StartTimer", 3)
    monkeypatch.setattr(swflet.flow.runtime.timers, "_MAX_RUNNING", 3)

    @swflet.workflow
    async def flow() -> int:
        sleepers = [asyncio.create_task(asyncio.sleep(100)) for _ in range(3)]
        await double(1)
        for sleeper in sleepers:
            sleeper.cancel()
        return await asyncio.sleep(1, 7)

    assert bench(flow, double).start(flow).work(1).result() == 7


@pytest.mark.parametrize("initiated", [False, True])
def test_a_childs_cancellation_is_asked_for_again_after_amazons_rate_limit(initiated):
    commands, cancel = Commands(), "RequestCancelExternalWorkflowExecution"
    child = commands.add(Command(CHILD, {}, "line"))
    commands.record([(*commands.pending(), EventOf(5, f"{CHILD}Initiated", 0, {"workflowId": "child"}))])
    commands.deliver(EventOf(6, "ChildWorkflowExecutionStarted", 0, {"initiatedEventId": 5}))
    commands.cancel(child, "line")
    cause = {"cause": "REQUEST_CANCEL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED"}
    if initiated:
        commands.record([(*commands.pending(), EventOf(10, f"{cancel}Initiated", 0, {}))])
        commands.deliver(EventOf(11, f"{cancel}Failed", 0, cause | {"initiatedEventId": 10}))
    else:
        commands.record([(*commands.pending(), EventOf(10, f"{cancel}Failed", 0, cause))])
    assert [(again.decision_type, again.attributes) for again in commands.pending()] == [
        (cancel, {"workflowId": "child"})
    ]


def test_a_query_of_text_is_published_as_it_is(bench):
    @swflet.workflow
    async def flow() -> None:
        swflet.Query("page", swflet.Text).answer(lambda: "a,b")

    assert bench(flow).start(flow).work().context()["queries"] == {"page": "a,b"}


def test_a_run_does_not_close_before_it_has_cancelled_a_child_that_was_slow_to_start(bench):
    @swflet.workflow
    async def parent() -> None:
        await asyncio.gather(waiter(), asyncio.sleep(100))

    run = bench(parent, waiter).start(parent)
    run.decide()
    run.cancel()
    # Our service starts the child before it hands out the next task. Amazon's may not.
    events = list(run.api.history(run.execution))
    events.append(events[2] | {"eventId": len(events) + 1})
    task = {"workflowExecution": run.execution, "workflowType": parent.type, "events": events}
    decisions = asyncio.run(run.decider.decide(task, None))["decisions"]
    assert [decision["decisionType"] for decision in decisions] == ["CancelTimer"]


def test_an_async_generator_that_is_left_early_cleans_up_in_its_workflow(bench):
    async def pages():
        try:
            yield await double(1)
        finally:
            await double(2)

    @swflet.workflow
    async def flow() -> int:
        async for _ in pages():
            break
        return await double(3)

    run = bench(flow, double).start(flow).work()
    assert (run.result(), run.ran["double"]) == (6, 3)


def test_commands_cancelled_before_they_were_sent_do_not_pile_up():
    commands = Commands()
    for _ in range(3):
        commands.cancel(commands.add(Command("StartTimer", {}, "line")), "line")
    assert not list(commands.pending())
    assert not commands._queue
