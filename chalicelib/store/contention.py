"""Spreads competing pollers over a task list's first entries.

Pollers that all went for a lane's first task would lose every race but one, however long the backlog.

So a function that loses races in a lane chooses among more of its first tasks, and among fewer again as it wins.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from cachetools import TTLCache

from chalicelib.engine.run import SECOND
from chalicelib.platform import Clock

T = TypeVar("T")

_MAX_WIDTH = 64
_AFTER_A_LOSS, _AFTER_A_WIN = 2, 0.9
_REMEMBERED_FOR = 5 * SECOND


class PollContention:
    """Tracks, for each lane, how often this function's polls lose a task to another's."""

    def __init__(self, clock: Clock, entropy: Callable[[int], bytes]) -> None:
        self._entropy = entropy
        self._widths: TTLCache[str, float] = TTLCache(1_000, _REMEMBERED_FOR, clock.now)

    def width(self, lane: str) -> int:
        """Returns how many of the lane's first entries a poll chooses among."""
        return int(self._widths.get(lane, 1))

    def in_claim_order(self, lane: str, entries: Iterator[T], priority: Callable[[T], object]) -> Iterator[T]:
        """Yields every entry, in the order to try them: shuffled a little, but none before one of a higher priority."""
        choice: list[T] = []
        while choice := choice + list(islice(entries, max(self.width(lane) - len(choice), 0))):
            equals = sum(priority(entry) == priority(choice[0]) for entry in choice)
            yield choice.pop(self._entropy(1)[0] % equals if equals > 1 else 0)

    def lost(self, lane: str) -> None:
        self._widths[lane] = min(self._widths.get(lane, 1) * _AFTER_A_LOSS, _MAX_WIDTH)

    def won(self, lane: str) -> None:
        if width := self._widths.get(lane):
            self._widths[lane] = max(width * _AFTER_A_WIN, 1)
