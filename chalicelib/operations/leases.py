"""Polling with a lease, and renewing and giving up leases. These operations are swflet's own."""

from chalicelib.engine.run import Run, Task, TaskKind
from chalicelib.operations import activity_tasks, decision_tasks, polling
from chalicelib.operations.call import Call, TaskToken
from chalicelib.protocol import Json, tokens
from chalicelib.protocol.faults import UnknownResourceFault, ValidationException
from chalicelib.protocol.tokens import Token

_NEVER = 10**17  # a lease that is renewed at this time does not run out
_REPLIES = {TaskKind.DECISION: decision_tasks.first_page, TaskKind.ACTIVITY: activity_tasks.reply}


def poll(call: Call) -> Json:
    (polled,) = call.request["taskLists"]
    kind = TaskKind(polled["taskKind"])
    task = polling.poll(call.with_members(taskList=polled["taskList"]), kind, _REPLIES[kind])
    return {f"{each}Tasks": [task] if task and each is kind else [] for each in _REPLIES}


def renew(call: Call) -> Json:
    """Renews the leases of the activities that are still running. Every token is checked before any is renewed."""
    parsed = [tokens.parse(text, TaskToken) for text in call.request["taskTokens"]]
    runs = {key: call.store.log.run(*key) for key in dict.fromkeys(map(_run_of, parsed))}
    for token in parsed:
        if run := runs[_run_of(token)]:
            token.verify(run.secret)
            if run.domain != call.domain:
                raise ValidationException(f"A task token belongs to another domain than {call.domain.name}")
    return {"statuses": [_renew(call, runs[_run_of(token)], token.content.scheduled_id) for token in parsed]}


def release(call: Call) -> None:
    token, _ = call.task
    run = call.store.log.run(token.log_key, token.run_id)
    if not run or not _extend(call, run, token.scheduled_id, _NEVER):
        raise UnknownResourceFault.activity(token.scheduled_id)


def _run_of(token: Token[TaskToken]) -> tuple[str, str]:
    return token.content.log_key, token.content.run_id


def _renew(call: Call, run: Run | None, scheduled_id: int) -> str:
    if not run or not (task := _extend(call, run, scheduled_id, call.now())):
        return "GONE"
    return "CANCEL_REQUESTED" if task.cancel_requested_id else "RUNNING"


def _extend(call: Call, run: Run, scheduled_id: int, at: int) -> Task | None:
    """Renews an activity's lease, if it has one, as of this time. Returns the activity unless it is gone."""
    task = run.activities.get(scheduled_id) if run.is_open else None
    if not task or not task.started_id or (task.lease and not call.store.renewals.record(run, task, at, None)):
        return None
    return task
