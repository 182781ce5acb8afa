"""What the tests of clients and workers serve, also from other processes."""

import asyncio
import time
from pathlib import Path

import swflet

add = swflet.Signal("add", int)
finish = swflet.Signal("finish")
total = swflet.Query("total", int)

_DOGGED = {"timeout": 1, "retry": swflet.Retry(attempts=None, first_delay=0)}


@swflet.activity
async def double(number: int) -> int:
    return 2 * number


@swflet.workflow
async def octuple(number: int) -> int:
    return await double(await double(await double(number)))


@swflet.workflow
async def tally() -> int:
    numbers = []
    add.on(numbers.append)
    total.answer(lambda: sum(numbers))
    await finish.receive()
    return sum(numbers)


@swflet.activity
def at_the_gate(folder: str) -> str:
    """Says that it has come, and waits for a file named `open`."""
    Path(folder, "came").touch()
    deadline = time.monotonic() + 60
    while not Path(folder, "open").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
    return "through"


@swflet.workflow
async def gated(folder: str, local: bool = False) -> str:
    return await at_the_gate.options(local=local)(folder)


@swflet.activity(**_DOGGED)
def mix(value: int, step: int) -> int:
    time.sleep(0.02)
    return (value * 31 + step) % 1_000_003


@swflet.workflow(decision_timeout=1)
async def branch(value: int) -> int:
    return sum(await asyncio.gather(*(mix(value, step) for step in range(3))))


@swflet.workflow(decision_timeout=1)
async def medley(value: int) -> int:
    for step in range(4):
        value = await mix(value, step)
        value = await mix.options(local=True)(value, step)
        await swflet.sleep(0)
        value = await branch(value)
    return value


def medley_result(value):
    def mixed(value, step):
        return (value * 31 + step) % 1_000_003

    for step in range(4):
        value = mixed(mixed(value, step), step)
        value = sum(mixed(value, inner) for inner in range(3))
    return value
