"""Pausing runs and task lists. These operations are swflet's own."""

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change
from chalicelib.engine.run import Pause, TaskKind
from chalicelib.operations import domains
from chalicelib.operations.call import Call
from chalicelib.protocol import Json
from chalicelib.store.keys import log_key
from chalicelib.store.task_lists import task_list_key


def set_run_paused(paused: bool, call: Call) -> Json:
    workflow_id = call.request["workflowId"]

    def decide(change: Change) -> Json:
        run = lifecycle.require_open(change, workflow_id, call.request.get("runId"))
        if changed := bool(run.pause) != paused:
            change.note(call.action("PAUSE" if paused else "UNPAUSE"))
        return {"runId": run.run_id, "changed": changed}

    return call.store.log.change(log_key(call.domain, workflow_id), decide)


def set_list_paused(paused: bool, call: Call) -> Json:
    name, store, now = call.request["taskList"]["name"], call.store, call.now()
    domains.require(call, call.domain)
    pause, changed = Pause(now, call.caller, call.request.get("reason")) if paused else None, False
    for kind in call.task_kinds:
        if paused:
            store.directory.note_list(call.domain, kind, name)
        changed |= store.pauses.set(call.domain, kind, name, pause, now)
        if not paused:  # also on a repeat, since the first call may have stopped just here
            _wake_takers(call, kind, name)
    return {"changed": changed}


def _wake_takers(call: Call, kind: TaskKind, name: str) -> None:
    """Tells the list's pollers and its bound function of the tasks that the pause held back."""
    store, platform, key = call.store, call.platform, task_list_key(call.domain, kind, name)
    for _ in range(store.task_lists.backlog(key, platform.quotas.pollers)):
        platform.waiting.announce(key)
    if store.bindings.find(call.domain, name, kind):
        platform.queues.send_job(store.bindings.new_job(call.domain, name, kind))
