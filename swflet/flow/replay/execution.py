"""Runs a workflow's code through the steps of its history."""

import asyncio
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

from swflet.flow.authoring.definitions import Workflow
from swflet.flow.failures import BadPayload, ContinueAsNew, Failure, WorkflowBug, as_failure, describe
from swflet.flow.markers import LOCAL_MARKER, OWN_PREFIX, PATCH_MARKER
from swflet.flow.options import DECISION_SECONDS
from swflet.flow.payloads import carried, values
from swflet.flow.payloads.packing import PACKED, DamagedPayload, Payloads
from swflet.flow.replay.steps import REFUSED_CLOSES, Step
from swflet.flow.runtime.event_loop import user_line
from swflet.flow.runtime.run_state import LocalCall, RunState
from swflet.flow.runtime.watchdog import watched
from swflet.swf.events import (
    CLOSING_DECISIONS,
    label_of,
    members_of,
)
from swflet.swf.shapes import (
    DecisionType,
    Event,
    EventOf,
    Json,
)

T = TypeVar("T")

_LOCAL_CALLS_AT_ONCE = 4
_MAX_LOCAL_CHARACTERS = 60_000  # with one more round at its largest, a request still holds them


class Execution:
    """After `replay` or `advance`, `settle` must be given what that step's decisions became."""

    def __init__(
        self,
        workflow: Workflow[..., Any],
        execution: Json,
        payloads: Payloads,
        stand_ins: Mapping[str, Callable[..., Any]],
    ) -> None:
        self._workflow, self._execution, self._payloads, self._stand_ins = workflow, execution, payloads, stand_ins
        self.state: RunState = None  # type: ignore[assignment]  # made from the first event
        self.started_id = 0
        self.local_markers: list[str] = []

    async def replay(self, step: Step) -> None:
        await self._begin(step, replaying=True)
        markers = deque(event for event in step.outputs if label_of(event) == LOCAL_MARKER)
        while markers:
            calls = self._next_local_calls()
            if not calls:
                raise WorkflowBug(
                    "The history has a local activity that the code no longer asks for",
                    markers[0].id,
                    self.waiting_at(),
                )
            await self._finish_local_calls(calls, [await self._recorded_outcome(call, markers, step) for call in calls])
        if not step.is_cut_short and (calls := self._next_local_calls()):
            await self._recorded_outcome(calls[0], markers, step)
        self._prepare_close()

    async def advance(self, step: Step) -> None:
        """Takes the step that is in hand. Local activities run until the task's time or room runs short."""
        await self._begin(step, replaying=False)
        timeout = self.state.started["taskStartToCloseTimeout"]
        allowed = DECISION_SECONDS if timeout == "NONE" else int(timeout)
        began, characters = time.monotonic(), 0
        while time.monotonic() - began < allowed / 3 and characters < _MAX_LOCAL_CHARACTERS:
            if not (calls := self._next_local_calls()):
                break
            seconds = began + allowed * 0.8 - time.monotonic()
            outcomes = await asyncio.gather(*(self._run_local_call(call, seconds) for call in calls))
            for call, outcome in zip(calls, outcomes, strict=True):
                self.local_markers.append(
                    await self._payloads.pack(values.encode({"name": call.name, "key": call.key} | outcome))
                )
                characters += len(self.local_markers[-1]) + 200
            await self._finish_local_calls(calls, outcomes)
        self._prepare_close()

    def settle(self, step: Step) -> None:
        commands, recorded_close = self.state.commands, None
        asked = list(commands.pending())  # matching may admit more, which belong to the next step
        for event in step.outputs:
            if close := CLOSING_DECISIONS.get(event.type) or REFUSED_CLOSES.get(event.type):
                recorded_close = close
            elif not label_of(event).startswith(OWN_PREFIX) and event.type != "MarkerRecorded":
                commands.match(event, self.waiting_at)
        if step.is_cut_short:
            return
        assert step.completed
        if extra := next((command for command in asked if not command.is_matched), None):
            message = f"The code now asks for {extra.decision_type}, which the history lacks"
            raise WorkflowBug(message, step.completed.id, extra.line)
        closing = self.closing_decision()
        if (closing and closing[0]) != recorded_close:
            now_does = closing[0] if closing else "no close"
            message = f"The history has {recorded_close or 'no close'}, where the code now comes to {now_does}"
            raise WorkflowBug(message, step.outputs[-1].id if step.outputs else step.completed.id, self.waiting_at())

    @property
    def has_local_calls(self) -> bool:
        return any(not call.outcome.done() for call in self.state.local_calls)

    def closing_decision(self) -> tuple[DecisionType, Json] | None:
        """With its input or result not yet packed."""
        main, *handlers = self.state.essential_tasks
        # Handlers that succeeded are gone.
        outcomes = [self._outcome(task) for task in (*handlers, main) if task.done()]
        if not outcomes or not all(task.done() for task in handlers) or self.state.commands.owes_a_cancel:
            return None
        outcome = outcomes[0]
        # A next run would not know of the request.
        if self.state.cancel_requested and isinstance(outcome, asyncio.CancelledError | ContinueAsNew):
            return "CancelWorkflowExecution", {}
        if isinstance(outcome, ContinueAsNew):
            unread = [(name, text) for name, mailbox in self.state.mailboxes.items() for text in mailbox]
            text = carried.wrap(carried.Carried(1, outcome.text, unread))
            return "ContinueAsNewWorkflowExecution", outcome.attributes | ({} if text is None else {"input": text})
        if isinstance(outcome, BaseException):
            return "FailWorkflowExecution", describe(outcome)
        return "CompleteWorkflowExecution", {} if outcome is None else {"result": outcome}

    def _outcome(self, task: asyncio.Task[Any]) -> str | BaseException | None:
        try:
            return self._workflow.parameters.encode_result(task.result())
        except BaseException as error:
            if failure := as_failure(error):
                return failure
            raise self._bug(error) from None

    async def answers(self) -> Json:
        """Each query's answer, as text."""

        def answer_all() -> Json:
            answers, queries = dict[str, str](), self.state.queries
            self.state.loop.call_soon(lambda: answers.update({name: answer() for name, answer in queries.items()}))
            self.state.loop.run_until_idle()
            return answers

        return await self._run_code(answer_all) if self.state.queries else {}

    def discard(self) -> None:
        """Left to the garbage collector, its `finally` blocks could run in the middle of another workflow."""
        if self.state is not None and not self.state.discarded:
            self.state.discarded = True
            asyncio.get_running_loop().call_soon(self._unwind)

    def _unwind(self) -> None:
        loop = self.state.loop
        with watched():
            for _ in range(100):  # code may swallow a cancellation and wait again
                if not loop.tasks:
                    break
                for task in list(loop.tasks):
                    task.cancel()
                loop.run_until_idle()

    async def _begin(self, step: Step, *, replaying: bool) -> None:
        inputs = [await self._unpacked(event) for event in step.inputs]
        if self.state is None:
            self._start(inputs[0])
        state = self.state
        state.is_replaying, state.loop.now, state.history_length = replaying, step.started.time, step.started.id
        state.recorded_patches = {
            label_of(event).removeprefix(PATCH_MARKER)
            for event in step.outputs
            if label_of(event).startswith(PATCH_MARKER)
        }
        self.started_id, self.local_markers, state.new_patches = step.started.id, [], []
        await self._run_code(lambda: self._deliver(inputs))

    def _start(self, started: Event) -> None:
        assert started.type == "WorkflowExecutionStarted"

        async def main() -> Any:
            try:
                arguments = self._workflow.parameters.decode_input(handed_on.input)
            except BadPayload as error:  # the starter's mistake, which no new code would mend
                raise Failure(str(error), reason="BadInput") from None
            return await self._workflow.function(**arguments)

        try:
            handed_on = carried.unwrap(started.attributes.get("input"))
        except BadPayload:
            handed_on = carried.Carried(1, started.attributes["input"])
        self.state = state = RunState(self._execution, started.attributes, handed_on)
        state.start_essential(main())
        for name, text in handed_on.signals:
            state.receive_signal(name, text)

    def _deliver(self, inputs: list[Event]) -> None:
        state, is_first = self.state, bool(inputs) and inputs[0].id == 1
        for event in _signals_early(inputs):
            if event.type == "WorkflowExecutionSignaled":
                state.receive_signal(event.attributes["signalName"], event.attributes.get("input"))
                if is_first:
                    continue  # these are all there before the code's first line
            elif event.type == "WorkflowExecutionCancelRequested":
                state.run_until_blocked()
                state.request_cancel()
            else:
                state.commands.deliver(event)
            state.run_until_blocked()
        state.run_until_blocked()

    async def _unpacked(self, event: Event) -> Event:
        for member in ("input", "result"):
            if members_of(event).get(member, "").startswith(PACKED):
                try:
                    text = await self._payloads.unpack(members_of(event)[member])
                except DamagedPayload:
                    return event  # whoever reads it will find that it fits no type
                except BadPayload as error:
                    raise WorkflowBug(str(error), event.id, "no line") from None
                return cast(Event, EventOf(event.id, event.type, event.time, members_of(event) | {member: text}))
        return event

    def _next_local_calls(self) -> list[LocalCall]:
        waiting, calls = self.state.local_calls, list[LocalCall]()
        while waiting and len(calls) < _LOCAL_CALLS_AT_ONCE:
            if not (call := waiting.popleft()).outcome.done():
                calls.append(call)
        return calls

    async def _run_local_call(self, call: LocalCall, seconds: float) -> Json:
        try:
            return await asyncio.wait_for(call.run(self._stand_ins.get(call.name)), seconds)
        except TimeoutError:
            message = f"The local activity {call.name} does not fit in the workflow's decision_timeout"
            return describe(Failure(message, reason="START_TO_CLOSE", retryable=True))

    async def _recorded_outcome(self, call: LocalCall, markers: deque[Event], step: Step) -> Json:
        event = markers.popleft() if markers else step.completed
        assert event
        outcome: Json = values.decode(await self._payloads.unpack(members_of(event).get("details", "{}")))
        if outcome.get("name") != call.name:
            recorded = f"the local activity {outcome['name']}" if outcome else "nothing"
            raise WorkflowBug(
                f"The history has {recorded}, where the code now asks for the local activity {call.name}",
                event.id,
                call.line,
            )
        return outcome

    async def _finish_local_calls(self, calls: list[LocalCall], outcomes: list[Json]) -> None:
        def finish() -> None:
            for call, outcome in zip(calls, outcomes, strict=True):
                if not call.outcome.done():
                    call.outcome.set_result(outcome)
                self.state.run_until_blocked()

        await self._run_code(finish)

    def _prepare_close(self) -> None:
        tasks = self.state.essential_tasks
        tasks[1:] = [task for task in tasks[1:] if not task.done() or (not task.cancelled() and task.exception())]
        # A bug in a background task counts at once: past this step, mended code would no longer fit the history.
        for task, error in self.state.loop.take_unheard():
            if isinstance(as_failure(error), ContinueAsNew | None):
                error.add_note("Nothing was awaiting this task. If the error is expected, catch it inside the task.")
                tasks.append(task)
        if self.closing_decision():
            self.state.commands.drop_pointless()

    async def _run_code(self, action: Callable[[], T]) -> T:
        """In a callback: asyncio lets no task run while another one, such as the worker's, is current."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()

        def run() -> None:
            try:
                with watched():
                    result = action()
                if error := self.state.loop.callback_error:
                    raise error
            except BaseException as error:  # even sys.exit() is the workflow's bug, and must not end the worker
                if not done.done():
                    done.set_exception(self._bug(error))
            else:
                if not done.done():
                    done.set_result(result)

        asyncio.get_running_loop().call_soon(run)
        return await done

    def _bug(self, error: BaseException) -> WorkflowBug:
        innermost = error
        while isinstance(innermost, BaseExceptionGroup):
            innermost = next(inner for inner in innermost.exceptions if as_failure(inner) is None)
        line = user_line(reversed(list(traceback.walk_tb(innermost.__traceback__))))
        return WorkflowBug(
            f"{type(innermost).__name__}: {innermost}",
            self.started_id,
            line,
            "".join(traceback.format_exception(error)),
        )

    def waiting_at(self) -> str:
        frames, awaited = [], self.state.essential_tasks[0].get_coro()
        while frame := getattr(awaited, "cr_frame", None):
            frames.append((frame, frame.f_lineno))
            awaited = awaited.cr_await  # type: ignore[union-attr]
        code = self._workflow.function.__code__
        return user_line(reversed(frames)) if frames else f"{code.co_filename}:{code.co_firstlineno}"


def _signals_early(inputs: list[Event]) -> Iterator[Event]:
    """Signals come before the results among them, so that code does not finish with one unseen.

    They never pass a timer: what came after a deadline must not count as on time.
    """
    held: list[Event] = []
    for event in inputs:
        if event.type == "WorkflowExecutionSignaled":
            yield event
        else:
            held.append(event)
            if event.type == "TimerFired":
                yield from held
                held = []
    yield from held
