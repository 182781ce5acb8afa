"""Puts a task where it will be taken up: on its list, or on the runner's queue. A repeat does no harm."""

from collections.abc import Callable, Container
from typing import NamedTuple

from chalicelib.engine.run import Domain, Run, Task, TaskKind
from chalicelib.platform import LambdaJob, Platform
from chalicelib.store import Store


class Offer(NamedTuple):
    """A task that can be claimed, with its run."""

    log_key: str
    run: Run
    task: Task


def offers_of(log_key: str, run: Run, changes: Container[int]) -> list[Offer]:
    """Returns the tasks that these changes made claimable, and that still are."""
    tasks = run.tasks() if run.is_open else ()
    return [Offer(log_key, run, task) for task in tasks if task.changed in changes and run.is_claimable(task)]


class Offers:
    """Makes tasks available to pollers and to the runner."""

    def __init__(self, store: Store, platform: Platform, is_bound: Callable[[Domain, str, TaskKind], object]) -> None:
        self._store, self._platform, self._is_bound = store, platform, is_bound

    def make(self, offer: Offer) -> None:
        (log_key, run, task), store, platform = offer, self._store, self._platform
        if task.kind is TaskKind.LAMBDA:
            platform.queues.send_job(LambdaJob(log_key, run.run_id, task.scheduled_id))
            return
        platform.waiting.announce(store.task_lists.offer(log_key, run, task))
        if self._is_bound(run.domain, task.task_list, task.kind):  # after the entry: see `bind`
            platform.queues.send_job(store.bindings.new_job(run.domain, task.task_list, task.kind))
        if platform.metrics:
            store.task_lists.note_in_use(run, task, platform.clock.now())
