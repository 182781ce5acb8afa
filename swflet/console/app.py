"""The console's HTTP layer. It serves the static files to anyone, and the API only to the console's own pages."""

import logging
from hmac import compare_digest
from pathlib import Path

import msgspec
from botocore.exceptions import BotoCoreError, ClientError
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from swflet.access.errors import AccessError
from swflet.console.backend import Backend
from swflet.console.operations import perform
from swflet.swf.faults import SwfError

logger = logging.getLogger("swflet")

_STATIC = Path(__file__).with_name("static")
_MAX_BODY_BYTES = 8 * 1024 * 1024
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SECURITY_HEADERS = {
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


class Console(Starlette):
    """The console's ASGI application.

    An API request must name one of `hosts` and carry `secret`. If they are left out, whoever mounts the console must
    check the host. If `locked` is given, every API request is refused with that message.
    """

    def __init__(self, backend: Backend, *, hosts: tuple[str, ...] = (), secret: str = "", locked: str = "") -> None:
        self.backend, self._hosts, self._secret, self._locked = backend, hosts, secret, locked
        super().__init__(
            routes=[
                Route("/console/api/{operation:path}", self._call_api, methods=["POST"]),
                *_file_routes(),
                Route("/{rest:path}", _response(404, "text/plain", b"The console is at /console.")),
            ]
        )

    async def _call_api(self, request: Request) -> Response:
        """Performs the operation that the path names, and returns its result or an error for the page to show."""
        if reason := self._locked or self._reason_to_refuse(request.headers):
            return _error(403, "Locked", reason)
        try:
            body = await _read_body(request)
            connection = await self.backend.connection(request.headers.get("x-swflet-region", ""))
            result = await perform(connection, request.path_params["operation"], body)
        except SwfError as error:
            return _error(502 if error.is_transient else 400, error.code, error.message)
        except (AccessError, BotoCoreError, ClientError) as error:
            return _error(502, "AWS cannot be used", str(error))
        except (ValueError, RecursionError, ClientDisconnect) as error:
            return _error(400, "That cannot be done", str(error))
        except Exception:
            logger.exception("The console failed to answer %r.", request.scope["path"])
            return _error(500, "The console has a bug", "Its log has the traceback.")
        return _response(200, "application/json", msgspec.json.encode(result))

    def _reason_to_refuse(self, headers: Headers) -> str | None:
        """Returns why the request may not act as the user, or None if it may."""
        host = headers.get("host", "")
        if self._hosts and host not in self._hosts:
            return "The console answers only at the address that it printed."
        # A page on another site cannot add a header without a CORS preflight, and the console grants none.
        if "x-swflet-console" not in headers or headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Requests from other web sites are refused."
        if self._secret and not compare_digest(headers["x-swflet-console"].encode(), self._secret.encode()):
            return "Open the link that `swflet console` printed. It is new each time the command starts."
        return None


def _file_routes() -> list[Route]:
    """Returns a route for each static file. They are read here, so that no request's path reaches the file system."""
    files = {f"/console/{file.relative_to(_STATIC).as_posix()}": file for file in _STATIC.rglob("*")}
    files |= dict.fromkeys(("/", "/console", "/console/"), _STATIC / "index.html")
    return [
        Route(path, _response(200, _MEDIA_TYPES[file.suffix], file.read_bytes()), methods=["GET"])
        for path, file in files.items()
        if file.suffix in _MEDIA_TYPES
    ]


async def _read_body(request: Request) -> bytes:
    """Returns the request's body. Raises ValueError as soon as it is too large."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise ValueError(f"The console takes requests of up to {_MAX_BODY_BYTES:,} bytes.")
    return bytes(body)


def _error(status: int, code: str, message: str) -> Response:
    return _response(status, "application/json", msgspec.json.encode({"code": code, "message": message}))


def _response(status: int, media_type: str, body: bytes) -> Response:
    return Response(body, status, _SECURITY_HEADERS, f"{media_type}; charset=utf-8")
