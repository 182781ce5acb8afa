import uuid

import pytest

from swflet.emulator_process import running_emulator
from tests.chalicelib.stock_clients.drivers import (
    ClientFault,
    aws_cli,
    javascript_sdk,
    localstack_client,
    profile_environment,
)
from tests.chalicelib.stock_clients.workflow import EVENT_TYPES, TEXT, run_workflow

every_client = pytest.mark.parametrize(
    "client", [aws_cli, localstack_client, pytest.param(javascript_sdk, marks=pytest.mark.toolchain)]
)


@pytest.fixture(scope="module")
def endpoint():
    with running_emulator("--in-memory", "--poll-seconds", "0.5") as endpoint:
        yield endpoint


@pytest.fixture
def domain():
    return uuid.uuid4().hex


@every_client
def test_a_workflow_runs_to_completion(client, endpoint, domain):
    events = run_workflow(client(endpoint), domain)

    assert [event["eventType"] for event in events] == EVENT_TYPES
    assert events[-1]["workflowExecutionCompletedEventAttributes"]["result"] == TEXT


@every_client
def test_a_fault_keeps_its_type_and_wording(client, endpoint):
    with pytest.raises(ClientFault) as fault:
        client(endpoint)("DescribeDomain", name="missing")

    assert (fault.value.code, fault.value.message) == ("UnknownResourceFault", "Unknown domain: missing")


@every_client
def test_an_idle_poll_has_no_token(client, endpoint, domain):
    call = client(endpoint)
    call("RegisterDomain", name=domain, workflowExecutionRetentionPeriodInDays="1")

    task = call("PollForActivityTask", domain=domain, taskList={"name": "idle"})

    assert "taskToken" not in task
    assert task["startedEventId"] == 0


@every_client
def test_a_profile_with_any_keys_is_accepted(client, endpoint, domain, tmp_path):
    config = tmp_path / "config"
    config.write_text("[profile mine]\naws_access_key_id = any\naws_secret_access_key = thing\n")
    call = client(endpoint, profile_environment(config, "mine"))

    call("RegisterDomain", name=domain, workflowExecutionRetentionPeriodInDays="1")

    assert call("DescribeDomain", name=domain)["domainInfo"]["status"] == "REGISTERED"


def test_localstack_client_also_follows_aws_endpoint_url(endpoint, domain):
    call = localstack_client(endpoint, {"LOCALSTACK_HOST": None, "AWS_ENDPOINT_URL": endpoint})

    call("RegisterDomain", name=domain, workflowExecutionRetentionPeriodInDays="1")

    assert aws_cli(endpoint)("DescribeDomain", name=domain)["domainInfo"]["name"] == domain
