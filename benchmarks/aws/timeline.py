"""Simulated time, in microseconds. Every actor is a greenlet, and only one runs at once."""

from collections.abc import Callable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from greenlet import getcurrent, greenlet

from chalicelib.engine.run import SECOND


class Timeline:
    """Runs actors in the order of their simulated times."""

    def __init__(self) -> None:
        self.now = 1_800_000_000 * SECOND
        self._agenda: list[tuple[int, int, greenlet, tuple[Any, ...]]] = []
        self._main, self._arrivals, self._horizon = getcurrent(), count(), 0

    def spawn(self, actor: Callable[..., object], *arguments: Any, after: int = 0) -> None:
        entry = (self.now + max(after, 0), next(self._arrivals), greenlet(actor, self._main), arguments)
        heappush(self._agenda, entry)

    def sleep(self, duration: int) -> None:
        wake_at = self.now + max(duration, 0)
        if wake_at > self._horizon or (self._agenda and self._agenda[0][0] <= wake_at):
            heappush(self._agenda, (wake_at, next(self._arrivals), getcurrent(), ()))
            self._main.switch()
        self.now = wake_at

    def run(self, duration: int) -> None:
        self._horizon = self.now + duration
        while self._agenda and self._agenda[0][0] <= self._horizon:
            self.now, _, actor, arguments = heappop(self._agenda)
            actor.switch(*arguments)
        self.now = self._horizon
