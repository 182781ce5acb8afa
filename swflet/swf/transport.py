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
from swflet.flow.options import Json
from swflet.swf.caller import Caller
from swflet.swf.signer import Signer

logger = logging.getLogger("swflet")

UNKNOWN_RESOURCE, THROTTLED = "UnknownResourceFault", "ThrottlingException"
UNREACHABLE, OUTCOME_UNKNOWN = "Unreachable", "OutcomeUnknown"
_NOTHING_HAPPENED = (THROTTLED, UNREACHABLE, "ServiceUnavailable")
# Any other call, if it is repeated, has no further effect or is refused.
_NOT_REPEATABLE = ("StartWorkflowExecution", "SignalWorkflowExecution")
_THROTTLING_PATIENCE_SECONDS, _OUTAGE_PATIENCE_SECONDS = 60, 15
_KEYS_SECONDS = 30


class SwfError(Exception):
    """A call failed. `code` is SWF's fault, or "Unreachable" if it was never sent, or "OutcomeUnknown"."""

    def __init__(self, code: str, message: str = "") -> None:
        super().__init__(code, message)
        self.code, self.message = code, message
        self.maybe_applied = code == OUTCOME_UNKNOWN  # also true if an earlier attempt went unanswered

    def __str__(self) -> str:
        return f"{self.code}: {self.message}" if self.message else self.code

    @property
    def is_passing(self) -> bool:
        return self.code == OUTCOME_UNKNOWN or self.code in _NOTHING_HAPPENED


def pause_after(failures: int, longest: float = 5) -> float:
    """Jittered, so that workers that failed together do not return together."""
    return random.uniform(0.5, 1) * min(0.05 * 2.0 ** min(failures, 20), longest)


class Line:
    """The connection of one call, so that a poll can be ended early."""

    socket: asyncio.Transport | None = None

    def hang_up(self) -> None:
        """Closes only the sending half: an answer that is already on its way is still read."""
        if self.socket and not self.socket.is_closing() and self.socket.can_write_eof():
            with suppress(OSError):
                self.socket.write_eof()


_line: ContextVar[Line | None] = ContextVar("line", default=None)


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *args: Any, **kwargs: Any) -> Connection:
        connection = await super().connect(*args, **kwargs)
        if line := _line.get():
            line.socket = connection.transport
        return connection


class Transport:
    def __init__(self, caller: Caller, keys: ReadOnlyCredentials) -> None:
        self.caller, self._url = caller, URL(caller.url + "/")
        self._signer = Signer(str(self._url))
        self._keys, self._keys_read_at, self._renewing = keys, time.monotonic(), asyncio.Lock()
        self._http = aiohttp.ClientSession(
            # Idle connections are dropped before a server would, or a start could meet one as it closes.
            connector=_Connector(limit=0, keepalive_timeout=4, ssl=caller.tls or True),
            timeout=aiohttp.ClientTimeout(connect=10, sock_read=READ_TIMEOUT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=caller.proxy,
        )

    async def close(self) -> None:
        await self._http.close()

    async def call(self, operation: str, members: Json) -> Json:
        began, maybe_applied = time.monotonic(), False
        for failures in count():
            try:
                return await self.call_once(operation, members)
            except SwfError as error:
                error.maybe_applied = maybe_applied = maybe_applied or error.maybe_applied
                patience = _THROTTLING_PATIENCE_SECONDS if error.code == THROTTLED else _OUTAGE_PATIENCE_SECONDS
                is_safe = error.is_passing and not (maybe_applied and operation in _NOT_REPEATABLE)
                if not is_safe or (failures and time.monotonic() - began > patience):
                    raise
                if failures == 4:
                    logger.warning("%s is still being tried: %s", operation, error)
            await asyncio.sleep(pause_after(failures))
        raise AssertionError

    async def call_once(self, operation: str, members: Json, line: Line | None = None) -> Json:
        body, entered = msgspec.json.encode(members), _line.set(line)
        keys = self._keys
        try:
            if time.monotonic() - self._keys_read_at > _KEYS_SECONDS:
                keys = await self._read_keys()
            return await self._post(operation, body, keys)
        except SwfError as error:
            if not self.caller.can_mend(error.code, error.message, keys):
                raise
            return await self._post(operation, body, await self._replace_keys(keys))
        finally:
            _line.reset(entered)

    async def _read_keys(self) -> ReadOnlyCredentials:
        async with self._renewing:
            if time.monotonic() - self._keys_read_at > _KEYS_SECONDS:
                try:
                    self._keys, self._keys_read_at = await asyncio.to_thread(self.caller.keys), time.monotonic()
                except AccessError as error:  # they were found once, so this may pass
                    raise SwfError(UNREACHABLE, str(error)) from error
        return self._keys

    async def _replace_keys(self, refused: ReadOnlyCredentials) -> ReadOnlyCredentials:
        async with self._renewing:
            if self._keys == refused:
                try:
                    self._keys = await asyncio.to_thread(self.caller.exchanged_keys)
                except AccessError as error:
                    raise SwfError("UnrecognizedClientException", str(error)) from error
        return self._keys

    async def _post(self, operation: str, body: bytes, keys: ReadOnlyCredentials) -> Json:
        headers = self._signer.headers(operation, body, self.caller.region, keys)
        try:
            async with self._http.post(self._url, data=body, headers=headers, allow_redirects=False) as response:
                return _answer(response.status, await response.read())
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise SwfError(UNREACHABLE, f"{self.caller.url} cannot be reached: {error}") from error
        except (aiohttp.ClientError, OSError) as error:
            raise SwfError(OUTCOME_UNKNOWN, f"{self.caller.url} did not answer {operation}: {error!r}") from error


class _Fault(msgspec.Struct):
    type: str = msgspec.field(name="__type", default="")
    message: str | None = None
    capitalised_message: str | None = msgspec.field(name="Message", default=None)


_decode_answer, _decode_fault = msgspec.json.Decoder(Json).decode, msgspec.json.Decoder(_Fault).decode


def _answer(status: int, body: bytes) -> Json:
    try:
        if status == 200:
            return _decode_answer(body) if body else {}
        fault = _decode_fault(body)
    except ValueError:
        fault = _Fault(message=f"That is not an answer from SWF: {body[:200]!r}")
    code, message = fault.type.rpartition("#")[2] or f"HTTP {status}", fault.message or fault.capitalised_message or ""
    if status == 429:  # API Gateway's own throttle
        raise SwfError(THROTTLED, message)
    if (status >= 500 or status in (200, 408)) and code not in _NOTHING_HAPPENED:
        raise SwfError(OUTCOME_UNKNOWN, f"{code}: {message}")
    raise SwfError(code, message)
