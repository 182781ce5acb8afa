"""One wake-up for each run, never later than the run's next deadline.

It moves only when a deadline gets earlier, when it comes due or when the run closes: most timeouts never fire, and
cost no write. A near wake-up is sent as a delayed message at once. The sweep sends the far ones, and any that went
missing.
"""

import zlib
from collections.abc import Iterator

from pynamodb.expressions.condition import Condition

from chalicelib.engine.run import DAY
from chalicelib.platform import Alarm, Clock, Queues
from chalicelib.store.keys import run_key, sortable
from chalicelib.store.models import BY_DUE, Wakeup
from chalicelib.store.table import ABSENT, Span, Table

WAKEUP_KEY = "wakeup"
_SHARDS = 4  # one index partition would cap the rate of starts


class Wakeups:
    """Stores wake-ups, and queues the alarms of those that are near."""

    def __init__(self, table: Table, clock: Clock, queues: Queues) -> None:
        self._table, self._clock, self._queues = table, clock, queues

    def get(self, run_id: str) -> Wakeup | None:
        return self._table.get(Wakeup, run_key(run_id), WAKEUP_KEY)

    def no_later_than(self, alarm: Alarm) -> None:
        """Sets the run's wake-up to the alarm's time, unless it is earlier already."""
        current = self.get(alarm.run_id)  # a read costs a fifth of a write that fails
        if current is None or int(current.due) > alarm.due:
            # Equal is allowed, or a put that the SDK retried would lose to itself and send nothing.
            self._set(alarm, ABSENT | (Wakeup.due >= sortable(alarm.due)))

    def cover_early_items(self, log_key: str, run_id: str) -> None:
        """Makes sure that items which are written before a run starts are cleared away if it never does."""
        self.no_later_than(Alarm(log_key, run_id, self._clock.now() + DAY))

    def postpone(self, wakeup: Wakeup, due: int, *, run_purged: bool | None = None) -> None:
        """Moves a wake-up to a later time.

        It may overwrite an earlier time that was set meanwhile, so look at the run again afterwards.
        """
        self._set(Alarm(wakeup.log_key, wakeup.run_id, due), None, run_purged)

    def set_for_purge(self, alarm: Alarm) -> None:
        """Sets a closed run's wake-up to its purge time, whatever it was.

        A closed run has no deadline to lose. A purge can be late, so the sweep sends it only once it is overdue.
        """
        self._set(alarm, None, punctual=False)

    def due_by(self, latest: int) -> Iterator[Wakeup]:
        """Yields every wake-up that is due by this time."""
        for shard in range(_SHARDS):
            yield from self._table.query(Wakeup, Span(str(shard), high=sortable(latest), through=BY_DUE), expect=1_000)

    def _set(
        self, alarm: Alarm, condition: Condition | None, run_purged: bool | None = None, *, punctual: bool = True
    ) -> None:
        near = alarm.due - self._clock.now() <= self._queues.max_delay
        wakeup = Wakeup(
            run_key(alarm.run_id),
            WAKEUP_KEY,
            log_key=alarm.log_key,
            run_id=alarm.run_id,
            shard=str(zlib.crc32(alarm.run_id.encode()) % _SHARDS),
            due=sortable(alarm.due),
            queued=near or not punctual,
            run_purged=run_purged,
        )
        if self._table.put(wakeup, condition) and near:
            self._queues.send_at(alarm.due, alarm)
