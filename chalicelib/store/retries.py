"""Trying again after losing a conditional write."""

from collections.abc import Callable, Iterator

from chalicelib.platform import Clock
from chalicelib.protocol.faults import ThrottlingException

_GIVE_UP_AFTER_SECONDS = 20.0
_MAX_PAUSE_SECONDS = 0.25


class Retries:
    """Paces attempts with random, growing pauses, and raises ThrottlingException in the end."""

    def __init__(self, clock: Clock, entropy: Callable[[int], bytes]) -> None:
        self._clock, self._entropy = clock, entropy

    def attempts(self) -> Iterator[str]:
        """Yields an id for each attempt. The first loss usually means only a stale cache, so it costs no pause."""
        yield self._attempt_id()
        yield self._attempt_id()
        paused, max_pause = 0.0, 0.005
        while paused < _GIVE_UP_AFTER_SECONDS:
            pause = max_pause * (1 + self._entropy(1)[0]) / 256
            self._clock.sleep(pause)
            paused, max_pause = paused + pause, min(max_pause * 2, _MAX_PAUSE_SECONDS)
            yield self._attempt_id()
        raise ThrottlingException

    def _attempt_id(self) -> str:
        return self._entropy(8).hex()
