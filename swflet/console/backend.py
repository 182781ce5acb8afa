"""The console's connections to SWF: one, or on the emulator one for each region that is looked at."""

import asyncio
import re
from collections.abc import Callable, Collection
from copy import copy

from swflet.console.walkthrough import DOMAIN, Walkthrough
from swflet.flow.client.client import Client

_REGION = re.compile(r"[a-z0-9-]{1,32}")


class Connection:
    """An open client for one region, with the walkthrough if the endpoint is an emulator."""

    def __init__(self, client: Client, functions: Collection[str], can_change_region: bool) -> None:
        self.client, self.can_change_region = client, can_change_region
        # Only on an emulator, since it leaves a domain behind, and SWF's can never be deleted.
        is_emulator = client.transport.caller.is_emulator
        self.walkthrough = Walkthrough(self.in_domain(DOMAIN), functions) if is_emulator else None

    def in_domain(self, domain: str) -> Client:
        """Returns a copy of the client for this domain.

        A copy shares the transport, so credentials are found, and an MFA code asked for, only once.
        """
        client = copy(self.client)
        client.domain = domain
        return client


class Backend:
    """Opens connections as pages ask for them, and keeps them.

    `new_client` is given the region. Without a `default_region` it is given "", and pages cannot choose one.
    `functions` are the Lambda functions that the service is known to have.
    """

    def __init__(
        self, new_client: Callable[[str], Client], *, default_region: str = "", functions: Collection[str] = ()
    ) -> None:
        self._new_client, self._default_region, self._functions = new_client, default_region, functions
        self._connections: dict[str, Connection] = {}
        self._connecting = asyncio.Lock()

    async def connection(self, region: str = "") -> Connection:
        """Returns the connection to a region, and opens it on first use."""
        region = self._default_region and (region or self._default_region)
        if region and not _REGION.fullmatch(region):
            raise ValueError(f"{region!r} is not a region's name.")
        async with self._connecting:
            if region not in self._connections:
                client = await asyncio.to_thread(self._new_client, region)
                self._connections[region] = Connection(await client.__aenter__(), self._functions, bool(region))
        return self._connections[region]

    async def close(self) -> None:
        while self._connections:
            _, connection = self._connections.popitem()
            if connection.walkthrough:
                await connection.walkthrough.stop()
            await connection.client.__aexit__()
