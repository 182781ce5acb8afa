"""The shortened signing gives what botocore gives for the whole request."""

from datetime import UTC, datetime

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ReadOnlyCredentials

from swflet.transport.signer import Signer

KEYS = ReadOnlyCredentials("key", "secret", None)
TEMPORARY_KEYS = ReadOnlyCredentials("other", "secret==", "token/with+signs==")
CALLS = [
    (0, "ListDomains", b"{}", "us-east-1", KEYS),
    (0, "ListDomains", '{"é": 1}'.encode(), "us-east-1", KEYS),
    (0, "DescribeDomain", b"{}", "us-east-1", KEYS),
    (0, "DescribeDomain", b"{}", "us-east-1", TEMPORARY_KEYS),
    (0, "DescribeDomain", b"{}", "eu-west-1", TEMPORARY_KEYS),
    (1, "DescribeDomain", b"{}", "eu-west-1", TEMPORARY_KEYS),
    (86_400, "DescribeDomain", b"{}", "eu-west-1", TEMPORARY_KEYS),
]


@pytest.mark.parametrize("url", ["https://swf.example/", "https://swf.example:443/a stage/", "http://[::1]:4566/"])
def test_each_call_is_signed_as_botocore_would(url, monkeypatch):
    signer = Signer(url)
    for now, operation, body, region, keys in CALLS:
        monkeypatch.setattr("time.time", lambda now=now: now)
        monkeypatch.setattr("botocore.auth.get_current_datetime", lambda now=now: datetime.fromtimestamp(now, UTC))
        headers = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": f"SimpleWorkflowService.{operation}"}
        SigV4Auth(keys, "swf", region).add_auth(whole := AWSRequest("POST", url, headers, body))
        assert signer.headers(operation, body, region, keys) == dict(whole.headers.items())
