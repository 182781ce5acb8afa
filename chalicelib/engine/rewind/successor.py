"""Ends the open run that a rewind replaces, and begins the new one."""

from collections.abc import Mapping

from msgspec.structs import replace

from chalicelib.engine import lifecycle
from chalicelib.engine.change import MAX_EVENTS, Change, asks_for_decision
from chalicelib.engine.fold import fold
from chalicelib.engine.notes import Action
from chalicelib.engine.rewind.copying import Copy
from chalicelib.engine.rewind.plan import Plan
from chalicelib.engine.run import Adoption, Run, Task
from chalicelib.engine.tasks import task_ids

_ROOM_FOR_A_DECISION = 5  # events


def make_way(change: Change, first_run_id: str, adopted_ids: set[str], action: Action) -> None:
    """Terminates the id's open run, if it has one, sparing the children with these workflow ids from its policy.

    A close is always stored as a checkpoint, so what is set here needs no event.
    """
    if run := change.open_run():
        run.is_superseded = run.first_run_id == first_run_id
        run.children = {key: child for key, child in run.children.items() if child.workflow_id not in adopted_ids}
        change.note(replace(action, event_id=run.last_event_id + 1))
        reason = {"reason": "swflet.rewound"} | ({"details": action.reason} if action.reason else {})
        lifecycle.terminate(change, reason, "OPERATOR_INITIATED")


def begin(
    change: Change, plan: Plan, copy: Copy, identity: tuple[str, bytes], adopted: Mapping[int, Adoption], action: Action
) -> Run:
    """Starts the run whose history begins with the copy."""
    source, latest, (run_id, secret) = plan.source, change.run, identity
    if len(copy.events) > MAX_EVENTS - _ROOM_FOR_A_DECISION:
        raise plan.refusal(f"it would begin with {len(copy.events)} of its {MAX_EVENTS} events. Cut earlier.")
    run = Run(source.domain, source.workflow_id, run_id, source.first_run_id, secret, source.retention_days)
    for event in copy.events:
        run.updated_at = event.at
        fold(run, event.type, event.attributes)
    run.copied, run.record_ids, run.rewound_from = run.last_event_id, copy.record_ids, source.run_id
    run.earlier_ids = (*source.earlier_ids, source.run_id)
    run.pause = latest.pause if latest.is_open else None
    for initiated_id, adoption in adopted.items():
        run.children[initiated_id] = replace(run.children[initiated_id], adoption=adoption)
    make_way(change, source.first_run_id, {run.children[each].workflow_id for each in adopted}, action)
    run.completed = lifecycle.completed_run(latest, change.now)

    change.latest = run
    change.note(replace(action, event_id=copy.record_ids[-1]))
    _restart_clocks(run)
    if (waiting := run.waiting_decision) and waiting.schedule_to_start is not None:  # its sticky worker may be gone
        change.record("DecisionTaskTimedOut", **task_ids(waiting), timeoutType="SCHEDULE_TO_START")
    elif any(asks_for_decision(event.type) for event in copy.events[plan.cut.seen_id :]):
        change.ask_for_decision()
    return run


def _restart_clocks(run: Run) -> None:
    """Has the run and its open tasks begin now, with no task in anyone's hands. Timers keep their due times."""

    def afresh(task: Task) -> Task:
        fresh = {"scheduled_at": run.updated_at, "changed": run.changed, "started_id": 0, "started_at": 0}
        return replace(task, **fresh, earlier_started_id=task.started_id)

    run.started_at, run.revision = run.updated_at, 0
    run.listing_changed = run.copied  # below the next change's id, even if this one has no events
    run.withdrawn, run.temporary_list = (), None
    run.replace_tasks(afresh)
