"""Activity tasks."""

from chalicelib.engine import lifecycle, tasks
from chalicelib.engine.change import Change, pick
from chalicelib.engine.run import Run, Task, TaskKind
from chalicelib.operations import polling
from chalicelib.operations.call import Call, TaskToken
from chalicelib.protocol import Json
from chalicelib.protocol.faults import UnknownResourceFault


def poll(call: Call) -> Json:
    return polling.poll(call, TaskKind.ACTIVITY, reply) or {"startedEventId": 0}


def reply(call: Call, change: Change, token: TaskToken) -> Json:
    """Returns a poll's reply for the activity that the change has just started."""
    run = change.run
    scheduled: Json = pick(
        call.store.history.attributes(run, token.scheduled_id), "activityId", "activityType", "input"
    )
    return scheduled | polling.task_members(run, token, run.activities[token.scheduled_id].started_id)


def respond(event_type: tasks.ActivityOutcome, call: Call) -> None:
    token, run = call.task
    call.store.log.change(
        token.log_key,
        lambda change: tasks.close_activity(change, _started(change, run, token), event_type, call.request),
    )


def heartbeat(call: Call) -> Json:
    token, run = call.task
    task = call.store.log.change(token.log_key, lambda change: _started(change, run, token))
    if not call.store.heartbeats.record(run, task, call.now(), call.request.get("details")):
        raise UnknownResourceFault.activity(token.scheduled_id)
    return {"cancelRequested": bool(task.cancel_requested_id)}


def _started(change: Change, run: Run, token: TaskToken) -> Task:
    return tasks.started_activity(lifecycle.require_open(change, run.workflow_id, run.run_id), token.scheduled_id)
