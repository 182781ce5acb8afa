"""The emulator's own endpoints under /_swflet, with which tests check its health, move its clock and reset it."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from chalicelib.engine.run import DAY, SECOND
from chalicelib.protocol import Json
from emulator.http.api_gateway import read_body
from emulator.http.other_services import OtherServices
from emulator.runtime.deployment import Deployment
from emulator.runtime.time_skipping import SkipRequest

_MAX_CLOCK_OFFSET = 200 * 365 * DAY

# Takes the request's body and returns the answer. Raises ValueError if the body is wrong.
_Control = Callable[[bytes], Awaitable[Json]]


class _ClockRequest(msgspec.Struct, forbid_unknown_fields=True):
    """The body of POST /_swflet/clock."""

    advance: Annotated[float, msgspec.Meta(ge=0)]  # seconds


class Controls(Starlette):
    """The application that serves those endpoints."""

    def __init__(self, deployment: Deployment, other_services: OtherServices) -> None:
        self._deployment, self._other_services = deployment, other_services
        controls: list[tuple[str, str, _Control]] = [
            ("GET", "/_swflet/health", self._health),
            ("POST", "/_swflet/clock", self._advance_clock),
            ("POST", "/_swflet/skip", self._skip),
            ("POST", "/_swflet/reset", self._reset),
            ("POST", "/moto-api/reset", self._reset),
        ]
        known = ", ".join(f"{method} {path}" for method, path, _ in controls)
        super().__init__(
            routes=[
                *(Route(path, partial(self._run, control), methods=[method]) for method, path, control in controls),
                Route("/{rest:path}", json_response(404, {"message": f"Known here: {known}."})),
            ]
        )

    async def _run(self, control: _Control, request: Request) -> Response:
        """Runs the control and returns its answer, or says why it cannot run."""
        path, body = request.scope["path"], await read_body(request.receive)
        if body is None:
            return json_response(400, {"message": "The request was cut short."})
        if self._deployment.database and request.method == "POST":
            return json_response(409, {"message": f"{path} works only with --in-memory. This server keeps its data."})
        if failure := self._deployment.cloud.journal.failure:
            return json_response(503, {"status": "unavailable", "message": failure})
        try:
            return json_response(200, await control(body))
        except (ValueError, RecursionError) as error:
            hint = ' The body must be {"advance": SECONDS}.' if path.endswith("clock") else ""
            return json_response(400, {"message": f"{error}.{hint}"})

    async def _health(self, body: bytes) -> Json:
        return {"status": "ok"}

    async def _advance_clock(self, body: bytes) -> Json:
        """Moves the clock forward by the seconds asked for, and returns the new time."""
        seconds, cloud = msgspec.json.decode(body, type=_ClockRequest).advance, self._deployment.cloud
        if cloud.clock.offset + seconds * SECOND > _MAX_CLOCK_OFFSET:
            raise ValueError("The clock cannot advance by more than 200 years in all")
        cloud.advance(round(seconds * SECOND))
        return {"now": cloud.clock.now() / SECOND}

    async def _skip(self, body: bytes) -> Json:
        """Moves the clock to the next deadline, if no work is in progress."""
        return await self._deployment.cloud.skip(msgspec.json.decode(body or b"{}", type=SkipRequest))

    async def _reset(self, body: bytes) -> Json:
        """Empties SWF and moto's other services."""
        self._other_services.reset()
        self._deployment.reset()
        return {"status": "ok"}


def json_response(status: int, body: Json) -> Response:
    """Returns a response with this body as JSON, which no browser may treat as anything else."""
    return Response(msgspec.json.encode(body), status, {"x-content-type-options": "nosniff"}, "application/json")
