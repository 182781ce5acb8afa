import boto3
import pytest
from moto import mock_aws

from chalicelib.aws.keyring import SecretsManagerKeyring


@pytest.fixture
def secrets_manager():
    with mock_aws():
        client = boto3.client("secretsmanager")
        client.create_secret(Name="signing", SecretString="first")
        yield client


@pytest.fixture
def new_instance(deployment, secrets_manager):
    return lambda: deployment.instance(
        keyring=SecretsManagerKeyring(lambda: secrets_manager, "signing", deployment.now)
    )


@pytest.mark.parametrize("seconds_later", [0, 1, 15, 3_000])
def test_rotation_drops_no_keys_and_no_task_tokens(deployment, secrets_manager, new_instance, seconds_later):
    deployment.service = warm = new_instance()
    old_keys, open_api = deployment.get_keys(), deployment.rig.function()
    open_api.start()
    deployment.rig.settle()
    token = open_api.poll("Decision")["taskToken"]
    secrets_manager.put_secret_value(SecretId="signing", SecretString="second")
    deployment.time += seconds_later
    deployment.service = cold = new_instance()
    new_keys = deployment.get_keys()
    for deployment.service in (warm, cold):
        assert all(deployment.send(deployment.signed(keys)) for keys in (old_keys, new_keys))
    assert deployment.send(deployment.signed(new_keys, "RespondDecisionTaskCompleted", {"taskToken": token})) == {}


@pytest.mark.parametrize(("rotations", "seconds_later"), [(1, 3_700), (2, 301)])
def test_a_replaced_secret_stops_counting(deployment, secrets_manager, new_instance, rotations, seconds_later):
    deployment.service = new_instance()
    deployment.time += seconds_later
    kept_by_a_thief = deployment.get_keys()  # dated later, as whoever has the secret could
    deployment.time -= seconds_later
    deployment.service = new_instance()
    assert deployment.get_keys()
    for number in range(rotations):
        secrets_manager.put_secret_value(SecretId="signing", SecretString=f"next {number}")
    deployment.time += seconds_later
    assert deployment.refusal(deployment.send, deployment.signed(kept_by_a_thief)).code == "UnrecognizedClientException"


def test_an_unreadable_secret_lets_nobody_in(deployment, secrets_manager, new_instance, keys):
    secrets_manager.delete_secret(SecretId="signing", ForceDeleteWithoutRecovery=True)
    deployment.service = new_instance()
    assert deployment.refusal(deployment.send, deployment.signed(keys)).status == 503
