"""An asyncio event loop that does the same thing every time. Its timers are SWF's, and it has no I/O."""

import asyncio
import logging
import sys
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from contextvars import Context
from itertools import count
from types import FrameType
from typing import Any

logger = logging.getLogger("swflet")

_OUR_MODULES = ("swflet.flow.", "asyncio.")


def user_line(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The first of these frames that is neither ours nor asyncio's."""
    for frame, number in frames:
        if not frame.f_globals.get("__name__", "").startswith(_OUR_MODULES):
            return f"{frame.f_code.co_filename}:{number}"
    return "an unknown line"


def calling_line() -> str:
    def outwards(frame: FrameType | None) -> Iterable[tuple[FrameType, int]]:
        while frame and frame.f_code is not WorkflowLoop.run_until_idle.__code__:
            yield frame, frame.f_lineno
            frame = frame.f_back

    return user_line(outwards(sys._getframe(1)))


# asyncio.wait and TaskGroup keep these in sets, whose order would follow their addresses.
class _Future(asyncio.Future[Any]):
    def __init__(self, order: int, **options: Any) -> None:
        self._order = order
        super().__init__(**options)

    def __hash__(self) -> int:
        return self._order


class _Task(asyncio.Task[Any]):
    def __init__(self, order: int, coroutine: Any, **options: Any) -> None:
        self._order = order
        self.waits: set[object] = set()  # of asyncio.wait and as_completed, which leave an exception unread
        super().__init__(coroutine, **options)

    def __hash__(self) -> int:
        return self._order

    def add_done_callback(self, callback: Any, /, **options: Any) -> None:
        if getattr(callback, "__module__", None) == "asyncio.tasks":
            self.waits.add(callback)
        super().add_done_callback(callback, **options)

    def remove_done_callback(self, callback: Any, /) -> int:
        self.waits.discard(callback)
        return super().remove_done_callback(callback)


def _refuse_as_completed(frame: FrameType | None) -> None:
    """It starts coroutines in the order of their addresses, so a replay would give each another's result."""
    while frame and frame.f_globals.get("__name__") == "asyncio.tasks":
        if frame.f_code.co_qualname.startswith(("as_completed", "_AsCompletedIterator")):
            raise RuntimeError("In a workflow, as_completed needs tasks. Wrap each call in asyncio.create_task.")
        frame = frame.f_back


class WorkflowLoop(asyncio.AbstractEventLoop):
    def __init__(
        self, owner: Any, seed: int, start_timer: Callable[[float, Callable[[], None]], Callable[[], None]]
    ) -> None:
        """`start_timer` takes a time and what to do then, and returns how to cancel it."""
        self.owner, self.now = owner, 0.0
        self.tasks: dict[asyncio.Task[Any], None] = {}
        self.callback_error: BaseException | None = None
        self._start_timer, self._orders = start_timer, count(seed)
        self._ready: deque[asyncio.Handle] = deque()
        self._raised: list[_Task] = []
        self._timer_cancels: dict[int, Callable[[], None]] = {}

    def run_until_idle(self) -> None:
        outer, outer_hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, self._close_generator)
        asyncio._set_running_loop(self)
        try:
            while self._ready:
                handle = self._ready.popleft()
                if not handle.cancelled():
                    handle._run()
        finally:
            asyncio._set_running_loop(outer)
            sys.set_asyncgen_hooks(*outer_hooks)

    def _close_generator(self, generator: AsyncGenerator[Any, Any]) -> None:
        """One that was left early. The worker's own hook would run its clean-up outside the workflow."""
        if asyncio._get_running_loop() is self:
            self.create_task(generator.aclose())

    def time(self) -> float:
        return self.now

    def call_soon(self, callback: Any, *args: Any, context: Context | None = None) -> asyncio.Handle:  # type: ignore[override]
        handle = asyncio.Handle(callback, args, self, context)
        self._ready.append(handle)
        return handle

    def call_later(  # type: ignore[override]
        self, delay: float, callback: Any, *args: Any, context: Context | None = None
    ) -> asyncio.TimerHandle:
        return self.call_at(self.now + delay, callback, *args, context=context)

    def call_at(self, when: float, callback: Any, *args: Any, context: Context | None = None) -> asyncio.TimerHandle:  # type: ignore[override]
        handle = asyncio.TimerHandle(when, callback, args, self, context)

        def fire() -> None:
            self._timer_cancels.pop(id(handle), None)
            self._ready.append(handle)

        if when <= self.now:
            fire()
        elif when < float("inf"):
            self._timer_cancels[id(handle)] = self._start_timer(when, fire)
        return handle

    def _timer_handle_cancelled(self, handle: asyncio.TimerHandle) -> None:
        if cancel := self._timer_cancels.pop(id(handle), None):
            cancel()

    def create_future(self) -> asyncio.Future[Any]:
        return _Future(next(self._orders), loop=self)

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        _refuse_as_completed(sys._getframe(1))
        task = _Task(next(self._orders), coro, loop=self, **options)
        self.tasks[task] = None
        task.add_done_callback(self._task_ended)
        return task

    def _task_ended(self, task: _Task) -> None:
        del self.tasks[task]
        if task._log_traceback:  # asyncio's mark of an exception that nobody has read
            self._raised.append(task)

    def take_unheard(self) -> list[tuple[asyncio.Task[Any], BaseException]]:
        """The tasks that raised since the last call, with nothing that read the exception or waits to."""
        raised, self._raised = self._raised, []
        return [
            (task, task._exception) for task in raised if task._log_traceback and task._exception and not task.waits
        ]

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if "handle" in context:
            self.callback_error = self.callback_error or context.get("exception")
        elif not self.owner.discarded:  # reported when it is collected, so at no time that replay could repeat
            logger.warning("%s in a workflow", context["message"], exc_info=context.get("exception"))

    def run_in_executor(self, *args: Any) -> Any:  # type: ignore[override]
        raise RuntimeError("A workflow cannot use threads or I/O. Do that in an activity.")

    def get_debug(self) -> bool:
        return False

    def is_running(self) -> bool:
        return True

    def is_closed(self) -> bool:
        return False
