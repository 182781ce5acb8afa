"""Two ways to call SWF: boto3, which is what gets measured, and bare HTTP, which fills a server quickly."""

import json
import threading
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import boto3
import msgspec
from botocore import xform_name
from botocore.config import Config

import swflet
from benchmarks.workload import Call, WorkloadFailed
from swflet.swf.shapes import Json


def through_boto3(endpoint: str, *, with_iam: bool = False, with_retries: bool = False) -> Call:
    attempts = 5 if with_retries else 1  # a retry would hide a failure inside a slow sample
    config = Config(max_pool_connections=64, retries={"total_max_attempts": attempts}, proxies={})
    if with_iam:
        client = swflet.connect(endpoint, _new_user(endpoint), config)
    else:
        client = boto3.client("swf", endpoint_url=endpoint, config=config)

    def call(operation: str, request: Json) -> Json:
        response: Json = getattr(client, xform_name(operation))(**request)
        return response

    return call


def _new_user(endpoint: str) -> Any:
    iam = boto3.client("iam", endpoint_url=endpoint)
    iam.create_user(UserName="benchmark")
    policy = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "swf:*", "Resource": "*"}]}
    iam.put_user_policy(UserName="benchmark", PolicyName="swf", PolicyDocument=json.dumps(policy))
    key = iam.create_access_key(UserName="benchmark")["AccessKey"]
    return boto3.Session(key["AccessKeyId"], key["SecretAccessKey"])


def through_bare_http(endpoint: str) -> Call:
    thread = threading.local()

    def call(operation: str, request: Json) -> Json:
        if not hasattr(thread, "connection"):
            thread.connection = HTTPConnection(urlsplit(endpoint).netloc, timeout=60)
        thread.connection.request("POST", "/", msgspec.json.encode(request), headers_for(operation))
        response = thread.connection.getresponse()
        return read_answer(operation, response.status, response.read())

    return call


def headers_for(operation: str) -> dict[str, str]:
    return {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": f"SimpleWorkflowService.{operation}"}


def read_answer(operation: str, status: int, body: bytes) -> Json:
    if status != 200:
        raise WorkloadFailed(f"{operation} answered {status}: {body.decode()}")
    return msgspec.json.decode(body or b"{}", type=Json)
