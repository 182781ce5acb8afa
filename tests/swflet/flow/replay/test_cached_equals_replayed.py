"""Random workflows, under random timing. The workbench compares each cached decision with a full replay's."""

import asyncio
import random
from contextlib import suppress

import pytest

import swflet
from swflet.swf.events import label_of

poke = swflet.Signal("poke", int)
progress = swflet.Query("progress", int)
LEAVES = ("activity", "failing", "local", "sleep", "receive", "child", "lambda", "random", "patch", "send")
BRANCHES = ("sequence", "gather", "race", "group", "timeout", "finally", "background")


@swflet.activity(timeout=3)
def work(x: int) -> int:
    if x < 0:
        raise ValueError(x)
    return x + 1


def random_plan(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return [rng.choice(LEAVES)]
    return [rng.choice(BRANCHES), *(random_plan(rng, depth - 1) for _ in range(rng.randint(2, 3)))]


@swflet.workflow(decision_timeout=2, lambda_role="role")
async def interpret(plan: list) -> list:
    trace = []
    progress.answer(lambda: len(trace))

    async def leaf(kind):
        match kind:
            case "activity" | "failing" | "local":
                call = work.options(local=kind == "local", wait_for_cancel=len(trace) % 2 == 0)
                return await call(-1 if kind == "failing" else len(trace))
            case "sleep":
                return await asyncio.sleep(swflet.random().randint(0, 3), swflet.now().isoformat())
            case "receive":
                return await asyncio.wait_for(poke.receive(), 4)
            case "child":
                return await interpret(["sequence", ["activity"], ["sleep"]])
            case "lambda":
                return await swflet.run_lambda("f", len(trace))
            case "send":
                return await poke.send(swflet.info().workflow_id, len(trace))
        return str(swflet.uuid4()) if kind == "random" else swflet.patched(f"patch {len(trace)}")

    async def run(node):
        kind, *parts = node
        with suppress(swflet.Failure, TimeoutError):
            trace.append([kind, await (branch(kind, parts) if parts else leaf(kind))])

    async def branch(kind, parts):
        if kind == "gather":
            await asyncio.gather(*map(run, parts))
        elif kind == "race":
            tasks = [asyncio.create_task(run(part)) for part in parts]
            done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in pending:  # in a set's order, on purpose
                task.cancel()
            return [tasks.index(task) for task in done]
        elif kind == "group":
            async with asyncio.timeout(3), asyncio.TaskGroup() as group:
                for part in parts:
                    group.create_task(run(part))
        elif kind == "timeout":
            async with asyncio.timeout(2):
                await branch("sequence", parts)
        elif kind == "finally":
            try:
                await run(parts[0])
            finally:
                await run(parts[1])
        elif kind == "background":
            background.append(asyncio.create_task(run(parts[0])))
            await run(parts[1])
        else:
            for part in parts:
                await run(part)
        return None

    background = []
    await run(plan)
    return [*trace, "end"]


@pytest.mark.parametrize("seed", range(60))
def test_cached_and_replayed_workflows_make_the_same_decisions(bench, seed):
    rng = random.Random(seed)
    run, taken = bench(interpret, work).start(interpret, random_plan(rng, 3)), []

    def is_open():
        return not run.events()[-1].type.startswith("WorkflowExecution") or run.events()[-1].type.endswith(
            ("Signaled", "Requested", "Started")
        )

    def disturb():
        for _ in range(rng.choice((0, 0, 1, 3))):
            choice = rng.random()
            if choice < 0.3 and (task := run.take()):
                taken.append(task)
            elif choice < 0.7 and taken:
                run.perform(taken.pop(rng.randrange(len(taken))))
            elif choice < 0.8 and is_open():
                run.signal(poke, rng.randrange(9))
            elif choice < 0.81 and is_open():
                run.cancel()
            else:
                run.rig.wait(1)

    for _ in range(60):
        run.decide(meanwhile=disturb, respond=rng.random() < 0.95)
        disturb()
    for _ in range(100):
        if is_open():
            run.work(3)
    assert [event for event in run.events() if label_of(event) == "swflet.stuck"] == []
    assert run.story()[-1] == "WorkflowExecutionCanceled" or run.result()[-1] == "end"
