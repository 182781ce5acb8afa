"""The service's racing clients, here served by separate processes that share only the table."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.chalicelib.operations.test_races import *  # noqa: F403
from tests.chalicelib.operations.test_races import RACERS
from tests.support.driver import Driver


@pytest.fixture(scope="module")
def clients(stack):
    return [stack.connect() for _ in range(RACERS)]


def test_200_signals_at_once_all_arrive_once_and_none_is_refused(stack, swf):
    names = [f"{number:03}" for number in range(200)]
    run, barrier = swf.start(), Barrier(len(names))
    crowd = Driver(stack.connect(max_pool_connections=len(names)), swf.domain)

    def signal(name):
        barrier.wait()
        crowd.call("signal_workflow_execution", **run.reference, signalName=name)

    with ThreadPoolExecutor(len(names)) as threads:
        list(threads.map(signal, names))
    assert sorted(attributes["signalName"] for _, attributes in run.events(since=3)) == names
