"""Follows signals through asyncio's queues, inside workflows, so that continue-as-new can tell if one would be lost."""

import asyncio
from typing import Any

from swflet.flow.runtime.event_loop import Errand, WorkflowLoop, running_task


def follow_signals_through_queues() -> None:
    """Wraps the two methods by which every item enters and leaves a queue."""
    put, get = asyncio.Queue.put_nowait, asyncio.Queue.get_nowait

    def put_nowait(queue: asyncio.Queue[Any], item: Any) -> None:
        put(queue, item)
        if isinstance(loop := asyncio._get_running_loop(), WorkflowLoop):
            errand = loop.errand or ((task := running_task()) and task.errand)
            if errand and errand.signal:
                loop.signal_queues[queue] = errand.signal

    def get_nowait(queue: asyncio.Queue[Any]) -> Any:
        item = get(queue)
        if isinstance(loop := asyncio._get_running_loop(), WorkflowLoop) and queue in loop.signal_queues:
            signal = loop.signal_queues.pop(queue) if queue.empty() else loop.signal_queues[queue]
            if (task := running_task()) and not task.handles:
                task.errand = Errand(signal)
        return item

    asyncio.Queue.put_nowait, asyncio.Queue.get_nowait = put_nowait, get_nowait  # type: ignore[method-assign,assignment]
