"""Trades proof of an AWS identity for a deployment's keys.

The proof is the signature of an sts:GetCallerIdentity request that names the deployment. It is the deployment that
sends this request to STS; the secret key stays here.
"""

import json
import os
import random
import time
from contextlib import closing, suppress
from typing import Annotated, Any, TypeVar

import msgspec
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ReadOnlyCredentials
from botocore.exceptions import BotoCoreError
from botocore.httpsession import URLLib3Session
from botocore.utils import get_environ_proxies

from swflet.access.endpoint import Endpoint
from swflet.access.errors import AccessError
from swflet.access.keys import Keys
from swflet.swf.faults import THROTTLED, read_fault

_ATTEMPTS = 4
_TIMEOUT_SECONDS = (5, 30)  # to connect, and to answer after a cold start
_Answer = TypeVar("_Answer")


class _Description(msgspec.Struct):
    # It becomes part of a host name and a line of the AWS config file.
    region: Annotated[str, msgspec.Meta(pattern=r"\A[a-z]{2,8}(-[a-z]{1,16}){1,3}-[0-9]{1,2}\Z")]


class _TransientError(AccessError):
    """A failure that is worth another attempt."""


def ask_region(endpoint: Endpoint) -> str:
    """Returns the deployment's region."""
    return call(endpoint, "DescribeDeployment", {}, _Description).region


def obtain_keys(endpoint: Endpoint, region: str, source: ReadOnlyCredentials) -> Keys:
    """Proves the identity that `source` belongs to, and returns the keys that the deployment issues for it."""
    return call(endpoint, "GetCredentials", _proof(endpoint.audience, region, source), Keys)


def _proof(audience: str, region: str, source: ReadOnlyCredentials) -> dict[str, str]:
    """Signs the STS request without sending it, and returns the signature's parts."""
    request = AWSRequest(
        "POST",
        f"https://sts.{region}.amazonaws.com{'.cn' if region.startswith('cn-') else ''}/",
        headers={"content-type": "application/x-www-form-urlencoded; charset=utf-8", "x-swflet-audience": audience},
        data=b"Action=GetCallerIdentity&Version=2011-06-15",
    )
    SigV4Auth(source, "sts", region).add_auth(request)
    return {
        "audience": audience,
        "accessKeyId": source.access_key,
        "date": request.headers["X-Amz-Date"],
        "signature": request.headers["Authorization"].rpartition("Signature=")[2],
    } | ({"sessionToken": source.token} if source.token else {})


def call(
    endpoint: Endpoint, operation: str, members: dict[str, Any], answer: type[_Answer], signer: SigV4Auth | None = None
) -> _Answer:
    """Calls one of swflet's own operations, and returns its reply as the type `answer`.

    Transient failures are retried.
    """
    for attempt in range(_ATTEMPTS - 1):
        try:
            return _call_once(endpoint, operation, members, answer, signer)
        except _TransientError:
            time.sleep(random.uniform(0.1, 0.3) * 2**attempt)
    return _call_once(endpoint, operation, members, answer, signer)


def _call_once(
    endpoint: Endpoint, operation: str, members: dict[str, Any], answer: type[_Answer], signer: SigV4Auth | None
) -> _Answer:
    response = _post(endpoint, operation, members, signer)
    status = response.status_code
    if status == 200:
        with suppress(ValueError):
            return msgspec.json.decode(response.content or b"{}", type=answer)
    code, message = read_fault(status, response.content)
    if code == f"HTTP {status}":
        message = f"That is not swflet's answer to {operation}. Check the endpoint."
    if token := members.get("sessionToken"):  # STS quotes the request when a signature is wrong
        message = message.replace(token, "<session token>")
    is_transient = status == 429 or status >= 500 or code == THROTTLED
    raise (_TransientError if is_transient else AccessError)(f"{endpoint.url} answered {code}: {message}")


def _post(endpoint: Endpoint, operation: str, members: dict[str, Any], signer: SigV4Auth | None) -> Any:
    headers = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": f"Swflet.{operation}"}
    request = AWSRequest("POST", f"{endpoint.url}/", headers=headers, data=json.dumps(members).encode())
    if signer:
        signer.add_auth(request)
    trusted = os.environ.get("AWS_CA_BUNDLE") or os.environ.get("REQUESTS_CA_BUNDLE") or True
    try:
        # This transport follows no redirects.
        with closing(URLLib3Session(trusted, get_environ_proxies(endpoint.url), _TIMEOUT_SECONDS)) as transport:
            return transport.send(request.prepare())
    except BotoCoreError as error:
        raise _TransientError(str(error)) from error
