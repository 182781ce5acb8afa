"""Long polls on Lambda. A parked poll holds one unit of the account's concurrency, so only so many may park."""

from collections.abc import Callable, Generator

from chalicelib.engine.run import SECOND
from chalicelib.platform import Clock
from chalicelib.protocol.faults import ThrottlingException
from chalicelib.store.leases import Leases
from chalicelib.store.table import Table

POLL_SECONDS = 25  # an HTTP API gives up at 30
_LEASE_SECONDS = 30
_UNPARKED_SECONDS = 0.25
_MIN_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.005, 0.25
_PAUSE_PER_SECOND_WAITED = 1 / 6


class Parking:
    """The platform's `Waiting` on Lambda: a poll reads its list again and again, while it holds one of `slots`."""

    def __init__(self, table: Table, clock: Clock, entropy: Callable[[int], bytes], slots: int) -> None:
        self._clock, self._slots = clock, slots
        self._leases = Leases(table, clock, entropy, "parking", _LEASE_SECONDS)
        self._crowded_until = 0

    def poll_attempts(self, task_list: str, max_pollers: int) -> Generator[None, None, None]:
        """Yields whenever the poll should read its list, and raises ThrottlingException if no slot is free.

        A slot costs two writes, and a busy list's next task comes soon. So a poll first waits a moment without.
        """
        began = self._clock.now()
        yield
        if self._slots and began >= self._crowded_until:
            yield from self._attempts_until(began, _UNPARKED_SECONDS)
        with self._leases.holding_one_of(min(self._slots, max_pollers)) as parked:
            if not parked:
                self._crowded_until = began + _LEASE_SECONDS * SECOND
                raise ThrottlingException
            yield from self._attempts_until(began, POLL_SECONDS)

    def announce(self, task_list: str) -> None:
        """Does nothing, because one Lambda call cannot wake another."""

    def _attempts_until(self, began: int, seconds: float) -> Generator[None, None, None]:
        while True:
            waited = (self._clock.now() - began) / SECOND
            pause = min(max(waited * _PAUSE_PER_SECOND_WAITED, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)
            if waited + pause >= seconds:
                return
            self._clock.sleep(pause)
            yield
