"""moto's other services, loaded when the first request for one arrives."""

from functools import cached_property
from typing import Any

from starlette.types import Receive, Scope, Send

from emulator.persistence.database import Database


class OtherServices:
    def __init__(self, database: Database | None) -> None:
        self._database = database

    @cached_property
    def wsgi(self) -> Any:
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

        from emulator.iam import install

        install()
        dispatcher = DomainDispatcherApplication(create_backend_app)
        if self._database is None:
            return dispatcher
        from emulator.persistence.moto_services import StoredServices

        return StoredServices(dispatcher, self._database)

    @cached_property
    def _asgi(self) -> Any:
        from a2wsgi import WSGIMiddleware

        return WSGIMiddleware(self.wsgi, workers=64)  # SQS long polls hold one each

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._asgi(scope, receive, send)

    def reset(self) -> None:
        if "wsgi" in vars(self):
            from moto.moto_api._internal.models import moto_api_backend

            moto_api_backend.reset()
