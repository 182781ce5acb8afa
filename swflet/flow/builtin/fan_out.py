"""Fan-out of any size. One run's 25,000 events hold only a few thousand activities, so more go to children.

No payload grows with the number of items: a child gets as many inputs as fit in one, and sends results that do not fit
in its own as signals.
"""

import asyncio
from collections.abc import Callable, Coroutine, Hashable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from swflet.flow.authoring import calls
from swflet.flow.authoring.definitions import Activity, workflow
from swflet.flow.authoring.issuing import read_result
from swflet.flow.authoring.primitives import wait_until
from swflet.flow.authoring.specs import ActivitySpec
from swflet.flow.failures import ActivityFailed, WorkflowFailed
from swflet.flow.markers import RESULTS_SIGNAL
from swflet.flow.options import ActivityOptions
from swflet.flow.payloads import values
from swflet.flow.payloads.values import Text
from swflet.flow.runtime.awaited import must_be_awaited
from swflet.flow.runtime.lines import calling_line
from swflet.flow.runtime.run_state import current

T = TypeVar("T")
R = TypeVar("R")

_Texts = list[str | None]
_MAX_IN_OWN_RUN, _BATCH_SIZE = 1_000, 500
_PART_CHARACTERS = 28_000  # of 32,768, with room for the options


@workflow(name="swflet.batch")
async def first_batch(options: ActivityOptions, inputs: _Texts) -> _Texts:
    """Runs a share of a fan-out that began under format 1."""
    return await _run_share(options, inputs)


@workflow(name="swflet.batch", version="2")
async def batch(options: ActivityOptions, inputs: _Texts) -> Text:
    """Runs a share of a fan-out. The results are one JSON text, of which this returns the end and signals the rest."""
    state, text = current(), values.encode(await _run_share(options, inputs))
    *parts, last = (text[offset : offset + _PART_CHARACTERS] for offset in range(0, len(text), _PART_CHARACTERS))
    parent, name = state.started["parentWorkflowExecution"]["workflowId"], RESULTS_SIGNAL + state.workflow_id
    numbered = [f"{number} {part}" for number, part in enumerate(parts)]
    await _all(lambda part: calls.send_signal(parent, name, part, "a batch", values.meaning), numbered)
    return Text(f"{len(parts)} {last}")


@must_be_awaited
def fan_out(activity: Activity[[T], R], items: Iterable[T]) -> Coroutine[Any, Any, list[R]]:
    """Runs `activity` on each of `items`, and returns the results in order. The first failure cancels the rest."""
    return _fan_out(activity, [activity.parameters.encode_input(item) for item in items], calling_line())


async def _fan_out(activity: Activity[..., R], inputs: _Texts, line: str) -> list[R]:
    if len(inputs) <= _MAX_IN_OWN_RUN or activity.chosen_options.get("local"):
        return await _all(lambda text: calls.run_activity(activity, text, line), inputs)
    options: ActivityOptions = {**activity.chosen_options, "name": activity.name}
    try:
        if current().format > 1:
            current().has_new_calls = True
            results = await _all(partial(_delegate, activity, options, line), list(_shares(inputs)))
        else:
            shares = [inputs[offset : offset + _BATCH_SIZE] for offset in range(0, len(inputs), _BATCH_SIZE)]
            encode = partial(first_batch.parameters.encode_input, options)
            results = await _all(lambda share: calls.run_child(first_batch, encode(share), line), shares)
    except WorkflowFailed as failed:
        raise ActivityFailed(failed.message, reason=failed.reason, trace=failed.trace) from None
    return [read_result(activity.parameters.decode_result, text, line) for share in results for text in share]


def _shares(inputs: _Texts) -> Iterator[_Texts]:
    """Yields the inputs in lists that each fit in a child's input. One that is too long for that comes alone."""
    share, size = _Texts(), 0
    for text in inputs:
        length = len(values.encode(text)) + 1
        if share and (len(share) == _BATCH_SIZE or size + length > _PART_CHARACTERS):
            yield share
            share, size = [], 0
        share.append(text)
        size += length
    yield share


async def _delegate(activity: ActivitySpec, options: ActivityOptions, line: str, share: _Texts) -> _Texts:
    if len(share) == 1:
        return [await calls.activity_text(activity, share[0], line)]

    def meaning(text: str | None) -> Hashable:
        given = batch.parameters.decode_input(text)
        return given["options"]["name"], *map(activity.parameters.input_meaning, given["inputs"])

    kind = batch.options(compare_input=options.get("compare_input", True))
    child = await calls.start_child(kind, batch.parameters.encode_input(options, share), line, meaning=meaning)
    count, _, last = (await child.result()).partition(" ")
    mail, name = current().mail, RESULTS_SIGNAL + child.id

    def parts() -> dict[str, str]:
        """Returns the child's signals by their numbers. If it was redone, the later ones count."""
        return dict(str(sent.text).split(" ", 1) for sent in mail.boxes[name] if sent.sender == child.id)

    await wait_until(lambda: len(parts()) >= int(count))  # a result that a resume has kept comes before them
    found = parts()
    for message in mail.boxes.pop(name):
        mail.mark_read(message)
    results: _Texts = values.decode("".join(found[str(number)] for number in range(int(count))) + last, _Texts)
    return results


async def _run_share(options: ActivityOptions, inputs: _Texts) -> _Texts:
    activity = ActivitySpec.named(options)
    return await _all(lambda text: calls.activity_text(activity, text, "a batch"), inputs)


async def _all(call: Callable[[T], Coroutine[Any, Any, R]], items: list[T]) -> list[R]:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(call(item)) for item in items]
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]
