"""Gives asyncio's sets of tasks an order, inside workflows.

`TaskGroup` cancels its tasks, `as_completed` starts its coroutines and `wait` returns its tasks in the order of a set.
That order depends on hashes, so it would change with unrelated edits and with Python's version. asyncio has no hook
for it. So its two modules get a `set` of their own, which outside a workflow is the built-in one.
"""

import asyncio
import asyncio.taskgroups
import asyncio.tasks
import sys
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

from swflet.flow.runtime.event_loop import WorkflowLoop


class TaskSet(set[Any]):
    """A set that yields tasks in the order in which they were made, and other members in the order that they came."""

    def __init__(self, members: Iterable[Any] = ()) -> None:
        members = members if isinstance(members, set | frozenset) else list(members)
        super().__init__(members)
        self._arrivals: dict[int, int] = {}
        for member in members:
            self._note(member)

    def _note(self, member: object) -> None:
        if not hasattr(member, "order"):
            self._arrivals.setdefault(id(member), len(self._arrivals))

    def _rank(self, member: object) -> tuple[float, float]:
        return getattr(member, "order", inf), self._arrivals.get(id(member), inf)

    def add(self, member: Any) -> None:
        self._note(member)
        super().add(member)

    def __iter__(self) -> Iterator[Any]:
        if not _keeps_order():
            return super().__iter__()
        ordered = sorted(by_hash := list(super().__iter__()), key=self._rank)
        if ordered != by_hash and sys._getframe(1).f_globals.get("__name__") != "asyncio.tasks":  # where order is moot
            _note_reordering()
        return iter(ordered)

    def pop(self) -> Any:
        if not (self and _keeps_order()):
            return super().pop()
        if len(self) > 1:
            _note_reordering()
        self.remove(first := min(super().__iter__(), key=self._rank))
        return first


def _keeps_order() -> bool:
    return getattr(asyncio._get_running_loop(), "keeps_order", True)


def _note_reordering() -> None:
    if isinstance(loop := asyncio._get_running_loop(), WorkflowLoop):
        loop.has_reordered = True


def _staying_in_order(operation: Callable[..., set[Any]]) -> Callable[..., set[Any]]:
    def method(self: TaskSet, *others: Any) -> set[Any]:
        result = operation(self, *others)
        return TaskSet(result) if result is not NotImplemented and _keeps_order() else result

    return method


def _new_set(members: Iterable[Any] = ()) -> set[Any]:
    return TaskSet(members) if isinstance(asyncio._get_running_loop(), WorkflowLoop) else set(members)


def order_asyncios_sets() -> None:
    """Has asyncio make a TaskSet wherever it makes a set in a workflow."""
    for name in ("__or__", "__ror__", "__sub__", "__and__", "union", "difference", "intersection", "copy"):
        setattr(TaskSet, name, _staying_in_order(getattr(set, name)))
    vars(asyncio.tasks)["set"] = vars(asyncio.taskgroups)["set"] = _new_set
