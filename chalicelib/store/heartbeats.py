"""The latest heartbeat of each started activity. Heartbeats write no event, so they live outside the log.

The renewals of leases are kept in the same way, under another prefix.
"""

from chalicelib.engine.deadlines import Beat
from chalicelib.engine.run import Run, Task
from chalicelib.store.keys import run_key
from chalicelib.store.models import Heartbeat
from chalicelib.store.table import ABSENT, Span, Table


class Heartbeats:
    """Reads and writes heartbeats."""

    def __init__(self, table: Table, prefix: str) -> None:
        self._table, self._prefix = table, prefix

    def record(self, run: Run, task: Task, at: int, details: str | None) -> bool:
        """Stores a heartbeat. Returns False if the task's heartbeat timeout has been decided."""
        item = Heartbeat(run_key(run.run_id), self._key(task.scheduled_id), at=at, details=details)
        if self._table.put(item, ABSENT | (Heartbeat.sealed.does_not_exist() & (Heartbeat.at <= at))):
            return True
        later = self._table.get(Heartbeat, item.pk, item.sk)
        return later is not None and not later.sealed

    def of_started_activities(self, run: Run) -> dict[int, Beat]:
        """Returns the latest heartbeat of each activity that has sent one, by its scheduled event's id."""
        started = [task.scheduled_id for task in run.activities.values() if task.started_id]
        if not started:
            return {}
        items = self._table.query(
            Heartbeat, Span(run_key(run.run_id), self._key(min(started)), self._key(max(started)))
        )
        return {int(item.sk.removeprefix(self._prefix)): Beat(item.at, item.details) for item in items}

    def seal(self, run: Run, task: Task, last: Beat | None) -> bool:
        """Refuses further heartbeats, so that the task can time out. Returns False if one has come since `last`."""
        at, details = last or (0, None)
        item = Heartbeat(run_key(run.run_id), self._key(task.scheduled_id), at=at, details=details, sealed=True)
        return self._table.put(item, ABSENT | (Heartbeat.at == at))

    def _key(self, scheduled_id: int) -> str:
        return f"{self._prefix}{scheduled_id:05d}"
