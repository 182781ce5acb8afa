"""Wraps moto's server, and commits what a request changed in S3, IAM or STS before its answer leaves."""

import logging
import threading
from collections.abc import Callable, Iterable
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

from moto.core.model_instances import model_data
from werkzeug.test import run_wsgi_app

from emulator.persistence.database import CannotStore, Changes, Database
from emulator.persistence.iam import StoredIam
from emulator.persistence.moto_models import forget_instances
from emulator.persistence.s3 import StoredS3
from emulator.persistence.sessions import StoredSessions

logger = logging.getLogger(__name__)

_STORED_SERVICES = ("s3", "iam", "sts")
_Reply = tuple[Iterable[bytes], str, Iterable[tuple[str, str]]]


class StoredServices:
    """A WSGI application that keeps S3, IAM and STS in the database. It patches moto, so a process has only one."""

    def __init__(self, dispatcher: Any, database: Database) -> None:
        self._dispatcher, self._database = dispatcher, database
        self._stores = (StoredS3(database), StoredIam(database), StoredSessions(database))
        self._one_at_a_time = threading.Lock()  # so that no request sees what another has yet to commit
        self._matches_disk = False

    def __call__(self, environ: dict[str, Any], start_response: Callable[..., object]) -> Iterable[bytes]:
        # Before the lock: the event loop delivers the body, and may itself be waiting to ask IAM.
        environ["wsgi.input"] = BytesIO(environ["wsgi.input"].read())
        application = self._dispatcher.get_application(environ)
        try:
            body, status, headers = self._serve(application, environ)
        except CannotStore as error:
            logger.error("%s", error)
            body, status, headers = _unavailable(application.service, str(error))
        start_response(status, list(headers))
        return body

    def _serve(self, application: Any, environ: dict[str, Any]) -> _Reply:
        if application.service in _STORED_SERVICES:
            return self._serve_and_commit(lambda: run_wsgi_app(application, environ, buffered=True))
        # These may wait for long, as SQS does, so they run outside the lock. Some make buckets or roles.
        if not self._matches_disk:
            self._serve_and_commit(lambda: ((), "", ()))
        reply = run_wsgi_app(application, environ, buffered=True)
        return self._serve_and_commit(lambda: reply)

    def _serve_and_commit(self, serve: Callable[[], _Reply]) -> _Reply:
        with self._one_at_a_time:
            if not self._matches_disk:
                for store in self._stores:
                    store.restore()
                self._matches_disk = True
            try:
                return serve()
            finally:  # a request that fails may have changed something first
                self._commit()

    def _commit(self) -> None:
        changes: Changes = {}
        try:
            for store in self._stores:
                changes |= store.take_changes()
            if changes:
                self._database.write(changes)
        except Exception:
            self._matches_disk = False  # the next request starts from the disk, which undoes this one
            raise
        for service in _STORED_SERVICES:  # moto would hold on to everything that it ever made
            for model in model_data[service].values():
                forget_instances(model)


def _unavailable(service: str, message: str) -> _Reply:
    error = f"<Error><Code>ServiceUnavailable</Code><Message>{escape(message)}</Message></Error>"
    body = (error if service == "s3" else f"<ErrorResponse>{error}</ErrorResponse>").encode()
    return [body], "503 Service Unavailable", [("Content-Type", "text/xml"), ("Content-Length", str(len(body)))]
