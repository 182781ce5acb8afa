"""Each condition and idempotency guard in the service, and the edit that takes it out."""

from typing import NamedTuple


class Guard(NamedTuple):
    name: str
    path: str  # under chalicelib/
    code: str
    without: str


GUARDS = [
    Guard(*fields)
    for fields in (
        # The log
        ("append is conditional", "store/log_items.py", "return Put(item, ABSENT)", "return Put(item, None)"),
        ("own retry is recognised", "store/log.py", "contested)) in tried:", "contested)) in ():"),
        ("tail checked before a refusal", "store/log.py", "            if confirmed or (", "            if True or ("),
        ("tail checked before a no-op", "store/log.py", "if change.steps or confirmed or (", "if True or ("),
        (
            "tail checked before a read",
            "store/log.py",
            "return self._catch_up(key, self._cached(key)).run",
            "return self._cached(key).run or self._catch_up(key, Tail()).run",
        ),
        ("cached tails expire", "store/log.py", " and now - tail.seen_at < CACHE_LIFETIME", ""),
        ("expired runs are not cached", "store/log.py", " and not tail.run.has_expired(now)", ""),
        (
            "start after expiry checks the tail",
            "store/log.py",
            "if draft.tail.run and draft.needs_check",
            "if False",
        ),
        ("a close is a checkpoint", "store/log.py", "is_new or not run.is_open or", "is_new or"),
        ("parts are keyed by attempt", "store/log_items.py", "part#{item.attempt}#", "part#{item.sk}#"),
        ("parts of a lost start are cleared", "store/log_items.py", "if len(body) > head_bytes:", "if False:"),
        (
            "a purged item's parts are not missed",
            "store/log_items.py",
            "if len(parts) < item.parts and",
            "if False and",
        ),
        (
            "a purged item does not end the log",
            "store/log_items.py",
            "yield from self.read(span, descending=descending, expect=expect)",
            "pass",
        ),
        ("time never goes back", "engine/change.py", "max(now, latest.updated_at) if latest else now", "now"),
        # Claims
        ("one open run for an id", "engine/lifecycle.py", "if running := change.open_run():", "if running := None:"),
        ("a call names its run", "engine/change.py", " and run_id in (None, run.run_id)", ""),
        (
            "a started task is not claimed",
            "engine/run.py",
            "not task.started_id and not behind_another",
            "not behind_another",
        ),
        (
            "one decision task at a time",
            "engine/run.py",
            "not task.started_id and not behind_another",
            "not task.started_id",
        ),
        (
            "a decision token names its task",
            "engine/decisions.py",
            " or run.started_decision.scheduled_id != scheduled_id",
            "",
        ),
        ("a decision task is offered when claimable", "engine/fold.py", "if run.waiting_decision:  #", "if False:  #"),
        (
            "stale entries are dropped",
            "operations/polling.py",
            " or not _drop(call, entry):",
            ":",
        ),
        (
            "the runner claims before it invokes",
            "scheduler/runner.py",
            "if not self._store.log.change(job.log_key, claim):",
            "if self._store.log.change(job.log_key, claim) is NotImplemented:",
        ),
        # Bound task lists
        (
            "a task of a bound list is queued",
            "scheduler/offers.py",
            "if self._is_bound(run.domain, task.task_list, task.kind):",
            "if False:",
        ),
        (
            "binding queues the backlog",
            "operations/bindings.py",
            "call.platform.queues.send_job(bindings.new_job(call.domain, name, kind))",
            "pass",
        ),
        (
            "a list's job is passed on",
            "scheduler/bound_lists.py",
            "if next(self._store.task_lists.entries(list_key_of(job)), None):",
            "if False:",
        ),
        (
            "a failed job of a list comes back",
            "scheduler/bound_lists.py",
            "if binding.retry_at > now + _CLOCK_MARGIN:",
            "if True:",
        ),
        # Messages
        ("a receipt is conditional", "store/receipts.py", "taken_by=taken_by), ABSENT)", "taken_by=taken_by), None)"),
        (
            "a receipt is read first",
            "scheduler/courier.py",
            "return receipt.taken_by if receipt else receive(change)",
            "return receive(change)",
        ),
        ("a receipt is written with the events", "store/log.py", "[also(result)] if also else []", "[]"),
        (
            "a refusal is recorded",
            "scheduler/courier.py",
            "if taken_by or receipts.refuse(sender.run_id, subject):",
            "if True:",
        ),
        ("a message is answered once", "engine/messages.py", " or message.initiated_id not in run.outbox", ""),
        (
            "a child's close is told once",
            "engine/messages.py",
            " or not awaits(parent, child)",
            " or not parent.is_open",
        ),
        (
            "a child's start is told before its close",
            "engine/messages.py",
            "if initiated_id in parent.outbox:",
            "if False:",
        ),
        (
            "child policy waits for pending starts",
            "scheduler/courier.py",
            "        pending = islice(",
            "        sender.is_open or self._apply_child_policy(sender)\n        pending = islice(",
        ),
        (
            "child policy checks the parent",
            "engine/messages.py",
            " or any(child.settings.get(name) != value for name, value in link.items())",
            "",
        ),
        # Deadlines
        ("a wake-up only moves earlier", "store/wakeups.py", "ABSENT | (Wakeup.due >= sortable(alarm.due))", "None"),
        (
            "tail re-read after a postponement",
            "scheduler/timers.py",
            "            run = store.log.run(alarm.log_key, alarm.run_id)\n        #",
            "        #",
        ),
        (
            "a repeated alarm checks the tail",
            "scheduler/timers.py",
            "        if run:\n            store.wakeups",
            "        if run and is_due:\n            store.wakeups",
        ),
        (
            "the sweep sends far wake-ups",
            "scheduler/timers.py",
            "if not wakeup.queued or due <= now - _MISSING_AFTER:",
            "if wakeup.queued:",
        ),
        ("the sweep sends missing wake-ups", "scheduler/timers.py", " or due <= now - _MISSING_AFTER", ""),
        (
            "timers wait for their time",
            "engine/deadlines.py",
            "if deadline.due <= change.now]",
            "if deadline.due <= change.now + SECOND]",
        ),
        ("a seal is conditional", "store/heartbeats.py", "ABSENT | (Heartbeat.at == at)", "None"),
        (
            "a sealed heartbeat refuses",
            "store/heartbeats.py",
            "(Heartbeat.sealed.does_not_exist() & (Heartbeat.at <= at))",
            "(Heartbeat.at <= at)",
        ),
        (
            "a heartbeat never goes back",
            "store/heartbeats.py",
            "(Heartbeat.sealed.does_not_exist() & (Heartbeat.at <= at))",
            "Heartbeat.sealed.does_not_exist()",
        ),
        (
            "only a sealed heartbeat times out",
            "scheduler/timers.py",
            "and not stored.seal(run, task, last):",
            "and False:",
        ),
        # Request ids
        ("an answer is conditional", "store/answers.py", "return Put(item, ABSENT)", "return Put(item, None)"),
        ("a request's answer is read first", "operations/requests.py", "request.first_answer() or rule(", "rule("),
        ("an answer is written with the events", "operations/requests.py", "decide, request.put_action)", "decide)"),
        ("a refusal is kept for its repeats", "operations/requests.py", "return request.settle(fault)", "raise"),
        (
            "an answer without effect is kept",
            "operations/requests.py",
            " if changes[-1].steps else request.settle(answer)",
            "",
        ),
        (
            "a completed run is remembered",
            "engine/lifecycle.py",
            "run.completed = completed_run(change.latest, change.now)",
            "pass",
        ),
        # Pauses
        ("a paused run's task is not claimed", "engine/run.py", " and not self.pause", ""),
        (
            "a pause survives continue-as-new",
            "engine/lifecycle.py",
            "= old.pause, completed_run",
            "= None, completed_run",
        ),
        ("unpausing offers the tasks", "engine/fold.py", "+ waited, changed=run.changed)", "+ waited)"),
        ("a paused run's task does not time out", "engine/deadlines.py", " and not is_held", ""),
        (
            "a run's paused time is not counted",
            "engine/deadlines.py",
            "task.scheduled_at + task.paused_for + side",
            "task.scheduled_at + side",
        ),
        (
            "a change without events has its own place",
            "store/log.py",
            "run.last_event_id + 1, run.revision)",
            "run.last_event_id + 1, min(run.revision, 1))",
        ),
        (
            "a paused list hands out nothing",
            "store/task_lists.py",
            "takewhile(lambda entry: entry.sk != _BARRIER",
            "filter(lambda entry: entry.sk != _BARRIER",
        ),
        ("a list's paused time is not counted", "store/__init__.py", "self.pauses.time_held(run, now)", "{}"),
        (
            "unpausing a list wakes its takers",
            "operations/pauses.py",
            "            _wake_takers(call, kind, name)",
            "            pass",
        ),
        # Rewinds
        ("a rewind ends the open run", "engine/rewind/successor.py", "if run := change.open_run():", "if run := None:"),
        (
            "a rewind's answer is written with it",
            "operations/rewind/handler.py",
            "[request.put_action(answer)] if request else []",
            "[]",
        ),
        (
            "a reopened task keeps its start",
            "engine/tasks.py",
            "if started_id := task.earlier_started_id:",
            "if started_id := 0:",
        ),
        ("a success is carried", "engine/rewind/plan.py", "if not step.succeeded and not self", "if not self"),
        (
            "a carried outcome names its new start",
            "engine/rewind/copying.py",
            'if attributes.get("startedEventId") in new_ids:',
            "if False:",
        ),
        ("an unseen failure is omitted", "engine/rewind/copying.py", "if is_undone or event", "if event"),
        (
            "a rewound run's tasks are offered",
            "scheduler/dispatcher.py",
            "run.copied and 1 in changes[ordinal]:",
            "False:",
        ),
        ("a rewound child's end is not told", "scheduler/courier.py", " and not child.is_superseded", ""),
        ("an adopted child is recognised", "engine/messages.py", "waited_for.adoption or (parent", "(parent"),
        (
            "an adopted child is spared the policy",
            "engine/rewind/successor.py",
            " if child.workflow_id not in adopted_ids",
            "",
        ),
        (
            "a lost copy is cleared",
            "store/copies.py",
            "self._wakeups.cover_early_items(log_key(run.domain, run.workflow_id), run.run_id)",
            "pass",
        ),
        # Listings and retention
        ("listings are versioned", "store/visibility.py", "ABSENT | (Listing.changed < run.listing_changed)", "None"),
        (
            "nothing is derived near the purge",
            "scheduler/dispatcher.py",
            "if self._platform.clock.now() < purge_time(run) - PURGE_DELAY // 2:",
            "if True:",
        ),
        ("the purge waits", "scheduler/retention.py", "PURGE_DELAY = 60 * MINUTE", "PURGE_DELAY = 2"),
        (
            "the purge goes oldest first",
            "store/log_items.py",
            "Span(log_key), expect=32",
            "Span(log_key), descending=True, expect=32",
        ),
        (
            "the purge waits for earlier runs",
            "scheduler/retention.py",
            "return now + MINUTE if earlier_run_remains else None",
            "continue",
        ),
        ("the purge deletes only its own", "store/log_items.py", "LogItem.owner == item.owner", "None"),
        ("the purge sends what is left", "scheduler/retention.py", "self._courier.deliver(log_key, run)", "pass"),
        (
            "receipts outlast their run",
            "scheduler/retention.py",
            "elif not wakeup.run_purged and store.receipts.any_from(wakeup.run_id):",
            "elif False:",
        ),
        # The registry
        ("a registration is conditional", "store/registry.py", "Put(item, ABSENT)", "Put(item, None)"),
        ("an edit is conditional", "store/registry.py", "Registered.revision == read", "None"),
        (
            "an edit's own retry is recognised",
            "store/registry.py",
            "transact([Put(item, Registered.revision == read), *copy_updates])",
            "put(item, Registered.revision == read) and (not copy_updates or self._table.transact(copy_updates))",
        ),
        ("a deletion is conditional", "store/registry.py", "Registered.revision == item.revision", "None"),
        ("the count is conditional", "store/registry.py", "revision=attempt), unchanged)", "revision=attempt), None)"),
    )
]
