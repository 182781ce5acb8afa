import subprocess
import sys

import boto3
import pytest
from botocore.config import Config

import swflet
from swflet.access.endpoint import Endpoint
from swflet.access.identity import source_session
from swflet.emulator_process import running_emulator
from tests.swflet.access.harness import key_options, printed


def signing_key(stub, client):
    client.list_domains(registrationStatus="REGISTERED")
    return stub.requests[-1]["Authorization"].partition("Credential=")[2].partition("/")[0]


def test_environment_keys_prove_the_identity_and_issued_keys_sign(stub, home):
    client = swflet.connect(stub.url)

    assert [signing_key(stub, client) for _ in range(2)] == ["SWFL-1-test"] * 2
    assert (client.meta.region_name, client.meta.config.read_timeout) == ("eu-west-1", 70)
    assert list(home.iterdir()) == []


def test_keys_near_their_end_are_renewed(stub):
    stub.lifetime = 14 * 60
    client = swflet.connect(stub.url)
    stub.lifetime = 3600

    assert [signing_key(stub, client) for _ in range(2)] == ["SWFL-2-test"] * 2


def test_a_failed_early_renewal_keeps_the_keys_that_still_work(stub):
    stub.lifetime = 14 * 60
    credentials = swflet.refreshing_credentials(stub.url)
    stub.faults = [(400, {"__type": "a#AccessDeniedException"}, {})]

    assert credentials.get_frozen_credentials().access_key == "SWFL-1-test"
    assert len(stub.proofs) == 2


def test_a_given_session_is_the_source_and_keeps_its_own_keys(stub):
    session = boto3.Session("ann", "dummy")

    client = swflet.connect(stub.url, session, Config(max_pool_connections=3))

    assert signing_key(stub, client) == "SWFL-1-ann"
    assert (client.meta.config.max_pool_connections, client.meta.config.read_timeout) == (3, 70)
    assert session.get_credentials().access_key == "ann"


@pytest.mark.usefixtures("no_environment_keys")
def test_swflets_own_profile_is_not_a_source(stub, config, monkeypatch):
    config.write_text(f"[default]\n{key_options('ann')}")
    printed("configure", "--endpoint", stub.url)
    monkeypatch.setenv("AWS_PROFILE", "swflet")

    assert signing_key(stub, swflet.connect(stub.url)) == "SWFL-1-ann"
    with pytest.raises(swflet.AccessError, match="issued by swflet"):
        swflet.connect(stub.url, boto3.Session())


def test_aws_endpoint_url_does_not_send_the_sources_sts_calls_to_a_deployment(stub, monkeypatch):
    url = stub.url.replace("http", "https")
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)

    assert source_session(Endpoint.parse(url)).client("sts").meta.endpoint_url != url


@pytest.mark.parametrize(
    ("url", "audience"),
    [
        ("HTTPS://Swf.Example:443/", "swf.example"),
        ("https://swf.example:80", "swf.example:80"),
        ("http://swf.example:80", "swf.example"),
        ("http://[::1]:4566", "[::1]:4566"),
    ],
)
def test_the_audience_is_the_host_and_any_unusual_port(url, audience):
    assert Endpoint.parse(url).audience == audience


def test_an_emulator_without_enforcement_serves_the_same_code():
    with running_emulator("--in-memory") as endpoint:
        assert swflet.connect(endpoint).list_domains(registrationStatus="REGISTERED")["domainInfos"] == []


@pytest.mark.parametrize("arguments", [["-c", "import swflet"], ["-m", "swflet", "--help"]])
def test_botocore_is_not_imported_up_front(arguments):
    command = [sys.executable, "-X", "importtime", *arguments]

    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert " swflet\n" in imports
    assert "botocore" not in imports
