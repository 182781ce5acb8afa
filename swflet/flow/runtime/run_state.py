"""One run of a workflow, as its own code sees it."""

import asyncio
import zlib
from collections import Counter, deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import Any

from swflet.flow.markers import FORMAT
from swflet.flow.payloads.carried import Carried
from swflet.flow.runtime.commands import Commands
from swflet.flow.runtime.continuation import Continuation
from swflet.flow.runtime.event_loop import WorkflowLoop, WorkflowTask
from swflet.flow.runtime.mail import Mail, Message
from swflet.flow.runtime.rewinds import PastCalls
from swflet.flow.runtime.timers import Timers
from swflet.flow.runtime.watchdog import note_pause
from swflet.swf.shapes import Json, WorkflowExecutionStartedEventAttributes

SETBACK = "_swflet_setback"  # an exception's attribute: where the workflow first met it


@dataclass(eq=False)
class LocalCall:
    """One attempt at a local activity. `outcome` gets its result or failure, as its marker has them."""

    activity: Any  # an ActivitySpec
    text: str | None
    id: str  # the same for all attempts of the call
    key: str  # gives its idempotency key
    attempt: int
    line: str
    outcome: asyncio.Future[Json]


class RunState:
    """All that the framework keeps for one run. Workflow code reaches it through `current()`."""

    def __init__(self, execution: Json, started: WorkflowExecutionStartedEventAttributes, carried: Carried) -> None:
        self.workflow_id: str = execution["workflowId"]
        self.run_id: str = execution["runId"]  # of the run that first made the decision in hand
        self.started = started
        self.random = Random(carried.seed or self.run_id)
        self.commands, self.mail = Commands(), Mail()
        self.timers = Timers(self.commands)
        self.loop = WorkflowLoop(self, zlib.crc32(self.run_id.encode()), self.timers.start)  # type: ignore[abstract]
        self.continuation = Continuation(self.loop, self.timers, self.expects_events, self._on_held)
        self.past, self.rewind_count = PastCalls(), 0
        self.local_scope = self.run_id  # local activities' keys come from it
        self.locals_finished = 0  # in the decision in hand
        self.reusable = {key: deque(results) for key, results in carried.results.items()}
        self.reused_children: set[str] = set()

        self.format = FORMAT  # of the decision in hand
        self.history_length = 0
        self.is_replaying = True
        self.has_setback = False  # a step failed or was cancelled, so code may have left others out on purpose
        self.cancel_requested = False
        self.is_ending = False  # by failing or continuing: a handler's work would be lost, so signals stay unread
        self.continuing_task: WorkflowTask | bool = False  # True if a sync handler called continue_as_new
        self.discarded = False
        self.has_new_calls = False  # it has made or left out a call, where format 1 would have done otherwise

        self.essential_tasks: list[WorkflowTask] = []  # the workflow's own, then its signal handlers'
        self.conditions: dict[asyncio.Future[None], Callable[[], object]] = {}
        self.queries: dict[str, Callable[[], str]] = {}
        self.local_calls: deque[LocalCall] = deque()
        self.local_batch: list[LocalCall] = []  # those that have just run, and get their outcomes one by one
        self.local_counts: Counter[str] = Counter()
        self.unserved: dict[object, Any] = {}  # the calls that no worker has taken on
        self.patches: dict[str, bool] = {}
        self.recorded_patches: set[str] = set()  # in the decision that is being replayed
        self.new_patches: list[str] = []
        self.notes: set[str] = set()  # of the decision in hand

    @property
    def task_list(self) -> str:
        return self.started["taskList"]["name"]

    def begin_decision(self, started_id: int, time: float, format: int, notes: set[str], *, is_replaying: bool) -> None:
        """Sets the time, the rules and the notes under which the code runs next."""
        self.history_length, self.loop.now, self.is_replaying = started_id, time, is_replaying
        self.format, self.notes, self.new_patches = format, notes, []
        self.locals_finished = 0
        self.loop.keeps_order = self.timers.keep_order = format > 1
        self.continuation.begin_decision(notes)

    def note_setback(self, error: BaseException, event_id: int = 0) -> None:
        """Marks an exception with the event that brought it, or else with the place that the workflow has come to."""
        vars(error).setdefault(SETBACK, (event_id, 0) if event_id else (self.history_length - 1, self.locals_finished))

    def receive_signal(self, message: Message) -> None:
        """Has the signal's handler called, or queues the signal."""
        if not (self.is_ending or self.continuation.is_holding) and (handler := self.mail.handlers.get(message.name)):
            self.loop.call_soon(handler, message)
        else:
            self.mail.boxes[message.name].append(message)

    def start_essential(self, coroutine: Coroutine[Any, Any, Any]) -> WorkflowTask:
        """Starts a task that the run waits for before it closes."""
        self.essential_tasks.append(task := self.loop.create_task(coroutine))
        task.add_done_callback(self._essential_ended)
        return task

    def _essential_ended(self, task: asyncio.Task[Any]) -> None:
        is_main = task is self.essential_tasks[0]
        failed = is_main if task.cancelled() else task.exception() is not None
        if (failed and not self.is_ending) or (is_main and self.cancel_requested):
            self._interrupt_handlers()

    def _interrupt_handlers(self) -> None:
        """Cancels the handlers. The close waits for them, and they may be waiting for what will now never happen."""
        self.is_ending = True
        for task in self.essential_tasks[1:]:
            task.cancel()

    def request_cancel(self) -> None:
        """Cancels the workflow's task, once: a second request must not interrupt the clean-up."""
        if not self.cancel_requested:
            self.cancel_requested = self.has_setback = True
            if not self.essential_tasks[0].cancel():
                self._interrupt_handlers()

    def run_until_blocked(self) -> None:
        """Runs the workflow's code until all of it waits for SWF."""
        self.continuation.round += 1
        note_pause()
        self._run_and_wake()
        while self.continuation.is_holding and self.loop.error is None:
            if not (self.cancel_requested or self.is_ending or self.continuation.may_release()):
                break
            self.continuation.release()
            self.loop.run_until_idle()  # the held task goes first, before a signal can start more work
            for message in self.mail.take_handled():
                self.receive_signal(message)
            self._run_and_wake()

    def _run_and_wake(self) -> None:
        self.loop.run_until_idle()
        self._may_be_met = True
        while self.conditions and self._may_be_met and self.loop.error is None:
            self.loop.call_soon(self._wake_one)  # on the loop, as all of the workflow's code must run
            self.loop.run_until_idle()

    def _wake_one(self) -> None:
        """Wakes the first task whose condition is met. It may make the next condition false again."""
        self._may_be_met = False
        for waiter, condition in self.conditions.items():
            if not waiter.done() and condition():
                waiter.set_result(None)
                self._may_be_met = True
                return

    def release_unserved(self, key: object) -> None:
        """Lets the calls go on that have waited while one of them tried to find a worker."""
        self.unserved.pop(key).over.set()

    def _on_held(self, task: WorkflowTask) -> None:
        """Frees the calls behind a held task. It was about to continue as new, so its own call has ended."""
        for key in [key for key, calls in self.unserved.items() if calls.task is task]:
            self.release_unserved(key)

    def expects_events(self) -> bool:
        """Returns whether a step or a timer is open, so that the run will move without a signal."""
        local = chain(self.local_batch, self.local_calls)
        return self.commands.expects_events or any(not call.outcome.done() for call in local)


def current() -> RunState:
    """Returns the state of the run whose code is calling."""
    loop = asyncio._get_running_loop()
    if not isinstance(loop, WorkflowLoop):
        raise RuntimeError(
            "This works only in a workflow. To start a workflow use a Client, and to call an activity directly use "
            "its `.function`."
        )
    state: RunState = loop.owner
    return state
