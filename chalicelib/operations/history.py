"""Pages of a run's history, for GetWorkflowExecutionHistory and for decision tasks."""

from itertools import chain
from typing import TypeVar

from msgspec import Struct, structs

from chalicelib.engine.run import Run
from chalicelib.operations.call import Call
from chalicelib.operations.paging import check_age, page_size, take_page
from chalicelib.protocol import Json, tokens


class HistoryPage(Struct, array_like=True, tag="history"):
    """The content of a page token in a history."""

    issued_at: int
    next_id: int
    descending: bool


Page = TypeVar("Page", bound=HistoryPage)


def resume(call: Call, page_type: type[Page], run: Run) -> Page:
    """Returns the content of the request's page token, once its signature and age are checked."""
    page = tokens.parse(call.request["nextPageToken"], page_type).verify(run.secret)
    check_age(call, page.issued_at)
    return page


def history_page(call: Call, run: Run, page: HistoryPage, ids: range, newest: bytes | None = None) -> Json:
    """Returns the first page of the events with these ids, and a token if more remain.

    `newest` is the event with the highest of these ids, when it is not stored yet.
    """
    size, stored = page_size(call), call.store.history.events
    wanted = ids[:size]
    if newest is None:
        events = stored(run, wanted)
    elif page.descending:
        events = chain([newest], stored(run, wanted[1:]))
    else:
        events = chain(stored(run, ids[:-1][:size]), [newest])
    shown, _ = take_page(zip(wanted, events, strict=False), size)
    if len(shown) == len(ids):
        return {"events": shown}
    following = structs.replace(page, issued_at=call.now(), next_id=ids[len(shown)])
    return {"events": shown, "nextPageToken": tokens.issue(following, run.secret)}
