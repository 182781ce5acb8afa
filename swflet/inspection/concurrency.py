"""Makes several calls to SWF at once."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

MAX_CONCURRENT_CALLS = 8  # well inside the bursts that Amazon SWF allows


async def map_bounded(function: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """Applies the function to a few items at a time, and returns the results in order.

    The first error stops the rest, and is raised as it is.
    """
    waiting, results = enumerate(items), dict[int, R]()

    async def work() -> None:
        for index, item in waiting:
            results[index] = await function(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(MAX_CONCURRENT_CALLS):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [results[index] for index in range(len(results))]
