"""The headline workflow on the simulated stage. Code takes no time here, so the counts repeat."""

import socket
from dataclasses import replace

import pytest
from botocore.exceptions import HTTPClientError
from botocore.session import Session

from benchmarks.aws import scenarios
from benchmarks.aws.services import offline
from benchmarks.aws.stage import Setup

INSTANT = Setup(cpu_slowdown=0)


@pytest.fixture(autouse=True)
def _offline():
    with offline():
        yield


@pytest.mark.parametrize(("bound", "calls", "most_writes", "most_reads"), [(False, 15, 80, 80), (True, 1, 71, 44)])
def test_what_a_workflow_is_billed_for_until_it_is_purged(bound, calls, most_writes, most_reads):
    amounts = scenarios.amounts_per_workflow(replace(INSTANT, bound=bound), 40)

    assert amounts["http_request"] == pytest.approx(calls, abs=0.1)
    assert 60 < amounts["write_unit"] <= most_writes
    assert 30 < amounts["read_unit"] <= most_reads
    assert amounts["sqs_request"] < 8


def test_a_list_keeps_up_with_pollers_that_race_for_its_tasks():
    load = scenarios.under_load(replace(INSTANT, parameters={"ParkedPolls": 40}), 25, pollers=16, warm_up=4, seconds=1)

    assert load.finished_per_second >= 22
    assert max(load.write_units.values()) < 100 * 4


def test_a_client_that_the_stage_does_not_serve_cannot_connect():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = Session().create_client("sts", endpoint_url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        with pytest.raises(HTTPClientError, match="tried to open a connection"):
            client.get_caller_identity()
