"""Serves task lists that are bound to a function: polls as the binding's role, invokes, and passes the answer on.

A bound list keeps its entries, and a job names only the list. So priorities, counts and pollers work as ever, and
unbinding has nothing to hand back. While a bound list has entries, some job for it is queued, running or delayed.
"""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from itertools import islice

from chalicelib.engine.change import Change
from chalicelib.engine.run import SECOND, TaskKind
from chalicelib.operations import activity_tasks, decision_tasks, polling
from chalicelib.operations.call import Call, TaskToken
from chalicelib.platform import DelayedJob, Invoke, ListJob, Platform, RoleRefused
from chalicelib.protocol import Json
from chalicelib.protocol.faults import TRANSIENT, AccessDeniedException
from chalicelib.protocol.wire import encode
from chalicelib.scheduler.bound_answers import MAX_INVOCATION_SECONDS, BoundAnswers
from chalicelib.scheduler.bound_calls import BoundCalls
from chalicelib.scheduler.offers import Offer
from chalicelib.scheduler.shortcut import Shortcut
from chalicelib.store import Store
from chalicelib.store.bindings import list_key_of
from chalicelib.store.models import Binding, TaskEntry

logger = logging.getLogger(__name__)

_ENTRIES_TRIED = 8
_BUSY_DELAY, _REFUSED_DELAY = 5 * SECOND, 30 * SECOND
_CLOCK_MARGIN = 2 * SECOND
_FOLLOW_FOR = 2 * SECOND  # other lists wait meanwhile, and the last task must still have its full time
_Taken = tuple[Json, int | None]  # a poll's reply, and the task's start-to-close timeout
_POLLS = {
    TaskKind.DECISION: ("PollForDecisionTask", decision_tasks.first_page),
    TaskKind.ACTIVITY: ("PollForActivityTask", activity_tasks.reply),
}


class _NoSlot(Exception):
    """One more activity would take the last runner from decision tasks."""


class BoundLists:
    """Handles the runner's `ListJob`s."""

    def __init__(
        self, store: Store, platform: Platform, calls: BoundCalls, answers: BoundAnswers, shortcut: Shortcut
    ) -> None:
        self._store, self._platform, self._calls, self._answers = store, platform, calls, answers
        self._shortcut = shortcut

    def serve(self, job: ListJob) -> None:
        """Runs at most one of the list's tasks, and then for a moment the tasks that follow from it."""
        # Read before the binding, so that no task which was scheduled after an unbinding is taken.
        entries = list(islice(self._store.task_lists.entries(list_key_of(job)), _ENTRIES_TRIED))
        binding = self._store.bindings.find(job.domain, job.task_list, job.kind) if entries else None
        if binding is None:
            return
        self._store.directory.note_poll(job.domain, job.kind, job.task_list, binding.function, binding.role)
        follow_until = self._platform.clock.now() + _FOLLOW_FOR
        try:
            scheduled = self._run(job, binding, partial(self._take_from, entries, job))
        except _NoSlot:
            self._retry_later(job, binding, _BUSY_DELAY)
        except (RoleRefused, AccessDeniedException) as refusal:
            if self._retry_later(job, binding, _REFUSED_DELAY):
                self._calls.report(job, "cannot take its tasks", str(refusal))
        except TRANSIENT:
            self._retry_later(job, binding, _BUSY_DELAY)
        except Exception:  # the queue itself would wait 16 minutes to try again
            logger.exception("bound task list not served")
            self._retry_later(job, binding, _REFUSED_DELAY)
        else:
            self._queue_next_job(job)
            self._shortcut.offer(self._follow(scheduled, follow_until))

    def _follow(self, scheduled: list[Offer], until: int) -> list[Offer]:
        """Runs the tasks that follow one from another until this time, and returns those that are left.

        A lone task of an empty bound list needs no entry and no job.
        """
        bindings, task_lists = self._store.bindings, self._store.task_lists
        try:
            while len(scheduled) == 1 and self._platform.clock.now() < until:
                (_, run, task), entry = scheduled[0], task_lists.entry_for(*scheduled[0])
                is_next = task.kind in _POLLS and task_lists.would_be_alone(entry)
                if not is_next or not (binding := bindings.find(run.domain, task.task_list, task.kind)):
                    break
                job = bindings.new_job(run.domain, task.task_list, task.kind)
                scheduled = self._run(job, binding, partial(polling.claim, entry=entry))
                if task.kind is TaskKind.ACTIVITY:
                    self._queue_next_job(job)  # another may have found the slot held
        except (_NoSlot, RoleRefused, AccessDeniedException):
            pass  # the task's own job deals with these
        except Exception:
            logger.warning("task left to its own job", exc_info=True)
        return scheduled

    def _run(self, job: ListJob, binding: Binding, take: Callable[..., _Taken | None]) -> list[Offer]:
        """Claims a task with `take` and invokes the function. Returns the tasks that its answer scheduled."""
        operation, members = _POLLS[job.kind]

        def reply(call: Call, change: Change, token: TaskToken) -> _Taken:
            claimed = next(task for task in change.run.tasks() if task.scheduled_id == token.scheduled_id)
            return members(call, change, token), claimed.start_to_close

        with self._platform.activity_slot() if job.kind is TaskKind.ACTIVITY else nullcontext(True) as has_room:
            if not has_room:
                raise _NoSlot
            request = {"domain": job.domain.name, "taskList": {"name": job.task_list}, "identity": binding.function}
            poll = self._calls.authorized(job, binding.role, operation, request | binding.paging)
            with self._platform.functions.acting_as(binding.role) as invoke, self._shortcut.collecting() as scheduled:
                if taken := take(poll, job.kind, reply=reply):
                    self._invoke(job, binding, invoke, *taken)
        return scheduled

    def _take_from(
        self, entries: list[TaskEntry], job: ListJob, poll: Call, kind: TaskKind, reply: polling.Reply[_Taken]
    ) -> _Taken | None:
        taken = polling.take(poll, kind, entries, reply)
        if taken and len(entries) > 1:
            try:
                self._queue_next_job(job)  # so that a backlog spreads over the runners
            except Exception:  # the claimed task must still be run, and this is done again afterwards
                logger.warning("job not passed on", exc_info=True)
        return taken

    def _invoke(self, job: ListJob, binding: Binding, invoke: Invoke, task: Json, timeout: int | None) -> None:
        event = {
            f"{job.kind}Task": task,
            "domain": job.domain.name,
            "taskList": job.task_list,
            "endpoint": self._platform.endpoint,
        }
        times_out = timeout is not None and timeout <= MAX_INVOCATION_SECONDS
        seconds = max(timeout or 0, 1) if times_out else MAX_INVOCATION_SECONDS
        invocation = invoke(binding.function, encode(event).decode(), seconds)
        if invocation or not times_out:  # otherwise the task's own timeout reports it
            self._answers.accept(job, binding.role, task["taskToken"], invocation)

    def _queue_next_job(self, job: ListJob) -> None:
        if next(self._store.task_lists.entries(list_key_of(job)), None):
            self._platform.queues.send_job(self._store.bindings.new_job(job.domain, job.task_list, job.kind))

    def _retry_later(self, job: ListJob, binding: Binding, delay: int) -> bool:
        """Queues a delayed job, which stands for the list's whole backlog.

        Returns False if another is on its way already.
        """
        now = self._platform.clock.now()
        if binding.retry_at > now + _CLOCK_MARGIN:
            return False
        again = self._store.bindings.new_job(job.domain, job.task_list, job.kind)
        self._platform.queues.send_at(now + delay, DelayedJob(again))  # before the note that promises it
        self._store.bindings.annotate(job, lambda current: setattr(current, "retry_at", now + delay))
        return True
