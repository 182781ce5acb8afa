"""What decision and activity tasks share: long polls, claims and task tokens."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import TypeVar

from chalicelib.engine import tasks
from chalicelib.engine.change import Change
from chalicelib.engine.run import SECOND, Run, TaskKind
from chalicelib.operations import paging
from chalicelib.operations.call import Call, TaskToken
from chalicelib.protocol import Json, tokens
from chalicelib.store.models import TaskEntry
from chalicelib.store.pauses import sticky_stem
from chalicelib.store.task_lists import task_list_key

logger = logging.getLogger(__name__)

_CLAIM_DURATION = SECOND // 10

T = TypeVar("T")
# Builds the reply for a task that the change has just started.
Reply = Callable[[Call, Change, TaskToken], T]


def poll(call: Call, kind: TaskKind, reply: Reply[Json]) -> Json | None:
    """Waits for a task on the request's list and claims it. Returns None if the poll's time runs out."""
    task_list, request = named_task_list(call, kind), call.request
    call.store.directory.note_poll(call.domain, kind, request["taskList"]["name"], request.get("identity"), call.caller)
    with closing(call.platform.waiting.poll_attempts(task_list, call.platform.quotas.pollers)) as attempts:
        for _ in attempts:
            if task := take(call, kind, _entries(call, kind, task_list), reply):
                return task
    return None


def take(call: Call, kind: TaskKind, entries: Iterable[TaskEntry], reply: Reply[T]) -> T | None:
    """Claims the first of these tasks that is still to be had."""
    contention = call.store.task_lists.contention
    for entry in entries:
        if task := claim(call, kind, entry, reply):
            _drop(call, entry)
            contention.won(entry.pk)
            return task
        # An entry is its winner's to drop, unless that has failed to.
        if _was_just_claimed(call, entry) or not _drop(call, entry):
            contention.lost(entry.pk)
    return None


def claim(call: Call, kind: TaskKind, entry: TaskEntry, reply: Reply[T]) -> T | None:
    """Starts the entry's task and returns the reply, or None if it is no longer to be had.

    The reply is built before the claim is stored, so that no failed read can lose a claimed task.
    """

    def decide(change: Change) -> T | None:
        if tasks.claim(change, entry.run_id, kind, entry.scheduled_id, call.request):
            return reply(call, change, TaskToken(entry.log_key, entry.run_id, entry.scheduled_id))
        return None

    return call.store.log.change(entry.log_key, decide)


def count_pending(kind: TaskKind, call: Call) -> Json:
    return paging.count(partial(call.store.task_lists.backlog, named_task_list(call, kind)))


def task_members(run: Run, token: TaskToken, started_id: int) -> Json:
    """Returns the members that a decision task's and an activity task's replies share."""
    return {
        "taskToken": tokens.issue(token, run.secret),
        "startedEventId": started_id,
        "workflowExecution": run.execution,
    }


def named_task_list(call: Call, kind: TaskKind) -> str:
    """Returns the key of the task list that the request names."""
    return task_list_key(call.domain, kind, call.request["taskList"]["name"])


def _entries(call: Call, kind: TaskKind, task_list: str) -> Iterator[TaskEntry]:
    """Yields the list's entries, unless it is a sticky list whose main list is paused."""
    main_list = sticky_stem(call.request["taskList"]["name"])
    for entry in call.store.task_lists.entries(task_list):
        if main_list and call.store.pauses.current(call.domain, kind, main_list):
            return
        yield entry


def _was_just_claimed(call: Call, entry: TaskEntry) -> bool:
    """Whether another poller started the entry's task a moment ago, as far as the cache shows."""
    run = call.store.log.last_seen(entry.log_key)
    if run is None or run.run_id != entry.run_id or not run.is_open:
        return False
    started = (task.started_at for task in run.tasks() if task.scheduled_id == entry.scheduled_id)
    return any(abs(call.now() - started_at) < _CLAIM_DURATION for started_at in started)


def _drop(call: Call, entry: TaskEntry) -> bool:
    """Takes an entry off its list. Returns False if another poller already has."""
    try:
        return call.store.task_lists.drop(entry)
    except Exception:  # the task must still reach its poller; the next poll drops the entry
        logger.warning("task entry not dropped", exc_info=True)
        return True
