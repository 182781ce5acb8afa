"""Showing the task lists that a domain uses. This operation is swflet's own."""

from chalicelib.engine.run import TaskKind
from chalicelib.engine.views import pause_info, present, timestamp
from chalicelib.operations import domains
from chalicelib.operations.call import Call
from chalicelib.operations.paging import list_page, page_size
from chalicelib.protocol import Json
from chalicelib.protocol.wire import encode
from chalicelib.store.models import KnownList
from chalicelib.store.task_lists import task_list_key

_MAX_PER_PAGE = 100
_MAX_COUNTED = 10_000
_MAX_POLLERS = 100


def list_task_lists(call: Call) -> Json:
    domains.require(call, call.domain)
    span = call.store.directory.lists(call.domain, call.request.get("taskList", {}).get("name"))
    paged = call.with_members(maximumPageSize=min(page_size(call), _MAX_PER_PAGE))
    return list_page(paged, "taskLists", KnownList, span, lambda known: _show(call, known), descending=False)


def _show(call: Call, known: KnownList) -> bytes:
    """Returns a list's row. A list that has fallen out of use gets an empty one, and is forgotten."""
    store, kind, now = call.store, TaskKind(known.kind), call.now()
    if store.directory.forget_if_idle(call.domain, known):
        return b""
    key = task_list_key(call.domain, kind, known.name)
    backlog = store.task_lists.backlog(key, _MAX_COUNTED + 1)
    oldest = store.task_lists.oldest(key) if backlog else None
    pollers = [
        present(identity=poller.identity, caller=poller.caller, lastPollTimestamp=timestamp(poller.used_at))
        for poller in store.directory.pollers(call.domain, kind, known.name)[:_MAX_POLLERS]
    ]
    row = present(
        taskList={"name": known.name},
        taskKind=known.kind,
        backlog=min(backlog, _MAX_COUNTED),
        truncated=backlog > _MAX_COUNTED,
        oldestTaskTimestamp=oldest and timestamp(oldest),
        oldestTaskAge=oldest and timestamp(max(now - oldest, 0)),
        pollers=pollers,
        pause=pause_info(store.pauses.current(call.domain, kind, known.name)),
    )
    return encode(row)
