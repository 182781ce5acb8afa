import json
from urllib.request import Request, urlopen

import boto3
import pytest
from botocore.config import Config

from swflet.emulator_process import running_emulator
from tests.emulator.iam.policies import policy


@pytest.fixture(scope="package")
def endpoint():
    with running_emulator("--in-memory", "--allow-host", "sts.us-east-1.amazonaws.com") as endpoint:
        yield endpoint


@pytest.fixture
def connect(endpoint):
    urlopen(Request(f"{endpoint}/_swflet/reset", method="POST")).close()
    config = Config(retries={"total_max_attempts": 1}, parameter_validation=False)
    return lambda service, **options: boto3.client(service, endpoint_url=endpoint, config=config, **options)


@pytest.fixture
def iam(connect):
    return connect("iam")


@pytest.fixture
def create_role(iam):
    trust = json.dumps(policy({"Effect": "Allow", "Principal": {"AWS": "*"}, "Action": "sts:AssumeRole"}))
    return lambda name, **members: iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust, **members)["Role"]
