"""Long polls in the emulator."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Generator
from contextvars import ContextVar

from chalicelib.protocol.faults import LimitExceededFault
from emulator import suspension

# An event that is set when the client of the current request hangs up. The HTTP layer supplies it for each request.
hung_up: ContextVar[asyncio.Event] = ContextVar("hung_up")


class LongPolls:
    """Parks each poll that finds no task, and wakes one parked poll for each new task."""

    def __init__(self, poll_seconds: float) -> None:
        self._poll_seconds = poll_seconds
        self._parked: dict[str, deque[asyncio.Future[bool]]] = {}
        self._unpolled_since: dict[str, float] = {}
        self._ended = False

    def poll_attempts(self, task_list: str, max_pollers: int) -> Generator[None, None, None]:
        """Yields each time a poll should check its task list: at once, and then whenever it is woken."""
        if (hang_up := hung_up.get(None)) and hang_up.is_set():  # the client may be gone altogether
            return
        self._unpolled_since.pop(task_list, None)
        yield
        if len(self._parked.get(task_list, ())) >= max_pollers:
            raise LimitExceededFault.pollers()
        deadline = asyncio.get_running_loop().time() + self._poll_seconds
        while not self._ended and suspension.wait(self._park(task_list, deadline)):
            self._unpolled_since.pop(task_list, None)
            yield

    def seconds_unpolled(self, task_list: str) -> float:
        """Returns for how many real seconds no poll has checked the list, counted from when this was first asked."""
        now = asyncio.get_running_loop().time()
        return now - self._unpolled_since.setdefault(task_list, now)

    def announce(self, task_list: str) -> None:
        """Wakes the poll that has waited longest on the list, because the list has a new task."""
        for parked in self._parked.get(task_list, ()):
            if not parked.done():
                parked.set_result(True)
                return

    def end_all(self) -> None:
        """Ends every parked poll without a task, and lets no later poll wait."""
        self._ended = True
        for queue in self._parked.values():
            for parked in queue:
                _give_up(parked)

    def _park(self, task_list: str, deadline: float) -> Awaitable[bool]:
        """Queues the poll, and returns an awaitable that says whether it was woken for a task.

        This is not a coroutine: the poll must be queued at once, or a task could arrive between its check and its wait.
        """
        parked = asyncio.get_running_loop().create_future()
        self._parked.setdefault(task_list, deque()).append(parked)
        return self._wait(task_list, parked, deadline, asyncio.ensure_future(hung_up.get().wait()))

    async def _wait(
        self, task_list: str, parked: asyncio.Future[bool], deadline: float, hang_up: asyncio.Future[object]
    ) -> bool:
        """Returns True when the poll is woken for a task, and False if its time runs out or its client hangs up."""
        timer = asyncio.get_running_loop().call_at(deadline, _give_up, parked)
        hang_up.add_done_callback(lambda _: _give_up(parked))
        try:
            woken = await parked
            await asyncio.sleep(0)  # A hang-up that arrived together with the task shows only one turn later.
            if woken and hung_up.get().is_set():
                self.announce(task_list)  # Let another poll have the task.
                return False
            return woken and not self._ended
        finally:
            timer.cancel()
            hang_up.cancel()
            self._parked[task_list].remove(parked)
            if not self._parked[task_list]:
                del self._parked[task_list]


def _give_up(parked: asyncio.Future[bool]) -> None:
    if not parked.done():
        parked.set_result(False)
