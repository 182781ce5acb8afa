"""Fixtures for a service in this process, with an empty domain to fill."""

from contextlib import closing

import pytest

from benchmarks.wide.domain import Domain
from benchmarks.wide.host import Host


@pytest.fixture
def host():
    with closing(Host()) as host:
        yield host


@pytest.fixture
def domain(host):
    domain = Domain(host, "shop")
    domain.register(retention_days=1)
    return domain
