import asyncio
import random
import subprocess
from contextlib import ExitStack

import pytest

import swflet
from tests.swflet.flow import served
from tests.swflet.flow.live import advance, asynchronous, kinds, new_client, worker_process
from tests.swflet.flow.served import medley, medley_result


@pytest.mark.parametrize("seed", [1, 2])
@asynchronous
async def test_killing_workers_changes_no_result(seed):
    chance = random.Random(seed)
    async with new_client() as client:
        handles = [await client.start(medley, value) for value in range(6)]
        for _ in range(2):
            with ExitStack() as stack:
                pair = [stack.enter_context(worker_process(client, "served", stderr=subprocess.PIPE)) for _ in range(2)]
                for process in pair:
                    assert any("Polling" in line for line in process.stderr)
                    await asyncio.sleep(chance.uniform(0.05, 0.25))
                    process.kill()
            await advance(client, 6)  # past the timeouts of all that the dead held
        async with swflet.Worker(client, served):
            await asyncio.sleep(0.3)
            await advance(client, 6)  # new decision tasks went to the dead workers' sticky lists
            results = [await handle.result() for handle in handles]
        timeouts = [kind for handle in handles for kind in await kinds(handle) if kind.endswith("TimedOut")]

    assert results == [medley_result(value) for value in range(6)]
    assert timeouts
