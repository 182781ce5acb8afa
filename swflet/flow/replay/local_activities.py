"""Runs local activities inside the decision task, records them as markers, and finds them again in replay."""

import asyncio
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from swflet.flow.activity_ids import key_from
from swflet.flow.attempts.attempt import Attempt
from swflet.flow.attempts.context import ActivityContext
from swflet.flow.authoring.fingerprints import fingerprint
from swflet.flow.failures import BadPayload, Failure, WorkflowBug, describe
from swflet.flow.options import ACTIVITY_SECONDS, seconds
from swflet.flow.payloads.packing import Payloads
from swflet.flow.replay.matching import difference, is_same_input
from swflet.flow.runtime.run_state import LocalCall, RunState
from swflet.swf.events import members_of
from swflet.swf.shapes import Event, Json

_AT_ONCE = 4
_MAX_RECORDED_INPUT = 8_000  # characters. Of a longer one the marker has only a digest
_GRACE_SECONDS = 1  # for one that has timed out to stop


def next_batch(state: RunState) -> list[LocalCall]:
    """Takes the calls that run next, together."""
    calls: list[LocalCall] = []
    while state.local_calls and len(calls) < _AT_ONCE:
        if not (call := state.local_calls.popleft()).outcome.done():
            calls.append(call)
    return calls


class LocalActivities:
    """The local activities of one decision task.

    Args:
        payloads: Packs the markers.
        stand_ins: Functions that replace the activities' own, by name.
        client: What the framework's own local activities call SWF with.

    Attributes:
        new_markers: The details of those that have run in this task. They must be kept even if the run then sticks.
    """

    def __init__(self, payloads: Payloads, stand_ins: Mapping[str, Callable[..., Any]], client: Any = None) -> None:
        self._payloads, self._stand_ins, self._client = payloads, stand_ins, client
        self.new_markers: list[str] = []
        self._done: dict[tuple[str, int], tuple[str, Json]] = {}

    async def salvage(self, markers: list[Event]) -> None:
        """Takes note of calls that ran in a task that had no effect, so that they do not run again."""
        for marker in markers:
            record = await self._read(marker)
            self._done[record.get("id", ""), record.get("attempt", 0)] = members_of(marker)["details"], record

    async def run(self, call: LocalCall, state: RunState, seconds_left: float) -> tuple[str, Json]:
        """Runs the call, unless it has run. Returns its marker's details, packed and not."""
        if (call.id, call.attempt) not in self._done:
            text, record = (
                call.text,
                {"name": call.activity.name, "id": call.id, "attempt": call.attempt, "key": key_from(call.key)},
            )
            is_long = len(text or "") > _MAX_RECORDED_INPUT
            record |= {"digest": fingerprint(call.activity, text)} if is_long else {"input": text}
            outcome = await self._outcome(call, state, seconds_left)
            try:
                details = await self._payloads.pack(_encode(record | outcome))
            except BadPayload as error:
                outcome = describe(Failure(str(error), reason="BadResult"))
                details = await self._payloads.pack(_encode(record | outcome))
            self._done[call.id, call.attempt] = details, record | outcome
            self.new_markers.append(details)
        return self._done[call.id, call.attempt]

    async def _outcome(self, call: LocalCall, state: RunState, seconds_left: float) -> Json:
        activity, execution = call.activity, {"workflowId": state.workflow_id, "runId": state.run_id}
        context = ActivityContext(execution, call.key, call.attempt, "", self._client)
        attempt = Attempt(activity, self._stand_ins.get(activity.name, activity.function), context, None)
        timeout, message = (
            seconds(activity.chosen_options.get("timeout", ACTIVITY_SECONDS)),
            f"{activity.name} timed out",
        )
        if seconds_left < timeout:
            timeout, message = (
                seconds_left,
                f"The local activity {activity.name} does not fit in the workflow's decision_timeout",
            )
        failure = Failure(message, reason="START_TO_CLOSE", retryable=True)
        grace = min(_GRACE_SECONDS, seconds_left / 8)
        alarm = asyncio.get_running_loop().call_later(timeout, attempt.time_out, failure, grace)
        try:
            outcome = await attempt.run(call.text)
        finally:
            alarm.cancel()
        if context.cancel_requested:  # it counts as timed out even if it went on and finished, as any other does
            outcome = failure
        return describe(outcome) if isinstance(outcome, BaseException) else {"result": outcome}

    async def recorded_batch(
        self, state: RunState, markers: deque[Event], waiting_at: Callable[[], str]
    ) -> list[tuple[LocalCall, Json]]:
        """Takes the next batch's markers, and returns the waiting calls that they belong to, with their outcomes."""
        first = next_batch(state)
        if not first:
            message = "The history has a local activity that the code no longer asks for"
            raise WorkflowBug(message, markers[0].id, waiting_at())
        state.local_calls.extendleft(reversed(first))
        batch = []
        for _ in range(min(len(first), len(markers))):
            record = await self._read(marker := markers.popleft())
            batch.append((_take_call(state, record, marker.id), record))
        return batch

    async def _read(self, marker: Event) -> Json:
        return msgspec.json.decode(await self._payloads.unpack(members_of(marker).get("details", "{}")), type=Json)


def _take_call(state: RunState, record: Json, event_id: int) -> LocalCall:
    def waiting() -> Any:
        return (call for call in state.local_calls if not call.outcome.done())

    name, first = record.get("name"), next(waiting())
    if state.format == 1:
        namesake = call = first if first.activity.name == name else None
    else:
        call = next((call for call in waiting() if call.activity.name == name and _has_input(call, record)), None)
        namesake = call or next((call for call in waiting() if call.activity.name == name), None)
        if namesake and not namesake.activity.chosen_options.get("compare_input", True):
            call = namesake
    if call:
        state.local_calls.remove(call)
        return call  # type: ignore[no-any-return]
    if namesake:
        then = record.get("input", "(too long to be recorded)")
        raise WorkflowBug(
            difference(f"the local activity {name}", "input", then, namesake.text), event_id, namesake.line
        )
    message = f"The history has the local activity {name}, where the code now asks for the local activity"
    raise WorkflowBug(f"{message} {first.activity.name}", event_id, first.line)


def _has_input(call: LocalCall, record: Json) -> bool:
    if "digest" in record:
        return bool(fingerprint(call.activity, call.text) == record["digest"])
    return is_same_input(call.activity.parameters.input_meaning, call.text, record.get("input"))


def _encode(record: Json) -> str:
    return msgspec.json.encode(record).decode()
