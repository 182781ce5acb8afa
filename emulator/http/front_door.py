"""Routes each HTTP request to SWF's API function, the console, the emulator's controls or moto's other services."""

from functools import cached_property, partial

from starlette.types import ASGIApp, Receive, Scope, Send

from emulator.http import api_gateway
from emulator.http.browser_guard import BrowserGuard
from emulator.http.connections import HUNG_UP
from emulator.http.console_mount import ConsoleMount, is_for_console
from emulator.http.iam_enforcement import IamEnforcement
from emulator.http.other_services import OtherServices
from emulator.persistence.database import Database
from emulator.runtime.deployment import Deployment
from emulator.runtime.functions import LocalFunctions
from emulator.runtime.long_polls import hung_up
from emulator.settings import Settings


class FrontDoor:
    """The emulator's ASGI application.

    AWS clients name their service in headers and not in the path, so no router can make this first choice. All that
    is not SWF is imported on first use, which keeps it out of the time to the first SWF call.
    """

    def __init__(self, settings: Settings, functions: LocalFunctions, database: Database | None, endpoint: str) -> None:
        self._guard = BrowserGuard([settings.host, *settings.allowed_hosts])
        self._other_services = OtherServices(database)
        self._iam = iam = IamEnforcement(self._other_services, settings.region) if settings.enforce_iam else None
        self.console = ConsoleMount(settings, endpoint)
        self.deployment = Deployment(
            settings, functions, database, endpoint, lambda: iam.new_authority(database) if iam else None
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._destination(scope)(scope, receive, send)

    def _destination(self, scope: Scope) -> ASGIApp:
        """Returns the application that should answer the request."""
        headers, query = api_gateway.request_headers(scope), scope["query_string"].decode("latin-1")
        is_console = is_for_console(scope["path"], headers, query)
        # The console's files hold no data and change nothing, so a link on another site may lead to them.
        if not (is_console and scope["method"] == "GET") and (reason := self._guard.reason_to_refuse(headers, query)):
            from emulator.http.controls import json_response

            return json_response(403, {"message": reason})
        if is_console:
            return self.console
        # No /moto-api path may reach moto, whose own pages would show every object, including the service's table.
        if scope["path"].lstrip("/").startswith(("_swflet", "moto-api")):
            return self._controls
        if api_gateway.is_for_swf(headers):
            return partial(self._call_swf, headers)
        if self._iam and "/iam/" in headers.get("authorization", ""):
            return self._iam.call_iam
        return self._other_services

    async def _call_swf(self, headers: dict[str, str], scope: Scope, receive: Receive, send: Send) -> None:
        """Passes the request to the API function and sends its reply."""
        if (body := await api_gateway.read_body(receive)) is not None:
            hung_up.set(scope[HUNG_UP])
            event = api_gateway.lambda_event(scope, headers, body)
            await self.deployment.cloud.call_api(event, partial(api_gateway.send_reply, send))

    @cached_property
    def _controls(self) -> ASGIApp:
        from emulator.http.controls import Controls

        return Controls(self.deployment, self._other_services)
