"""Reads executions from the latest start, by the route that has the least to read."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from math import inf
from operator import itemgetter

from swflet.flow.client.client import Client
from swflet.inspection.filters import Filter, Route
from swflet.swf.faults import DENIED, SwfError
from swflet.swf.shapes import Json

PAGE_ROWS = 1_000
_start_of = itemgetter("startTimestamp")


@dataclass(frozen=True)
class Batch:
    """The next rows of a route."""

    route: Route
    rows: list[Json]  # SWF's execution infos, matching or not
    reach: float  # no row to come started later than this
    token: str  # where a route of one listing goes on

    @property
    def is_last(self) -> bool:
        return self.reach == -inf


async def by_route(client: Client, route: Route, limit: int | None, token: str = "") -> AsyncIterator[Batch]:
    """Yields the rows of the route's listings, merged by start time. `limit` is how many matches are needed."""
    size = min(limit, PAGE_ROWS) if limit and route.is_exact else PAGE_ROWS
    reaches = dict.fromkeys(range(len(route.requests)), inf)  # of the listings that have more
    tokens, held, reach = dict.fromkeys(reaches, token), list[Json](), inf
    while reaches:
        for number in [number for number in reaches if reaches[number] == reach]:
            request = route.requests[number] | ({"nextPageToken": tokens[number]} if tokens[number] else {})
            page = await client.call(
                f"List{route.state}WorkflowExecutions", domain=client.domain, maximumPageSize=size, **request
            )
            held += page["executionInfos"]
            tokens[number] = page.get("nextPageToken") or ""
            if not tokens[number]:
                del reaches[number]
            elif page["executionInfos"]:
                reaches[number] = min(map(_start_of, page["executionInfos"]))
        reach = max(reaches.values(), default=-inf)
        held.sort(key=_start_of, reverse=True)
        ready = [info for info in held if _start_of(info) >= reach]
        del held[: len(ready)]
        yield Batch(route, ready, reach, tokens[0])


async def by_best_route(
    client: Client, routes: list[Route], wanted: Filter, limit: int | None = None
) -> AsyncIterator[Batch]:
    """Yields the rows of whichever route seems shortest.

    It tries each until one's first batch is enough. If none's is, it goes on by the one that got furthest back.
    """
    tried: list[tuple[Batch, AsyncIterator[Batch]]] = []
    for route in routes:
        batches = by_route(client, route, limit)
        try:
            first = await anext(batches)
        except SwfError as error:
            if not (tried and error.code in DENIED):  # a policy may allow listing only by some tag or type
                raise
            continue
        if first.is_last or (limit and sum(map(wanted.matches, first.rows)) >= limit):
            tried = [(first, batches)]
            break
        tried.append((first, batches))
    first, batches = min(tried, key=lambda each: each[0].reach)
    yield first
    async for batch in batches:
        yield batch
