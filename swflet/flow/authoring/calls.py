"""What a workflow awaits: activities with their retries, children, Lambda tasks and signals to others."""

import asyncio
from functools import partial
from itertools import count
from typing import Any, Generic, Never, TypeVar

from swflet.flow.activity_ids import call_id, key_from, timeout_hints
from swflet.flow.authoring.fingerprints import fingerprint
from swflet.flow.authoring.issuing import Call, delay, issue, read_result, result_of, step, until_served
from swflet.flow.authoring.past_calls import past_call, past_retry
from swflet.flow.authoring.specs import ActivitySpec, WorkflowSpec
from swflet.flow.failures import ActivityFailed, BadPayload, ContinueAsNew, WorkflowFailed
from swflet.flow.options import (
    RUN_SETTINGS,
    Duration,
    Retry,
    activity_settings,
    checked_name,
    seconds,
    start_policies,
    whole_seconds,
    workflow_settings,
)
from swflet.flow.payloads import values
from swflet.flow.payloads.carried import call_key, place_of
from swflet.flow.payloads.packing import MAX_CHARACTERS
from swflet.flow.runtime.awaited import must_be_awaited
from swflet.flow.runtime.commands import ACTIVITY, CHILD, LAMBDA, SIGNAL, Command, Meaning
from swflet.flow.runtime.event_loop import running_task
from swflet.flow.runtime.rewinds import PastCall
from swflet.flow.runtime.run_state import LocalCall, RunState, current
from swflet.swf.events import members_of
from swflet.swf.shapes import Json

R = TypeVar("R")

_DEFAULT_RETRY = Retry()


def _with_input(attributes: Json, text: str | None) -> Json:
    return attributes if text is None else attributes | {"input": text}


def _earlier_results(state: RunState, name: str, attributes: Json) -> Any:
    """Returns what the same call gave in the run that this one resumes, if that was resumed under format 1."""
    return state.reusable and state.reusable.get(
        call_key(name, attributes.get("input"), place_of(attributes, state.task_list, state.run_id))
    )


async def run_activity(activity: ActivitySpec, text: str | None, line: str) -> Any:
    """Runs an activity on this input, and returns its result."""
    return read_result(activity.parameters.decode_result, await activity_text(activity, text, line), line)


async def activity_text(activity: ActivitySpec, text: str | None, line: str) -> str | None:
    """Runs an activity on this input, with its retries, and returns its result as text."""
    state, options = current(), activity.chosen_options
    attempts = _LocalAttempts(activity, text, line) if options.get("local") else _Attempts(activity, text, line)
    if earlier := _earlier_results(state, activity.name, attempts.attributes):
        reused: str | None = earlier.popleft()
        return reused
    rewinds, first_attempt = state.rewind_count, 1
    for attempt in count(1):
        if state.past.count and (past := await attempts.find_past(attempt)):
            if past.has_result:
                return past.result
            attempts.take_key(past.key)
        try:
            return await attempts.run(attempt)
        except ActivityFailed as failure:
            if rewinds != state.rewind_count:  # it was opened again, with fresh retries
                rewinds, first_attempt = state.rewind_count, attempt
            retry, classes = options.get("retry", _DEFAULT_RETRY), failure.classes if state.format > 1 else ()
            wait = retry.delay_after(attempt - first_attempt + 1, failure.reason, classes)
            state.has_new_calls |= wait != retry.delay_after(attempt - first_attempt + 1, failure.reason)
            if wait is None or not failure.retryable:
                raise
        await delay(wait)
    raise AssertionError


class _Attempts:
    """The attempts of one call of an activity that workers poll for."""

    def __init__(self, activity: ActivitySpec, text: str | None, line: str) -> None:
        self._activity, self._options, self._line = activity, activity.chosen_options, line
        settings = activity_settings(self._options, current().task_list)
        self.attributes = _with_input(settings | {"activityType": activity.type}, text)
        self._key = ""

    async def find_past(self, attempt: int) -> PastCall | None:
        if attempt > 1:
            return past_retry(call_id(self.attributes["activityId"]))
        place, meaning = f"activity {self.attributes['taskList']['name']}", self._activity.parameters.input_meaning
        return await past_call(
            self._activity.name,
            place,
            self.attributes.get("input"),
            meaning,
            self._line,
            may_differ=not self._options.get("compare_input", True),
        )

    def take_key(self, key: str) -> None:
        """Has the next attempts run under this key, which goes into their id."""
        self._key = key and f"={key_from(key)}"
        if key and "activityId" in self.attributes:
            shared = call_id(self.attributes["activityId"]) + self._key + self._hints()
            self.attributes = self.attributes | {"activityId": shared}

    def _hints(self) -> str:
        return timeout_hints(self.attributes, has_own_heartbeats=not self._options.get("auto_heartbeat", True))

    async def run(self, attempt: int) -> str | None:
        key = self._activity.name, self._activity.version, self.attributes["taskList"]["name"]
        patience = seconds(self._options["queue_timeout"]) if "queue_timeout" in self._options else None
        return await until_served(key, self._line, patience, partial(self._try, attempt))

    async def _try(self, attempt: int) -> str | None:
        waits = self._options.get("wait_for_cancel", False)
        call, event = await issue(partial(self._command, attempt), wait_for_cancel=waits)
        self.attributes = self.attributes | {"activityId": call.command.id.rpartition("#")[0]}
        return result_of(event, ActivityFailed, self._activity.name)

    def _command(self, attempt: int) -> Command:
        return Command(
            ACTIVITY,
            self.attributes,
            self._line,
            meaning=self._activity.parameters.input_meaning,
            fingerprint=partial(fingerprint, self._activity),
            may_differ=not self._options.get("compare_input", True),
            id_suffix=f"{'' if 'activityId' in self.attributes else self._key + self._hints()}#{attempt}",
        )


class _LocalAttempts:
    """The attempts of one call of a local activity, which runs in the decision task whatever its task list."""

    def __init__(self, activity: ActivitySpec, text: str | None, line: str) -> None:
        self._activity, self._text, self._line, self.attributes = activity, text, line, {"input": text}
        # Not from event ids: a decision task that is lost and made again must give the call the same id.
        counts, key = current().local_counts, call_key(activity.name, fingerprint(activity, text))
        counts[key] += 1
        self._id = f"{key}.{counts[key]}"
        self._key = f"{current().local_scope}\n{self._id}"

    async def find_past(self, attempt: int) -> PastCall | None:
        if attempt > 1:
            return past_retry(self._id)
        activity, digest = self._activity, partial(fingerprint, self._activity, self._text)
        return await past_call(
            activity.name,
            "local",
            self._text,
            activity.parameters.input_meaning,
            self._line,
            digest,
            may_differ=not activity.chosen_options.get("compare_input", True),
        )

    def take_key(self, key: str) -> None:
        """Has the next attempts run under this key."""
        self._key = key or self._key

    async def run(self, attempt: int) -> str | None:
        state = current()
        outcome: asyncio.Future[Json] = state.loop.create_future()
        state.local_calls.append(
            LocalCall(self._activity, self._text, self._id, self._key, attempt, self._line, outcome)
        )
        recorded = await step(outcome)
        if "reason" in recorded:
            state.has_setback = True
            state.note_setback(failure := ActivityFailed.from_event(recorded))
            raise failure
        result: str | None = recorded.get("result")
        return result


class Child(Generic[R]):
    """A child workflow that is running, with its workflow `id` and `run_id`. `Workflow.start` returns one."""

    def __init__(self, workflow: WorkflowSpec, workflow_id: str, call: Call | None, result: str | None = None) -> None:
        self.id = workflow_id
        self.run_id: str = members_of(call.last)["workflowExecution"]["runId"] if call and call.last else ""
        self._workflow, self._call, self._text = workflow, call, result
        self._one_waiter = asyncio.Lock()

    @must_be_awaited
    async def result(self) -> R:
        """Waits for its result, or raises `WorkflowFailed`. Cancelling the wait cancels the child, and waits for it."""
        if self._call:
            async with self._one_waiter:
                last = self._call.last
                if not last or last.type == "ChildWorkflowExecutionStarted":
                    last = await self._call.next_event(wait_for_cancel=True)
            self._text = result_of(last, WorkflowFailed, self._workflow.name)
        line = self._call.command.line if self._call else ""
        result: R = read_result(self._workflow.parameters.decode_result, self._text, line)
        return result

    def cancel(self) -> None:
        """Asks it to stop, and returns at once."""
        if self._call:
            current().commands.cancel(self._call.command, self._call.command.line)


async def start_child(
    workflow: WorkflowSpec,
    text: str | None,
    line: str,
    *,
    meaning: Meaning | None = None,
    patience: float | None = None,
) -> Child[Any]:
    """Starts a child on this input. `patience` limits the seconds that it waits for its type to be registered."""
    state, options = current(), workflow.chosen_options
    if start_policies(options):
        raise TypeError(f"The child {workflow.name} has `if_open` or `if_completed`, which only a client can apply.")
    attributes = _with_input(workflow_settings(options, state.task_list) | {"workflowType": workflow.type}, text)
    if "id" in options:
        attributes["workflowId"] = options["id"]
    if earlier := _earlier_results(state, workflow.name, attributes):
        state.reused_children.add(child_id := options.get("id", "swflet.reused"))
        return Child(workflow, child_id, None, earlier.popleft())
    meaning, may_differ = meaning or workflow.parameters.input_meaning, not options.get("compare_input", True)
    if (
        past := await past_call(
            workflow.name, f"child {options.get('id', '')}", text, meaning, line, may_differ=may_differ
        )
    ) and past.has_result:
        return Child(workflow, past.child_id, None, past.result)

    async def try_once() -> Call:
        digest = partial(fingerprint, workflow)
        command = partial(Command, CHILD, attributes, line, meaning=meaning, fingerprint=digest, may_differ=may_differ)
        call, event = await issue(command, wait_for_cancel=True)
        result_of(event, WorkflowFailed, workflow.name)
        return call

    call = await until_served((workflow.name, workflow.version), line, patience, try_once)
    state.reused_children.discard(call.command.id)
    return Child(workflow, call.command.id, call)


async def run_child(workflow: WorkflowSpec, text: str | None, line: str) -> Any:
    """Runs a child on this input, and returns its result."""
    return await (await start_child(workflow, text, line)).result()


async def run_lambda(name: str, event: object, declared: Any, timeout: Duration, line: str) -> Any:
    """Runs a Lambda task, and returns its result as the declared type."""
    values.check_type(declared, f"the result of {name}")
    text, decode = values.encode(event), partial(values.decode, declared=declared)
    if len(text) > MAX_CHARACTERS:  # the function would not know how to unpack it
        raise BadPayload(f"The input of a Lambda task has at most {MAX_CHARACTERS:,} characters, not {len(text):,}.")
    if earlier := _earlier_results(current(), name, {"input": text}):
        return decode(earlier.popleft())
    if (past := await past_call(name, "lambda", text, values.meaning, line)) and past.has_result:
        return read_result(decode, past.result, line)
    attributes = {"name": checked_name(name, "a function's name", 64), "input": text}
    attributes["startToCloseTimeout"] = whole_seconds(timeout, 900)
    _, closed = await issue(partial(Command, LAMBDA, attributes, line))
    return read_result(decode, result_of(closed, ActivityFailed, name), line)


async def send_signal(workflow_id: str, name: str, text: str | None, line: str, meaning: Meaning) -> None:
    """Sends a signal with this input to another workflow."""
    if workflow_id in current().reused_children:
        return  # it had its signals, and finished, in the run that this one resumes
    if (past := await past_call(name, f"signal {workflow_id}", text, meaning, line)) and past.has_result:
        return
    attributes = _with_input({"workflowId": checked_name(workflow_id, "a workflow id"), "signalName": name}, text)
    _, event = await issue(partial(Command, SIGNAL, attributes, line, meaning=meaning))
    result_of(event, WorkflowFailed, f"the signal {name} to {workflow_id}")


def continue_as_new(workflow: WorkflowSpec, text: str | None) -> Never:
    """Unwinds the calling workflow, so that it starts afresh on this input."""
    state = current()
    if workflow.name != (running := state.started["workflowType"]["name"]):
        raise ValueError(f"{running} can continue only as itself, not as {workflow.name}.")
    if state.format > 1 and not state.cancel_requested:
        state.continuation.check(state.essential_tasks[0], is_replaying=state.is_replaying)
    # SWF would take all of these from the type's defaults, so the run's own are passed on, unless others are chosen.
    kept = {member: value for member, value in state.started.items() if member in RUN_SETTINGS}
    chosen, unchosen = (
        workflow_settings(workflow.chosen_options, state.task_list),
        workflow_settings({}, state.task_list),
    )
    changed = {member: value for member, value in chosen.items() if unchosen.get(member) != value}
    state.is_ending, state.continuing_task = True, running_task() or True
    raise ContinueAsNew(kept | changed | {"workflowTypeVersion": workflow.version}, text)
