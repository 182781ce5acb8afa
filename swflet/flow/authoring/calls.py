"""What a workflow awaits: activities with their retries, children, Lambda tasks and signals to others."""

import asyncio
import inspect
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, Generic, Never, TypeVar

from swflet.flow.authoring.specs import ActivitySpec, WorkflowSpec
from swflet.flow.failures import ActivityFailed, BadPayload, ContinueAsNew, Failure, WorkflowFailed, describe
from swflet.flow.options import (
    RUN_SETTINGS,
    Duration,
    Retry,
    activity_settings,
    checked_name,
    whole_seconds,
    workflow_settings,
)
from swflet.flow.payloads import values
from swflet.flow.payloads.carried import call_key, place_of
from swflet.flow.runtime.commands import ACTIVITY, CHILD, LAMBDA, SIGNAL, Command, is_throttled
from swflet.flow.runtime.run_state import LocalCall, RunState, current
from swflet.swf.events import (
    members_of,
)
from swflet.swf.shapes import (
    DecisionType,
    Event,
    Json,
)

R = TypeVar("R")

_DEFAULT_RETRY = Retry()
_SUCCESSES = ("Completed", "Signaled", "Started")


class _Call:
    """A command, and the events that answer it."""

    def __init__(self, decision_type: DecisionType, attributes: Json, line: str, id_suffix: str = "") -> None:
        self._state = state = current()
        self._events: asyncio.Queue[Event] = asyncio.Queue()
        self.last: Event | None = None  # that was taken, even by a wait that was then cancelled
        self.command = state.commands.add(
            Command(decision_type, attributes, line, self._events.put_nowait, id_suffix=id_suffix)
        )

    async def next_event(self, *, wait_for_cancel: bool = False) -> Event:
        try:
            self.last = await self._events.get()
            return self.last
        except asyncio.CancelledError:
            self._state.commands.cancel(self.command, self.command.line)
            while wait_for_cancel and not self.command.is_over and not self._state.discarded:
                self.last = await self._events.get()
            raise


async def _issue(
    decision_type: DecisionType, attributes: Json, line: str, id_suffix: str = "", *, wait_for_cancel: bool = False
) -> tuple[_Call, Event]:
    for refusals in count():
        call = _Call(decision_type, attributes, line, id_suffix)
        event = await call.next_event(wait_for_cancel=wait_for_cancel)
        if not is_throttled(event):
            break
        await asyncio.sleep(min(2**refusals, 60))
    return call, event


def _result(event: Event, failure: type[Failure], subject: str) -> str | None:
    attributes = members_of(event)
    if event.type.endswith(_SUCCESSES):
        result: str | None = attributes.get("result")
        return result
    if "cause" in attributes:
        raise failure(attributes.get("message") or f"SWF refused {subject}", reason=attributes["cause"])
    if event.type.endswith("TimedOut"):
        raise failure(f"{subject} timed out", reason=attributes.get("timeoutType", "START_TO_CLOSE"), retryable=True)
    if event.type.endswith("Failed"):
        raise failure.from_event(attributes)
    how = "CANCELED" if event.type.endswith("Canceled") else "TERMINATED"
    raise failure(f"{subject} was {how.lower()}", reason=how)


def _with_input(attributes: Json, text: str | None) -> Json:
    return attributes if text is None else attributes | {"input": text}


def _earlier_results(state: RunState, name: str, attributes: Json) -> Any:
    """What the same call gave in the run that this one resumes."""
    return state.reusable and state.reusable.get(
        call_key(name, attributes.get("input"), place_of(attributes, state.task_list, state.run_id))
    )


async def run_activity(activity: ActivitySpec, text: str | None, line: str) -> Any:
    return activity.parameters.decode_result(await activity_text(activity, text, line))


async def activity_text(activity: ActivitySpec, text: str | None, line: str) -> str | None:
    state, options = current(), activity.chosen_options
    attributes = _with_input(activity_settings(options, state.task_list) | {"activityType": activity.type}, text)
    # A local activity runs in the decision task, whatever its task list.
    if earlier := _earlier_results(state, activity.name, {"input": text} if options.get("local") else attributes):
        reused: str | None = earlier.popleft()
        return reused
    for attempt in count(1):
        try:
            if options.get("local"):
                return await _run_locally(activity, text, line)
            # The id ends in the attempt's number, after a part that all attempts share.
            waits = options.get("wait_for_cancel", False)
            # A task does not tell its worker the heartbeat timeout, so the shared part does.
            beat = f"~{attributes['heartbeatTimeout']}" if attempt == 1 and "heartbeat_timeout" in options else ""
            call, event = await _issue(ACTIVITY, attributes, line, f"{beat}#{attempt}", wait_for_cancel=waits)
            attributes = attributes | {"activityId": call.command.id.rpartition("#")[0]}
            return _result(event, ActivityFailed, activity.name)
        except ActivityFailed as failure:
            delay = options.get("retry", _DEFAULT_RETRY).delay_after(attempt, failure.reason)
            if delay is None or not failure.retryable:
                raise
        await asyncio.sleep(delay)
    raise AssertionError


async def _run_locally(activity: ActivitySpec, text: str | None, line: str) -> str | None:
    state = current()
    outcome: asyncio.Future[Json] = state.loop.create_future()
    key, run = call_key(activity.name, text), partial(_local_outcome, activity, text)
    state.local_calls.append(LocalCall(activity.name, key, line, run, outcome))
    recorded = await outcome
    if "reason" in recorded:
        raise ActivityFailed.from_event(recorded)
    result: str | None = recorded.get("result")
    return result


async def _local_outcome(activity: ActivitySpec, text: str | None, stand_in: Callable[..., Any] | None) -> Json:
    try:
        timeout = activity.chosen_options.get("timeout")
        async with asyncio.timeout(None if timeout is None else int(whole_seconds(timeout))):
            result = await call_function(stand_in or activity.function, activity.parameters.decode_input(text))
        return {"result": activity.parameters.encode_result(result)}
    except Exception as error:
        return describe(error)


async def call_function(function: Callable[..., Any], arguments: Json) -> Any:
    """A sync function runs in a thread."""
    if inspect.iscoroutinefunction(function):
        return await function(**arguments)
    return await asyncio.to_thread(function, **arguments)


class Child(Generic[R]):
    """A child workflow that is running, with its workflow `id`. `Workflow.start` returns one."""

    def __init__(self, workflow: WorkflowSpec, workflow_id: str, call: _Call | None, result: str | None = None) -> None:
        self.id = workflow_id
        self._workflow, self._call, self._text = workflow, call, result
        self._one_waiter = asyncio.Lock()

    async def result(self) -> R:
        """Waits for its result, or raises `WorkflowFailed`. Cancelling the wait cancels the child, and waits for it."""
        if self._call:
            async with self._one_waiter:
                last = self._call.last
                if not last or last.type == "ChildWorkflowExecutionStarted":
                    last = await self._call.next_event(wait_for_cancel=True)
            self._text = _result(last, WorkflowFailed, self._workflow.name)
        result: R = self._workflow.parameters.decode_result(self._text)
        return result

    def cancel(self) -> None:
        """Asks it to stop, and returns at once."""
        if self._call:
            current().commands.cancel(self._call.command, self._call.command.line)


async def start_child(workflow: WorkflowSpec, text: str | None, line: str) -> Child[Any]:
    state, options = current(), workflow.chosen_options
    attributes = _with_input(workflow_settings(options, state.task_list) | {"workflowType": workflow.type}, text)
    if "id" in options:
        attributes["workflowId"] = options["id"]
    if earlier := _earlier_results(state, workflow.name, attributes):
        state.reused_children.add(child_id := options.get("id", "swflet.reused"))
        return Child(workflow, child_id, None, earlier.popleft())
    call, event = await _issue(CHILD, attributes, line, wait_for_cancel=True)
    _result(event, WorkflowFailed, workflow.name)
    state.reused_children.discard(call.command.id)
    return Child(workflow, call.command.id, call)


async def run_child(workflow: WorkflowSpec, text: str | None, line: str) -> Any:
    return await (await start_child(workflow, text, line)).result()


async def run_lambda(name: str, event: object, declared: Any, timeout: Duration, line: str) -> Any:
    text = values.encode(event)
    if len(text) > 32_768:  # the function would not know how to unpack it
        raise BadPayload(f"The input of a Lambda task has at most 32,768 characters, not {len(text):,}.")
    if earlier := _earlier_results(current(), name, {"input": text}):
        return values.decode(earlier.popleft(), declared)
    attributes = {"name": checked_name(name, "a function's name", 64), "input": text}
    _, closed = await _issue(LAMBDA, attributes | {"startToCloseTimeout": whole_seconds(timeout, 900)}, line)
    return values.decode(_result(closed, ActivityFailed, name), declared)


async def send_signal(workflow_id: str, name: str, text: str | None, line: str) -> None:
    if workflow_id in current().reused_children:
        return  # it had its signals, and finished, in the run that this one resumes
    attributes = {"workflowId": checked_name(workflow_id, "a workflow id"), "signalName": name}
    _, event = await _issue(SIGNAL, _with_input(attributes, text), line)
    _result(event, WorkflowFailed, f"the signal {name} to {workflow_id}")


def continue_as_new(workflow: WorkflowSpec, text: str | None) -> Never:
    state = current()
    if workflow.name != (running := state.started["workflowType"]["name"]):
        raise ValueError(f"{running} can continue only as itself, not as {workflow.name}.")
    # SWF would take all of these from the type's defaults, so the run's own are passed on, unless others are chosen.
    kept = {member: value for member, value in state.started.items() if member in RUN_SETTINGS}
    chosen, unchosen = (
        workflow_settings(workflow.chosen_options, state.task_list),
        workflow_settings({}, state.task_list),
    )
    changed = {member: value for member, value in chosen.items() if unchosen.get(member) != value}
    state.is_ending = True
    raise ContinueAsNew(kept | changed | {"workflowTypeVersion": workflow.version}, text)
