import json

import pytest

from infra.packaging.package import build_package
from swflet.emulator_process import running_emulator
from tests.infra.moto_account import MotoAccount


@pytest.fixture(scope="session")
def built_package(tmp_path_factory):
    return build_package(tmp_path_factory.mktemp("package"), architecture="x86_64")


@pytest.fixture(scope="session")
def moto_endpoint():
    with running_emulator("--in-memory") as endpoint:
        yield endpoint


@pytest.fixture
def account(moto_endpoint, monkeypatch, built_package, tmp_path):
    return MotoAccount(moto_endpoint, monkeypatch, json.loads(built_package.template.read_text()), tmp_path)
