"""Temporal's Python SDK, with its sandbox off."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import PollerBehaviorSimpleMaximum, UnsandboxedWorkflowRunner, Worker

from benchmarks.peers.races import Run, Shape, timing
from benchmarks.workload import PAYLOAD

_TASK_QUEUE = "benchmark"
_POLLERS = 16  # of each kind. With its default of 5, a lone workflow takes several times as long
_TIMEOUT = timedelta(minutes=10)


@activity.defn
async def echo(payload: str) -> str:
    return payload


async def _call_echo(payload: str) -> str:
    result: str = await workflow.execute_activity(echo, payload, start_to_close_timeout=_TIMEOUT)
    return result


@workflow.defn(name="sequence")
class Sequence:
    @workflow.run
    async def run(self, payload: str, activities: int) -> str:
        for _ in range(activities):
            payload = await _call_echo(payload)
        return payload


@workflow.defn(name="fan_out")
class FanOut:
    @workflow.run
    async def run(self, payload: str, activities: int) -> str:
        (result,) = set(await asyncio.gather(*(_call_echo(payload) for _ in range(activities))))
        return result


@asynccontextmanager
async def connect(address: str, *, eager: bool = False) -> AsyncIterator[Run]:
    """Connects a client and starts a worker.

    `eager` has tasks come back with the call that made them, which saves their polls. The server must allow it.
    """
    client = await Client.connect(address.removeprefix("http://"))

    async def run_one(shape: Shape) -> object:
        return await client.execute_workflow(
            shape.kind,
            args=[PAYLOAD, shape.activities],
            id=uuid.uuid4().hex,
            task_queue=_TASK_QUEUE,
            request_eager_start=eager,
        )

    async with Worker(
        client,
        task_queue=_TASK_QUEUE,
        workflows=[Sequence, FanOut],
        activities=[echo],
        workflow_runner=UnsandboxedWorkflowRunner(),
        workflow_task_poller_behavior=PollerBehaviorSimpleMaximum(_POLLERS),
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(_POLLERS),
    ):
        yield timing(run_one)
