"""Task lists. An entry is only a hint that a task can be claimed; the claim itself is made in the run's log.

A list is one partition, unless the stage must carry more than one can. It then has several lanes, each in order.
A paused list has a barrier at the head of each lane, so a poll learns of the pause from the read that it makes anyway.
"""

import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import takewhile

from cachetools import LRUCache

from chalicelib.engine.run import MINUTE, Domain, Run, Task, TaskKind
from chalicelib.platform import Clock
from chalicelib.store.contention import PollContention
from chalicelib.store.keys import HIGHEST, digest, sortable
from chalicelib.store.models import Item, TaskEntry, TaskListInUse
from chalicelib.store.table import PRESENT, Check, Delete, Put, Span, Table

LIST_PREFIX = "tasks#"
MAX_LANES = 64
_BARRIER, _FIRST_ENTRY = "!paused", "0"  # sort keys
_IN_USE = "task-lists"
_NOTE_EVERY = 10 * MINUTE
_FORGET_AFTER = 60 * MINUTE
_PRIORITY_DIGITS, _TIME_DIGITS = 10, len(sortable(0))
_MAX_PRIORITIES_READ = 100
_ENTRIES_READ = 8  # still one read unit


@lru_cache(1_024)
def task_list_key(domain: Domain, kind: TaskKind, name: str) -> str:
    return f"{LIST_PREFIX}{digest(domain, kind, name)}"


def is_in_its_lane(pk: str, sk: str, lanes: int) -> bool:
    """Whether an entry is in the lane where it belongs. It may not be, once the number of lanes has changed."""
    return sk == _BARRIER or pk == _lane_for(LIST_PREFIX + pk.removeprefix(LIST_PREFIX).partition("#")[0], sk, lanes)


def barrier_writes(task_list: str, paused: bool) -> list[Put | Check]:
    """Returns the writes that close or open a list. They cover every lane that a later deployment could give it."""
    lanes = [_lane_key(task_list, number) for number in range(MAX_LANES)]
    return [Put(Item(lane, _BARRIER), None) if paused else Delete(lane, _BARRIER, None) for lane in lanes]


class TaskLists:
    """Reads and writes the entries of task lists."""

    def __init__(self, table: Table, lanes: int, clock: Clock, entropy: Callable[[int], bytes]) -> None:
        self._table, self._lanes, self._entropy = table, lanes, entropy
        self.contention = PollContention(clock, entropy)
        self._noted_at: LRUCache[str, int] = LRUCache(10_000)

    def entry_for(self, log_key: str, run: Run, task: Task) -> TaskEntry:
        return TaskEntry(*self._key(run, task), log_key=log_key, run_id=run.run_id, scheduled_id=task.scheduled_id)

    def offer(self, log_key: str, run: Run, task: Task) -> str:
        """Puts a task on its list, and returns the list's key."""
        self._table.put(self.entry_for(log_key, run, task))
        return _list_of(run, task)

    def withdraw(self, run: Run, task: Task) -> None:
        self._table.delete(*self._key(run, task))

    def entries(self, task_list: str) -> Iterator[TaskEntry]:
        """Yields a list's entries, unless it is paused. It begins at a random lane, so that pollers spread out."""
        first = self._entropy(1)[0] if self._lanes > 1 else 0
        for number in range(first, first + self._lanes):
            lane = _lane_key(task_list, number % self._lanes)
            in_order = self._table.query(TaskEntry, Span(lane), expect=_ENTRIES_READ + self.contention.width(lane))
            in_order = takewhile(lambda entry: entry.sk != _BARRIER, in_order)
            yield from self.contention.in_claim_order(lane, in_order, lambda entry: entry.sk[:_PRIORITY_DIGITS])

    def would_be_alone(self, entry: TaskEntry) -> bool:
        """Whether the entry's lane is empty and not paused."""
        return self._table.first(TaskEntry, Span(entry.pk)) is None

    def drop(self, entry: TaskEntry) -> bool:
        """Deletes an entry. Returns False if it was gone already."""
        return self._table.delete(entry.pk, entry.sk, PRESENT)

    def note_in_use(self, run: Run, task: Task, now: int) -> None:
        """Marks the task's list as one whose backlog is reported."""
        key = _list_of(run, task)
        if now - self._noted_at.get(key, 0) >= _NOTE_EVERY:
            self._table.put(
                TaskListInUse(
                    _IN_USE, key, used_at=now, domain=run.domain.name, kind=task.kind.value, name=task.task_list
                )
            )
            self._noted_at[key] = now

    def backlog(self, task_list: str, limit: int) -> int:
        """Returns how many entries a list has, up to `limit`."""
        pending = 0
        for number in range(self._lanes):
            if pending < limit:
                pending += self._table.count(Span(_lane_key(task_list, number), _FIRST_ENTRY), limit - pending)
        return pending

    def oldest(self, task_list: str) -> int | None:
        """Returns since when the list's oldest task has waited. It reads the first entry of each priority."""
        times = []
        for number in range(self._lanes):
            low = _FIRST_ENTRY
            for _ in range(_MAX_PRIORITIES_READ):
                if not (entry := self._table.first(TaskEntry, Span(_lane_key(task_list, number), low))):
                    break
                times.append(int(entry.sk[_PRIORITY_DIGITS:][:_TIME_DIGITS]))
                low = entry.sk[:_PRIORITY_DIGITS] + HIGHEST
        return min(times, default=None)

    def backlogs(self, now: int, limit: int) -> Iterator[tuple[TaskListInUse, int]]:
        """Yields each list in use, with its backlog.

        An idle list reports zero for an hour, so that workers can scale in, and is then forgotten.
        """
        for in_use in self._table.query(TaskListInUse, Span(_IN_USE), expect=100):
            pending = self.backlog(in_use.sk, limit)
            if not pending and now - in_use.used_at > _FORGET_AFTER:
                self._table.delete(in_use.pk, in_use.sk, TaskListInUse.used_at == in_use.used_at)
            yield in_use, pending

    def _key(self, run: Run, task: Task) -> tuple[str, str]:
        """Returns an entry's lane and sort key: higher priorities first, then by arrival."""
        priority = f"{2**31 - task.priority:0{_PRIORITY_DIGITS}d}"
        order = f"{priority}{sortable(task.scheduled_at + task.paused_for)}{task.scheduled_id:05d}{run.run_id}"
        return _lane_for(_list_of(run, task), order, self._lanes), order


def _list_of(run: Run, task: Task) -> str:
    return task_list_key(run.domain, task.kind, task.task_list)


def _lane_for(task_list: str, order: str, lanes: int) -> str:
    return _lane_key(task_list, zlib.crc32(order.encode()) % lanes)


def _lane_key(task_list: str, number: int) -> str:
    return f"{task_list}#{number}" if number else task_list
