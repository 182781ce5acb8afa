"""The pauses of task lists.

A pause touches none of the list's runs. When a waiting task seems to have timed out, its list's pauses are looked up.
"""

from hashlib import sha256

from chalicelib.engine.deadlines import waiting_deadline
from chalicelib.engine.run import MINUTE, Domain, Pause, Run, TaskKind
from chalicelib.store.keys import digest
from chalicelib.store.models import ListPauses, Registered
from chalicelib.store.retries import Retries
from chalicelib.store.table import ABSENT, Put, Table
from chalicelib.store.task_lists import barrier_writes, task_list_key

_STICKY_INFIX = ".swflet-sticky."
_MAX_STEM_LENGTH = 220
_MAX_REMEMBERED = 100
_LOOK_AGAIN_AFTER = MINUTE  # at least, while a task is held
_SORT_KEY = "pauses"


def sticky_stem(name: str) -> str | None:
    """Returns what the name of one of the framework's sticky lists says of its main list, or None for another name."""
    return name.rpartition(_STICKY_INFIX)[0] or None


class Pauses:
    """Reads and writes the pauses of task lists."""

    def __init__(self, table: Table, retries: Retries) -> None:
        self._table, self._retries = table, retries

    def current(self, domain: Domain, kind: TaskKind, name: str) -> Pause | None:
        item = self._table.get(ListPauses, _partition(domain, kind, name), _SORT_KEY)
        return Pause(item.paused_at, item.caller, item.reason) if item and item.paused_at else None

    def set(self, domain: Domain, kind: TaskKind, name: str, pause: Pause | None, now: int) -> bool:
        """Pauses a list or, with None, unpauses it. Returns False if it was that way already."""
        partition = _partition(domain, kind, name)
        for attempt in self._retries.attempts():
            old = self._table.get(ListPauses, partition, _SORT_KEY)
            if bool(old and old.paused_at) == bool(pause):
                return False
            new = ListPauses(partition, _SORT_KEY, revision=attempt, earlier=old.earlier if old else [])
            if pause:
                new.paused_at, new.caller, new.reason = pause
            elif old:
                new.earlier = _bounded([*old.earlier, [old.paused_at, now]])
            unchanged = Registered.revision == old.revision if old else ABSENT
            barriers = barrier_writes(task_list_key(domain, kind, name), bool(pause))
            if self._table.transact([Put(new, unchanged), *barriers]):
                break
        return True

    def time_held(self, run: Run, now: int) -> dict[int, int]:
        """Returns for how long each task that would otherwise have timed out has waited on a paused list."""
        held: dict[int, int] = {}
        lists: dict[str, ListPauses | None] = {}
        for task in run.tasks():
            due = waiting_deadline(task)
            if due is None or due > now:
                continue
            partition = _partition(run.domain, task.kind, task.task_list)
            if partition not in lists:
                lists[partition] = self._table.get(ListPauses, partition, _SORT_KEY)
            if pauses := lists[partition]:
                spans = [*pauses.earlier, *([[pauses.paused_at, now]] if pauses.paused_at else [])]
                until = task.started_at or now
                total = sum(max(min(end, until) - max(start, task.scheduled_at), 0) for start, end in spans)
                is_still_held = pauses.paused_at and not task.started_id and due + total > now
                held[task.scheduled_id] = total + (_LOOK_AGAIN_AFTER if is_still_held else 0)
        return held


def _partition(domain: Domain, kind: TaskKind, name: str) -> str:
    """Returns where a list's pauses are. A long name is shortened as in its sticky lists' names, which so find it."""
    stem = name if len(name) <= _MAX_STEM_LENGTH else name[:200] + sha256(name.encode()).hexdigest()[:20]
    return f"pauses#{digest(domain, kind, stem)}"


def _bounded(spans: list[list[int]]) -> list[list[int]]:
    """Merges the two oldest spans if there are too many, which can only give a task more time."""
    return [[spans[0][0], spans[1][1]], *spans[2:]] if len(spans) > _MAX_REMEMBERED else spans
