"""Runs a workflow's code through the steps of its history."""

import asyncio
import decimal
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from typing import Any, TypeVar

import msgspec

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.failures import BAD_INPUT, BadPayload, Failure, OutdatedPayload, WorkflowBug, storable, text_of
from swflet.flow.markers import FORMAT, LOCAL_MARKER, NOTES_MARKER, OWN_PREFIX, PATCH_MARKER
from swflet.flow.options import DECISION_SECONDS
from swflet.flow.payloads import carried
from swflet.flow.payloads.codec import rules
from swflet.flow.payloads.packing import DamagedPayload, Payloads
from swflet.flow.replay.closing import (
    Closing,
    bug_for,
    check_for_forgotten_tasks,
    closing_decision,
    note_errors_acted_on,
)
from swflet.flow.replay.inputs import Unpacker, signals_early
from swflet.flow.replay.local_activities import LocalActivities, next_batch
from swflet.flow.replay.matching import Matcher, pair_in_order
from swflet.flow.replay.published import Published
from swflet.flow.replay.steps import REFUSED_CLOSES, Step
from swflet.flow.runtime.continuation import MustHold
from swflet.flow.runtime.guard import guarded
from swflet.flow.runtime.lines import UNKNOWN_LINE, waiting_line
from swflet.flow.runtime.mail import Message
from swflet.flow.runtime.queues import follow_signals_through_queues
from swflet.flow.runtime.rewinds import read_note
from swflet.flow.runtime.run_state import LocalCall, RunState
from swflet.flow.runtime.task_sets import order_asyncios_sets
from swflet.flow.runtime.unawaited import noting_origins, report_unawaited
from swflet.flow.runtime.watchdog import watched
from swflet.swf.events import CLOSING_DECISIONS, label_of, members_of
from swflet.swf.shapes import Event, Json

T = TypeVar("T")

_MAX_LOCAL_CHARACTERS = 60_000  # with one more round at its largest, a request still holds them

order_asyncios_sets()
report_unawaited()
follow_signals_through_queues()


class Execution:
    """One run's code, as far as it has got. After `replay` or `advance`, `settle` must be given the same step.

    With `is_checking` a replay is as strict as a first run, and takes the sets in payloads in another order.

    Attributes:
        closing: The decision that closes the run, once the code has come to an end.
        has_fence: Whether the history keeps workers of format 1 away. `fence` says why.
        local_markers: The details of the local activities of the step in hand.
    """

    def __init__(
        self, workflow: Workflow[..., Any], execution: Json, payloads: Payloads, *, is_checking: bool = False
    ) -> None:
        self._workflow, self._execution, self._payloads, self._is_checking = workflow, execution, payloads, is_checking
        self._unpacker = Unpacker(payloads)
        self.state: RunState = None  # type: ignore[assignment]  # made from the first event
        self._context = copy_context()  # a copy alone would share the decimal settings, which can be changed in place
        self._context.run(decimal.setcontext, decimal.getcontext().copy())
        self.started_id = 0
        self.closing: Closing | None = None
        self.local_markers: list[str] = []
        self.has_fence = self._began_in_format_1 = self._stays_in_format_1 = False

    async def replay(self, step: Step, local: LocalActivities) -> None:
        """Takes a step of the past."""
        if step.format > FORMAT:
            message = f"A newer swflet has decided for this run, in format {step.format}. Upgrade this worker"
            raise WorkflowBug(message, step.started.id, "no line")
        recorded = (members_of(marker)["details"] for marker in step.labelled(NOTES_MARKER))
        await self._begin(step, step.format, {note for text in recorded for note in msgspec.json.decode(text)})
        markers = deque(step.labelled(LOCAL_MARKER))
        while markers:
            with self._value_rules():
                batch = await local.recorded_batch(self.state, markers, self.waiting_at)
            await self._finish_local_calls(batch)
        if not step.is_cut_short and (calls := next_batch(self.state)):
            assert step.completed
            name = calls[0].activity.name
            message = f"The history has nothing, where the code now asks for the local activity {name}"
            raise WorkflowBug(message, step.completed.id, calls[0].line)
        self._end_step()

    async def advance(self, step: Step, local: LocalActivities, notes: set[str]) -> None:
        """Takes the step that is in hand. Local activities run until the task's time or room runs short."""
        await self._begin(step, 1 if self._stays_in_format_1 else FORMAT, notes)
        await local.salvage(step.salvaged)
        timeout = self.state.started["taskStartToCloseTimeout"]
        allowed = DECISION_SECONDS if timeout == "NONE" else int(timeout)
        began, characters = time.monotonic(), 0
        while time.monotonic() - began < allowed / 3 and characters < _MAX_LOCAL_CHARACTERS:
            if not (calls := next_batch(self.state)):
                break
            runs = [local.run(call, self.state, began + allowed * 0.8 - time.monotonic()) for call in calls]
            records = await asyncio.gather(*runs) if runs[1:] else [await runs[0]]
            self.local_markers += [details for details, _ in records]
            characters += sum(len(details) + 200 for details, _ in records)
            await self._finish_local_calls([(call, record) for call, (_, record) in zip(calls, records, strict=True)])
        self._end_step()

    async def settle(self, step: Step) -> None:
        """Takes the events that its decisions became. Raises WorkflowBug unless the code asked for just those."""
        state, events, recorded_close = self.state, list[Event](), None
        asked = state.commands.pending()
        self.has_fence |= step.has_fence
        for event in step.outputs:
            if close := CLOSING_DECISIONS.get(event.type) or REFUSED_CLOSES.get(event.type):
                recorded_close = close
            elif not label_of(event).startswith(OWN_PREFIX) and event.type != "MarkerRecorded":
                events.append(event)
        if state.is_replaying and step.format > 1:
            pairs = await Matcher(state.commands, state.loop.now, self._payloads, self.waiting_at).pair(asked, events)
        else:
            pairs = pair_in_order(asked, events, self.waiting_at)
        unsent = state.commands.record(pairs)
        if step.is_cut_short:
            return
        assert step.completed
        if unsent:
            message = f"The code now asks for {unsent[0].decision_type}, which the history lacks"
            raise WorkflowBug(message, step.completed.id, unsent[0].line)
        if (now_does := self.closing and self.closing[0]) != recorded_close:
            message = (
                f"The history has {recorded_close or 'no close'}, where the code now comes to {now_does or 'no close'}"
            )
            raise WorkflowBug(message, step.outputs[-1].id if step.outputs else step.completed.id, self.waiting_at())

    @property
    def has_local_calls(self) -> bool:
        """Whether local activities are left that this task had no time or room for."""
        return any(not call.outcome.done() for call in self.state.local_calls)

    async def published(self) -> Published:
        """Returns what this decision publishes."""
        state = self.state
        published = Published(state.format, later=sorted(self._workflow.named_queries - state.queries.keys()))
        if stuck := next((calls for calls in state.unserved.values() if calls.is_stuck), None):
            published.stuck = {"error": storable(stuck.message[:1_000]), "event": self.started_id, "line": stuck.line}
        for message, line in list(state.past.waiting.values())[:1]:
            published.stuck = {"error": storable(message), "event": self.started_id, "line": line}

        def answer_all() -> None:
            published.queries, published.errors = {}, {}
            for name, answer in state.queries.items():
                try:
                    published.queries[name] = answer()
                except BaseException as error:
                    published.errors[name] = storable(f"{type(error).__name__}: {text_of(error)}"[:500])

        if state.queries:
            state.loop.call_soon(answer_all)
            await self._run_code(state.loop.run_until_idle, is_strict=False)
        return published

    def waiting_at(self) -> str:
        """Returns the line at which the workflow's function waits, or else its first."""
        line, code = waiting_line(self.state.essential_tasks[0].get_coro()), self._workflow.function.__code__
        return f"{code.co_filename}:{code.co_firstlineno}" if line == UNKNOWN_LINE else line

    def discard(self) -> None:
        """Unwinds the code. Left to the garbage collector, its `finally` blocks could run inside another workflow."""
        self._unpacker.close()
        if self.state is not None and not self.state.discarded:
            self.state.discarded = True
            if self.state.loop.tasks:
                asyncio.get_running_loop().call_soon(self._unwind)

    def _unwind(self) -> None:
        loop = self.state.loop
        self.state.continuation.release()
        loop.defers = None
        with watched():
            for _ in range(100):  # code may swallow a cancellation and wait again
                if not loop.tasks:
                    break
                for task in list(loop.tasks):
                    task.cancel()
                loop.run_until_idle()

    async def _begin(self, step: Step, format: int, notes: set[str]) -> None:
        inputs = [await self._unpacker.input_of(event, format) for event in step.inputs]
        if self.state is None:
            await self._start(step, format)
        state = self.state
        state.begin_decision(step.started.id, step.started.time, format, notes, is_replaying=step.completed is not None)
        state.run_id = step.origin or self._execution["runId"]
        state.past.begun.clear()
        for rewind in step.rewinds:
            state.rewind_count += 1  # so that calls in progress get fresh retries
            if note := read_note(rewind.note and await self._payloads.unpack(rewind.note)):
                state.past.replace(note)
            else:  # nothing says which local activities ran after the cut, so all are new calls
                state.local_scope = f"{rewind.run_id} {rewind.timestamp}"
        state.recorded_patches = {label_of(event).removeprefix(PATCH_MARKER) for event in step.labelled(PATCH_MARKER)}
        is_first, self.started_id, self.local_markers = not self.started_id, step.started.id, []
        await self._run_code(lambda: self._deliver(inputs, is_first=is_first))

    async def _start(self, step: Step, format: int) -> None:
        started, damage = step.inputs[0], None
        assert started.type == "WorkflowExecutionStarted"
        text, is_continued = started.attributes.get("input"), "continuedExecutionRunId" in started.attributes
        try:
            text = text and await self._payloads.unpack(text)
        except DamagedPayload as error:
            damage = error if format > 1 else None
        handed_on = carried.unwrap(text) if format == 1 or is_continued else carried.Carried(1, text)
        if format > 1:
            handed_on.seed, handed_on.results = "", {}
        self._began_in_format_1 = format == 1
        self._stays_in_format_1 = bool(handed_on.seed or handed_on.results)  # which are keyed by that format's text
        # An input from outside that never fitted is its starter's mistake, which no new code would mend.
        is_from_outside = not is_continued and "parentWorkflowExecution" not in started.attributes
        has_failed = any(event.type.startswith(("WorkflowExecutionFailed", "FailWorkflow")) for event in step.outputs)

        async def main() -> Any:
            try:
                if damage:
                    raise damage
                arguments = self._workflow.parameters.decode_input(handed_on.input)
            except BadPayload as error:
                if has_failed or (is_from_outside and not step.completed and not isinstance(error, OutdatedPayload)):
                    raise Failure(str(error), reason=BAD_INPUT) from None
                state.loop.halt(str(error), self.waiting_at())
            return await self._workflow.function(**arguments)

        first_run_id = step.rewinds[0].run_id if step.rewinds else step.origin or self._execution["runId"]
        self.state = state = RunState(self._execution | {"runId": first_run_id}, started.attributes, handed_on)
        self._context.run(state.start_essential, main())
        for number, (name, signal_text) in enumerate(handed_on.signals, 1 - len(handed_on.signals)):
            state.mail.expect(message := await self._unpacker.message(name, signal_text, number, format))
            state.receive_signal(message)

    def _deliver(self, inputs: list[Event | Message], *, is_first: bool) -> None:
        state = self.state
        for item in inputs:
            if isinstance(item, Message):
                state.mail.expect(item)
        for item in signals_early(inputs):
            while state.timers.fire_one_before(item.time, None if isinstance(item, Message) else item):
                state.run_until_blocked()
            if isinstance(item, Message):
                state.receive_signal(item)
                if is_first:
                    continue  # these are all there before the code's first line
            elif item.type == "WorkflowExecutionCancelRequested":
                state.run_until_blocked()
                state.request_cancel()
            else:
                state.commands.deliver(item)
            state.run_until_blocked()
        state.run_until_blocked()

    async def _finish_local_calls(self, batch: list[tuple[LocalCall, Json]]) -> None:
        def finish() -> None:
            note_errors_acted_on(self.state)
            self.state.local_batch = [call for call, _ in batch]
            for call, outcome in batch:
                self.state.locals_finished += 1
                if not call.outcome.done():
                    call.outcome.set_result(outcome)
                self.state.run_until_blocked()

        await self._run_code(finish)

    def _end_step(self) -> None:
        with self._value_rules():
            self.closing = closing_decision(self.state, self._workflow)
        note_errors_acted_on(self.state)
        if self.closing:
            if not self._began_in_format_1:  # which allowed that, and whose open runs must finish
                check_for_forgotten_tasks(self.state, self.closing)
            self.state.commands.drop_pointless()
        elif self.state.past.waiting and not (self.state.is_replaying or self.state.expects_events()):
            message, line = next(iter(self.state.past.waiting.values()))
            raise WorkflowBug(message, self.started_id, line)

    @contextmanager
    def _value_rules(self) -> Iterator[None]:
        rules.are_format_1, rules.reverse_sets = self.state.format == 1, self._is_checking and self.state.format > 1
        try:
            yield
        finally:
            rules.are_format_1 = rules.reverse_sets = False

    async def _run_code(self, action: Callable[[], T], *, is_strict: bool = True) -> T:
        """Runs the workflow's code in a callback: asyncio lets no task run while another, the worker's, is current."""
        done: asyncio.Future[tuple[T] | BaseException] = asyncio.get_running_loop().create_future()
        state = self.state
        is_strict = is_strict and state.format > 1 and (self._is_checking or not state.is_replaying)
        package = self._workflow.function.__module__.partition(".")[0] if is_strict else None

        def run() -> None:
            outcome: tuple[T] | BaseException
            try:
                with (
                    watched(),
                    self._value_rules(),
                    noting_origins() if state.format > 1 else nullcontext(),
                    guarded(package),
                ):
                    outcome = (action(),)
            except BaseException as error:  # even sys.exit() is the workflow's bug, and must not end the worker
                outcome = error
            if not done.done():
                done.set_result(state.loop.error or outcome)

        asyncio.get_running_loop().call_soon(run, context=self._context)
        if isinstance(outcome := await done, tuple):
            return outcome[0]
        raise outcome if isinstance(outcome, MustHold) else bug_for(outcome, self.started_id)
