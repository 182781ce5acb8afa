"""Pages and counts."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from msgspec import Raw, Struct

from chalicelib.engine.run import DAY
from chalicelib.operations.call import Call
from chalicelib.protocol import Json, tokens
from chalicelib.protocol.faults import ValidationException
from chalicelib.store.keys import digest
from chalicelib.store.table import M, Span

Cursor = TypeVar("Cursor")

MAX_PER_PAGE = 1_000
MAX_COUNTED = 100_000
_MAX_PAGE_BYTES = 1_000_000  # Lambda's 6 MB must hold it after escaping
_MAX_KEY_BYTES = 1_024


class ListPage(Struct, array_like=True, tag="list"):
    """The content of a page token in a listing."""

    issued_at: int
    next_key: str


def page_size(call: Call) -> int:
    return call.platform.page_size(call.request.get("maximumPageSize") or MAX_PER_PAGE)


def take_page(rows: Iterable[tuple[Cursor, bytes]], size: int) -> tuple[list[Raw], Cursor | None]:
    """Returns the rows that fit in a page, and the cursor of the first row that it leaves out."""
    page: list[Raw] = []
    room = _MAX_PAGE_BYTES
    for cursor, row in rows:
        room -= len(row)
        if len(page) == size or (page and room < 0):
            return page, cursor
        page.append(Raw(row))
    return page, None


def check_age(call: Call, issued_at: int) -> None:
    """Raises if a page token is more than a day old."""
    if call.now() - issued_at > DAY:
        raise ValidationException("Specified token has exceeded its maximum lifetime")


def list_page(
    call: Call, member: str, model: type[M], span: Span, show: Callable[[M], bytes], *, descending: bool
) -> Json:
    """Returns one page of a span's items under `member`, each encoded by `show`. An empty row is left out."""
    span, size = rest_of(call, span, descending=descending), page_size(call)
    # One more row tells whether that is all. Another saves a second query if `where` drops one, such as an open run.
    items = call.store.table.query(model, span, descending=descending, expect=size + 1 + (span.where is not None))
    rows, next_key = take_page(((getattr(item, span.through.order), show(item)) for item in items), size)
    page: Json = {member: list(filter(None, rows))}
    if next_key is not None:
        page["nextPageToken"] = token_for(call, span, next_key, descending=descending)
    return page


def rest_of(call: Call, span: Span, *, descending: bool) -> Span:
    """Returns the part of a span that the request's page token leaves to be read."""
    if not (text := call.request.get("nextPageToken")):
        return span
    token = tokens.parse(text, ListPage).verify(_binding(call, span, descending))
    check_age(call, token.issued_at)
    if len(token.next_key.encode()) > _MAX_KEY_BYTES:
        raise ValidationException.invalid_token()
    key = token.next_key
    return span._replace(high=min(span.high, key)) if descending else span._replace(low=max(span.low, key))


def token_for(call: Call, span: Span, next_key: str, *, descending: bool) -> str:
    return tokens.issue(ListPage(call.now(), next_key), _binding(call, span, descending))


def count(count_up_to: Callable[[int], int]) -> Json:
    """Returns a Count operation's reply, which is truncated at MAX_COUNTED."""
    counted = count_up_to(MAX_COUNTED + 1)
    return {"count": min(counted, MAX_COUNTED), "truncated": counted > MAX_COUNTED}


def _binding(call: Call, span: Span, descending: bool) -> bytes:
    """Returns what signs a listing's token, which needs no secret: it only narrows the request's own span."""
    return digest(call.operation, span.partition, span.through.name, descending).encode()
