"""The console over HTTP: its files to anyone who asks, and its API to its own pages alone."""

import logging
from collections.abc import Awaitable, Callable, MutableMapping
from functools import cache
from hmac import compare_digest
from pathlib import Path
from typing import Any

import msgspec
from botocore.exceptions import BotoCoreError, ClientError

from swflet.access.errors import AccessError
from swflet.console.backend import Backend
from swflet.console.operations import perform
from swflet.swf.faults import SwfError

logger = logging.getLogger("swflet")

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]

_API = "/console/api/"
_MAX_BODY_BYTES = 8 * 1024 * 1024
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Locked(Exception):
    """The request may not act as the user."""


class Console:
    """Without `hosts` and `secret`, whoever mounts it must check the host. With `locked`, it only says that."""

    def __init__(self, backend: Backend, *, hosts: tuple[str, ...] = (), secret: str = "", locked: str = "") -> None:
        self.backend, self._hosts, self._secret, self._locked = backend, hosts, secret, locked

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path = scope["method"], scope["path"]
        if method == "POST" and path.startswith(_API):
            status, answer = await self._answer(scope, receive)
            await _respond(send, status, "application/json", msgspec.json.encode(answer))
        elif method == "GET" and path in _files():
            await _respond(send, 200, *_files()[path])
        else:
            await _respond(send, 404, "text/plain", b"The console is at /console.")

    async def _answer(self, scope: Scope, receive: Receive) -> tuple[int, object]:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            self._admit(headers)
            body = await _read_body(receive)
            connection = await self.backend.connection(headers.get("x-swflet-region", ""))
            return 200, await perform(connection, scope["path"].removeprefix(_API), body)
        except Locked as error:
            return 403, {"code": "Locked", "message": str(error)}
        except SwfError as error:
            return 502 if error.is_transient else 400, {"code": error.code, "message": error.message}
        except (AccessError, BotoCoreError, ClientError) as error:
            return 502, {"code": "AWS cannot be used", "message": str(error)}
        except (ValueError, RecursionError) as error:
            return 400, {"code": "That cannot be done", "message": str(error)}
        except Exception:
            logger.exception("The console failed to answer %r.", scope["path"])
            return 500, {"code": "The console has a bug", "message": "Its log has the traceback."}

    def _admit(self, headers: dict[str, str]) -> None:
        if self._locked:
            raise Locked(self._locked)
        host = headers.get("host", "")
        if self._hosts and host not in self._hosts:
            raise Locked("The console answers only at the address that it printed.")
        # No other site can add a header without a preflight, and none is ever granted.
        if "x-swflet-console" not in headers or headers.get("origin", f"http://{host}") != f"http://{host}":
            raise Locked("Requests from other web sites are refused.")
        if self._secret and not compare_digest(headers["x-swflet-console"].encode(), self._secret.encode()):
            raise Locked("Open the link that `swflet console` printed. It is new each time the command starts.")


@cache
def _files() -> dict[str, tuple[str, bytes]]:
    """A table, so that no request's path ever reaches the file system."""
    folder = Path(__file__).with_name("static")
    files = {
        f"/console/{file.relative_to(folder).as_posix()}": (_MEDIA_TYPES[file.suffix], file.read_bytes())
        for file in folder.rglob("*")
        if file.suffix in _MEDIA_TYPES
    }
    return files | dict.fromkeys(("/", "/console", "/console/"), files["/console/index.html"])


async def _read_body(receive: Receive) -> bytes:
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message["body"]
        if len(body) > _MAX_BODY_BYTES:
            raise ValueError(f"The console takes requests of up to {_MAX_BODY_BYTES:,} bytes.")
        if not message["more_body"]:
            return bytes(body)
    raise ValueError("The request was cut short.")


async def _respond(send: Send, status: int, media_type: str, body: bytes) -> None:
    headers = _HEADERS | {"content-type": f"{media_type}; charset=utf-8", "content-length": str(len(body))}
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": status, "headers": raw})
    await send({"type": "http.response.body", "body": body})
