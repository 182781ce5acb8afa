"""Listing and counting executions."""

from functools import partial
from operator import attrgetter

from chalicelib.operations import paging
from chalicelib.operations.call import Call
from chalicelib.protocol import Json
from chalicelib.protocol.faults import ValidationException
from chalicelib.store.models import Listing
from chalicelib.store.table import Span
from chalicelib.store.visibility import ALL_TIMES

_EXCLUSIVE_FILTERS = {
    "executionFilter": "WorkflowExecutionFilter",
    "typeFilter": "WorkflowTypeFilter",
    "tagFilter": "TagFilter",
    "closeStatusFilter": "CloseStatusFilter",
}
_LAST_SECOND = ALL_TIMES.stop // 1_000_000 - 1


def list_executions(closed: bool, call: Call) -> Json:
    descending = not call.request.get("reverseOrder", False)
    span = _matching(call, closed)
    return paging.list_page(call, "executionInfos", Listing, span, attrgetter("info"), descending=descending)


def count_executions(closed: bool, call: Call) -> Json:
    return paging.count(partial(call.store.table.count, _matching(call, closed)))


def _matching(call: Call, closed: bool) -> Span:
    """Checks the request's filters, and returns the span of the listings that pass them."""
    request = call.request
    filters = [shape for member, shape in _EXCLUSIVE_FILTERS.items() if member in request]
    if len(filters) > 1:
        raise ValidationException(
            f"Cannot specify more than one exclusive filters in the same query: [{', '.join(filters)}]"
        )
    by_start, by_close = request.get("startTimeFilter"), request.get("closeTimeFilter")
    if by_start and by_close:
        raise ValidationException("Cannot specify both a startTimeFilter and a closeTimeFilter")
    if not (period := by_start or by_close):
        raise ValidationException("Must specify time filter")
    # Both bounds are included, to the millisecond that callers see.
    oldest, latest = _millisecond(period["oldestDate"]), _millisecond(period.get("latestDate", _LAST_SECOND))
    times = range(oldest * 1000, (latest + 1) * 1000)
    if by_close:  # what has expired is not purged for a while, and need not be read
        times = range(max(times.start, call.now() - call.store.registry.retention(call.domain)), times.stop)
    order = "started" if by_start else "closed"
    return call.store.visibility.find(call.domain, request, order, times, call.now() if closed else None)


def _millisecond(seconds: float) -> int:
    return round(min(max(seconds, 0), _LAST_SECOND) * 10_000) // 10
