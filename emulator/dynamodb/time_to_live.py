"""Finds the items whose time is up, which DynamoDB's time to live would delete."""

from collections.abc import Iterator
from heapq import heappop, heappush

from chalicelib.protocol import Json
from chalicelib.store.models import TIME_TO_LIVE


class TimeToLive:
    """Keeps track of the items that have a time to live. A rewritten item's time may only get later."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, str], int] = {}
        self._heap: list[tuple[int, tuple[str, str]]] = []  # one entry for each item, at or before its time

    def note(self, keys: tuple[str, str], attributes: Json | None) -> None:
        """Notes a write to the table."""
        if attributes and TIME_TO_LIVE in attributes:
            time = int(attributes[TIME_TO_LIVE]["N"])
            if keys not in self._times:
                heappush(self._heap, (time, keys))
            self._times[keys] = time

    def pop_expired(self, epoch_seconds: int) -> Iterator[tuple[str, str]]:
        """Yields the keys of the items to delete, and forgets them."""
        while self._heap and self._heap[0][0] <= epoch_seconds:
            _, keys = heappop(self._heap)
            if self._times[keys] > epoch_seconds:
                heappush(self._heap, (self._times[keys], keys))
            else:
                del self._times[keys]
                yield keys
