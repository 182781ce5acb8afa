"""Stock clients reach an enforcing emulator through the profile that `swflet configure` wrote."""

import json
import subprocess
import sys
from pathlib import Path

import boto3
import pytest
from botocore.exceptions import ClientError

import swflet
from tests.chalicelib.stock_clients.drivers import ClientFault, aws_cli, javascript_sdk
from tests.chalicelib.stock_clients.workflow import EVENT_TYPES, run_workflow
from tests.support.iam import allow, domain_arn, send, unique
from tests.swflet.access.harness import key_options, printed, refusal

pytestmark = pytest.mark.usefixtures("no_environment_keys")


def keys_of(user):
    keys = user.session.get_credentials()
    return key_options(keys.access_key, keys.secret_key)


def calling(client):
    return lambda operation, **request: send(client, operation, request)


def through_boto3(endpoint, monkeypatch):
    return calling(boto3.Session().client("swf"))


def through_cli(endpoint, monkeypatch):
    return aws_cli(endpoint)


def through_javascript(endpoint, monkeypatch):
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")  # the driver reads it
    return javascript_sdk(endpoint, dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_REGION", "AWS_DEFAULT_REGION"]))


@pytest.fixture
def configure(account, stub, config):
    """The profile's general endpoint is the stub, so whatever overlooks the one for SWF is caught there."""

    def run(sources, *options):
        config.write_text(f"{sources}[profile swflet]\nendpoint_url = {stub.url}\n")
        printed("configure", "--endpoint", account.endpoint, *options)

    yield run
    assert stub.requests == []


@pytest.mark.parametrize(
    "client", [through_boto3, through_cli, pytest.param(through_javascript, marks=pytest.mark.toolchain)]
)
def test_a_workflow_runs_in_the_allowed_domain_only(client, account, configure, monkeypatch):
    domain = unique("domain")
    user = account.user(allow("swf:*", domain_arn(domain)), Path="/teams/payments/")
    configure(f"[default]\n{keys_of(user)}")
    monkeypatch.setenv("AWS_PROFILE", "swflet")
    call = client(account.endpoint, monkeypatch)

    assert [event["eventType"] for event in run_workflow(call, domain)] == EVENT_TYPES
    with pytest.raises((ClientError, ClientFault), match=f"AccessDeniedException.*{user.arn} is not authorized"):
        call("DescribeDomain", name="another")


def test_the_cli_lists_domains_as_a_role_that_the_source_profile_assumes(account, configure):
    domain = unique("domain")
    account.admin.register_domain(name=domain, workflowExecutionRetentionPeriodInDays="1")
    role = account.role(allow("swf:ListDomains"), Path="/aws-reserved/sso.amazonaws.com/")
    configure(
        f"[profile me]\n{keys_of(account.user())}"
        f"[profile work]\nrole_arn = {role.arn}\nsource_profile = me\n"
        f"region = us-east-1\nendpoint_url = {account.endpoint}\n",
        "--profile",
        "work",
    )
    arguments = ["--profile", "swflet", "swf", "list-domains", "--registration-status", "REGISTERED"]

    output = subprocess.check_output([Path(sys.executable).with_name("aws"), *arguments])

    assert domain in [info["name"] for info in json.loads(output)["domainInfos"]]


def test_code_under_a_role_connects_with_the_keys_in_its_environment(account, monkeypatch):
    domain = unique("domain")
    keys = account.role(allow("swf:*", domain_arn(domain)), Path="/service-role/").session.get_credentials()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", keys.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", keys.secret_key)
    monkeypatch.setenv("AWS_SESSION_TOKEN", keys.token)

    events = run_workflow(calling(swflet.connect(account.endpoint)), domain)

    assert [event["eventType"] for event in events] == EVENT_TYPES


def test_a_wrong_secret_gets_no_keys(account, config):
    config.write_text(f"[default]\n{key_options(account.user().session.get_credentials().access_key, 'hush')}")

    message = refusal("credentials", "--endpoint", account.endpoint)

    assert "signature" in message.lower()
    assert "hush" not in message
