"""Who can make the console act."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import boto3
import pytest

from swflet.emulator_process import running_emulator

LIST_DOMAINS = {"operation": "ListDomains", "request": {"registrationStatus": "REGISTERED"}}


def send(address, method, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(address).netloc, timeout=60)
    try:
        named = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
        connection.request(method, path, body and json.dumps(body), named)
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()


def call(link, name="swf", body=LIST_DOMAINS, **headers):
    headers = {"x_swflet_console": link.partition("#secret=")[2] or "none"} | headers
    status, _, answer = send(link, "POST", f"/console/api/{name}", body, **headers)
    return status, json.loads(answer)


def test_the_printed_link_is_admitted(console_link, domain):
    status, answer = call(console_link)

    assert status == 200
    assert domain.name in [info["name"] for info in answer["domainInfos"]]


@pytest.mark.parametrize("secret", [None, "", "wrong", "é"])
def test_another_local_user_lacks_the_secret(console_link, secret):
    assert call(console_link, x_swflet_console=secret)[0] == 403


@pytest.mark.parametrize("server", ["endpoint", "console_link"])
@pytest.mark.parametrize(
    "headers",
    [{"origin": "http://site.example"}, {"origin": "null"}, {"host": "site.example"}, {"x_swflet_console": None}],
)
def test_another_site_is_refused(request, server, headers):
    assert call(request.getfixturevalue(server), **headers)[0] == 403


def test_another_site_may_link_to_the_page_but_not_frame_it(endpoint):
    status, headers, _ = send(endpoint, "GET", "/console", sec_fetch_site="cross-site")

    assert status == 200
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


@pytest.mark.parametrize("path", ["/console/../app.py", "/console/%2e%2e/app.py", "/console/api/service"])
def test_only_the_static_files_are_served(console_link, path):
    assert send(console_link, "GET", path)[0] == 404


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("swf", {"operation": "PollForActivityTask", "request": {}}),
        ("search", {"domain": "shop", "status": "SLEEPY"}),
        ("search", {"domain": "shop", "cursor": "nonsense"}),
        ("terminate", {"domain": "shop"}),
        ("unheard-of", {"domain": "shop"}),
    ],
)
def test_a_bad_request_is_the_callers_fault(endpoint, name, body):
    status, answer = call(endpoint, name, body)

    assert (status, answer["code"]) == (400, "That cannot be done")


def test_the_emulators_console_does_not_get_round_iam():
    with running_emulator("--in-memory", "--enforce-iam") as endpoint:
        status, answer = call(endpoint)

    assert status == 403
    assert f"swflet console --endpoint {endpoint}" in answer["message"]


def test_a_bucket_may_still_be_named_console(endpoint):
    s3 = boto3.client("s3", endpoint_url=endpoint)
    s3.create_bucket(Bucket="console")
    s3.put_object(Bucket="console", Key="app.js", Body=b"mine")

    assert s3.get_object(Bucket="console", Key="app.js")["Body"].read() == b"mine"


@pytest.mark.parametrize(
    ("method", "path"), [("OPTIONS", "/console/api/swf"), ("POST", "/console/app.js"), ("GET", "/console/app.js/")]
)
def test_anything_else_is_pointed_to_the_page_and_granted_nothing(console_link, method, path):
    status, headers, body = send(console_link, method, path, origin="http://site.example")

    assert (status, body) == (404, b"The console is at /console.")
    assert "access-control-allow-origin" not in headers
    assert headers["x-content-type-options"] == "nosniff"


def test_a_request_that_is_too_large_is_told_the_limit(endpoint):
    status, answer = call(endpoint, "readable", {"text": "x" * 8 * 1024 * 1024})

    assert (status, answer["message"]) == (400, "The console takes requests of up to 8,388,608 bytes.")
