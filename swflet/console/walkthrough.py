"""Starts the image conversion walkthrough, and plays its worker."""

import asyncio
import logging
import secrets
from collections.abc import Collection

from swflet.demo import conversion
from swflet.flow.client.client import Client
from swflet.flow.worker.worker import Worker
from swflet.inspection import search
from swflet.swf.faults import SwfError
from swflet.swf.shapes import Json

logger = logging.getLogger("swflet")

DOMAIN = "swflet-walkthrough"
_CHECK_EVERY_SECONDS = 5


class Walkthrough:
    """Starts the walkthrough's runs, and keeps a worker going while any is open."""

    def __init__(self, client: Client, functions: Collection[str]) -> None:
        self._client, self._has_lambda = client, conversion.FUNCTION in functions
        self._working: asyncio.Task[None] | None = None
        self._is_wanted = False

    async def start(self) -> Json:
        """Starts a run, and returns its domain and ids."""
        workflow = conversion.convert_images.options(id=f"pictures-{secrets.token_hex(3)}")
        handle = await self._client.start(workflow, self._has_lambda)
        self.ensure_worker()
        return {"domain": DOMAIN, "execution": {"workflowId": handle.id, "runId": handle.run_id}}

    def ensure_worker(self) -> None:
        """Has a worker poll until no run is open."""
        self._is_wanted = True
        if not self._working or self._working.done():
            self._working = asyncio.create_task(self._work())

    async def stop(self) -> None:
        if self._working:
            self._working.cancel()
            await asyncio.wait([self._working])

    async def _work(self) -> None:
        try:
            while self._is_wanted:  # again, if a run began while the last worker drained
                async with Worker(self._client, conversion, identity="console", sticky=False, drain_timeout=1):
                    while await self._has_open_runs() or self._is_wanted:
                        self._is_wanted = False
                        await asyncio.sleep(_CHECK_EVERY_SECONDS)
        except SwfError as error:
            logger.warning("The walkthrough's worker has stopped: %s", error)

    async def _has_open_runs(self) -> bool:
        return bool(await search.count(self._client, search.Filter(statuses=("OPEN",))))
