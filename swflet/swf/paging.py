"""Follows SWF's page tokens."""

from collections.abc import AsyncIterator, Awaitable, Callable

from swflet.swf.shapes import Json


def next_request(request: Json, page: Json) -> Json | None:
    """Returns the request for the page after this one, or None if this is the last."""
    return request | {"nextPageToken": token} if (token := page.get("nextPageToken")) else None


async def each_page(fetch: Callable[[Json], Awaitable[Json]], request: Json | None) -> AsyncIterator[Json]:
    """Yields the reply to the request, and then each further page. A page may be empty and still have a next."""
    while request is not None:
        yield (page := await fetch(request))
        request = next_request(request, page)
