"""These tests share one running stage, made from the built package."""

import os
from pathlib import Path
from statistics import median

import pytest

from tests.infra.bundle.stand_in.functions import Hurry
from tests.infra.bundle.stand_in.stack import running_stack
from tests.support.driver import Driver

HERE = Path(__file__).parent
WHOLE_RUN = HERE / "test_whole_run.py"
# The path of a program that re-enacts recorded histories. They are not ours to ship.
REPLAYER = os.environ.get("HISTORY_REPLAYER")
FUNCTIONS = pytest.StashKey[dict]()


@pytest.fixture(scope="package")
def stack(built_package, tmp_path_factory, pytestconfig):
    with running_stack(built_package, tmp_path_factory.mktemp("stack")) as stack:
        pytestconfig.stash[FUNCTIONS] = stack.functions
        yield stack


@pytest.fixture(autouse=True)
def _no_trigger_fails(stack):
    yield
    stack.stream.deliver, stack.hurry.poll_seconds = stack.stream.invoke, Hurry.poll_seconds
    errors, stack.trigger_errors = stack.trigger_errors, []
    assert not errors, errors[0]


@pytest.fixture(scope="package")
def client(stack):
    """Reads its own writes, as the emulator's clients do, by waiting for the stream around each call."""
    client = stack.connect()
    for moment in ("before-call", "after-call"):
        client.meta.events.register(moment, lambda **_: stack.stream.settle())
    return client


@pytest.fixture
def swf(client):
    return Driver.in_new_domain(client)


@pytest.fixture
def replayer():
    return REPLAYER


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.toolchain)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config, items):
    """Tests of the whole run come last by their file's name, and only if all the others are to run."""
    collected = {item for item in items if item.path.parent == HERE}
    result = yield
    whole = (
        collected <= set(items)
        and {item.path for item in collected} == set(HERE.glob("test_*.py"))
        and not any("::" in argument for argument in config.args)
        and not config.getoption("lf", False)
    )
    left_out = [
        item
        for item in items
        if item in collected
        and ((item.path == WHOLE_RUN and not whole) or ("replayer" in item.fixturenames and not REPLAYER))
    ]
    items[:] = [item for item in items if item not in left_out]
    config.hook.pytest_deselected(items=left_out)
    return result


def pytest_terminal_summary(terminalreporter, config):
    for name, function in config.stash.get(FUNCTIONS, {}).items():
        if firsts := [process.usage[0] for process in function.processes if process.usage]:
            imported, called = (median(first[part] for first in firsts) for part in ("import_cpu", "call_cpu"))
            terminalreporter.write_line(
                f"{name:<10}import {imported:.2f} s and first call {called:.2f} s of CPU, peak "
                f"{function.peak_megabytes():.0f} of {function.properties['MemorySize']} MB, processes: {len(firsts)}"
            )
