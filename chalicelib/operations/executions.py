"""Interrupting and describing executions."""

from collections.abc import Callable
from itertools import islice

from chalicelib.engine import lifecycle
from chalicelib.engine.change import Change
from chalicelib.engine.notes import Action, ActionName
from chalicelib.engine.run import Run, ordinal_of
from chalicelib.engine.views import execution_detail, pause_info, present, timestamp
from chalicelib.operations import paging
from chalicelib.operations.call import Call
from chalicelib.operations.history import HistoryPage, history_page, resume
from chalicelib.operations.requests import change_once
from chalicelib.protocol import Json
from chalicelib.protocol.faults import UnknownResourceFault
from chalicelib.store.keys import Position, log_key
from chalicelib.store.log_items import LogEntry
from chalicelib.store.models import LogItem
from chalicelib.store.table import Span


def signal(call: Call) -> Json:
    return _interrupt(call, "SIGNAL", lambda change: lifecycle.signal(change, call.request))


def request_cancel(call: Call) -> Json:
    return _interrupt(call, "CANCEL", lifecycle.request_cancel)


def terminate(call: Call) -> Json:
    return _interrupt(call, "TERMINATE", lambda change: lifecycle.terminate(change, call.request, "OPERATOR_INITIATED"))


def describe(call: Call) -> Json:
    return execution_detail(retained_run(call, call.request["execution"]))


def describe_run(call: Call) -> Json:
    """Returns SWF's description, with the run's pause, its rewinds and a page of what callers did to it."""
    run, store = retained_run(call, call.request["execution"]), call.store
    key = log_key(run.domain, run.workflow_id)
    attempts = sorted(store.copies.attempted_rewinds(run.run_id), key=ordinal_of)
    return (
        execution_detail(run)
        | present(pause=pause_info(run.pause) if run.is_open else None, rewoundFrom=run.rewound_from)
        | {"rewoundTo": [run_id for run_id in attempts if store.log.run(key, run_id)]}
        | _actions_page(call, key, run)
    )


def get_history(call: Call) -> Json:
    run, descending = retained_run(call, call.request["execution"]), call.request.get("reverseOrder", False)
    if "nextPageToken" in call.request:
        page = resume(call, HistoryPage, run)
    else:
        page = HistoryPage(call.now(), run.last_event_id if descending else 1, descending)
    ids = range(page.next_id, 0, -1) if page.descending else range(page.next_id, run.last_event_id + 1)
    return history_page(call, run, page, ids)


def retained_run(call: Call, execution: Json) -> Run:
    """Returns a run of the request's domain, or raises if it is unknown or has expired."""
    workflow_id, run_id = execution["workflowId"], execution["runId"]
    run = call.store.log.run(log_key(call.domain, workflow_id), run_id)
    if run is None or run.has_expired(call.now()):
        raise UnknownResourceFault.execution(workflow_id, run_id)
    return run


def _interrupt(call: Call, name: ActionName, rule: Callable[[Change], None]) -> Json:
    """Applies a rule that records one event in the open run, and notes who asked for it."""

    def decide(change: Change) -> Json:
        run = lifecycle.require_open(change, call.request["workflowId"], call.request.get("runId"))
        change.note(call.action(name, run.last_event_id + 1))
        rule(change)
        return {"runId": run.run_id}

    return change_once(call, decide, (UnknownResourceFault,))


def _actions_page(call: Call, key: str, run: Run) -> Json:
    items, size = call.store.log_items, paging.page_size(call)
    before = Span(key, Position(run.ordinal - 1, 1).key, Position.end_of(run.ordinal - 1).key)
    first = call.store.table.first(LogItem, before, descending=True)  # the item that started the run
    whole = Span(key, first.sk if first else before.high, Position.end_of(run.ordinal).key)
    span = paging.rest_of(call, whole._replace(where=LogItem.has_action.exists()), descending=False)
    entries = list(islice(items.read(span, expect=size + 1), size + 1))
    page: Json = {"actions": [action for entry in entries[:size] for action in _actions_in(entry, run)]}
    if len(entries) > size:
        page["nextPageToken"] = paging.token_for(call, span, entries[size].key, descending=False)
    return page


def _actions_in(entry: LogEntry, run: Run) -> list[Json]:
    return [
        present(
            action=note.name,
            timestamp=timestamp(segment.at),
            eventId=note.event_id or None,
            caller=note.caller,
            reason=note.reason,
        )
        for segment in entry.segments
        if entry.run_id_of(segment) == run.run_id
        for note in segment.notes
        if isinstance(note, Action)
    ]
