"""Answers the functions' HTTP requests as AWS would, and keeps the table."""

import json
import time
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any
from unittest.mock import patch

import msgspec
from botocore.credentials import Credentials
from pynamodb.exceptions import VerboseClientError

from benchmarks.meter import Meter
from benchmarks.workload import WorkloadFailed
from chalicelib.access import grants
from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from swflet.demo.sandbox import dummy_aws_settings
from swflet.swf.shapes import Json

ACCOUNT, REGION, TABLE, HOST = "123456789012", "us-east-1", "swflet", "swflet.invalid"
USER, ROLE = f"arn:aws:iam::{ACCOUNT}:user/caller", f"arn:aws:iam::{ACCOUNT}:role/worker"

_XML_RESULTS = {
    "GetUser": f"<User><Arn>{USER}</Arn><UserId>id</UserId></User>",
    "GetRole": f"<Role><Arn>{ROLE}</Arn><RoleId>id</RoleId></Role>",
    "SimulatePrincipalPolicy": "<EvaluationResults><member><EvalDecision>allowed</EvalDecision></member>"
    "</EvaluationResults>",
    "AssumeRole": "<Credentials><AccessKeyId>dummy</AccessKeyId><SecretAccessKey>dummy</SecretAccessKey>"
    "<SessionToken>dummy</SessionToken></Credentials>",
}
_SECRET = "dummy"
_JSON_RESULTS = {"GetSecretValue": {"SecretString": _SECRET, "CreatedDate": 0}, "PutEvents": {}}


class _Keyring:
    def secrets(self, *, refresh: bool = False) -> list[bytes]:
        return [sha256(_SECRET.encode()).digest()]


def issued_keys() -> Credentials:
    """Returns the keys that the exchange would give USER."""
    grant = grants.Grant("SWFLDUMMY", "user", "caller", USER, "id", int(time.time()))
    return Credentials(grant.access_key_id, *grants.issue(grant, _Keyring()))


@contextmanager
def offline() -> Iterator[None]:
    """Refuses every connection inside the block.

    The functions' clients name AWS's real hosts, so a request that is not answered here must go nowhere.
    """
    refusal = WorkloadFailed("The simulated stage tried to open a connection.")
    with dummy_aws_settings(), patch("urllib3.util.connection.create_connection", side_effect=refusal):
        yield


class Services:
    """Stands in for DynamoDB, SQS, Lambda, IAM and the rest."""

    def __init__(
        self,
        on_write: Callable[[str, str, Json | None], None],
        on_message: Callable[[Json], None],
        on_invoke: Callable[[Json], Json],
    ) -> None:
        self.table = Meter(MotoTable(TABLE, table_schema(), on_write))
        self._on_message, self._on_invoke = on_message, on_invoke

    def answer(self, service: str, operation: str, body: Any) -> tuple[int, bytes]:
        if result := _XML_RESULTS.get(operation):
            return (
                200,
                f"<{operation}Response><{operation}Result>{result}</{operation}Result></{operation}Response>".encode(),
            )
        request = json.loads(body, object_hook=_with_bytes)
        if service == "dynamodb":
            return self._use_table(operation, request)
        if operation == "SendMessage":
            self._on_message(request)
            return 200, b"{}"
        return 200, msgspec.json.encode(self._on_invoke(request) if operation == "Invoke" else _JSON_RESULTS[operation])

    def _use_table(self, operation: str, request: Json) -> tuple[int, bytes]:
        try:
            reply = self.table.dispatch(operation, request)
        except VerboseClientError as error:
            reasons = [{"Code": reason.code if reason else "None"} for reason in error.cancellation_reasons]
            return 400, msgspec.json.encode({"__type": error.response["Error"]["Code"], "CancellationReasons": reasons})
        return 200, msgspec.json.encode(reply, enc_hook=list)


def _with_bytes(members: Json) -> Json:
    return {"B": b64decode(members["B"])} if members.keys() == {"B"} else members
