"""Lets whoever schedules a task offer it at once, without the stream's delay.

Nothing depends on it: the stream offers every task that is still unclaimed when its record arrives.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from cachetools import TTLCache, cached

from chalicelib.platform import Platform
from chalicelib.scheduler.offers import Offer, Offers, offers_of
from chalicelib.store import Store
from chalicelib.store.bindings import REMEMBERED_FOR

logger = logging.getLogger(__name__)

_MAX_OFFERS = 16  # the caller waits for each, and by then the stream is near


class Shortcut:
    """Offers tasks straight after the change that schedules them, if the platform has that on."""

    def __init__(self, store: Store, platform: Platform) -> None:
        self._log, self._is_on = store.log, platform.shortcut
        # Here a "no" can be remembered too, since the stream asks again.
        recent_binding = cached(TTLCache(1_000, REMEMBERED_FOR, platform.clock.now))(store.bindings.find)
        self._offers = Offers(store, platform, recent_binding)

    @contextmanager
    def offering(self) -> Iterator[None]:
        """Offers the tasks that are scheduled inside the block."""
        with self.collecting() as scheduled:
            yield
        self.offer(scheduled)

    @contextmanager
    def collecting(self) -> Iterator[list[Offer]]:
        """Yields a list that, after the block, holds the tasks that were scheduled inside it."""
        scheduled: list[Offer] = []
        with self._log.watching() as changed:
            yield scheduled
        if self._is_on:
            for log_key, run in changed.items():
                scheduled += offers_of(log_key, run, (run.changed,))

    def offer(self, scheduled: list[Offer]) -> None:
        """Offers the most urgent of these tasks. The rest, and any that fail, are left to the stream."""
        try:
            for offer in sorted(scheduled, key=lambda offer: -offer.task.priority)[:_MAX_OFFERS]:
                self._offers.make(offer)
        except Exception:  # the change is stored, so its caller must not hear of a failure
            logger.warning("task left to the stream", exc_info=True)
