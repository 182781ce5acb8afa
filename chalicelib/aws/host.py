"""Puts the platform together from a Lambda function's environment. Clients are made when first needed."""

import os
import time
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.httpsession import URLLib3Session
from botocore.session import Session
from pynamodb.connection import Connection

from chalicelib.authority import Authority
from chalicelib.aws.functions import LambdaFunctions
from chalicelib.aws.iam import AwsIam
from chalicelib.aws.keyring import SecretsManagerKeyring
from chalicelib.aws.parking import Parking
from chalicelib.aws.queues import SqsQueues
from chalicelib.aws.telemetry import EmbeddedMetrics, EventBridge
from chalicelib.engine.run import SECOND
from chalicelib.platform import Clock, Platform, Quotas
from chalicelib.store.leases import Leases
from chalicelib.store.table import Table

# Short, so that a stuck connection is retried within an API call's 29 seconds.
_CONNECT_SECONDS, _READ_SECONDS = 2, 5
_MAX_CALL_SECONDS = 900


class SystemClock:
    """The platform's `Clock`, in real time."""

    def now(self) -> int:
        return time.time_ns() // 1000

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


class _SharedSessionConnection(Connection):
    """A PynamoDB connection on our botocore session. A second session would load the endpoint data again."""

    def __init__(self, session: Session, region: str) -> None:
        super().__init__(region, connect_timeout_seconds=_CONNECT_SECONDS, read_timeout_seconds=_READ_SECONDS)
        self._shared_session = session

    @property
    def session(self) -> Session:
        return self._shared_session


def platform(environment: Mapping[str, str], session: Session, clock: Clock) -> Platform:
    """Returns the platform that the function's SWFLET_ variables describe."""

    def setting(name: str) -> str:
        return environment[f"SWFLET_{name}"]

    def seconds() -> float:
        return clock.now() / SECOND

    region = environment["AWS_REGION"]
    config = Config(connect_timeout=_CONNECT_SECONDS, read_timeout=_READ_SECONDS, retries={"mode": "standard"})

    def client(service: str) -> Callable[[], Any]:
        return cache(partial(session.create_client, service, region, config=config))

    dynamodb, sts = _SharedSessionConnection(session, region), client("sts")
    authority = Authority(
        iam=AwsIam(client("iam"), partial(_post, sts), seconds),
        keyring=SecretsManagerKeyring(client("secretsmanager"), setting("SIGNING_SECRET"), seconds),
        listed=tuple(filter(None, map(str.strip, setting("ALLOWED_PRINCIPALS").split(",")))),
        audience=setting("HOST"),
        wall_time=time.time,
    )
    table = Table(dynamodb, setting("TABLE"))
    activities = Leases(table, clock, os.urandom, "activities", _MAX_CALL_SECONDS)
    return Platform(
        account=setting("ACCOUNT"),
        region=region,
        partition=setting("PARTITION"),
        quotas=Quotas(
            domains=int(setting("MAX_DOMAINS")),
            types=int(setting("MAX_TYPES")),
            open_executions=int(setting("MAX_OPEN_EXECUTIONS")),
        ),
        dynamodb=dynamodb,
        table_name=setting("TABLE"),
        clock=clock,
        entropy=os.urandom,
        waiting=Parking(table, clock, os.urandom, int(setting("PARKED_POLLS"))),
        queues=SqsQueues(client("sqs"), client("dynamodbstreams"), setting("TIMER_QUEUE"), setting("JOB_QUEUE"), clock),
        functions=LambdaFunctions(sts, partial(session.create_client, "lambda", region), clock),
        authority=authority,
        endpoint=f"https://{setting('HOST')}",
        activity_slot=partial(activities.holding_one_of, int(setting("RUNNER_CONCURRENCY")) - 1),
        shortcut=True,
        lanes=int(setting("TASK_LIST_LANES")),
        metrics=EmbeddedMetrics(setting("STAGE")) if setting("METRICS") == "true" else None,
        events=EventBridge(client("events"), setting("STAGE")) if setting("EVENTS") == "true" else None,
    )


def _post(client: Callable[[], Any], headers: Mapping[str, str], body: bytes) -> tuple[int, bytes]:
    """Posts a request that someone else signed to the client's endpoint, with no retry and no redirect."""
    request = AWSRequest("POST", client().meta.endpoint_url, headers=headers, data=body)
    reply = _http().send(request.prepare())
    return reply.status_code, reply.content


@cache
def _http() -> Any:
    return URLLib3Session(timeout=(_CONNECT_SECONDS, _READ_SECONDS))
