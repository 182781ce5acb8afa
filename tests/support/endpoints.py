"""Ways to reach an emulator: boto3 clients, raw HTTP and its clock."""

import functools
import http.client
import json
from contextlib import closing
from dataclasses import dataclass
from urllib.parse import urlsplit

import boto3
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

CURRENT_DIALECT = {"X-Amz-Target": "SimpleWorkflowService.{}", "Content-Type": "application/x-amz-json-1.0"}
BOTO2_DIALECT = {
    "X-Amz-Target": "com.amazonaws.swf.service.model.SimpleWorkflowService.{}",
    "Content-Type": "application/json; charset=UTF-8",
    "Content-Encoding": "amz-1.0",
}


@functools.cache
def _session():
    return boto3.Session(aws_access_key_id="test", aws_secret_access_key="test")


def swf_client(endpoint, region="us-east-1", **config):
    """A client that never retries, since a retry would hide a 500."""
    usual = {"retries": {"total_max_attempts": 1}, "max_pool_connections": 32, "proxies": {}}
    return _session().client("swf", region, endpoint_url=endpoint, config=Config(**usual | config))


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


def post(endpoint, path, payload=b"", headers=None):
    with closing(http.client.HTTPConnection(urlsplit(endpoint).netloc, timeout=120)) as connection:
        connection.request("POST", path, payload, headers or {})
        response = connection.getresponse()
        return Reply(response.status, response.headers, response.read())


def raw_call(endpoint, operation, payload, dialect=CURRENT_DIALECT):
    """Signs and sends bytes as they are, and anything else as JSON."""
    payload = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    headers = {name: value.format(operation) for name, value in dialect.items()}
    request = AWSRequest("POST", f"{endpoint}/", headers, payload)
    SigV4Auth(Credentials("test", "test"), "swf", "us-east-1").add_auth(request)
    return post(endpoint, "/", payload, dict(request.headers))


def own_call(client, operation, **members):
    """Calls one of swflet's own operations with a boto3 client's endpoint and keys, and fails as that client would."""
    endpoint, payload = client.meta.endpoint_url, json.dumps(members).encode()
    headers = CURRENT_DIALECT | {"X-Amz-Target": f"Swflet.{operation}"}
    request = AWSRequest("POST", f"{endpoint}/", headers, payload)
    SigV4Auth(client._get_credentials().get_frozen_credentials(), "swf", client.meta.region_name).add_auth(request)
    reply = post(endpoint, "/", payload, dict(request.headers))
    answer = json.loads(reply.body or "{}")
    if reply.status == 200:
        return answer
    error = {"Code": answer["__type"].partition("#")[2], "Message": answer["message"]}
    raise ClientError(answer | {"Error": error, "ResponseMetadata": {"HTTPStatusCode": reply.status}}, operation)


def advance_clock(endpoint, seconds):
    payload = json.dumps({"advance": seconds}).encode()
    reply = post(endpoint, "/_swflet/clock", payload, {"Content-Type": "application/json"})
    assert reply.status == 200, reply.body
