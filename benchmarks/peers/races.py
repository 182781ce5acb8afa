"""What a client is asked to run."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from enum import Enum
from typing import Literal, NamedTuple

from benchmarks.workload import PAYLOAD, STEPS, WorkloadFailed

IN_FLIGHT = 32


class Shape(NamedTuple):
    """A workflow that passes its payload through no-op activities, and returns it."""

    kind: Literal["sequence", "local_sequence", "fan_out"]
    activities: int


class Race(Enum):
    """One measurement: a shape of workflow, and how many are in flight."""

    LATENCY = "3 activities, latency", Shape("sequence", STEPS), 1
    THROUGHPUT = "3 activities, throughput", Shape("sequence", STEPS), IN_FLIGHT
    LOCAL_LATENCY = "3 local, latency", Shape("local_sequence", STEPS), 1
    LOCAL_THROUGHPUT = "3 local, throughput", Shape("local_sequence", STEPS), IN_FLIGHT
    FAN_OUT = "fan-out of 1,000", Shape("fan_out", 1_000), 1
    LONG_SEQUENCE = "500 in sequence", Shape("sequence", 500), 1

    def __init__(self, label: str, shape: Shape, in_flight: int) -> None:
        self.label, self.shape, self.in_flight = label, shape, in_flight


# Takes a shape, a number of workflows and how many are in flight. Gives the seconds that each took.
Run = Callable[[Shape, int, int], Awaitable[list[float]]]


def timing(run_one: Callable[[Shape], Awaitable[object]]) -> Run:
    """Returns a `Run` for a client that can start a workflow and wait for its result."""

    async def run(shape: Shape, count: int, in_flight: int) -> list[float]:
        turns, seconds = iter(range(count)), list[float]()

        async def take_turns() -> None:
            for _ in turns:
                started_at = time.perf_counter()
                result = await run_one(shape)
                seconds.append(time.perf_counter() - started_at)
                if result != PAYLOAD:
                    raise WorkloadFailed(f"A workflow returned {result!r}, and not its payload.")

        await asyncio.gather(*(take_turns() for _ in range(in_flight)))
        return seconds

    return run
