"""Turns new log items into task-list entries, listings, wake-ups, Lambda jobs and messages."""

from collections import defaultdict
from collections.abc import Container, Iterable

from chalicelib.engine import deadlines
from chalicelib.engine.run import Run
from chalicelib.platform import Alarm, Platform, Rederive
from chalicelib.scheduler.courier import Courier, closed_with_many_messages
from chalicelib.scheduler.offers import Offers, offers_of
from chalicelib.scheduler.retention import PURGE_DELAY, purge_time, withdraw_tasks
from chalicelib.store import Store
from chalicelib.store.keys import Position


class Dispatcher:
    """Does the work that follows from changes to a log."""

    def __init__(self, store: Store, platform: Platform, courier: Courier) -> None:
        self._store, self._platform, self._courier = store, platform, courier
        self._offers = Offers(store, platform, store.bindings.may_be_bound)

    def dispatch(self, log_key: str, item_keys: Iterable[str]) -> None:
        """Does what these items call for and the log still needs, so the work is in proportion to the change."""
        latest = self._store.log.latest(log_key)
        if latest is None:
            return
        changes: dict[int, set[int]] = defaultdict(set)
        for ordinal, event_id, _ in map(Position.parse, item_keys):
            changes[ordinal].add(event_id)
        for ordinal in range(min(changes), min(max(changes) + 1, latest.ordinal) + 1):
            if not changes[ordinal]:
                continue
            run = latest if ordinal == latest.ordinal else self._store.log.earlier(log_key, ordinal)
            if run is None or (not run.is_open and max(changes[ordinal]) >= run.changed):
                changes[ordinal + 1].add(1)  # the item may have started the next run
            if run and run.changed in changes[ordinal] and closed_with_many_messages(run):
                self._platform.queues.send_at(0, Rederive(log_key, run.run_id))  # not to hold up the shard
            elif run and run.is_open and run.copied and 1 in changes[ordinal]:
                self._platform.queues.send_at(0, Rederive(log_key, run.run_id))  # a rewind is news about everything
            elif run:
                self._derive(log_key, run, changes[ordinal])

    def rederive(self, log_key: str, run_id: str) -> None:
        """Does all that a run's state calls for, whichever change caused it."""
        if run := self._store.log.run(log_key, run_id):
            self._derive(log_key, run, range(run.last_event_id + 2))
            self._courier.hear_from_adopted(run)

    def _derive(self, log_key: str, run: Run, changes: Container[int]) -> None:
        if run.is_open:
            self._derive_open(log_key, run, changes)
        elif run.changed in changes:
            self._derive_closed(log_key, run)

    def _derive_open(self, log_key: str, run: Run, changes: Container[int]) -> None:
        store = self._store
        for offer in offers_of(log_key, run, changes):
            self._offers.make(offer)
            store.directory.note_list(run.domain, offer.task.kind, offer.task.task_list)
        for task in run.withdrawn:
            if task.changed in changes:
                store.task_lists.withdraw(run, task)
        if run.listing_changed in changes:
            store.visibility.save(run)
        if (due := deadlines.earliest(run, deadlines.SideState(), changes)) is not None:
            store.wakeups.no_later_than(Alarm(log_key, run.run_id, due))
        self._courier.deliver(log_key, run)

    def _derive_closed(self, log_key: str, run: Run) -> None:
        # Near the purge, a listing written here could land after its removal. The purge does what is left.
        if self._platform.clock.now() < purge_time(run) - PURGE_DELAY // 2:
            withdraw_tasks(self._store, run)
            self._store.visibility.save(run)
            self._courier.deliver(log_key, run)
        self._store.wakeups.set_for_purge(Alarm(log_key, run.run_id, purge_time(run)))
