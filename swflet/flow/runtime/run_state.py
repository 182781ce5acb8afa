"""One run of a workflow, as its own code sees it."""

import asyncio
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from random import Random
from typing import Any

from swflet.flow.payloads.carried import Carried
from swflet.flow.runtime.commands import TIMER, Command, Commands
from swflet.flow.runtime.event_loop import WorkflowLoop, calling_line
from swflet.swf.shapes import Json, WorkflowExecutionStartedEventAttributes


@dataclass
class LocalCall:
    name: str
    key: str
    line: str
    run: Callable[[Callable[..., Any] | None], Coroutine[Any, Any, Json]]  # takes a stand-in for its function
    outcome: asyncio.Future[Json]


class RunState:
    def __init__(self, execution: Json, started: WorkflowExecutionStartedEventAttributes, carried: Carried) -> None:
        self.workflow_id: str = execution["workflowId"]
        self.run_id: str = execution["runId"]
        self.started = started
        self.random = Random(carried.seed or self.run_id)
        self.loop = WorkflowLoop(self, zlib.crc32(self.run_id.encode()), self._start_timer)  # type: ignore[abstract]
        self.commands = Commands()
        self.reusable = {key: deque(results) for key, results in carried.results.items()}
        self.reused_children: set[str] = set()

        self.history_length = 0
        self.is_replaying = True
        self.cancel_requested = False
        self.is_ending = False  # by failing or continuing: a handler's work would be lost, so signals stay unread
        self.discarded = False

        self.mailboxes: dict[str, deque[str | None]] = defaultdict(deque)
        self.signal_handlers: dict[str, Callable[[str | None], None]] = {}
        self.essential_tasks: list[asyncio.Task[Any]] = []  # the workflow's own, then its signal handlers'
        self.conditions: dict[asyncio.Future[None], Callable[[], object]] = {}
        self.queries: dict[str, Callable[[], str]] = {}
        self.local_calls: deque[LocalCall] = deque()
        self.patches: dict[str, bool] = {}
        self.recorded_patches: set[str] = set()  # in the step that is being replayed
        self.new_patches: list[str] = []

    @property
    def task_list(self) -> str:
        return self.started["taskList"]["name"]

    def receive_signal(self, name: str, text: str | None) -> None:
        if not self.is_ending and (handler := self.signal_handlers.get(name)):
            self.loop.call_soon(handler, text)
        else:
            self.mailboxes[name].append(text)

    def start_essential(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self.essential_tasks.append(task := self.loop.create_task(coroutine))
        task.add_done_callback(self._essential_ended)

    def _essential_ended(self, task: asyncio.Task[Any]) -> None:
        is_main = task is self.essential_tasks[0]
        failed = is_main if task.cancelled() else task.exception() is not None
        if (failed and not self.is_ending) or (is_main and self.cancel_requested):
            self._interrupt_handlers()

    def _interrupt_handlers(self) -> None:
        """The close waits for them, and they may be waiting for what will now never happen."""
        self.is_ending = True
        for task in self.essential_tasks[1:]:
            task.cancel()

    def request_cancel(self) -> None:
        if not self.cancel_requested:  # a second request must not interrupt the clean-up
            self.cancel_requested = True
            if not self.essential_tasks[0].cancel():
                self._interrupt_handlers()

    def run_until_blocked(self) -> None:
        self.loop.run_until_idle()
        self._may_be_met = True
        while self.conditions and self._may_be_met:
            self.loop.call_soon(self._wake_one)  # on the loop, as all of the workflow's code must run
            self.loop.run_until_idle()

    def _wake_one(self) -> None:
        """Whoever is woken may make the next condition false again."""
        self._may_be_met = False
        for waiter, condition in self.conditions.items():
            if not waiter.done() and condition():
                waiter.set_result(None)
                self._may_be_met = True
                return

    def _start_timer(self, when: float, fire: Callable[[], None]) -> Callable[[], None]:
        timer = self.commands.add(Command(TIMER, {"when": when}, calling_line(), lambda event: fire()))
        return lambda: self.commands.cancel(timer, timer.line)


def current() -> RunState:
    loop = asyncio._get_running_loop()
    if not isinstance(loop, WorkflowLoop):
        raise RuntimeError(
            "This works only in a workflow. To start a workflow use a Client, and to call an activity directly use "
            "its `.function`."
        )
    state: RunState = loop.owner
    return state
