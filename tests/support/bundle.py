"""The package, built once for a whole test session."""

from functools import cache

import pytest

from infra.packaging.package import package


@cache  # pytest makes a separate fixture for each module that imports this one
def _build(folder):
    return package(folder, architecture="x86_64")


@pytest.fixture(scope="session")
def built_package(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp() / "package")
