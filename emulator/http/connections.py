"""The limits on connections: how many can be open, and how large a request's headers can be."""

import resource
from contextlib import suppress

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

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
