"""Fan-out of any size. One run's 25,000 events hold only a few thousand activities, so more go to children."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

from swflet.flow.authoring import calls
from swflet.flow.authoring.definitions import Activity, workflow
from swflet.flow.authoring.specs import ActivitySpec
from swflet.flow.failures import ActivityFailed, WorkflowFailed
from swflet.flow.options import ActivityOptions
from swflet.flow.runtime.event_loop import calling_line

T = TypeVar("T")
R = TypeVar("R")

_MAX_IN_OWN_RUN, _BATCH_SIZE = 1_000, 500


@workflow(name="swflet.batch")
async def batch(options: ActivityOptions, inputs: list[str | None]) -> list[str | None]:
    activity = ActivitySpec.named(options)
    return await _all(lambda text: calls.activity_text(activity, text, "a batch"), inputs)


def fan_out(activity: Activity[[T], R], items: Iterable[T]) -> Coroutine[Any, Any, list[R]]:
    """Runs `activity` on each of `items`, and returns the results in order. The first failure cancels the rest."""
    return _fan_out(activity, [activity.parameters.encode_input(item) for item in items], calling_line())


async def _fan_out(activity: Activity[..., R], inputs: list[str | None], line: str) -> list[R]:
    if len(inputs) <= _MAX_IN_OWN_RUN or activity.chosen_options.get("local"):
        return await _all(lambda text: calls.run_activity(activity, text, line), inputs)
    options: ActivityOptions = {**activity.chosen_options, "name": activity.name}
    shares = [inputs[offset : offset + _BATCH_SIZE] for offset in range(0, len(inputs), _BATCH_SIZE)]
    try:
        results = await _all(
            lambda share: calls.run_child(batch, batch.parameters.encode_input(options, share), line), shares
        )
    except WorkflowFailed as failed:
        raise ActivityFailed(failed.message, reason=failed.reason, trace=failed.trace) from None
    return [activity.parameters.decode_result(text) for share in results for text in share]


async def _all(call: Callable[[T], Coroutine[Any, Any, R]], items: list[T]) -> list[R]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call(item)) for item in items]
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
