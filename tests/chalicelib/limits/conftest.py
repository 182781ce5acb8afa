import resource
from contextlib import ExitStack

import pytest
from botocore.session import get_session

from chalicelib.store.models import table_schema
from emulator.dynamodb.moto_table import MotoTable
from tests.support.driver import Driver
from tests.support.rig import Rig

pytest.register_assert_rewrite("tests.chalicelib.limits.harness")

from tests.chalicelib.limits.harness import RigClient, capped_emulator  # noqa: E402


@pytest.fixture
def serve():
    """Starts an emulator, and gives a driver for it. Its caps are checked when the test ends."""
    with ExitStack() as stack:
        yield lambda *options, **caps: Driver.in_new_domain(stack.enter_context(capped_emulator(*options, **caps)))


@pytest.fixture
def rig():
    table = MotoTable("table", table_schema(), lambda pk, sk, attributes: None)
    yield Rig(table, "table")
    table.close()


@pytest.fixture
def cold(rig):
    return Driver.in_new_domain(RigClient(rig))


@pytest.fixture(params=["emulator", "cold functions"])
def swf(request, serve):
    return serve(megabytes=250, cpu_seconds=6) if request.param == "emulator" else request.getfixturevalue("cold")


@pytest.fixture
def limit_open_files():
    """Sets this process's soft limit, which a server that it starts inherits, until the test ends."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    yield lambda most: resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture(scope="session")
def model():
    return get_session().get_service_model("swf")
