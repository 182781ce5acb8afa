"""Connections: how many can be open, how large a request's headers can be, and what a hang-up ends."""

import asyncio
import resource
from contextlib import suppress
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HUNG_UP = "swflet.hung_up"  # in a request's scope: an event that is set when its client stops sending

_OPEN_FILES = 10_240  # the most that every macOS grants
_MAX_HEAD_BYTES = 64 * 1024
_SLICE_BYTES = 16 * 1024
_LINGER_SECONDS = 10
_MESSAGE = b'{"message":"The request line and headers are too large."}'
_REFUSAL = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nconnection: close\r\n"
    b"content-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(_MESSAGE), _MESSAGE)
)


def raise_open_file_limit() -> None:
    """Lets this process open more files. Each parked poll holds a socket, and shells often allow only 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


class HeaderLimitingProtocol(HttpToolsProtocol):
    """uvicorn's HTTP protocol, with a limit on the size of the headers, which httptools does not have."""

    _head_bytes: int | None = None  # the size of the request line and headers so far; None once they are complete
    _refused = False

    def data_received(self, data: bytes) -> None:
        """Feeds the parser one slice at a time, so that the headers' size is known to within one slice."""
        for start in range(0, len(data), _SLICE_BYTES):
            if self._refused or self.transport.is_closing():
                return
            piece = data[start : start + _SLICE_BYTES]
            super().data_received(piece)
            if self._head_bytes is not None:
                self._head_bytes += len(piece)
                if self._head_bytes > _MAX_HEAD_BYTES and not self.transport.is_closing():
                    self._refuse()

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def _refuse(self) -> None:
        """Answers 431, and closes the connection a little later.

        Closing it while the client is still sending would reset it, and the client would never see the answer.
        """
        self._refused = True
        self.transport.write(_REFUSAL)
        self.loop.call_later(_LINGER_SECONDS, self.transport.close)


class HalfCloseProtocol(HeaderLimitingProtocol):
    """Still answers a call whose client has closed its sending half, where uvicorn would drop the connection.

    A worker ends its polls in that way. One that has claimed a task by then must deliver it, or nobody would run it.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._hung_up = asyncio.Event()
        super().connection_made(transport)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        cast(dict[str, Any], self.scope)[HUNG_UP] = self._hung_up

    def eof_received(self) -> bool:  # type: ignore[override]
        """Returns whether to keep the connection open, which is until the answer to a complete call has been sent."""
        self._hung_up.set()
        cycle = self.cycle
        if cycle is None or cycle.response_complete or cycle.more_body:
            return False
        cycle.keep_alive = False
        return any(name == b"x-amz-target" for name, _ in cycle.scope["headers"])

    def connection_lost(self, exc: Exception | None) -> None:
        self._hung_up.set()
        super().connection_lost(exc)
