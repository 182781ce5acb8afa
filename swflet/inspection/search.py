"""Finds and counts executions by any combination of filters.

The open executions come first and then the closed ones, each from the latest start.
"""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from swflet.flow.client.client import Client
from swflet.inspection.filters import OUTCOMES, Filter, Route, status_of
from swflet.inspection.listings import PAGE_ROWS, by_best_route, by_route
from swflet.swf.faults import DENIED, SwfError
from swflet.swf.shapes import Json

__all__ = ["Count", "Filter", "Page", "count", "executions", "page", "tally"]

_MAX_BATCHES = 20
_MAX_TALLIED_ROWS = 100_000
# Open or closed, the route once it is chosen, the last run that was shown of SWF's page, and that page's token.
_POSITION = re.compile(r"([01])\|(\d?)\|([^|]*)\|(.*)", re.DOTALL)


@dataclass(frozen=True)
class Page:
    """One page of matches."""

    executions: list[Json]  # SWF's execution infos
    next_token: str | None  # with one, more may follow even if this page is short or empty


@dataclass(frozen=True)
class Count:
    """A number of matches."""

    count: int
    truncated: bool  # then there are at least that many


async def executions(client: Client, wanted: Filter, limit: int | None = None) -> AsyncIterator[list[Json]]:
    """Yields the matches, in batches as they arrive."""
    seen = set[str]()  # a run that closes meanwhile is in both lists
    for routes in wanted.routes():
        async for batch in by_best_route(client, routes, wanted, limit and limit - len(seen)):
            found = [info for info in batch.rows if wanted.matches(info) and info["execution"]["runId"] not in seen]
            found = found if limit is None else found[: limit - len(seen)]
            seen.update(info["execution"]["runId"] for info in found)
            yield found
            if len(seen) == limit:
                return


async def page(client: Client, wanted: Filter, size: int = 50, token: str | None = None) -> Page:
    """Returns at most `size` matches, for a bounded number of calls.

    A token is good only for the same filter and size.
    """
    choices, found = wanted.routes(may_merge=False), list[Json]()
    state, chosen, last_run, swf_token = _position(token or "0|||", choices)
    for _ in range(_MAX_BATCHES):
        if state >= len(choices) or len(found) == size:
            break
        routes = choices[state]
        batch = await anext(
            by_route(client, routes[int(chosen)], size, swf_token)
            if chosen
            else by_best_route(client, routes, wanted, size)
        )
        # A page may end inside one of SWF's. It goes on after its last run, since new runs shift the rows.
        runs = [info["execution"]["runId"] for info in batch.rows]
        started, _, run_id = last_run.partition("@")
        if run_id in runs:
            rest = batch.rows[runs.index(run_id) + 1 :]
        else:  # it has closed, or moved to a later page
            rest = [info for info in batch.rows if not run_id or info["startTimestamp"] <= float(started)]
        matches, room = [info for info in rest if wanted.matches(info)], size - len(found)
        found += matches[:room]
        chosen = str(routes.index(batch.route))
        if len(matches) > room:
            last_run = f"{found[-1]['startTimestamp']}@{found[-1]['execution']['runId']}"
        elif batch.is_last:
            state, chosen, last_run, swf_token = state + 1, "", "", ""
        else:
            swf_token = batch.token
    return Page(found, f"{state}|{chosen}|{last_run}|{swf_token}" if state < len(choices) else None)


async def count(client: Client, wanted: Filter) -> int:
    """Returns the exact number of matches. Where SWF cannot count them, it lists them."""
    total = 0
    for routes in wanted.routes():
        counted = await _counted(client, routes[0]) if routes[0].is_exact else None
        if counted and not counted.truncated:
            total += counted.count
        else:
            async for batch in by_best_route(client, routes, wanted):
                total += sum(map(wanted.matches, batch.rows))
    return total


async def tally(client: Client, wanted: Filter, *, in_full: bool = False) -> dict[str, Count]:
    """Counts the open matches and those of each outcome, whatever statuses `wanted` names.

    A count reads all that it counts and cannot be told to stop. So unless `in_full`, this reads a page of each listing.
    """
    max_rows = _MAX_TALLIED_ROWS if in_full else PAGE_ROWS

    def routes_of(status: str) -> list[Route]:
        return replace(wanted, statuses=(status,)).routes()[0]

    async def listed(routes: list[Route], *statuses: str) -> dict[str, Count]:
        of_any_status, found, read = replace(wanted, statuses=()), Counter[str](), 0
        async for batch in by_best_route(client, routes, of_any_status):
            found.update(status_of(info) for info in batch.rows if of_any_status.matches(info))
            if (read := read + len(batch.rows)) >= max_rows:
                break
        return {status: Count(found[status], not batch.is_last) for status in statuses}

    async def of_one(status: str, routes: list[Route]) -> Count:
        is_counted = in_full and routes[0].is_exact
        return await _counted(client, routes[0]) if is_counted else (await listed(routes, status))[status]

    async def of_outcome(outcome: str, so_far: Count) -> Count:
        """The outcome's own listing may be short where the others are long."""
        own = [route for route in routes_of(outcome) if "closeStatusFilter" in route.requests[0]]
        try:
            counted = await of_one(outcome, own) if so_far.truncated else so_far
        except SwfError as error:
            if error.code not in DENIED:  # a policy may allow listing only by some tag or type
                raise
            return so_far
        return so_far if counted.truncated and counted.count < so_far.count else counted

    async def of_outcomes() -> list[Count]:
        so_far = dict.fromkeys(OUTCOMES, Count(0, True))
        if not (in_full and routes_of("COMPLETED")[0].is_exact):
            so_far = await listed(routes_of("CLOSED"), *OUTCOMES)
        return await asyncio.gather(*map(of_outcome, so_far, so_far.values()))

    opened, closed = await asyncio.gather(of_one("OPEN", routes_of("OPEN")), of_outcomes())
    return {"OPEN": opened} | dict(zip(OUTCOMES, closed, strict=True))


async def _counted(client: Client, route: Route) -> Count:
    operation = f"Count{route.state}WorkflowExecutions"
    answers = [await client.call(operation, domain=client.domain, **request) for request in route.requests]
    return Count(sum(answer["count"] for answer in answers), any(answer.get("truncated") for answer in answers))


def _position(token: str, choices: list[list[Route]]) -> tuple[int, str, str, str]:
    """Returns the four parts of a page token."""
    found = _POSITION.fullmatch(token)
    if not found or any(int(found[2] or 0) >= len(routes) for routes in choices[int(found[1]) :][:1]):
        raise ValueError("That is not a page token of this search.")
    return int(found[1]), found[2], found[3], found[4]
