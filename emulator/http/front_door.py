"""Routes each HTTP request: to the API function as API Gateway would, to the emulator's own controls, or to moto."""

import asyncio
import logging
import uuid
from binascii import b2a_base64
from collections.abc import Awaitable, Callable
from typing import Annotated

import msgspec

from chalicelib.engine.run import DAY, SECOND
from chalicelib.platform import Functions
from chalicelib.protocol import Json
from chalicelib.protocol.wire import MAX_REQUEST_BYTES, TARGET_PREFIXES
from emulator.http.asgi import Receive, Scope, Send, read_body, request_headers, respond, respond_json
from emulator.http.browser_guard import BrowserGuard
from emulator.http.console_mount import ConsoleMount, is_for_console
from emulator.http.iam_enforcement import LocalAccess
from emulator.http.other_services import OtherServices
from emulator.persistence.database import Database
from emulator.persistence.journal import DiskJournal, Journal
from emulator.runtime.cloud import Cloud
from emulator.runtime.long_polls import until_hang_up
from emulator.runtime.time_skipping import Skip
from emulator.settings import Settings

logger = logging.getLogger(__name__)

_FURTHEST_ADVANCE = 200 * 365 * DAY
_SPARE_DISK_BYTES = 1024 * 1024  # or the service would come back only to fail again


class Advance(msgspec.Struct, forbid_unknown_fields=True):
    advance: Annotated[float, msgspec.Meta(ge=0)]


class FrontDoor:
    def __init__(self, settings: Settings, functions: Functions, database: Database | None, endpoint: str) -> None:
        self._settings, self._functions, self._database = settings, functions, database
        self._endpoint = endpoint
        self._guard = BrowserGuard([settings.host, *settings.allowed_hosts])
        self._other_services = OtherServices(database)
        self._access = LocalAccess(self._other_services, settings.region) if settings.enforce_iam else None
        self.console = ConsoleMount(settings, endpoint)
        self.cloud = self._new_cloud()
        self._controls: dict[tuple[str, str], Callable[[bytes], Json | Awaitable[Json]]] = {
            ("GET", "/_swflet/health"): lambda _: {"status": "ok"},
            ("POST", "/_swflet/clock"): self._advance,
            ("POST", "/_swflet/skip"): lambda body: self.cloud.skip(msgspec.json.decode(body or b"{}", type=Skip)),
            ("POST", "/_swflet/reset"): self._reset,
            ("POST", "/moto-api/reset"): self._reset,
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, query = request_headers(scope), scope["query_string"].decode("latin-1")
        is_console = is_for_console(scope["path"], headers, query)
        # The console's files hold no data and change nothing, so a link on another site may lead to them.
        if not (is_console and scope["method"] == "GET") and (objection := self._guard.objection(headers, query)):
            return await respond_json(send, 403, {"message": objection})
        if is_console:
            return await self.console(scope, receive, send)
        # moto's own pages would show its every object, the service's table among them.
        is_control = scope["path"].lstrip("/").startswith(("_swflet", "moto-api"))
        if not is_control and not _is_for_swf(headers):
            if self._access and "/iam/" in headers.get("authorization", ""):
                send = self._access.forgetting(send)
            return await self._other_services(scope, receive, send)
        body = await read_body(receive, MAX_REQUEST_BYTES)
        if body is None:
            return None
        if is_control:
            return await respond_json(send, *await self._control(scope["method"], scope["path"], body))
        until_hang_up.set(receive)
        return await self.cloud.call_api(
            _api_gateway_event(scope, headers, query, body),
            lambda reply: respond(send, reply["statusCode"], reply["headers"], reply["body"].encode()),
        )

    def close(self) -> None:
        """Here, because after SIGTERM the process ends without unwinding. It leaves the data in one file."""
        self.cloud.journal.commit()
        if self._database:
            self._database.close()

    async def _control(self, method: str, path: str, body: bytes) -> tuple[int, Json]:
        if (method, path) not in self._controls:
            return 404, {"message": f"Known here: {', '.join(map(' '.join, self._controls))}."}
        if self._database and method == "POST":
            return 409, {"message": f"{path} works only with --in-memory. This server keeps its data."}
        if failure := self.cloud.journal.failure:
            return 503, {"status": "unavailable", "message": failure}
        try:
            answer = self._controls[method, path](body)
        except (ValueError, RecursionError) as error:
            hint = ' The body must be {"advance": SECONDS}.' if path.endswith("clock") else ""
            return 400, {"message": f"{error}.{hint}"}
        return 200, answer if isinstance(answer, dict) else await answer

    def _advance(self, body: bytes) -> Json:
        seconds, clock = msgspec.json.decode(body, type=Advance).advance, self.cloud.clock
        if clock.offset + seconds * SECOND > _FURTHEST_ADVANCE:
            raise ValueError("The clock cannot advance by more than 200 years in all")
        self.cloud.advance(round(seconds * SECOND))
        return {"now": clock.now() / SECOND}

    def _reset(self, body: bytes) -> Json:
        self.cloud.stop()
        self._other_services.reset()
        self.cloud = self._new_cloud()
        return {"status": "ok"}

    def _new_cloud(self) -> Cloud:
        authority = self._access.new_authority(self._database) if self._access else None
        journal = DiskJournal(self._database, self._suspend) if self._database else Journal()
        return Cloud(self._settings, self._functions, authority, journal, self._endpoint)

    def _suspend(self, cause: str, bytes_wanted: int) -> None:
        logger.error("%s SWF is unavailable until then.", cause)
        self.cloud.stop()
        asyncio.get_running_loop().call_later(1, self._resume, bytes_wanted + _SPARE_DISK_BYTES)

    def _resume(self, bytes_wanted: int) -> None:
        """From the disk, which has none of the calls that were refused."""
        if self._database and self._database.has_room_for(bytes_wanted):
            self.cloud = self._new_cloud()
            self.cloud.resume_jobs()
            logger.warning("The data folder can be written to again.")
        else:
            asyncio.get_running_loop().call_later(1, self._resume, bytes_wanted)


def _is_for_swf(headers: dict[str, str]) -> bool:
    """Also what is only signed for SWF, or names no service at all: the API function has the clearest refusal."""
    target, credential = headers.get("x-amz-target", ""), headers.get("authorization", "").partition(",")[0]
    if target.startswith((*TARGET_PREFIXES, "Swflet.")) or "/swf/" in credential.lower():
        return True
    return not credential and headers.get("content-type") == "application/x-amz-json-1.0"


def _api_gateway_event(scope: Scope, headers: dict[str, str], query: str, body: bytes) -> Json:
    return {
        "version": "2.0",
        "rawPath": scope["raw_path"].decode("latin-1"),
        "rawQueryString": query,
        "headers": headers,
        "requestContext": {
            "requestId": str(uuid.uuid4()),
            "http": {"method": scope["method"], "sourceIp": scope["client"][0]},
        },
        "body": b2a_base64(body, newline=False).decode(),
        "isBase64Encoded": True,
    }
