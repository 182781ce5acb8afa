"""The least that a client on aiohttp can do: it signs nothing, and knows only the headline workflow."""

import asyncio
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
import msgspec

from benchmarks.peers.races import IN_FLIGHT, Race, Run, Shape, timing
from benchmarks.transports import headers_for, read_answer, through_bare_http
from benchmarks.workload import MAX_POLLERS, POLL, STEPS, decide, register, start_request, work
from swflet.swf.shapes import Json


class _Workload:
    def __init__(self, http: aiohttp.ClientSession, address: str) -> None:
        self._http, self._address = http, address
        self._results: dict[str, asyncio.Future[str]] = {}

    async def run(self, shape: Shape, count: int, in_flight: int) -> list[float]:
        # Exactly as many polls as there will be tasks, so that none is left parked.
        decisions, activities = iter(range(count * (STEPS + 1))), iter(range(count * STEPS))

        async def be_decider() -> None:
            for _ in decisions:
                await self._decide()

        async def be_worker() -> None:
            for _ in activities:
                await self._call("RespondActivityTaskCompleted", work(await self._call("PollForActivityTask", POLL)))

        async with asyncio.TaskGroup() as pollers:
            for _ in range(min(in_flight, MAX_POLLERS)):
                pollers.create_task(be_decider())
                pollers.create_task(be_worker())
            return await timing(self._start_and_wait)(shape, count, in_flight)

    async def _start_and_wait(self, shape: Shape) -> str:
        workflow_id = uuid.uuid4().hex
        result = self._results[workflow_id] = asyncio.Future()
        await self._call("StartWorkflowExecution", start_request(workflow_id))
        return await result

    async def _decide(self) -> None:
        task = await self._call("PollForDecisionTask", POLL)
        answer, completes = decide(task)
        await self._call("RespondDecisionTaskCompleted", answer)
        if completes:
            result = answer["decisions"][0]["completeWorkflowExecutionDecisionAttributes"]["result"]
            self._results.pop(task["workflowExecution"]["workflowId"]).set_result(result)

    async def _call(self, operation: str, request: Json) -> Json:
        body = msgspec.json.encode(request)
        async with self._http.post(self._address, data=body, headers=headers_for(operation)) as response:
            return read_answer(operation, response.status, await response.read())


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Run]:
    register(through_bare_http(address))
    async with aiohttp.ClientSession() as http:
        yield _Workload(http, address).run


async def fill(address: str, executions: int) -> None:
    """Stores this many finished executions. The types must be registered."""
    async with aiohttp.ClientSession() as http:
        await _Workload(http, address).run(Race.THROUGHPUT.shape, executions, IN_FLIGHT)
