import asyncio
from collections import Counter

import pytest

import swflet
from tests.swflet.flow import served
from tests.swflet.flow.live import ONCE, asynchronous, events, serving, until
from tests.swflet.flow.served import add, octuple, tally, total

ROLE = "arn:aws:iam::123456789012:role/invoker"


class Pipeline:
    """Its steps count their runs, and fail while their names are in `broken`."""

    def __init__(self, *broken):
        self.runs, self.broken = Counter(), set(broken)

        def step(name, **options):
            def function(value: str) -> str:
                self.runs[name] += 1
                if name in self.broken:
                    raise OSError(f"{name} is broken")
                return f"{name}{self.runs[name]}"

            return swflet.activity(name=name, retry=ONCE, **options)(function)

        self.a, local, inner, c, d = step("a"), step("local", local=True), step("inner"), step("c"), step("d")

        @swflet.workflow
        async def child() -> str:
            return await inner("")

        @swflet.workflow(tags=["nightly"], priority=3, timeout=5_000, lambda_role=ROLE)
        async def pipeline(padding: str) -> list:
            # The random input is the same again only if the seed is.
            done = [await self.a(str(swflet.uuid4())), await self.a(padding), await self.a(padding)]
            done += [await local(""), await child(), await swflet.run_lambda("echo", 1), await add.receive()]
            return [*done, await c(""), await d("")]

        self.workflow, self.things = pipeline, (pipeline, child, self.a, local, inner, c, d)

    async def fail(self, client):
        handle = await client.start(self.workflow, "x" * 50_000)
        await handle.signal(add, 7)
        return await self.failing(handle)

    async def failing(self, handle):
        with pytest.raises(swflet.WorkflowFailed, match="is broken"):
            await handle.result()
        return handle


@asynchronous
async def test_a_resumed_run_redoes_nothing_that_succeeded_in_any_earlier_run():
    pipeline = Pipeline("c", "d")
    async with serving(*pipeline.things) as client:
        first = await pipeline.fail(client)
        pipeline.broken.remove("c")
        second = await pipeline.failing(await client.handle(first.id).resume())
        pipeline.broken.remove("d")
        third = await second.resume()

        assert await third.result() == ["a1", "a2", "a3", "local1", "inner1", {"received": 1}, 7, "c2", "d2"]
        assert pipeline.runs == {"a": 3, "local": 1, "inner": 1, "c": 2, "d": 2}
        assert not await events(third, "LambdaFunctionScheduled")
        (before,), (after,) = [await events(handle, "WorkflowExecutionStarted") for handle in (first, third)]
        assert (third.id, after | {"input": ""}) == (first.id, before | {"input": ""})


@asynchronous
async def test_redo_also_drops_inherited_results():
    pipeline = Pipeline("c")
    async with serving(*pipeline.things) as client:
        second = await pipeline.failing(await (await pipeline.fail(client)).resume())
        pipeline.broken.clear()
        result = await (await second.resume(redo=[pipeline.a, "child"])).result()
    assert result[:5] == ["a4", "a5", "a6", "local1", "inner2"]


@asynchronous
async def test_results_of_equal_calls_are_kept_in_order_of_issue():
    tokens = []

    @swflet.activity
    async def ask() -> str:
        tokens.append(swflet.current_activity().token)
        swflet.current_activity().complete_later()

    @swflet.workflow
    async def pair() -> list[str]:
        answers = await asyncio.gather(ask(), ask())
        await add.receive()
        return answers

    async with serving(ask, pair, activity_slots=1) as client:
        handle = await client.start(pair)
        await until(lambda: len(tokens) == 2)
        await client.complete(tokens[1], ask, "second")
        await client.complete(tokens[0], ask, "first")
        await handle.terminate()
        resumed = await handle.resume()
        await resumed.signal(add, 0)
        assert await resumed.result() == ["first", "second"]


@asynchronous
async def test_a_cancelled_run_can_be_resumed_but_not_an_open_or_completed_one():
    async with serving(served) as client:
        running, completed = await client.start(tally), await client.start(octuple, 1)
        await completed.result()
        for handle, words in [(running, "is still open"), (completed, "has completed")]:
            with pytest.raises(ValueError, match=words):
                await handle.resume()

        await running.signal(add, 5)
        await running.cancel()
        with pytest.raises(swflet.WorkflowFailed):
            await running.result()
        assert await (await running.resume()).query(total) == 5
        with pytest.raises(swflet.AlreadyStarted):
            await running.resume()
