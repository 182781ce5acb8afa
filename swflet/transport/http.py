"""Calls to SWF over HTTP: signed, and repeated where that is safe."""

import asyncio
import logging
import random
import time
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from typing import Any

import aiohttp
import msgspec
from aiohttp.connector import Connection
from botocore.credentials import ReadOnlyCredentials
from yarl import URL

from swflet.access.connections import READ_TIMEOUT_SECONDS
from swflet.access.errors import AccessError
from swflet.swf.faults import OUTCOME_UNKNOWN, THROTTLED, UNREACHABLE, SwfError, error_for
from swflet.swf.shapes import Json
from swflet.threads import in_thread
from swflet.transport.caller import Caller
from swflet.transport.signer import Signer

logger = logging.getLogger("swflet")

# Any other call, if it is repeated, has no further effect or is refused. These have none if they carry a request id.
_NOT_REPEATABLE = (
    "StartWorkflowExecution",
    "SignalWorkflowExecution",
    "StartRun",
    "SignalRun",
    "SignalWithStartRun",
    "RewindRun",
)
_THROTTLING_PATIENCE_SECONDS, _OUTAGE_PATIENCE_SECONDS = 60, 15
_KEYS_SECONDS = 30
_decode_reply = msgspec.json.Decoder(Json).decode


def pause_after(failures: int, ceiling: float = 5) -> float:
    """Returns the seconds to wait after so many failures. It is jittered, so that workers do not return together."""
    return random.uniform(0.5, 1) * min(0.05 * 2.0 ** min(failures, 20), ceiling)


class PollConnection:
    """The connection that a poll is using, so that the poll can be ended early."""

    socket: asyncio.Transport | None = None

    def hang_up(self) -> None:
        """Closes only the sending half: an answer that is already on its way is still read."""
        if self.socket and not self.socket.is_closing() and self.socket.can_write_eof():
            with suppress(OSError):
                self.socket.write_eof()


_current_poll: ContextVar[PollConnection | None] = ContextVar("poll", default=None)


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        if poll := _current_poll.get():
            poll.socket = connection.transport
        return connection


class _Resolver(aiohttp.ThreadedResolver):
    """Looks hosts up outside the event loop's thread pool, which activities may have filled."""

    async def resolve(self, *args: Any, **kwargs: Any) -> Any:
        async def look_up() -> Any:
            return await aiohttp.ThreadedResolver().resolve(*args, **kwargs)

        return await in_thread(lambda: asyncio.run(look_up()))


class Transport:
    """Sends one client's calls, and keeps its keys fresh."""

    def __init__(self, caller: Caller, keys: ReadOnlyCredentials) -> None:
        self.caller, self._url = caller, URL(caller.url + "/")
        self._signer = Signer(str(self._url))
        self._keys, self._keys_read_at, self._renewing = keys, time.monotonic(), asyncio.Lock()
        self._http = aiohttp.ClientSession(
            # Idle connections are dropped before a server would, or a start could meet one as it closes.
            connector=_Connector(limit=0, keepalive_timeout=4, ssl=caller.tls or True, resolver=_Resolver()),
            timeout=aiohttp.ClientTimeout(connect=10, sock_read=READ_TIMEOUT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=caller.proxy,
        )

    def twin(self) -> "Transport":
        """Returns a transport for the same caller, on the event loop of the calling thread."""
        twin = Transport(self.caller, self._keys)
        twin._keys_read_at = self._keys_read_at
        return twin

    async def close(self) -> None:
        await self._http.close()

    async def call(self, operation: str, members: Json) -> Json:
        """Calls an operation, and repeats it through throttling and short outages where that is safe."""
        began, maybe_applied = time.monotonic(), False
        is_once_only = operation in _NOT_REPEATABLE and not members.keys() & {"requestId", "dryRun"}
        for failures in count():
            try:
                return await self.call_once(operation, members)
            except SwfError as error:
                error.maybe_applied = maybe_applied = maybe_applied or error.maybe_applied
                patience = _THROTTLING_PATIENCE_SECONDS if error.code == THROTTLED else _OUTAGE_PATIENCE_SECONDS
                is_safe = error.is_transient and not (maybe_applied and is_once_only)
                if not is_safe or (failures and time.monotonic() - began > patience):
                    raise
                if failures == 4:
                    logger.warning("%s is still being tried: %s", operation, error)
            await asyncio.sleep(pause_after(failures))
        raise AssertionError

    async def call_once(self, operation: str, members: Json, poll: PollConnection | None = None) -> Json:
        """Calls an operation with no retry, but for one with new keys if the deployment asks for them."""
        body, entered = msgspec.json.encode(members), _current_poll.set(poll)
        keys = self._keys
        try:
            if time.monotonic() - self._keys_read_at > _KEYS_SECONDS:
                keys = await self._read_keys()
            return await self._post(operation, body, keys)
        except SwfError as error:
            if not self.caller.needs_new_keys(error.code, error.message, keys):
                raise
            return await self._post(operation, body, await self._replace_keys(keys))
        finally:
            _current_poll.reset(entered)

    async def _read_keys(self) -> ReadOnlyCredentials:
        async with self._renewing:
            if time.monotonic() - self._keys_read_at > _KEYS_SECONDS:
                try:
                    self._keys, self._keys_read_at = await in_thread(self.caller.keys), time.monotonic()
                except AccessError as error:  # they were found once, so this may pass
                    raise SwfError(UNREACHABLE, str(error)) from error
        return self._keys

    async def _replace_keys(self, refused: ReadOnlyCredentials) -> ReadOnlyCredentials:
        async with self._renewing:
            if self._keys == refused:
                try:
                    self._keys = await in_thread(self.caller.exchanged_keys)
                except AccessError as error:
                    raise SwfError("UnrecognizedClientException", str(error)) from error
        return self._keys

    async def _post(self, operation: str, body: bytes, keys: ReadOnlyCredentials) -> Json:
        headers = self._signer.headers(operation, body, self.caller.region, keys)
        try:
            async with self._http.post(self._url, data=body, headers=headers, allow_redirects=False) as response:
                status, reply = response.status, await response.read()
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            hint = ". Is `swflet serve` running?" if self.caller.is_emulator else ""
            raise SwfError(UNREACHABLE, f"{self.caller.url} cannot be reached: {error}{hint}") from error
        except (aiohttp.ClientError, OSError) as error:
            raise SwfError(OUTCOME_UNKNOWN, f"{self.caller.url} did not answer {operation}: {error!r}") from error
        if status == 200:
            with suppress(ValueError):
                return _decode_reply(reply or b"{}")
        raise error_for(status, reply)
