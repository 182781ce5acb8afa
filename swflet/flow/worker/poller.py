"""Takes tasks from one task list: with one open poll while it is idle, and more while tasks are waiting."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from swflet.swf.faults import THROTTLED, SwfError
from swflet.swf.shapes import Json
from swflet.transport.http import PollConnection, Transport, pause_after

logger = logging.getLogger("swflet")

_MAX_POLLS = 8
_PROMPT_SECONDS = 0.25  # a task that comes sooner was probably waiting
_MAX_PAUSE_SECONDS = 10


class Poller:
    """Keeps polls open on one task list, and has each task served. A poll holds a slot until its task is reported.

    `serve` runs and reports a task, `on_error` hears of a poll that failed, and no poll is opened unless `is_needed()`.
    """

    def __init__(
        self,
        transport: Transport,
        operation: str,
        request: Json,
        slots: int,
        serve: Callable[[Json], Awaitable[None]],
        on_error: Callable[[SwfError], Awaitable[None]],
        is_needed: Callable[[], bool] = lambda: True,
    ) -> None:
        self._transport, self._operation, self._request, self._slots = transport, operation, request, slots
        self._serve, self._on_error, self._is_needed = serve, on_error, is_needed
        self._name = request.get("taskLists", [request])[0]["taskList"]["name"]
        self.jobs: set[asyncio.Task[None]] = set()
        self.serving = 0
        self.last_change = time.monotonic()
        self._polls: set[PollConnection] = set()
        self._wanted, self._failures = 1, 0
        self._is_stopped = False
        self._pause: asyncio.TimerHandle | None = None

    def fill(self) -> None:
        """Opens polls until as many are open as are wanted, or the slots run out."""
        while (
            not (self._is_stopped or self._pause)
            and len(self._polls) < self._wanted
            and len(self._polls) + self.serving < self._slots
            and self._is_needed()
        ):
            self._polls.add(poll := PollConnection())
            self.jobs.add(job := asyncio.create_task(self._take_one(poll)))
            job.add_done_callback(self.jobs.discard)
            self.last_change = time.monotonic()

    def fill_if_low(self) -> None:
        """Opens polls only if under half of those wanted are open. More would get in the way of the task in hand."""
        if 2 * len(self._polls) < self._wanted:
            self.fill()

    def stop(self) -> None:
        """Opens no more polls. Those that are open go on, and their tasks are served."""
        self._is_stopped = True
        if self._pause:
            self._pause.cancel()

    def hang_up(self) -> None:
        """Tells the server that the open polls are no longer wanted."""
        for poll in self._polls:
            poll.hang_up()

    async def _take_one(self, poll: PollConnection) -> None:
        try:
            task = await self._poll(poll)
        finally:
            self._polls.remove(poll)
        if task:
            self.serving += 1
            self.fill_if_low()
            try:
                await self._serve(task)
            except Exception:
                logger.exception("A task of %r is left to time out.", task["workflowExecution"]["workflowId"])
            finally:
                self.serving -= 1
                self.last_change = time.monotonic()
        self.fill()

    async def _poll(self, poll: PollConnection) -> Json | None:
        """Polls once, and adjusts how many polls are wanted: more while tasks come at once, fewer when they do not."""
        began = time.monotonic()
        try:
            answer = {} if self._is_stopped else await self._transport.call_once(self._operation, self._request, poll)
        except SwfError as error:
            poll.socket = None
            if not (self._is_stopped or self._pause):
                await self._back_off(error)
            return None
        answer = next(iter(answer["activityTasks"]), {}) if "activityTasks" in answer else answer
        if self._failures > 3:
            logger.info("Polls of %r work again.", self._name)
        self._failures, is_prompt = 0, time.monotonic() - began < _PROMPT_SECONDS
        if not answer.get("taskToken"):
            self._wanted = max(self._wanted // 2, 1)
            if is_prompt:  # a server that holds no poll must not be called in a tight loop
                self._pause_for(_PROMPT_SECONDS / 5)
            return None
        self._wanted = min(self._wanted + 1, _MAX_POLLS) if is_prompt else max(self._wanted - 1, 1)
        return answer

    async def _back_off(self, error: SwfError) -> None:
        self._wanted, self._failures = 1, self._failures + 1
        is_routine = error.code == THROTTLED and self._failures < 4
        if not is_routine and self._failures.bit_count() == 1:  # ever more rarely
            logger.warning("A poll of %r failed, and will be repeated: %s", self._name, error)
        self._pause_for(pause_after(self._failures, _MAX_PAUSE_SECONDS))
        await self._on_error(error)

    def _pause_for(self, seconds: float) -> None:
        def resume() -> None:
            self._pause = None
            self.fill()

        if not (self._pause or self._is_stopped):
            self._pause = asyncio.get_running_loop().call_later(seconds, resume)
