"""Parks polls, and wakes one for each new task."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Generator
from contextvars import ContextVar

from chalicelib.protocol.faults import LimitExceededFault
from emulator.runtime import suspension

# Returns when the client of the current request has hung up.
until_hang_up: ContextVar[Callable[[], Awaitable[object]]] = ContextVar("until_hang_up")


class LongPolls:
    def __init__(self, poll_seconds: float) -> None:
        self._poll_seconds = poll_seconds
        self._parked: dict[str, deque[asyncio.Future[bool]]] = {}
        self._silent_since: dict[str, float] = {}
        self._ended = False

    def poll_attempts(self, task_list: str, max_pollers: int) -> Generator[None, None, None]:
        self._silent_since.pop(task_list, None)
        yield
        if len(self._parked.get(task_list, ())) >= max_pollers:
            raise LimitExceededFault.pollers()
        deadline = asyncio.get_running_loop().time() + self._poll_seconds
        while not self._ended and suspension.wait(self._park(task_list, deadline)):
            self._silent_since.pop(task_list, None)
            yield

    def silence(self, task_list: str) -> float:
        """For how many real seconds no poll has looked at the list, counted from the first time that this is asked."""
        now = asyncio.get_running_loop().time()
        return now - self._silent_since.setdefault(task_list, now)

    def announce(self, task_list: str) -> None:
        for parked in self._parked.get(task_list, ()):
            if not parked.done():
                parked.set_result(True)
                return

    def end_all(self) -> None:
        self._ended = True
        for queue in self._parked.values():
            for parked in queue:
                _give_up(parked)

    def _park(self, task_list: str, deadline: float) -> Awaitable[bool]:
        """Joins the queue at once, so that no task can slip in between the look and the wait."""
        parked = asyncio.get_running_loop().create_future()
        self._parked.setdefault(task_list, deque()).append(parked)
        return self._wait(task_list, parked, deadline, asyncio.ensure_future(until_hang_up.get()()))

    async def _wait(
        self, task_list: str, parked: asyncio.Future[bool], deadline: float, hang_up: asyncio.Future[object]
    ) -> bool:
        timer = asyncio.get_running_loop().call_at(deadline, _give_up, parked)
        hang_up.add_done_callback(lambda _: _give_up(parked))
        try:
            woken = await parked
            await asyncio.sleep(0)  # a hang-up that arrived together with the task is seen one turn later
            if woken and hang_up.done():
                self.announce(task_list)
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
