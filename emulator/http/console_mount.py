"""The web console at /console. It is loaded on first use, and calls the emulator over HTTP like any client."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING

from starlette.types import Receive, Scope, Send

from emulator.settings import Settings

if TYPE_CHECKING:
    from swflet.console.app import Console


def is_for_console(path: str, headers: Mapping[str, str], query: str) -> bool:
    """Returns whether the request is for the console. A signed request is for an S3 bucket named "console" instead."""
    return f"{path}/".startswith("/console/") and "authorization" not in headers and "Signature=" not in query


class ConsoleMount:
    """An ASGI application that loads the console on its first request, and passes every request on to it."""

    def __init__(self, settings: Settings, endpoint: str) -> None:
        self._settings, self._endpoint = settings, endpoint
        self._loading: asyncio.Task[Console] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._loading = self._loading or asyncio.create_task(asyncio.to_thread(self._load))
        console = await asyncio.shield(self._loading)
        await console(scope, receive, send)

    async def close(self) -> None:
        """Closes the console's connections, if it was ever loaded."""
        if self._loading and self._loading.done() and not self._loading.exception():
            await self._loading.result().backend.close()

    def _load(self) -> "Console":
        """Imports and builds the console. This is slow, so it runs in a thread while SWF goes on answering."""
        import boto3

        from swflet.console.app import Console
        from swflet.console.backend import Backend
        from swflet.flow.client.client import Client

        def new_client(region: str) -> Client:
            # Use dummy keys and never the user's own, since anyone who reaches the emulator can use this console.
            session = boto3.Session("console", "console", region_name=region)
            return Client(endpoint=self._endpoint, session=session, exchange_keys=False)

        backend = Backend(new_client, default_region=self._settings.region, functions=self._settings.functions)
        advice = f"IAM is enforced, so it needs your keys. Run `swflet console --endpoint {self._endpoint}`."
        return Console(backend, locked=advice if self._settings.enforce_iam else "")
