"""Runs each client in a process of its own, so that no other's threads or garbage slow it down."""

import asyncio
import multiprocessing
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import NamedTuple

from benchmarks.peers.races import Shape
from benchmarks.workload import WorkloadFailed

_TIMEOUT_SECONDS = 120


class Lap(NamedTuple):
    """A client's timings of one race."""

    seconds_each: list[float]
    seconds: float
    cpu_seconds: float  # the client's


class ClientProcess:
    """Tells a client's process what to run."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe

    def run(self, shape: Shape, count: int, in_flight: int) -> Lap:
        with suppress(ConnectionError):  # a client that has ended may have left its error
            self._pipe.send((shape, count, in_flight))
        try:
            answer: Lap | str = self._pipe.recv() if self._pipe.poll(_TIMEOUT_SECONDS) else "The client hung."
        except (EOFError, ConnectionError):
            answer = "The client ended."
        if isinstance(answer, str):
            raise WorkloadFailed(answer)
        return answer


@contextmanager
def running_client(module: str, address: str, **options: bool) -> Iterator[ClientProcess]:
    """Starts a client in a new process. `module` is one of `benchmarks.peers.clients`."""
    spawning = multiprocessing.get_context("spawn")
    ours, theirs = spawning.Pipe()
    process = spawning.Process(target=_main, args=(theirs, module, address, options))
    with ours:
        with theirs:
            process.start()
        try:
            yield ClientProcess(ours)
        finally:
            process.kill()
            process.join()


def _main(pipe: Connection, module: str, address: str, options: dict[str, bool]) -> None:
    async def serve() -> None:
        async with import_module(f"benchmarks.peers.clients.{module}").connect(address, **options) as run:
            while True:
                order = await asyncio.to_thread(pipe.recv)
                began, cpu_before = time.perf_counter(), time.process_time()
                seconds_each = await run(*order)
                pipe.send(Lap(seconds_each, time.perf_counter() - began, time.process_time() - cpu_before))

    try:
        asyncio.run(serve())
    except Exception:
        pipe.send(traceback.format_exc())
