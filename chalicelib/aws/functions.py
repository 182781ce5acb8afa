"""Invokes users' Lambda functions, under the run's own role and at most once."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from botocore.config import Config
from botocore.exceptions import (
    BotoCoreError,
    ClientError,
    ConnectTimeoutError,
    EndpointConnectionError,
    ParamValidationError,
    ReadTimeoutError,
)
from cachetools import TTLCache

from chalicelib.engine.run import SECOND
from chalicelib.platform import FUNCTION_ERROR, SESSION_NAME, Clock, Invocation, Invoke, RoleRefused

# These trust their events, in every stage.
OWN_FUNCTIONS = ("api", "scheduler", "timers", "runner", "sweeper")
_OWN_FUNCTION = re.compile(rf"(.*:)?swflet-[^:]+-({'|'.join(OWN_FUNCTIONS)})(:[^:]*)?")
_SESSION_POLICY = json.dumps(
    {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "lambda:InvokeFunction", "Resource": "*"}],
    }
)
_SESSION_SECONDS = 1_800  # the longest task, with room for its claim
_SESSION_KEPT_FOR = 60 * SECOND  # as long as IAM's other answers
# Lambda drops idle connections unannounced, and a call that fails on one cannot be tried again.
_CONNECTION_KEPT_FOR = 5 * SECOND
_REFUSALS = {"AccessDenied", "ValidationError"}
_NEVER_RAN = {"TooManyRequestsException", "EC2ThrottledException"}
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 0.2, 5.0

Credentials = dict[str, str]


class LambdaFunctions:
    """The platform's `Functions`, on STS and Lambda."""

    def __init__(self, sts: Callable[[], Any], new_lambda_client: Callable[..., Any], clock: Clock) -> None:
        self._sts, self._new_lambda_client, self._clock = sts, new_lambda_client, clock
        self._sessions: TTLCache[str, Credentials] = TTLCache(100, _SESSION_KEPT_FOR, clock.now)
        self._clients: TTLCache[tuple[str, int], Any] = TTLCache(8, _CONNECTION_KEPT_FOR, clock.now)

    @contextmanager
    def acting_as(self, role_arn: str) -> Iterator[Invoke]:
        if (credentials := self._sessions.get(role_arn)) is None:
            credentials = self._sessions[role_arn] = self._assume(role_arn)
        yield partial(self._invoke, credentials)

    def _assume(self, role_arn: str) -> Credentials:
        try:
            credentials: Credentials = self._sts().assume_role(
                RoleArn=role_arn, RoleSessionName=SESSION_NAME, DurationSeconds=_SESSION_SECONDS, Policy=_SESSION_POLICY
            )["Credentials"]
        except ParamValidationError:
            raise RoleRefused(f"{role_arn} is not the ARN of an IAM role.") from None
        except ClientError as error:
            if error.response["Error"]["Code"] not in _REFUSALS:
                raise  # nothing is claimed yet, so the job is simply tried again
            raise RoleRefused(f"{error} Its trust policy must name the stack's RunnerRoleArn.") from None
        return credentials

    def _invoke(self, credentials: Credentials, name: str, payload: str, seconds: int) -> Invocation | None:
        """Calls a function, and tries again only if it surely did not run. Returns None if the time ran out."""
        if _OWN_FUNCTION.fullmatch(name):
            return Invocation("swflet's own functions cannot be run as Lambda tasks.", "AccessDeniedException")
        settings = credentials["AccessKeyId"], seconds
        client = self._clients.get(settings) or self._new_lambda_client(
            aws_access_key_id=credentials["AccessKeyId"],
            aws_secret_access_key=credentials["SecretAccessKey"],
            aws_session_token=credentials["SessionToken"],
            # The SDK's own retries would run a slow function again.
            config=Config(
                connect_timeout=5, read_timeout=seconds, retries={"total_max_attempts": 1}, tcp_keepalive=True
            ),
        )
        end, pause = self._clock.now() + seconds * SECOND, _FIRST_PAUSE_SECONDS
        while self._clock.now() < end:
            try:
                reply = client.invoke(FunctionName=name, Payload=payload.encode())
                result = reply["Payload"].read().decode(errors="replace")
                self._clients[settings] = client
                return Invocation(result, FUNCTION_ERROR if "FunctionError" in reply else None)
            except ReadTimeoutError:
                return None
            except (ConnectTimeoutError, EndpointConnectionError):
                pass  # no request was sent
            except BotoCoreError as error:
                return Invocation(f"The function may or may not have run: {error}", type(error).__name__)
            except ClientError as error:
                if (code := error.response["Error"]["Code"]) not in _NEVER_RAN:
                    self._sessions.clear()  # it may have been revoked, and must not fail the next task too
                    return Invocation(str(error), code)
            self._clock.sleep(pause)
            pause = min(pause * 2, _MAX_PAUSE_SECONDS)
        return None
