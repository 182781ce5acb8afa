"""One Lambda instance: the AWS host's own clients, whose requests are answered in this process after a delay."""

import ssl
import time
from collections.abc import Callable, Mapping
from io import BytesIO
from typing import Any
from weakref import WeakSet

from botocore.awsrequest import AWSResponse
from botocore.httpsession import get_cert_path
from botocore.loaders import create_loader
from botocore.session import Session
from urllib3 import HTTPResponse

import app
from chalicelib.aws import host
from chalicelib.engine.run import SECOND
from chalicelib.service import Service
from swflet.swf.shapes import Json

# Takes a service, an operation, a body, and whether a connection must be made first. Returns a status and a body.
Send = Callable[[str, str, Any, bool], tuple[int, bytes]]
_MODELS = create_loader()


class Instance:
    """Runs one function's calls, and is also its clock.

    The CPU time that its code really takes passes in simulated time too, `slowdown` times over.
    """

    def __init__(
        self,
        environment: Mapping[str, str],
        now: Callable[[], int],
        wait: Callable[[int], None],
        send: Send,
        slowdown: float,
    ) -> None:
        self.now, self._wait, self._send, self._slowdown = now, wait, send, slowdown
        self._resumed_at = 0
        self._connected: WeakSet[Any] = WeakSet()
        session = Session()
        session.register_component("data_loader", _MODELS)
        session.register("before-sign", self._note_client)
        session.register("before-send", self._answer)
        self._service = Service(host.platform(environment, session, self))

    def run(self, function: str, event: Json) -> Any:
        app.instance.service, self._resumed_at = self._service, time.thread_time_ns()
        result = getattr(app, function)(event, None)
        self._charge_cpu_time()
        return result

    def sleep(self, seconds: float) -> None:
        self._charge_cpu_time()
        self._wait(round(seconds * SECOND))
        self._resumed_at = time.thread_time_ns()

    def _note_client(self, request: Any, request_signer: Any, **_: object) -> None:
        request.context["is_first"] = request_signer not in self._connected
        self._connected.add(request_signer)

    def _answer(self, request: Any, event_name: str, **_: object) -> Any:
        if request.context["is_first"]:
            ssl.create_default_context(cafile=get_cert_path(True))  # as each new connection does, at some cost
        self._charge_cpu_time()
        service, operation = event_name.replace("eventbridge", "events").replace("-", "").split(".")[1:]
        status, body = self._send(service, operation, request.body, request.context["is_first"])
        raw = HTTPResponse(BytesIO(body), preload_content=False)
        self._resumed_at = time.thread_time_ns()
        return AWSResponse(request.url, status, {}, raw)

    def _charge_cpu_time(self) -> None:
        self._wait(round((time.thread_time_ns() - self._resumed_at) / 1_000 * self._slowdown))
