"""Deletes runs whose retention has ended. They are hidden from then on, and deleted well after."""

from itertools import islice

from chalicelib.engine.run import MINUTE, Run, TaskKind
from chalicelib.platform import Clock
from chalicelib.scheduler.courier import Courier
from chalicelib.store import Store
from chalicelib.store.keys import Position, run_key
from chalicelib.store.models import Item, Wakeup
from chalicelib.store.table import Span
from chalicelib.store.wakeups import WAKEUP_KEY

# Half of this still outlasts a cached tail (5 minutes) and then the longest function call (15).
PURGE_DELAY = 60 * MINUTE
_DELETES_PER_WAKEUP = 500


def purge_time(run: Run) -> int:
    """Returns when a closed run is deleted."""
    return run.expires_at + PURGE_DELAY


def withdraw_tasks(store: Store, closed: Run) -> None:
    """Takes a closed run's unclaimed tasks off their lists."""
    for task in (*closed.tasks(), *closed.withdrawn):
        if task.kind is not TaskKind.LAMBDA and not task.started_id:
            store.task_lists.withdraw(closed, task)


class Retention:
    """Deletes expired runs, a share at a time."""

    def __init__(self, store: Store, clock: Clock, courier: Courier) -> None:
        self._store, self._clock, self._courier = store, clock, courier

    def purge(self, wakeup: Wakeup, run: Run | None) -> None:
        """Does a bounded share of the work, and sets the wake-up for the rest."""
        store, now = self._store, self._clock.now()
        if run and (again_at := self._purge_log(wakeup.log_key, run)):
            store.wakeups.postpone(wakeup, again_at)
        elif not wakeup.run_purged and store.receipts.any_from(wakeup.run_id):
            # A scheduler that read the run a moment ago may yet repeat one of its messages.
            store.wakeups.postpone(wakeup, now + PURGE_DELAY, run_purged=True)
        else:
            self._purge_side_items(wakeup)

    def _purge_log(self, log_key: str, run: Run) -> int | None:
        """Deletes a share of the run's log items. Returns when to come back, or None if none is left.

        They go oldest first, and after every earlier run's: the other way round, a closed run could look open.
        """
        store, now = self._store, self._clock.now()
        for deleted, item in enumerate(store.log_items.oldest(log_key)):
            if item.owner != run.run_id:
                earlier_run_remains = deleted == 0 and Position.parse(item.sk).ordinal < run.ordinal
                return now + MINUTE if earlier_run_remains else None
            if deleted == 0:
                self._courier.deliver(log_key, run)  # in case the stream was down until now
                withdraw_tasks(store, run)
                store.visibility.remove(run)
            elif deleted == _DELETES_PER_WAKEUP:
                return now
            store.log_items.delete(item)
        return None

    def _purge_side_items(self, wakeup: Wakeup) -> None:
        """Deletes a share of the items in the run's own partition, and at last its wake-up.

        The wake-up sorts last in its partition, so it outlives all that it must come back for.
        """
        table = self._store.table
        items = list(islice(table.query(Item, Span(run_key(wakeup.run_id), high=WAKEUP_KEY)), _DELETES_PER_WAKEUP))
        for item in items:
            table.delete(item.pk, item.sk)
        if items and items[-1].sk != WAKEUP_KEY:
            self._store.wakeups.postpone(wakeup, self._clock.now(), run_purged=True)
