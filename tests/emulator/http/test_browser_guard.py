"""A web page must not drive the emulator. These tests only set headers; every request goes to loopback."""

from urllib.parse import urlsplit

import pytest

from swflet.emulator_process import running_emulator
from tests.emulator.harness import client, request, swf_headers

from_a_foreign_page = pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://foreign.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost.foreign.example"},
        {"Origin": "http://192.0.2.1"},
        {"Referer": "https://foreign.example/page"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example"},
        {"Host": "rebound.example:4566", "Origin": "http://rebound.example:4566", "Sec-Fetch-Site": "same-origin"},
        {"Host": "localhost.rebound.example"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "notlocalhost"},
    ],
    ids=str,
)


def list_domains(endpoint, headers):
    return request(endpoint, "POST", "/", '{"registrationStatus": "REGISTERED"}', swf_headers("ListDomains") | headers)


@from_a_foreign_page
def test_swf_is_refused(endpoint, headers):
    assert list_domains(endpoint, headers).status == 403


@from_a_foreign_page
def test_reset_and_the_clock_are_refused_and_change_nothing(endpoint, application, headers):
    execution = application.start(executionStartToCloseTimeout="1000")

    for path in ("/_swflet/reset", "/moto-api/reset", "/_swflet/clock"):
        assert request(endpoint, "POST", path, '{"advance": 5000}', headers).status == 403

    assert application.event_types(execution) == ["WorkflowExecutionStarted", "DecisionTaskScheduled"]


@from_a_foreign_page
def test_the_other_services_are_refused(endpoint, headers):
    assert request(endpoint, "PUT", "/planted", headers=headers).status == 403
    assert "planted" not in [bucket["Name"] for bucket in client("s3", endpoint).list_buckets()["Buckets"]]


def test_a_call_that_fits_in_a_link_is_refused(endpoint):
    assert request(endpoint, "GET", "/?Action=CreateQueue&QueueName=planted&Version=2012-11-05").status == 403


def test_a_preflight_is_refused(endpoint):
    headers = {"Origin": "https://foreign.example", "Access-Control-Request-Method": "POST"}

    assert request(endpoint, "OPTIONS", "/", headers=headers).status == 403


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:4566", "swf.localhost:80", "192.0.2.1:4566", "[::1]:4566"])
def test_names_that_cannot_be_rebound_are_served(endpoint, host):
    assert list_domains(endpoint, {"Host": host}).status == 200


def test_the_emulators_own_origin_is_served(endpoint):
    assert list_domains(endpoint, {"Origin": endpoint, "Sec-Fetch-Site": "same-origin"}).status == 200


def test_a_refused_host_is_told_about_allow_host(endpoint):
    assert "--allow-host" in list_domains(endpoint, {"Host": "swf-service"}).text


def test_allow_host_admits_those_names_and_nothing_else():
    with running_emulator("--in-memory", "--allow-host", "swf-service", "--allow-host", "CI.example") as endpoint:
        port = urlsplit(endpoint).port

        assert list_domains(endpoint, {"Host": f"swf-service:{port}"}).status == 200
        assert list_domains(endpoint, {"Host": "ci.example"}).status == 200
        assert list_domains(endpoint, {}).status == 200
        assert list_domains(endpoint, {"Host": "swf-service.rebound.example"}).status == 403
        assert list_domains(endpoint, {"Host": "swf-service", "Origin": "https://foreign.example"}).status == 403
