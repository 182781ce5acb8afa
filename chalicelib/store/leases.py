"""A bound on how many function instances do something at once."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from chalicelib.engine.run import SECOND
from chalicelib.platform import Clock
from chalicelib.store.models import Lease
from chalicelib.store.table import ABSENT, Table

logger = logging.getLogger(__name__)

_MAX_SLOTS_TRIED = 16


class Leases:
    """Numbered slots, each held for at most `seconds`.

    Each slot is its own partition, so there is no hot counter; and a lease, so a crash frees it too.
    """

    def __init__(self, table: Table, clock: Clock, entropy: Callable[[int], bytes], name: str, seconds: int) -> None:
        self._table, self._clock, self._entropy, self._name, self._seconds = table, clock, entropy, name, seconds

    @contextmanager
    def holding_one_of(self, slots: int) -> Iterator[bool]:
        """Holds one of this many slots during the block. Yields False if none is free."""
        slot = self._take(slots)
        try:
            yield slot is not None
        finally:
            if slot:
                self._release(slot)

    def _take(self, slots: int) -> Lease | None:
        holder, now = self._entropy(8), self._clock.now()
        for offset in range(min(slots, _MAX_SLOTS_TRIED)):
            key = f"{self._name}#{(int.from_bytes(holder) + offset) % slots}"
            # The first is likely to be free. After that, a read costs a fifth of a write that fails.
            taken = self._table.get(Lease, key, "slot") if offset else None
            if taken and taken.free_at > now:
                continue
            slot = Lease(key, "slot", holder=holder.hex(), free_at=now + self._seconds * SECOND)
            if self._table.put(slot, ABSENT | (Lease.free_at <= now) | (Lease.holder == slot.holder)):
                return slot
        return None

    def _release(self, slot: Lease) -> None:
        try:
            self._table.delete(slot.pk, slot.sk, Lease.holder == slot.holder)
        except Exception:  # a claimed task must still reach its poller; the lease runs out by itself
            logger.warning("%s slot not released", self._name, exc_info=True)
