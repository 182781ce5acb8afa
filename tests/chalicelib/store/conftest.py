"""The store's tests run on the emulator's table, and on unmodified moto and DynamoDB Local, which keep it honest."""

import uuid

import pytest
from moto import mock_aws
from pynamodb.connection import Connection

from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.support.dynamodb_local import running_dynamodb_local
from tests.support.rig import Rig

REFERENCES = ["moto", pytest.param("dynamodb_local", marks=pytest.mark.toolchain)]


@pytest.fixture
def table_name():
    return f"table-{uuid.uuid4().hex}"


@pytest.fixture
def emulated(table_name):
    return MotoTable(table_name, table_schema(), lambda pk, sk, attributes: None)


def with_table(connection, name):
    connection.client.create_table(TableName=name, **table_schema())
    return connection


@pytest.fixture
def moto(table_name):
    with mock_aws():
        yield with_table(Connection(region="us-east-1"), table_name)


@pytest.fixture(scope="session")
def dynamodb_local_endpoint():
    with running_dynamodb_local() as endpoint:
        yield endpoint


@pytest.fixture
def dynamodb_local(dynamodb_local_endpoint, table_name):
    return with_table(Connection(region="us-east-1", host=dynamodb_local_endpoint), table_name)


@pytest.fixture(params=REFERENCES)
def reference(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["emulated", *REFERENCES])
def rig(request, table_name):
    return Rig(request.getfixturevalue(request.param), table_name)


@pytest.fixture
def fast_rig(emulated, table_name):
    """For sizes at which unmodified moto takes minutes."""
    return Rig(emulated, table_name)
