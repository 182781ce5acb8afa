"""`--enforce-iam`: checks callers with the same code as on AWS, pointed at the emulator's own IAM and STS."""

import os
import time
from collections.abc import Mapping, Sequence
from functools import cache
from io import BytesIO
from typing import Any

from botocore.awsrequest import AWSResponse
from botocore.config import Config
from botocore.session import Session
from starlette.types import Message, Receive, Scope, Send
from urllib3 import HTTPResponse
from werkzeug.test import Client

from chalicelib.authority import Authority
from chalicelib.aws.iam import AwsIam
from emulator.http.other_services import OtherServices
from emulator.persistence.database import Database, Kind


class _SingleSecretKeyring:
    """Holds the one secret that signs callers' keys. It is kept in the database, so that keys outlive a restart."""

    def __init__(self, database: Database | None) -> None:
        stored = database.get(Kind.SECRET, "signing") if database else None
        self._secret = stored or os.urandom(32)
        if database and not stored:
            database.write({(Kind.SECRET, "signing"): self._secret})

    def secrets(self, *, refresh: bool = False) -> Sequence[bytes]:
        return [self._secret]


class IamEnforcement:
    """Connects the service's access checks to moto's IAM and STS in this process."""

    def __init__(self, services: OtherServices, region: str) -> None:
        os.environ.setdefault("MOTO_IAM_LOAD_MANAGED_POLICIES", "true")
        self._services, self._region = services, region
        self._iam = AwsIam(cache(self._iam_client), self._post, time.time)

    def new_authority(self, database: Database | None) -> Authority:
        """Returns the access check for a new cloud, with no cached answers."""
        self._iam.forget()
        keyring = _SingleSecretKeyring(database)
        return Authority(iam=self._iam, keyring=keyring, listed=("*",), audience=None, wall_time=time.time)

    async def call_iam(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Passes a request to moto's IAM and drops the cached answers, so that a changed policy applies at once."""

        async def forget_and_send(message: Message) -> None:
            self._iam.forget()
            await send(message)

        await self._services(scope, receive, forget_and_send)

    def _post(self, headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
        """Sends a request to moto within this process, and returns the response's status and body."""
        reply = Client(self._services.wsgi).post("/", headers=dict(headers), data=body)
        return reply.status_code, reply.data

    def _iam_client(self) -> Any:
        """Returns an IAM client whose requests never leave this process. It reads none of the user's AWS settings."""

        def send(request: Any, **_: object) -> Any:
            headers = {
                name: value.decode() if isinstance(value, bytes) else value for name, value in request.headers.items()
            }
            status, body = self._post(headers, request.body.encode())
            return AWSResponse(request.url, status, {}, HTTPResponse(BytesIO(body), preload_content=False))

        unset = (None, None, None, None)
        session = Session({"profile": unset, "config_file": (None, None, os.devnull, None)})
        config = Config(retries={"total_max_attempts": 1})
        client = session.create_client(
            "iam",
            self._region,
            endpoint_url="http://localhost",
            aws_access_key_id="swflet",
            aws_secret_access_key="swflet",
            config=config,
        )
        client.meta.events.register("before-send", send)
        return client
