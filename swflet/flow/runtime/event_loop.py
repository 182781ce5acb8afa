"""An asyncio event loop that does the same thing every time. Its timers are SWF's, and it has no I/O."""

import asyncio
import logging
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextvars import Context
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from typing import Any, Never

from swflet.flow.runtime.lines import calling_line

logger = logging.getLogger("swflet")


class Halt(BaseException):
    """Stops a workflow's code where it is. The run sticks even if the code catches it, and no clean-up is sent."""

    def __init__(self, message: str, line: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Errand:
    """What a task does about a signal. The tasks that it starts share it."""

    signal: str = ""  # the name of the signal that was taken, and "" while the task still waits for one


class _Future(asyncio.Future[Any]):
    def __init__(self, order: int, **options: Any) -> None:
        self.order = order
        super().__init__(**options)

    def __hash__(self) -> int:
        return self.order  # or else the order of a set of futures would follow their addresses


class WorkflowTask(asyncio.Task[Any]):
    """A task that knows when it was made, and what it is waiting for."""

    errand: Errand | None = None
    handles = ""  # the key of the signal, if this is its handler and has begun
    open_steps = 0
    step_line = ""  # where it asked for its latest step
    is_watched = False  # by asyncio.wait or as_completed
    made_at = 0  # the id of the decision task's started event
    end_order = 0

    def __init__(self, order: int, coroutine: Any, **options: Any) -> None:
        self.order = order
        self.waits: set[object] = set()  # of asyncio.wait and as_completed, which leave an exception unread
        super().__init__(coroutine, **options)

    def __hash__(self) -> int:
        return self.order

    def add_done_callback(self, callback: Any, /, **options: Any) -> None:
        if getattr(callback, "__module__", None) == "asyncio.tasks":
            self.waits.add(callback)
            self.is_watched |= "gather" not in callback.__qualname__
            loop: Any = self.get_loop()
            if self.done() and loop.keeps_order and "ascompleted" in callback.__qualname__.lower().replace("_", ""):
                return loop.call_in_end_order(callback, self)  # type: ignore[no-any-return]
        return super().add_done_callback(callback, **options)

    def remove_done_callback(self, callback: Any, /) -> int:
        self.waits.discard(callback)
        return super().remove_done_callback(callback)


def running_task() -> WorkflowTask | None:
    """Returns the workflow's task that is running, or None in a callback."""
    return asyncio.current_task()  # type: ignore[return-value]


class WorkflowLoop(asyncio.AbstractEventLoop):
    """The event loop of one run. `start_timer` takes a time and what to do then, and returns how to cancel that."""

    def __init__(
        self, owner: Any, seed: int, start_timer: Callable[[float, Callable[[], None]], Callable[[], object]]
    ) -> None:
        self.owner, self.now = owner, 0.0
        self.keeps_order = True  # in asyncio's sets of tasks. Format 1 went by their hashes
        self.has_reordered = False  # the order that it keeps has differed from format 1's
        self.tasks: dict[WorkflowTask, None] = {}
        self.error: BaseException | None = None  # a Halt, or what a callback raised. No more code runs after it
        # The exceptions that code was handling when it began to wait, and those that ended a task.
        self.errors_in_flight: list[tuple[BaseException, WorkflowTask | None]] = []
        self.errand: Errand | None = None  # of the signal handler that is being called
        self.signal_queues: dict[object, str] = {}  # those that hold what a signal has brought, with its name
        self.defers: Callable[[asyncio.Handle], bool] | None = None  # may keep a callback back, to queue it later
        self.ready: deque[asyncio.Handle] = deque()
        self._start_timer, self._orders, self._end_orders = start_timer, count(seed), count(1)
        self.failed_unwatched: list[WorkflowTask] = []
        self._raised: list[WorkflowTask] = []
        self._ended: dict[object, list[tuple[float, int, WorkflowTask]]] = {}
        self._timer_cancels: dict[int, Callable[[], object]] = {}

    def run_until_idle(self) -> None:
        """Runs callbacks until none is ready."""
        outer, outer_hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, self._close_generator)
        asyncio._set_running_loop(self)
        try:
            while self.ready and (self.error is None or self.owner.discarded):
                handle = self.ready.popleft()
                if not handle.cancelled() and not (self.defers and self.defers(handle)):
                    handle._run()
        finally:
            asyncio._set_running_loop(outer)
            sys.set_asyncgen_hooks(*outer_hooks)

    def halt(self, message: str, line: str = "") -> Never:
        """Sticks the run, with this reason."""
        halt = Halt(message, line or calling_line())
        self.error = self.error or halt
        raise halt

    def _close_generator(self, generator: AsyncGenerator[Any, Any]) -> None:
        """Closes an async generator that was left early. The worker's own hook would do so outside the workflow."""
        if asyncio._get_running_loop() is self:
            self.create_task(generator.aclose())

    def time(self) -> float:
        return self.now

    def call_soon(self, callback: Any, *args: Any, context: Context | None = None) -> asyncio.Handle:  # type: ignore[override]
        handle = asyncio.Handle(callback, args, self, context)
        self.ready.append(handle)
        return handle

    def call_in_end_order(self, callback: Callable[[Any], None], task: WorkflowTask) -> None:
        """Has as_completed hear of the tasks that are already done in the order in which they ended."""

        def call_first() -> None:
            callback(heappop(ended)[-1])
            if not ended:
                del self._ended[callback]

        heappush(ended := self._ended.setdefault(callback, []), (task.end_order or float("inf"), task.order, task))
        self.has_reordered |= len(ended) > 1
        self.call_soon(call_first)

    def call_later(  # type: ignore[override]
        self, delay: float, callback: Any, *args: Any, context: Context | None = None
    ) -> asyncio.TimerHandle:
        return self.call_at(self.now + delay, callback, *args, context=context)

    def call_at(self, when: float, callback: Any, *args: Any, context: Context | None = None) -> asyncio.TimerHandle:  # type: ignore[override]
        handle = asyncio.TimerHandle(when, callback, args, self, context)

        def fire() -> None:
            self._timer_cancels.pop(id(handle), None)
            self.ready.append(handle)

        if when <= self.now:
            fire()
        elif when < float("inf"):
            self._timer_cancels[id(handle)] = self._start_timer(when, fire)
        return handle

    def _timer_handle_cancelled(self, handle: asyncio.TimerHandle) -> None:
        if cancel := self._timer_cancels.pop(id(handle), None):
            cancel()

    def create_future(self) -> asyncio.Future[Any]:
        self._note_error_in_flight()
        return _Future(next(self._orders), loop=self)

    def create_task(self, coro: Any, **options: Any) -> WorkflowTask:
        self._note_error_in_flight()
        options.pop("eager_start", None)  # Python 3.14 passes it on, and the order must be the same on all
        task = WorkflowTask(next(self._orders), coro, loop=self, **options)
        parent: Any = asyncio.current_task(self)
        task.errand = self.errand or (parent and parent.errand)
        task.made_at, self.tasks[task] = self.owner.history_length, None
        task.add_done_callback(self._task_ended)
        return task

    def _note_error_in_flight(self) -> None:
        if error := sys.exception():
            self.errors_in_flight.append((error, None))

    def _task_ended(self, task: WorkflowTask) -> None:
        del self.tasks[task]
        task.end_order = next(self._end_orders)
        if task._log_traceback and task._exception:  # asyncio's mark of an exception that nobody has read
            self._raised.append(task)
            self.failed_unwatched += [] if task.is_watched else [task]
            self.errors_in_flight.append((task._exception, task))

    def take_unheard(self) -> list[tuple[WorkflowTask, BaseException]]:
        """Returns the tasks that raised since the last call, with nothing that read the exception or waits to."""
        raised, self._raised = self._raised, []
        return [
            (task, task._exception) for task in raised if task._log_traceback and task._exception and not task.waits
        ]

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if "handle" in context:
            self.error = self.error or context.get("exception")
        elif not self.owner.discarded:  # reported when it is collected, so at no time that replay could repeat
            logger.warning("%s in a workflow", context["message"], exc_info=context.get("exception"))

    def run_in_executor(self, *args: Any) -> Any:  # type: ignore[override]
        self.halt("A workflow cannot use threads or I/O. Do that in an activity")

    def get_debug(self) -> bool:
        return False

    def is_running(self) -> bool:
        return True

    def is_closed(self) -> bool:
        return False
