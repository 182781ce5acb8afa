import threading

import pytest

from swflet.emulator_process import running_emulator
from tests.support.iam import Account
from tests.swflet.access.harness import StubDeployment


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    for name in ("XDG_CACHE_HOME", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def config(home):
    (home / ".aws").mkdir()
    return home / ".aws" / "config"


@pytest.fixture
def no_environment_keys(monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"):
        monkeypatch.delenv(name)


@pytest.fixture
def stub():
    with StubDeployment() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="package")
def account():
    with running_emulator("--in-memory", "--enforce-iam", "--poll-seconds", "0.5") as endpoint:
        yield Account(endpoint)
