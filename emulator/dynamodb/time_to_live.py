"""Finds the items whose time is up, which DynamoDB's time to live would delete."""

from collections.abc import Iterator
from heapq import heapify, heappop, heappush

from chalicelib.protocol import Json
from chalicelib.store.models import TIME_TO_LIVE


class TimeToLive:
    """Keeps track of the items that have a time to live."""

    def __init__(self) -> None:
        self._times: dict[tuple[str, str], int] = {}
        self._heap: list[tuple[int, tuple[str, str]]] = []  # with outdated entries, up to half of it

    def note(self, keys: tuple[str, str], attributes: Json | None) -> None:
        """Notes a written item, or with None a deleted one."""
        if attributes and TIME_TO_LIVE in attributes:
            self._times[keys] = int(attributes[TIME_TO_LIVE]["N"])
            heappush(self._heap, (self._times[keys], keys))
        else:
            self._times.pop(keys, None)
        if len(self._heap) > 2 * len(self._times):
            self._heap = [(time, each) for each, time in self._times.items()]
            heapify(self._heap)

    def pop_expired(self, epoch_seconds: int) -> Iterator[tuple[str, str]]:
        """Yields the keys of the items to delete."""
        while self._heap and self._heap[0][0] <= epoch_seconds:
            time, keys = heappop(self._heap)
            if self._times.get(keys) == time:
                yield keys
