from functools import partial
from pathlib import Path

import pytest

from swflet.emulator_process import running_emulator
from tests.support.driver import Driver
from tests.support.endpoints import advance_clock, raw_call, swf_client
from tests.support.iam import Account
from tests.support.model_coverage import ModelCoverage

HERE = Path(__file__).parent
COMPLETENESS = HERE / "test_completeness.py"


@pytest.fixture(scope="session")
def model_coverage():
    return ModelCoverage()


@pytest.fixture(scope="session")
def connect(model_coverage):
    """Makes clients whose calls count towards the completeness test."""
    return lambda endpoint, **options: model_coverage.watch(swf_client(endpoint, **options))


@pytest.fixture(scope="session")
def endpoint():
    functions = [f"--function={name}=lambda_handlers:{name}" for name in ("echo", "explode", "gated")]
    with running_emulator(
        "--in-memory", "--poll-seconds", "0.1", *functions, cwd=HERE.parents[1] / "support"
    ) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def client(connect, endpoint):
    return connect(endpoint)


@pytest.fixture(scope="session")
def unchecked_client(connect, endpoint):
    """Sends what boto3 would otherwise refuse to."""
    return connect(endpoint, parameter_validation=False)


@pytest.fixture
def swf(client):
    return Driver.in_new_domain(client)


@pytest.fixture
def advance(endpoint):
    """Moves the clock on. It also keeps running, so tests stay many seconds short of a deadline they must not reach."""
    return partial(advance_clock, endpoint)


@pytest.fixture
def raw(endpoint):
    return partial(raw_call, endpoint)


@pytest.fixture(scope="session")
def account(model_coverage):
    """The IAM of a second emulator, which enforces it."""
    with running_emulator("--in-memory", "--enforce-iam", "--poll-seconds", "0.1") as endpoint:
        yield Account(endpoint, model_coverage.watch)


@pytest.fixture(scope="session")
def user(account):
    """One IAM user for all tests that need only an inline policy. Each begins with `grant`, which replaces it."""
    return account.user(Path="/teams/")


@pytest.fixture
def home(account):
    """An admin's driver in a new domain of the enforcing emulator."""
    return Driver.in_new_domain(account.admin)


@pytest.fixture
def away(account):
    """Another like `home`."""
    return Driver.in_new_domain(account.admin)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Runs the completeness test after the rest of this folder, and only if all of the rest is to run."""
    collected = {item for item in items if item.path.parent == HERE}
    result = yield
    last = [item for item in items if item.path == COMPLETENESS]
    whole = (
        collected <= set(items)
        and {item.path for item in collected} == set(HERE.glob("test_*.py"))
        and not any("::" in argument for argument in config.args)
        and not config.getoption("lf", False)
    )
    items[:] = [item for item in items if item not in last] + (last if whole else [])
    if last and not whole:
        config.hook.pytest_deselected(items=last)
    return result
