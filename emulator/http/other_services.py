"""Serves moto's other services, such as S3 and IAM. moto is loaded when the first request for one arrives."""

import json
from collections.abc import Iterable
from functools import cached_property, partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from starlette.types import Receive, Scope, Send

from emulator.persistence.database import Database


class OtherServices:
    """An ASGI application. With a database, it keeps S3, IAM and STS there."""

    def __init__(self, database: Database | None) -> None:
        self._database = database

    @cached_property
    def wsgi(self) -> Any:
        """moto's server as a WSGI application, with the emulator's additions to IAM and STS."""
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

        from emulator.iam.moto_extension import extend_moto

        extend_moto()
        dispatcher = DomainDispatcherApplication(create_backend_app)
        if self._database is None:
            return dispatcher
        from emulator.persistence.moto_services import StoredServices

        return StoredServices(dispatcher, self._database)

    @cached_property
    def _asgi(self) -> Any:
        from a2wsgi import WSGIMiddleware

        application: Any = partial(_call_or_name_the_extra, self.wsgi)
        return WSGIMiddleware(application, workers=64)  # SQS long polls hold one each

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._asgi(scope, receive, send)

    def reset(self) -> None:
        """Empties every service."""
        if "wsgi" in vars(self):
            from moto.moto_api._internal.models import moto_api_backend

            moto_api_backend.reset()


def _call_or_name_the_extra(
    application: WSGIApplication, environ: WSGIEnvironment, start_response: StartResponse
) -> Iterable[bytes]:
    """Calls moto. If it lacks a package for the request, answers with an error that says how to install it."""
    try:
        return application(environ, start_response)
    except ModuleNotFoundError as error:
        message = (
            f"moto needs the module {error.name} for this request, which comes with swflet's `services` extra. "
            "In swflet's source folder, run: pip install '.[services]'"
        )
    if environ.get("CONTENT_TYPE", "").startswith("application/x-www-form-urlencoded"):
        from emulator.iam.query_protocol import error_reply

        content_type, (body, _) = "text/xml", error_reply("", 501, "NotImplemented", message)
    else:
        content_type, body = "application/json", json.dumps({"__type": "NotImplemented", "message": message})
    start_response("501 Not Implemented", [("Content-Type", content_type)])  # a status that SDKs do not retry
    return [body.encode()]
