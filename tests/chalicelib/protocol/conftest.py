import pytest

from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.support.rig import Rig


@pytest.fixture(scope="module")
def rig():
    return Rig(MotoTable("table", table_schema(), lambda pk, sk, attributes: None), "table")
