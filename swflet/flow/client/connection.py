"""An open connection to one domain: SWF's operations, with nothing yet about workflows in Python."""

import asyncio
import os
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from swflet.flow.options import DEFAULT_TASK_LIST, checked_name
from swflet.flow.payloads.packing import Payloads
from swflet.swf.events import read_event
from swflet.swf.faults import UNKNOWN_OPERATION, SwfError, Unsupported
from swflet.swf.operations import FIRST_OPERATIONS, OWN_OPERATIONS
from swflet.swf.paging import each_page
from swflet.swf.shapes import Event, Json
from swflet.transport.caller import Caller
from swflet.transport.http import Transport

if TYPE_CHECKING:
    from boto3 import Session


class Connection:
    """Calls SWF for one domain. `Client` builds on it, and describes its arguments."""

    def __init__(
        self,
        domain: str = "default",
        *,
        endpoint: str | None = None,
        session: "Session | None" = None,
        task_list: str = DEFAULT_TASK_LIST,
        payloads: str | None = None,
        exchange_keys: bool | None = None,
    ) -> None:
        self.domain = checked_name(domain, "a domain's name")
        self.task_list = checked_name(task_list, "a task list's name")
        self._endpoint, self._session, self._exchange_keys = endpoint, session, exchange_keys
        self._payloads_url = payloads or os.environ.get("SWFLET_PAYLOADS") or None
        self.payloads = Payloads(self._payloads_url)
        self.local_deciders = 0  # workers on this connection, which announce the runs that they close
        self._own_operations: Collection[str] | None = None
        self._transport: Transport | None = None
        self._watchers: dict[str, set[asyncio.Event]] = {}

    async def __aenter__(self) -> Self:
        if self._transport:
            raise RuntimeError("This client is already open.")
        caller = await asyncio.to_thread(Caller, self._endpoint, self._session, self._exchange_keys)
        keys = await asyncio.to_thread(caller.keys)
        if self._payloads_url:
            self.payloads = Payloads(self._payloads_url, await asyncio.to_thread(caller.s3))
        self._transport = Transport(caller, keys)
        return self

    async def __aexit__(self, *_: object) -> None:
        transport, self._transport = self.transport, None
        await transport.close()

    @property
    def transport(self) -> Transport:
        """What sends the calls."""
        if not self._transport:
            raise RuntimeError("This client is not open. Use it inside `async with swflet.Client(...) as client`.")
        return self._transport

    @property
    def endpoint(self) -> str:
        """The URL that calls go to."""
        return self.transport.caller.url

    async def call(self, operation: str, /, **members: Any) -> Json:
        """Calls any of SWF's operations or of swflet's own, and returns its reply.

        Args:
            operation: Its name, such as "DescribeDomain".
            members: The request, as on the wire. `domain` is not filled in, and times are epoch seconds.

        Raises:
            SwfError: The call was refused, or got no reply.
        """
        if operation in OWN_OPERATIONS:
            await self.require(operation)
        return await self.transport.call(operation, members)

    async def require(self, operation: str) -> None:
        """Raises `Unsupported`, with the reason, unless the endpoint has this one of swflet's own operations."""
        if not await self.supports(operation):
            is_amazon = self.transport.caller.is_amazon
            why = "is Amazon SWF, whose API has no such operation" if is_amazon else "is an older swflet. Upgrade it"
            raise Unsupported(f"This needs swflet's own operation {operation}, but {self.endpoint} {why}.")

    async def supports(self, operation: str) -> bool:
        """Returns whether the endpoint has this one of swflet's own operations. It is asked once."""
        if self._own_operations is None and not self.transport.caller.is_amazon:
            try:
                self._own_operations = (await self.transport.call("DescribeEndpoint", {}))["operations"]
            except SwfError as error:
                if error.code != UNKNOWN_OPERATION:
                    error.maybe_applied = False  # whatever the caller is about to do has not been tried
                    raise
                self._own_operations = FIRST_OPERATIONS
        return operation in (self._own_operations or ())

    def each_page(self, operation: str, /, **members: Any) -> AsyncIterator[Json]:
        """Yields each page of a paged operation's reply."""
        return each_page(lambda request: self.call(operation, **request), members)

    async def rows(self, operation: str, member: str, /, **members: Any) -> list[Json]:
        """Returns the list `member` of all the pages together."""
        return [row async for page in self.each_page(operation, **members) for row in page[member]]

    async def history_pages(self, execution: Json, **members: Any) -> AsyncIterator[list[Json]]:
        """Yields a run's events, a page at a time. `members` are GetWorkflowExecutionHistory's."""
        address = {"domain": self.domain, "execution": execution}
        async for page in self.each_page("GetWorkflowExecutionHistory", **address, **members):
            yield page["events"]

    async def history(self, execution: Json) -> list[Json]:
        """Returns all of a run's events."""
        return [event async for page in self.history_pages(execution) for event in page]

    async def edge_event(self, execution: Json, *, last: bool = False) -> Event:
        """Returns a run's first event, or its latest."""
        async for events in self.history_pages(execution, maximumPageSize=1, reverseOrder=last):
            if events:
                return read_event(events[0])
        raise LookupError(f"The run {execution['runId']!r} has no events.")

    @contextmanager
    def watching(self, run_id: str) -> Iterator[asyncio.Event]:
        """Gives an event that is set when this connection may have closed the run."""
        event, watchers = asyncio.Event(), self._watchers.setdefault(run_id, set())
        watchers.add(event)
        try:
            yield event
        finally:
            watchers.remove(event)
            if not watchers:
                del self._watchers[run_id]

    def announce_close(self, run_id: str) -> None:
        """Wakes whoever is watching the run."""
        for event in self._watchers.get(run_id, ()):
            event.set()
