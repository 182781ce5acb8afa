"""Checks a drafted rewind as the starts and terminations that it amounts to, and commits it."""

from itertools import islice

from chalicelib.engine.views import present
from chalicelib.operations import domains, starts
from chalicelib.operations.authorization import require_action
from chalicelib.operations.call import Call
from chalicelib.operations.requests import RepeatableRequest
from chalicelib.operations.rewind.family import Family
from chalicelib.protocol import Json
from chalicelib.protocol.faults import Fault, RewindRefusedFault, ServiceUnavailable

_MAX_ATTEMPTS = 4  # each writes its own copy


def rewind(call: Call) -> Json:
    if call.request.get("dryRun"):
        family = _checked_family(call)
        return family.preview | {"obstacles": family.obstacles}
    request = RepeatableRequest(call) if "requestId" in call.request else None
    try:
        return _commit(call, request)
    except Fault as fault:
        if request and isinstance(fault, RewindRefusedFault):
            return request.settle(fault)
        if request and (first := request.first_answer()):  # a copy of the request has ended the run meanwhile
            return first
        raise


def _commit(call: Call, request: RepeatableRequest | None) -> Json:
    store = call.store
    for attempt in islice(store.retries.attempts(), _MAX_ATTEMPTS):
        if request and (first := request.first_answer()):
            return first
        family = _checked_family(call)
        if family.obstacles:
            raise RewindRefusedFault(" ".join(family.obstacles))
        for draft, copy in family.new_runs:
            if copy:
                store.copies.write(draft.change.run, copy.events)
        drafts = [draft for draft, _ in reversed(family.new_runs)]
        runs = [draft.change.run for draft in drafts]
        answer = {
            "runId": runs[0].run_id,
            "runs": [present(**run.execution, rewoundFrom=run.rewound_from) for run in runs],
        }
        if store.log.commit(drafts, attempt, [request.put_action(answer)] if request else []):
            return answer
        if store.log.run(drafts[0].key, runs[0].run_id):  # a put that the SDK retried can lose to its own success
            return answer
    raise ServiceUnavailable("The runs kept changing while they were being rewound. Try again, or pause them first.")


def _checked_family(call: Call) -> Family:
    """Drafts the rewind, and raises unless the caller could start and terminate each of its runs."""
    domain, family, added = domains.require_registered(call), Family(call), 0
    for (_, tail, change), _ in family.new_runs:
        settings = dict(change.run.settings)
        require_action(call, "StartWorkflowExecution", call.domain, settings)
        starts.require_startable(call, dict(change.run.settings["workflowType"]))
        if tail.run and tail.run.is_open:
            require_action(call, "TerminateWorkflowExecution", call.domain, {})
        else:
            added += 1
    if added and not call.request.get("dryRun"):  # a count may be noted on the domain
        starts.require_room(call, domain, added - 1)
    return family
