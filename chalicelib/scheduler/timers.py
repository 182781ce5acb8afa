"""Answers wake-ups: fires what is due and sets the next one."""

from chalicelib.engine import deadlines
from chalicelib.engine.change import Change
from chalicelib.engine.run import MINUTE, SECOND, Run
from chalicelib.platform import Alarm, Platform
from chalicelib.scheduler.retention import Retention, purge_time
from chalicelib.store import Store

_SWEEP_AHEAD = 2 * MINUTE  # the sweep runs each minute
_MISSING_AFTER = 10 * SECOND


class Timers:
    """Handles alarms, and the sweep that backs them up."""

    def __init__(self, store: Store, platform: Platform, retention: Retention) -> None:
        self._store, self._clock, self._queues, self._retention = store, platform.clock, platform.queues, retention

    def wake(self, alarm: Alarm) -> None:
        """Fires the run's due deadlines, or purges it, and sets its next wake-up."""
        store = self._store
        wakeup = store.wakeups.get(alarm.run_id)
        if wakeup is None:
            return
        is_due = int(wakeup.due) <= self._clock.now()
        if not is_due and int(wakeup.due) == alarm.due:  # the queue's clock runs ahead of ours
            self._queues.send_at(alarm.due, alarm)
        run = store.log.run(alarm.log_key, alarm.run_id)
        if run is None or (not run.is_open and purge_time(run) <= self._clock.now()):
            if is_due:
                self._retention.purge(wakeup, run)
            return
        if is_due:
            if run.is_open:
                run = store.log.change(alarm.log_key, lambda change: self._fire(change, alarm.run_id)) or run
            store.wakeups.postpone(wakeup, self._next_due(run))
            run = store.log.run(alarm.log_key, alarm.run_id)
        # A deadline added just before the postponement saw no need to move the wake-up. A repeated alarm checks
        # this too, since its first delivery may have stopped in between.
        if run:
            store.wakeups.no_later_than(Alarm(alarm.log_key, alarm.run_id, self._next_due(run)))

    def sweep(self) -> None:
        """Queues the wake-ups that have come near, and those whose alarm has gone missing."""
        now = self._clock.now()
        for wakeup in self._store.wakeups.due_by(now + _SWEEP_AHEAD):
            due = int(wakeup.due)
            if not wakeup.queued or due <= now - _MISSING_AFTER:
                self._queues.send_at(due, Alarm(wakeup.log_key, wakeup.run_id, due))

    def _fire(self, change: Change, run_id: str) -> Run | None:
        """Seals the silent activities' heartbeats and leases, and records all that is due."""
        run, store = change.open_run(run_id), self._store
        if run:
            side = store.side_state(run, change.now)
            for task in run.activities.values():
                signs = (store.heartbeats, side.beats, task.heartbeat), (store.renewals, side.renewals, task.lease)
                for stored, latest, seconds in signs:
                    last = latest.get(task.scheduled_id)
                    if deadlines.is_silent(task, last, seconds, change.now) and not stored.seal(run, task, last):
                        latest[task.scheduled_id] = deadlines.Beat(change.now, None)
            deadlines.fire(change, side)
        return run

    def _next_due(self, run: Run) -> int:
        due = deadlines.earliest(run, self._store.side_state(run, self._clock.now())) if run.is_open else None
        return purge_time(run) if due is None else due
